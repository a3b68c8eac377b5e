"""What `choose_main` keeps. In pages/, `data-expect` marks text that must stay or go."""

from pathlib import Path

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from safefetch.extraction.html.main_content import choice, choose_main
from safefetch.extraction.html.table import build_table

PAGES = Path(__file__).with_name("pages")
SENTENCE = "The tide turns twice a day, and the harbour office posts the times on the board by the gate."
NAV = '<nav><a href="/">Home</a> <a href="/about">About us</a></nav>'
FOOTER = "<footer><p>Copyright 2024, all rights reserved.</p></footer>"


def pruned(html, lean=False):
    tree = turbohtml.parse(html)
    title = tree.select_one("title")
    table = build_table(tree.select_one("body"))
    is_main, warnings = choose_main(table, title=title and title.text, lean=lean)
    return table.only(is_main), warnings


def kept(html):
    return [text.strip() for text in pruned(html)[0].text if text.strip()]


def page(name):
    """A whole page from pages/, or a fragment from there set in the site's template."""
    html = (PAGES / f"{name}.html").read_text(encoding="utf-8")
    if html.startswith("<!doctype"):
        return html
    template = PAGES.with_name("template.html").read_text(encoding="utf-8")
    return template.format(title=turbohtml.parse(html).select_one("h1").text, content=html)


def article_with(extra):
    """The article page, with more markup in the middle of its body."""
    anchor = "<h2>What it will cost</h2>"
    return page("article").replace(anchor, extra + anchor)


@pytest.mark.parametrize("name", sorted(path.stem for path in PAGES.glob("*.html")))
def test_each_kind_of_page_keeps_its_content_and_loses_its_template(name):
    html = page(name)
    body, _ = pruned(html)
    wanted = turbohtml.parse(html).select("[data-expect=keep]")
    assert wanted
    assert [body.text_of(part).split() for part in body.select("[data-expect=keep]")] == [
        p.text.split() for p in wanted
    ]
    assert [body.text_of(part) for part in body.select("[data-expect=drop]")] == []


@pytest.mark.parametrize(
    "content",
    [
        "<p>Hi</p>",
        "<h1>Title</h1><p>One.</p><p>Two.</p>",
        f"<main><h1>Title</h1><p>{SENTENCE}</p><p>x</p><ul><li><a href='/a'>A link</a></li></ul></main>",
        f"<article><header><h1>Title</h1></header><p>{SENTENCE}</p></article><p>After the article</p>",
        f"<h1>Links</h1><p>{SENTENCE}</p><p><a href='/a'>The reference</a></p><pre>x = 1</pre>",
        "<h1>Reading list</h1><ul><li><a href='/a'>First</a></li><li><a href='/b'>Second</a></li></ul>",
        "<h2 id='comments'>Comments</h2><pre><span class='comment'># a comment in code</span></pre>",
        "<table><tr><td>a</td><td>b</td></tr><tr><td>1</td><td>2</td></tr></table>",
        "<details><summary>More</summary>Inside</details><figure><figcaption>Caption</figcaption></figure>",
        "loose text <b>without</b> a paragraph",
    ],
)
def test_a_plain_page_loses_only_its_furniture(content):
    assert kept(NAV + content + FOOTER) == list(turbohtml.parse(content).stripped_strings)


def test_a_plain_page_loses_parts_that_are_named_as_furniture():
    html = (
        '<div class="cookie-banner">We use cookies. <button>Accept</button></div>'
        '<div><a href="/">Home</a> | <a href="/news">News</a> | <a href="/shop">Shop</a></div>'
        f"<h1>Tides</h1><p>{SENTENCE}</p>"
        '<div class="sidebar"><h3>Popular</h3><p>Subscribe to our newsletter.</p></div>'
        '<div id="footer">Copyright 2024</div>'
    )
    assert kept(html) == ["Tides", SENTENCE]


@pytest.mark.parametrize("html", [NAV, FOOTER, "<aside>Only this</aside>", "<a href='/'>x</a>", "<p>。</p>"])
def test_a_short_page_never_comes_back_empty(html):
    assert kept(html) == list(turbohtml.parse(html).stripped_strings)


@pytest.mark.parametrize("html", ["", "<img src='a.png' alt='A chart'>", "<frameset></frameset>"])
def test_a_page_without_text_is_left_alone(html):
    is_main, warnings = choose_main(
        build_table(turbohtml.parse(html).select_one("body, frameset")), title=None
    )
    assert warnings == []
    assert is_main.all()


def test_content_inside_a_nav_that_was_left_open_stays():
    assert kept("<nav><a href='/'>Home</a>" + f"<p>{SENTENCE}</p>" * 6 + FOOTER).count(SENTENCE) == 6


@pytest.mark.parametrize("limit", [choice.MAX_SCORED_BLOCKS, 100], ids=["scored", "too long to score"])
def test_the_answer_after_many_filler_paragraphs_stays(limit, monkeypatch):
    monkeypatch.setattr(choice, "MAX_SCORED_BLOCKS", limit)
    html = NAV + "<p>Filler text.</p>" * 600 + "<p>The answer is 42.</p>" + FOOTER
    assert kept(html) == ["Filler text."] * 600 + ["The answer is 42."]


