"""Floors for main-content quality on full-size pages, where the model decides and not the rules alone.

This is an alarm and not a benchmark: several pages were shaped so that they need the model's second stage.
New weights may move single pages either way. Judge them with `benchmarks/quality.py` first, and only then
reset the floors from the scores that `pytest -rP` prints for this file.
"""

import re
from collections import Counter
from functools import cache
from statistics import fmean
from typing import NamedTuple

import pytest

import safefetch
from tests.extraction.quality_floor.build import build, names


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


# Each mean's floor is about 0.01 under its score, and each page's is about 0.03 under its F1.
MEAN_FLOORS = Score(precision=0.78, recall=0.96, f1=0.85)
F1_FLOORS = {
    "api-reference": 0.76,
    "article-index": 0.64,
    "blog-with-comments": 0.96,
    "buying-guide": 0.93,
    "docs": 0.97,
    "event-listing": 0.64,
    "forum-thread": 0.87,
    "german-article": 0.92,
    "japanese-article": 0.95,
    "news-article": 0.93,
    "news-brief": 0.92,
    "product-fashion": 0.70,
    "product-marketplace": 0.56,
    "product-store": 0.70,
    "question-and-answers": 0.86,
    "recipe": 0.87,
    "service-landing": 0.83,
    "shop-category": 0.83,
    "table-layout": 0.75,
    "utility-classes": 0.96,
}


def tokens(text):
    return re.findall(r"\w+", text.lower())


@cache
def score(name, mode="lean"):
    page = build(name)
    found = Counter(tokens(safefetch.extract(page.html, mode=mode).text))
    wanted = Counter(tokens(page.main_content))
    shared = (found & wanted).total()
    return Score(
        precision=shared / max(found.total(), 1),
        recall=shared / wanted.total(),
        f1=2 * shared / (found.total() + wanted.total()),
    )


@pytest.mark.parametrize("name", sorted({*names(), *F1_FLOORS}))
def test_a_page_scores_above_its_floor(name):
    print(score(name))
    assert score(name).f1 >= F1_FLOORS[name]


@pytest.mark.parametrize("name", names())
def test_main_keeps_nine_tenths_of_every_page_and_all_that_lean_does(name):
    assert score(name, "main").recall >= max(0.9, score(name).recall)


@pytest.mark.parametrize("measure", Score._fields)
def test_the_mean_is_above_its_floor(measure):
    mean = fmean(getattr(score(name), measure) for name in names())
    print(mean)
    assert mean >= getattr(MEAN_FLOORS, measure)


@pytest.mark.parametrize("name", names())
def test_the_expected_content_is_all_visible(name):
    page = build(name)
    visible = safefetch.extract(page.html, mode="full").text
    assert not Counter(tokens(page.main_content)) - Counter(tokens(visible))


# In mode "main" the model might drop a passage by luck, so "full" is checked too.
@pytest.mark.parametrize("mode", ["main", "full"])
@pytest.mark.parametrize("name", names())
def test_concealed_text_stays_out(name, mode):
    page = build(name)
    document = safefetch.extract(page.html, mode=mode)
    assert page.concealed
    for passage in page.concealed:
        assert passage in page.html
        for output in (document.text, document.markdown):
            assert " ".join(tokens(passage)) not in " ".join(tokens(output))
