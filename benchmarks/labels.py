"""Turn a corpus's page-level labels into a target and a weight for each block."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from unittest import mock

import numpy as np
from corpora import Sample, tokens

from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.measures import MeasuredPage, measure
from safefetch.extraction.html.main_content.names import Name
from safefetch.extraction.html.read import read_html
from safefetch.extraction.html.table import Numbers
from safefetch.extraction.options import Options

SEED = 7
_FULL_WEIGHT = 0.01  # lighter blocks are sampled, and those drawn stand for the rest
_RUN = 3  # tokens that must agree to start a match
_COMMON = 40  # a start that occurs more often than this starts none
_SNIPPET_WEIGHT = 0.12
_INFERRED_WEIGHT = 0.5
_ARTICLE_WEIGHT = 1.5
_ARTICLE_PRECISION = 0.8  # what clutter in an article costs, over the same words lost


@dataclass(frozen=True)
class Example:
    sample: Sample
    page: MeasuredPage
    landmarks: Landmarks
    rows: Numbers
    """The blocks to learn from."""
    target: Numbers
    weight: Numbers


def targets(examples: list[Example]) -> tuple[Numbers, Numbers]:
    return np.concatenate([e.target for e in examples]), np.concatenate([e.weight for e in examples])


def prepare(samples: Iterable[Sample]) -> list[Example]:
    random = np.random.default_rng(SEED)
    examples = []
    for sample in samples:
        page = page_of(sample)
        if page.blocks.texts:
            target, weight = label_blocks(sample, page)
            rows = np.flatnonzero(random.random(len(weight)) < weight / _FULL_WEIGHT)
            weight = np.maximum(weight[rows], _FULL_WEIGHT)
            examples.append(Example(sample, page, Landmarks(page), rows, target[rows], weight))
    return examples


def page_of(sample: Sample) -> MeasuredPage:
    """The page exactly as the HTML pipeline hands it to `choose_main`."""
    pages = []

    def record(seen, *, title, lean):
        pages.append(measure(seen, title)[0])
        return np.arange(len(seen)) == 0, []  # An empty body saves writing the Markdown.

    with mock.patch("safefetch.extraction.html.read.choose_main", record):
        read_html(sample.path.read_bytes(), Options(sample.content_type, sample.url), is_page=False)
    return pages[0]


def label_blocks(sample: Sample, page: MeasuredPage) -> tuple[Numbers, Numbers]:
    """How much of each block is main content, and what a mistake on it costs."""
    if sample.main_content is None:
        return _from_snippets(sample, page)
    expected = tokens(sample.main_content)
    blocks = [tokens(text) for text in page.blocks.texts]
    matched = _align(blocks, expected)
    sizes = np.array([len(block) for block in blocks])
    # A block costs what it can move its page's F1. Where the label is mostly not on the page, it is no guide.
    weight = np.minimum((sizes + 1) / max(len(expected), 150), 0.15) * (sizes > 0)
    found = matched.sum() / max(len(expected), 1)
    target = matched / np.maximum(sizes, 1)
    if sample.kind == "article":
        # WCXB has an article's captions on some pages and not on others. We want its body text.
        captions = page.names.having(Name.CAPTION) & (page.words_below < 60)
        target[page.blocks.outline.inside(captions)[page.holder] & (sizes < 60)] = 0
        weight *= _ARTICLE_WEIGHT * (1 + _ARTICLE_PRECISION * (1 - target))
    return target, weight * (found > 0.5) / max(1, weight.sum() / 4)


def _align(blocks: list[list[str]], expected: list[str]) -> Numbers:
    """How many tokens of each block are in `expected`. Longest runs go first, and no token is used twice."""
    stream = [token for block in blocks for token in block]
    partner = [-1] * len(stream)
    used = [False] * len(expected)
    for length, start, other in sorted(_runs(stream, expected), key=lambda run: (-run[0], run[1])):
        free = [step for step in range(length) if partner[start + step] < 0 and not used[other + step]]
        if len(free) >= _RUN:
            for step in free:
                partner[start + step], used[other + step] = other + step, True

    # A block too short for a run counts if it fills a gap just after the last match.
    matched, start, position = [], 0, 0
    for block in blocks:
        partners = [other for other in partner[start : start + len(block)] if other >= 0]
        start += len(block)
        if block and not partners:
            for other in range(position, min(position + 12, len(expected))):
                if expected[other : other + len(block)] == block and not any(
                    used[other : other + len(block)]
                ):
                    partners = list(range(other, other + len(block)))
                    used[other : other + len(block)] = [True] * len(block)
                    break
        position = partners[-1] + 1 if partners else position
        matched.append(len(partners))
    return np.array(matched)


def _runs(stream: list[str], expected: list[str]) -> list[tuple[int, int, int]]:
    """Every maximal common run, as its length and where it starts in each."""
    starts = defaultdict(list)
    for other in range(len(expected) - _RUN + 1):
        starts[tuple(expected[other : other + _RUN])].append(other)
    runs = []
    for start in range(len(stream) - _RUN + 1):
        for other in starts.get(tuple(stream[start : start + _RUN]), [])[:_COMMON]:
            if start and other and stream[start - 1] == expected[other - 1]:
                continue
            length, most = _RUN, min(len(stream) - start, len(expected) - other)
            while length < most and stream[start + length] == expected[other + length]:
                length += 1
            runs.append((length, start, other))
    return runs


def _from_snippets(sample: Sample, page: MeasuredPage) -> tuple[Numbers, Numbers]:
    """Blocks with a snippet are labelled by it. Their like between two wanted snippets is content too."""

    def holding(snippet: str) -> list[int]:
        folded = " ".join(snippet.split())
        return [number for number, text in enumerate(page.blocks.texts) if folded in text]

    target, weight = np.zeros(len(page.blocks)), np.zeros(len(page.blocks))
    wanted = [found[0] for found in map(holding, sample.wanted) if len(found) == 1]
    if wanted:
        order = np.arange(len(target))
        alike = np.isin(page.peers, page.peers[wanted]) & (order >= min(wanted)) & (order <= max(wanted))
        target[alike] = 1
        weight[alike] = _INFERRED_WEIGHT * page.words[alike] / page.words[alike].sum()
        weight[wanted] = _SNIPPET_WEIGHT
    for found in map(holding, sample.unwanted):
        target[found], weight[found] = 0, _SNIPPET_WEIGHT / max(len(found), 1)
    return target, weight
