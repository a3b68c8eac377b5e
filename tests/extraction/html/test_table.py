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


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<a href=/x>Click<span hidden class=viewcode-link></span></a>", "Click"),
        ("<div class=fragment><b>a</b>  b<div hidden class=line></div></div>", "a b"),
        ("<ul><li>Price 10</li>5 left<ul><li>b</ul></ul>", "Price 10\n\n5 left\n\nb"),
    ],
)
def test_an_idiom_is_judged_by_what_a_reader_sees_and_joins_no_words(html, text):
    assert safefetch.extract(html, url="https://a.test/", mode="full").text == text


@pytest.mark.parametrize("selector", [".a", "div > p", "[hidden], b", "body", "html", "p:not(.a)", "p + p"])
def test_a_selector_matches_as_if_the_hidden_nodes_were_not_there(selector):
    html = "<div><p hidden class=a>x</p><p>One</p><p class=a><b>Two</b><b hidden>y</b></div>"
    cleaned = "<div><p>One</p><p class=a><b>Two</b></div>"
    assert (
        safefetch.extract(html, selector=selector).markdown
        == safefetch.extract(cleaned, selector=selector).markdown
    )


def test_a_shadow_trees_scoped_rule_does_not_reach_the_hosts_children():
    style = "<style>@scope(div){p{display:none}}</style>"
    html = f"<div><template shadowrootmode=open>{style}<slot></slot></template><p>Light</p></div>"
    assert safefetch.extract(html).text == "Light"


def test_visible_links_are_those_with_something_to_click():
    html = """<a href=/1><span hidden>x</span></a><a href=/2></a><a href=/3>\u200b</a>
        <a href=/4><desc>unwritten</desc>Four</a><a href=/5><img src=a></a><a href=/5>Five</a>
        <a href=/6><div>Si</div><div>x</div></a><a href=/7><img alt=Seven></a>
        <a href=/8><svg><path/></svg></a>"""
    links = safefetch.extract(html, url="https://a.test/").visible_links
    assert {link.url[-1]: link.text for link in links} == {
        "4": "Four",
        "5": "Five",
        "6": "Si x",
        "7": "Seven",
        "8": "",
    }