@pytest.mark.parametrize(
    "container",
    [
        '<div class="bodywrapper"><div class="body" role="main">{}</div></div>',
        '<article class="md-content__inner md-typeset">{}</article>',
        '<div class="theme-doc-markdown markdown">{}</div>',
    ],
    ids=["sphinx", "mkdocs", "docusaurus"],
)
def test_a_generated_manual_page_is_kept_whole(container):
    content = (
        "<h1>cookies</h1><ul><li><a href='a.html'>Only</a></li><li><a href='b.html'>links</a></li></ul>"
        "<section id='comments'><h2>Comments</h2><pre>x</pre><dl><dt>share()</dt><dd></dd></dl></section>"
        "<aside class='footnote'><p>See above.</p></aside><h2>Copyright</h2><p>All rights reserved.</p>"
    )
    sidebar = "".join(f'<p class="c{number}"><a href="/">Page {number}</a></p>' for number in range(30))
    html = f"{NAV}{container.format(content)}<div class='sidebar'>{sidebar}</div>{FOOTER}"
    assert kept(html) == list(turbohtml.parse(content).stripped_strings)


def test_a_manual_keeps_a_headline_that_stands_outside_its_content_element():
    content = f"<div class='sl-markdown-content'><nav>On this page</nav><p>{SENTENCE}</p></div>"
    assert kept(f"<main><div><h1>Setup</h1></div>{content}<p>Edit this page</p></main>") == [
        "Setup",
        SENTENCE,
    ]


@pytest.mark.parametrize(
    "extra",
    [
        "<p>Subscribe to the view that all rights are reserved, and the privacy policy follows from it.</p>",
        "<pre><span class='comment'># share</span>\n<div>import ads</div>\n\n<a href='/'>menu</a>()</pre>",
        f"<table><tr><th>Term<th>Use<tr><td><p>{SENTENCE}<tr><td><a href='/'>Sign in</a><td>©</table>",
        f"<h3>Share</h3><p>{SENTENCE}</p>",
    ],
    ids=["paragraph", "code", "table", "heading"],
)
def test_an_article_has_no_holes(extra):
    text = "|".join(kept(article_with(extra)))
    assert "|".join(turbohtml.parse(extra).stripped_strings) in text


FILES = "".join(f"<li><a href='/{year}.pdf'>Timetable {year}</a></li>" for year in range(2020, 2026))


@pytest.mark.parametrize(
    "ending",
    [
        "<figure><img src=a.png><figcaption>The slipway at low water</figcaption></figure>",
        "<div class='scroll'><table><tr><th>Stop<th>Sunday" + "<tr><td>Pier<td>X" * 9 + "</table></div>",
        f"<h2>Downloads</h2><p>Earlier editions:</p><ul>{FILES}</ul>",
        f"<h2>References</h2><div class='reflist'><ol>{FILES}</ol></div>",
        "<div class='footnotes'><hr><ol><li>Ibid., p. 4. <a href='#r1'>Back</a></ol></div>",
    ],
    ids=["caption", "table", "links", "references", "footnote"],
)
def test_main_keeps_what_ends_an_article_with_the_shipped_model(ending):
    body_end = '</div>\n  <div class="related-stories"'
    html = page("article").replace(body_end, ending + body_end)
    assert "|".join(turbohtml.parse(ending).stripped_strings) in "|".join(kept(html))


def test_pictures_go_with_the_text_around_them():
    html = article_with('<img alt="ferry" src="a.png">').replace('<ul class="menu">', '<img alt="logo"><ul>')
    body, _ = pruned(html)
    assert [body.attr(image, "alt") for image in body.select("img")] == ["ferry"]


def test_leaving_out_a_long_menu_is_not_reported():
    body, warnings = pruned(f"<nav>{'<li><a href=/>Another page</a>' * 200}</nav><p>{SENTENCE}</p>")
    assert (body.text_of(0), warnings) == (SENTENCE, [])


def test_deep_nesting_needs_no_recursion():
    assert kept("<div><span>" * 3000 + SENTENCE) == [SENTENCE]


TAGS = [
    "p",
    "div",
    "nav",
    "main",
    "footer",
    "a",
    "pre",
    "table",
    "tr",
    "td",
    "th",
    "h1",
    "h2",
    "li",
    "br",
    "svg",
]
FRAGMENTS = st.one_of(
    st.builds("<{} class='c{}'>".format, st.sampled_from(TAGS), st.integers(0, 40)),
    st.builds("</{}>".format, st.sampled_from(TAGS)),
    st.sampled_from([SENTENCE, " ", "\u00a0", "語", "İ", "1", "\U0001f600", "<div class=vp-doc>"]),
)


@given(st.lists(FRAGMENTS, max_size=60), st.booleans())
def test_any_markup_only_loses_text_never_all_of_it_and_lean_loses_more(fragments, in_template):
    html = article_with("".join(fragments)) if in_template else "".join(fragments)
    before = turbohtml.parse(html).select_one("body").text.split()
    after = pruned(html)[0].text_of(0).split()
    remaining = iter("".join(before))
    assert all(character in remaining for character in "".join(after))
    assert bool(after) == bool(before)
    remaining = iter("".join(after))
    assert all(character in remaining for character in "".join(pruned(html, True)[0].text_of(0).split()))
