"""Which of a page's stylesheets apply, in what order, when the caller hands them over."""

import base64
import hashlib
import time

import pytest

import safefetch
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Resources, handed_sheet
from tests.helpers import failure

HIDES, SHOWS = "p.x { display: none }", "p.x { display: block }"
BODY = "<h1>Harbour</h1><p class=x>Tide tables.</p>"
LINK = "<link rel=stylesheet href=a.css>"
SHA256, SHA512 = (
    f"{name}-{base64.b64encode(hashlib.new(name, HIDES.encode()).digest()).decode()}"
    for name in ("sha256", "sha512")
)


def read(head, body=BODY, url=None, **sheets):
    handed = {f"{name}.css": css for name, css in sheets.items()}
    return safefetch.extract(f"<!doctype html>{head}{body}", url=url, mode="full", stylesheets=handed)


def codes(document):
    return [warning.code for warning in document.warnings]


@pytest.mark.parametrize(
    ("head", "applies"),
    [
        (LINK, True),
        ('<LINK REL=" Preload StyleSheet " HREF=" a.css#top ">', True),
        ('<link rel=stylesheet href=a.css type="text/css; charset=utf-8">', True),
        ('<link rel=stylesheet href=a.css media="screen and (min-width: 50em)">', True),
        ('<link rel=stylesheet href=a.css media="(max-width: 50em)">', False),
        ("<link rel=stylesheet href=a.css media=print>", False),
        ("""<link rel=stylesheet href=a.css media=print onload="this.media='all'">""", True),
        ("""<link rel=preload as=style href=a.css onload="this.onload=null;this.rel='stylesheet'">""", True),
        ("<link rel=preload as=style href=a.css onload='this.rel=`stylesheet`'>", True),
        ("<link rel=preload as=style href=a.css>", False),
        ("""<link rel=preload href=a.css onload="this.rel='stylesheet'">""", False),
        ('<link rel="alternate stylesheet" title=A href=a.css><style title=A>a{}</style>', True),
        ("<link rel=stylesheet title=A><link rel=stylesheet title=B href=a.css>", True),
        ("<link rel=stylesheet title=A href=a.css><meta http-equiv=default-style content=B>", True),
        ('<link rel=stylesheet href="data:text/css,#x{}p.x{display:none}">', False),
        (f'<style>@namespace "http://www.w3.org/1999/xhtml"; @namespace s "b"; {HIDES}</style>', True),
        ("<link rel=stylesheet href=a.css disabled>", False),
        ("<link rel=stylesheet href=a.css type=text/less>", False),
        ("<link rel=stylesheet href=''>", False),
        ('<link rel="alternate stylesheet" href=a.css>', False),
        ('<link rel="alternate stylesheet" title=Dark href=a.css>', False),
        ("<link rel=stylesheet title=Light href=a.css>", True),
        ("<style title=Light>a{}</style><link rel=stylesheet title=Dark href=a.css>", False),
        (
            '<meta http-equiv=default-style content=D><link rel="alternate stylesheet" title=D href=a.css>',
            True,
        ),
        (f"<noscript>{LINK}</noscript>", False),
        (f"<template>{LINK}</template>", False),
        (f"<svg>{LINK}</svg>", False),
        (f'<link rel=stylesheet href=a.css integrity="sha256-AAAA {SHA512}">', True),
        ('<link rel=stylesheet href=a.css integrity="md5-AAAA">', True),
        ('<style>@import "a.css";</style>', True),
        ("<style>/* x */ @charset 'x'; @layer b; @IMPORT URL( a.css ) screen</style>", True),
        (r"<style>@import url('\61 .css') supports(display: grid) (min-width: 9px);</style>", True),
        ('<style>@import "a.css" print;</style>', False),
        ('<style>@import "a.css" supports(display: nonsense);</style>', False),
        ('<style>b { color: red } @import "a.css";</style>', False),
        ('<link rel=stylesheet href="data:text/plain,p{display:none}">', False),
    ],
)
def test_a_sheet_applies_only_where_a_browser_applies_it(head, applies):
    assert codes(read(head, a=HIDES)) == ["hidden_text_removed"] * applies


def test_the_strongest_digest_decides_and_a_wrong_copy_is_reported():
    head = f'<link rel=stylesheet href=a.css integrity="{SHA256} sha512-AAAA">'
    assert codes(read(head, a=HIDES)) == ["styles_incomplete"]


