"""Styles that change what text means: where words part, and what is struck, raised or preformatted."""

import pytest

import safefetch

UNREAD = "<link rel=stylesheet href=absent.css>"


def markdown(body, css="", mode="full"):
    page = f"<!doctype html><link rel=stylesheet href=a.css><body>{body}"
    return safefetch.extract(page, mode=mode, stylesheets={"a.css": css}).markdown.strip()


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("", "2024"),
        (".b { background: yellow; padding: 0 4px }", "2024"),
        ("span { display: inline-block }", "2024"),
        ("p { display: flex } span { display: contents }", "2024"),
        (".b { display: block } span.b { display: inline }", "2024"),
        (".a { margin-left: 1em } .b { margin-right: 1em }", "2024"),
        ("p { display: flex }", "20 24"),
        ("p { display: inline-grid }", "20 24"),
        (".a { display: block }", "20 24"),
        (".b { display: table-cell }", "20 24"),
        (".b { float: right }", "20 24"),
        (".b { position: absolute }", "20 24"),
        (".a { margin-inline-end: .5rem }", "20 24"),
        (".b { display: inline-block; padding: 0 .6em }", "20 24"),
    ],
)
def test_computed_display_parts_words(css, expected):
    assert markdown("<p><span class=a>20</span><span class=b>24</span></p>", css) == expected


@pytest.mark.parametrize(
    ("body", "css", "expected"),
    [
        ("<p>Price<b>Free</b></p>", "p { display: flex }", "Price **Free**"),
        ("<p><span>Java</span><span class=b>Script</span></p>", "", "JavaScript"),
        ("<p><span>T</span>he boats</p>", "span { float: left }", "The boats"),
        ("<p>(<span>Free</span>), yes</p>", "span { margin: 0 9px }", "(Free), yes"),
        ("<div>20</div><div>24</div>", "div { display: inline }", "2024"),
        ("<p><span>Price</span><span>Free</span></p>" + UNREAD, "", "Price Free"),
        ("<p><span>20</span><span class=hl>24</span></p>" + UNREAD, "", "2024"),
        ("<p><span>1</span><span>.5</span></p>", "p { display: flex }", "1 .5"),
        ("<p><span class=a>99€</span> 79€</p>", ".a { text-decoration: red line-through }", "~~99€~~ 79€"),
        ("<p class=a>99€</p>", "p { text-decoration: line-through } .a { text-decoration: none }", "99€"),
        ("<p>10<span>2</span></p>", "span { vertical-align: super }", "<p>10<sup>2</sup></p>"),
        ("<p>log<span>2</span>8</p>", "span { vertical-align: sub }", "<p>log<sub>2</sub>8</p>"),
        ("<div>a = 1\nb = 2</div>", "div { white-space: pre }", "```\na = 1\nb = 2\n```"),
        ("<div>if a:\n  b()</div>", "div { white-space: pre-wrap }", "```\nif a:\n  b()\n```"),
        ("<div>Dear all,\nhello</div>", "div { white-space: pre-wrap }", "Dear all, hello"),
        ("<h2>f<div>where\n  T</div></h2>", "div { white-space: pre-wrap }", "## f where T"),
        ("<p>Run <code>a\nb</code></p>", "code { white-space: pre-wrap }", "Run `a b`"),
    ],
)
def test_styled_text_keeps_its_meaning(body, css, expected):
    assert markdown(body, css) == (markdown(expected) if expected.startswith("<") else expected)


def test_html_mode_parts_words_too():
    assert "> 24<" in markdown("<p><span>20</span><span>24</span></p>", "p { display: flex }", mode="html")
