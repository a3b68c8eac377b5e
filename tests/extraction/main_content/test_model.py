"""The parts under the choice: blocks, outline sums, inference and the weights file."""

import numpy as np
import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.measures import measure
from safefetch.extraction.html.main_content.model import WEIGHTS, Model, shipped_model
from safefetch.extraction.html.main_content.words import Vocabulary, name_words
from safefetch.extraction.html.table import build_table


def page_of(html):
    return measure(build_table(turbohtml.parse(html).select_one("body")), None)[0]


@pytest.mark.parametrize(
    ("html", "texts"),
    [
        ("<p>a <b>b</b>c</p><p>d</p>", ["a bc", "d"]),
        ("<div>before<p>inside</p>after</div>", ["before", "inside", "after"]),
        ("<i>a</i> <i>b</i><br>c<br>\n<br>d", ["a b c", "d"]),
        ("<pre>a<br><br><div>b</div></pre>c", ["a b", "c"]),
        ("<table><tr><td>a<td>b<tr><td>c</table>", ["a b", "c"]),
        ("<p>\u00a0</p>", []),
    ],
)
def test_text_is_split_into_blocks(html, texts):
    assert page_of(html).blocks.texts == texts


def test_text_without_spaces_is_sized_like_its_translation():
    japanese, english = page_of(
        "<p>図書館は四月から夜も開く。<p>From April the library opens at night."
    ).words
    assert 0.7 < japanese / english < 1.4


@given(st.lists(st.sampled_from(["<div>", "</div>", "<span>", "</span>", "x"]), max_size=40))
def test_outline_sums_agree_with_walking_the_tree(fragments):
    body = turbohtml.parse("".join(fragments)).select_one("body")
    outline = measure(build_table(body), None)[0].blocks.outline
    elements = [body, *(element for element in body.iter_elements() if element.text)]
    values = np.arange(len(elements)) * 7 % 11
    value = dict(zip(elements, values, strict=True))
    paths = [[value[e] for e in (element, *element.ancestors) if e in value] for element in elements]
    subtrees = [[value.get(e, 0) for e in element.iter_elements(include_self=True)] for element in elements]
    assert outline.above(values).tolist() == list(map(sum, paths))
    assert outline.highest_above(values).tolist() == list(map(max, paths))
    assert outline.inside(values == 3).tolist() == [3 in path for path in paths]
    assert outline.below(values).tolist() == list(map(sum, subtrees))


def test_a_word_has_one_hash_wherever_it_stands_and_unknown_words_have_no_row():
    vocabulary = Vocabulary(name_words(["side bar"]).words)
    names = name_words(["barSide", "", "x" * 70_000 + " SIDE-bar2"])
    assert vocabulary.rows(names.words).tolist() == [2, 1, 0, 1, 2]
    assert names.bag.tolist() == [0, 0, 2, 2, 2]


def test_the_block_that_the_description_quotes_is_found():
    text = "The tide turns twice a day, and the harbour office posts the times."
    html = f"<meta name=description content='{text[:50]}…'><p>Harbour news<p>{text}"
    assert page_of(html).described.tolist() == [False, True]


def test_the_network_in_batches_equals_one_product():
    network = shipped_model().first
    features = np.random.default_rng(0).random((len(network.hidden), 37), np.float32)
    units = np.maximum(features.T @ network.hidden + network.hidden_bias, 0)
    assert network.odds(features) == pytest.approx(units @ network.output + network.output_bias, abs=1e-3)


def test_the_weights_are_small_and_survive_saving(tmp_path):
    assert WEIGHTS.stat().st_size < 1_000_000
    shipped_model().save(tmp_path / "copy.npz")
    page = page_of("<nav class='menu'>Home</nav><p class='content'>The tide turns twice a day.</p>")
    copied = Model.load(tmp_path / "copy.npz").chances(page, Landmarks(page))
    assert copied.tolist() == shipped_model().chances(page, Landmarks(page)).tolist()


@pytest.mark.parametrize(("version", "reason"), [(np.array(0), "version"), (np.array({}), "pickle")])
def test_other_versions_and_pickled_weights_are_refused(tmp_path, version, reason):
    np.savez(tmp_path / "other.npz", version=version)
    with pytest.raises(ValueError, match=f"{reason} 2|allow_{reason}"):
        Model.load(tmp_path / "other.npz")
