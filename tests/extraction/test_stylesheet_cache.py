import pytest

import safefetch
from safefetch.extraction.css import cache
from safefetch.extraction.css.cache import StylesheetCache
from safefetch.extraction.css.compiler import compile_sheet


@pytest.fixture
def compiled(monkeypatch):
    """The text of each sheet that is compiled, starting from an empty cache."""
    texts = []
    monkeypatch.setattr(cache, "compile_sheet", lambda css: texts.append(css) or compile_sheet(css))
    monkeypatch.setattr(
        "safefetch.extraction.html.visibility.page_sheets.stylesheet_of", StylesheetCache(1 << 20).get
    )
    return texts


def text_of(html):
    return " ".join(safefetch.extract(html, mode="full").text.split())


@pytest.mark.parametrize(
    ("css", "pages"),
    [
        (".a,#b{display:none}", {"<p class=a>x<p>one": "one", "<p id=b>x<p>two": "two", "<p>three": "three"}),
        # Only a page in quirks mode takes a length without a unit.
        ("i{font-size:1}", {"<p>one <i>two</i>": "one", "<!doctype html><p>one <i>two</i>": "one two"}),
        (
            "@layer a{p{display:none}}",
            {
                "<p>one</p>two<style>@layer b{p{display:block}}</style>": "one two",
                "<style>@layer b{p{display:block}}</style><p>one</p>two": "two",
            },
        ),
        (
            "@scope{p{display:none}}",
            {"<div>STYLE<p>x</div><p>one": "one", "<p>two<div><p>x</p>STYLE</div>": "two"},
        ),
    ],
    ids=["names", "quirks mode", "layer order", "scope root"],
)
def test_one_compiled_sheet_serves_pages_that_it_styles_differently(compiled, css, pages):
    for html, seen in [*pages.items()] * 2:
        if "STYLE" not in html:
            html = html.replace("<p", "STYLE<p", 1)
        assert text_of(html.replace("STYLE", f"<style>{css}</style>")) == seen
    assert compiled.count(css) == 1


def test_a_page_sees_only_the_rules_whose_names_it_has():
    sheet = compile_sheet(".a .b{top:0} .c{top:0} #d{top:0} p{top:0} td{top:0} [x]{top:0}")
    found = sheet.candidates({".b", ".c", "p"}, quirks=False)
    assert sorted(selector.text for selector in found) == [".c", "[x]", "p"]


def test_the_sheet_that_was_used_least_recently_makes_room(compiled):
    one, two, three = (f".{name}{{top:0}}" for name in "abc")
    sheets = StylesheetCache(2 * compile_sheet(one).size)
    for css in (one, two, one, three, one, two):
        sheets.get(css)
    assert compiled == [one, two, three, two]


def test_a_sheet_larger_than_the_cache_evicts_nothing(compiled):
    small, large = ".a{top:0}", ".a{top:0}" * 1000
    sheets = StylesheetCache(compile_sheet(small).size)
    for css in (small, large, small, large):
        sheets.get(css)
    assert compiled == [small, large, large]