@pytest.mark.parametrize(
    ("head", "sheets", "is_shown"),
    [
        (f"<style>{HIDES}</style>{LINK}", {"a": SHOWS}, True),
        (f"{LINK}<style>{HIDES}</style>", {"a": SHOWS}, False),
        (LINK, {"a": f'@import "b.css"; {SHOWS}', "b": HIDES}, True),
        (LINK, {"a": '@import "b.css"; @import "c.css"; @import "b.css";', "b": HIDES, "c": SHOWS}, False),
        (LINK, {"a": '@import "b.css" layer; p { display: block }', "b": HIDES}, True),
        (LINK, {"a": '@import "b.css" layer(x); @layer x { p { display: block } }', "b": HIDES}, False),
        (
            LINK,
            {"a": '@layer y, x; @import "b.css" layer(x); @import "c.css" layer(y);', "b": HIDES, "c": SHOWS},
            False,
        ),
        (
            LINK,
            {
                "a": '@import "b.css" layer(x); @layer x.y { p { display: block } }',
                "b": f"@layer y {{ {HIDES} }}",
            },
            False,
        ),
        (LINK, {"a": '@import "b.css";', "b": f'@import "a.css"; {HIDES}'}, False),
    ],
)
def test_order_and_layers(head, sheets, is_shown):
    assert codes(read(head, **sheets)) == ["hidden_text_removed"] * (not is_shown)


@pytest.mark.parametrize(
    ("attributes", "css"),
    [
        ("", ".é{display:none}".encode()),
        ("", ".é{display:none}".encode("utf-16")),
        ("charset=latin1", "\ufeff.é{display:none}".encode()),
        ("charset=latin1", ".é{display:none}".encode("latin-1")),
        ("", '@charset "iso-8859-1";\r\n.é{display:none}'.encode("latin-1")),
        ("", '@charset "utf-16";.é{display:none}'.encode()),
        ("", '@charset "iso-8859-1";.é{display:none}'),
    ],
)
def test_charsets(attributes, css):
    head = f"<link rel=stylesheet href=a.css {attributes}>"
    assert read(head, "<p>one<p class=é>two", a=css).text.strip() == "one"


@pytest.mark.parametrize("key", ["https://a.test/css/a.css", "/css/a.css", "../css/a.css", "a.css"])
def test_a_key_is_a_url_in_any_spelling_or_the_links_own_text(key):
    page = f"<base href=/css/>{LINK}{BODY}"
    document = safefetch.extract(page, url="https://a.test/docs/", stylesheets={key: HIDES})
    assert codes(document) == ["hidden_text_removed"]


def test_a_sheet_that_was_not_handed_over_is_reported():
    (warning,) = read(LINK + "<link rel=stylesheet href=../a.css>", a='@import "b.css";').warnings
    assert (warning.code, warning.message[:13]) == ("styles_incomplete", "2 stylesheets")
    assert codes(safefetch.extract(f"{LINK}\n\nText", "text/markdown")) == []


@pytest.mark.parametrize(
    ("head", "sheets"),
    [
        ('<link rel=stylesheet href=a.css media=print onload="this.media=this.dataset.media">', {"a": HIDES}),
        (LINK, {"a": f"@namespace url(http://www.w3.org/2000/svg); {HIDES}"}),
        (f"<link rel=stylesheet href={'a' * 100_000}>", {}),
        ("<link rel=stylesheet href=css/a.css>", {"css/a": "@import 'b.css';", "b": HIDES}),
    ],
    ids=["script", "namespace", "long", "elsewhere"],
)
def test_a_sheet_that_we_cannot_judge_is_reported_and_not_applied(head, sheets):
    assert codes(read(head, **sheets)) == ["styles_incomplete"]


def test_a_page_with_a_file_url_has_its_sheets():
    assert codes(read(LINK, url="file:///saved/page.html", a=HIDES)) == ["hidden_text_removed"]
    assert codes(read(LINK, url="file:///saved/page.html")) == ["styles_incomplete"]


def test_stylesheets_must_be_a_mapping():
    assert failure(safefetch.extract, BODY, stylesheets=[HIDES]).code == "invalid_arguments"


def test_imports_that_multiply_are_cut_short():
    sheets = {f"s{n}": f'@import "s{n + 1}.css";' * 20 for n in range(20)} | {"s20": HIDES}
    assert "styles_incomplete" in codes(read("<link rel=stylesheet href=s0.css>", **sheets))


def test_linked_sheets_are_given_up_when_their_time_has_run_out():
    page = f"{LINK}<style>i {{ display: none }}</style>{BODY}<i>Own rule</i>".encode()
    resources = Resources({"a.css": handed_sheet("a.css", HIDES)}, deadline=time.monotonic())
    document = extract(page, Options(mode="full", resources=resources))
    assert ("Tide" in document.text, "Own" in document.text) == (True, False)
    assert "styles_incomplete" in codes(document)
