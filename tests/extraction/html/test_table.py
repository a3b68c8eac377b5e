import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from turbohtml import Element

import safefetch
from safefetch.extraction.html import read
from safefetch.extraction.html.edits import Edits, text_row
from safefetch.extraction.html.settle import parse_page
from safefetch.extraction.html.table import build_table

PARTS = [
    "<div>",
    "</div>",
    "<p>",
    "<b>",
    "</b>",
    "<ul><li>",
    "</ul>",
    "<br>",
    "<table><td>",
    "<!--c-->",
    "a",
    " ",
]
pages = st.lists(st.sampled_from(PARTS), max_size=40).map("".join)


def table_of(html):
    return build_table(parse_page(html).root)


@given(pages)
def test_the_table_has_the_shape_and_the_text_of_the_tree(html):
    table = table_of(html)
    nodes = table.tree.nodes
    for row, node in enumerate(nodes):
        assert [nodes[child] for child in table.children(row)] == list(node.children)
        assert row == 0 or nodes[table.parent[row]] == node.parent
        if isinstance(node, Element):
            assert (table.tag[row], table.text_of(row)) == (node.tag, node.text)


@given(pages, st.data())
def test_edits_give_the_table_that_changing_the_tree_would(html, data):
    table, changed = table_of(html), table_of(html)
    edits, before = Edits(table), table.texts.copy()
    for row in data.draw(st.lists(st.sampled_from(table.select("body, div, p, b, li")), unique=True)):
        element = changed.element[row]
        if table.tag[row] == "b":
            edits.dropped.add(row)
            element.extract()
        else:
            edits.fill(row, text_row("new"))
            element.set_text("new")
    result, expected = edits.apply(), build_table(changed.tree.root)
    assert (result.tag, list(result.end), result.text) == (expected.tag, list(expected.end), expected.text)
    assert np.array_equal(table.texts, before)


@pytest.mark.parametrize("options", [{}, {"mode": "html"}, {"selector": "pre, p, math"}])
def test_no_stage_changes_the_tree_once_the_table_is_built(monkeypatch, options):
    roots = []
    monkeypatch.setattr(
        read, "build_table", lambda root: roots.append((root, root.html)) or build_table(root)
    )
    html = (
        "<details><summary>More</summary><p>Folded</details><p hidden>x"
        "<div class='admonition note'><p>Note</div>"
        "<pre class=language-go><span class=lineno>1</span>go()</pre><math display=block><mi>x</mi></math>"
    )
    assert "go()" in safefetch.extract(html, **options).markdown
    ((root, before),) = roots
    assert root.html == before


def test_a_page_cannot_set_what_one_stage_tells_the_next():
    html = "<p data-safefetch-collapsed>One<blockquote data-kind=warning>Two</blockquote>"
    assert safefetch.extract(html, mode="full").markdown == "One\n\n> Two"
    assert "data-" not in safefetch.extract(html, mode="html").markdown
