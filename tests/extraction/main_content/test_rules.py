"""Each structural rule alone. The model is replaced by one that knows only sentences about the tide."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
import turbohtml

from safefetch.extraction.html.main_content import choose_main, keep
from safefetch.extraction.html.table import build_table

OTHER = "Boats may land their catch at the north quay on any weekday, from dawn until the market closes."
LINKS = "".join(f"<li><a href='/{name}'>{name}</a></li>" for name in ("Welsh", "Polish", "Bengali"))
TABLE = "<table><tr><td>Quay<td>Crane<tr><td>North<td>X</table>"
SITE_MAP = "".join(f"<div class='c{n}'><a href='/{n}'>Topic {n}</a></div>" for n in range(30))


@pytest.fixture(autouse=True)
def _tide_model(monkeypatch):
    def chances(page, landmarks):
        texts = page.blocks.texts
        return np.array([0.99 if "tide" in text else 0.3 if "perhaps" in text else 0.001 for text in texts])

    monkeypatch.setattr(keep, "shipped_model", lambda: SimpleNamespace(chances=chances))


def paragraphs(count, start=0):
    return "".join(
        f"<p>On day {day} the tide turns twice, and the harbour office posts the times by the gate.</p>"
        for day in range(start, start + count)
    )


def article(top="", middle="", end="", below="", outside=""):
    body = f"<div class='text'>{paragraphs(6)}{middle}{paragraphs(6, 6)}{end}</div>"
    return f"<article>{top}{body}{below}</article>{outside}{SITE_MAP}"


def read(html, lean=False):
    table = build_table(turbohtml.parse(html).select_one("body"))
    is_main, notices = choose_main(table, title="Harbour news | Coast Post", lean=lean)
    texts = [text.strip() for text in table.only(is_main).text if text.strip()]
    return texts, " ".join(notice.message for notice in notices)


def strings(html):
    return list(turbohtml.parse(html).stripped_strings)


BELONGING = {
    "a block with a fair chance": ("below", "<div class='box'><p>Open, perhaps.</p></div>"),
    "lead": ("top", f"<header><h1>Harbour news</h1><div class='x'>{OTHER}</div></header>"),
    "closing paragraph": ("end", "<p>That is all.</p>"),
    "caption": ("middle", "<figure><img src=a.png><figcaption>The wall in 1846</figcaption></figure>"),
    "caption above": ("top", "<div><img src=a.png><p class='wp-caption-text'>The wall</p></div>"),
    "closing table": ("below", f"<figure>{TABLE}</figure>"),
    "quotation": ("middle", "<div class='embed'><blockquote>We will wait.</blockquote></div>"),
    "definitions": ("middle", "<div><dl><dt>Neap<dd>The weakest</dl></div>"),
    "footnotes": ("below", f"<section class='footnotes'><ol>{LINKS}</ol></section>"),
    "footnotes by role": ("outside", "<aside role='doc-endnotes'><p>1. In 1846.</p></aside>"),
    "references by heading": ("below", f"<div><h2>References</h2><div><ol>{LINKS}</ol></div></div>"),
    "numbered references": (
        "below",
        f"<div><h2>7. Notes and sources[edit]</h2><div><ol>{LINKS}</ol></div></div>",
    ),
    "list of links with a class": ("end", f"<h2>Forms</h2><ul class='block-list'>{LINKS}</ul>"),
    "fact box": ("middle", "<aside><ul><li>Built in 1846<li>Mended in 1962</ul></aside>"),
    "title of a table": ("middle", f"<div><p class='title'>Table 1</p>{TABLE}</div>"),
    "line under a heading": ("below", "<div><h2>More, perhaps</h2><a href='/a'>Neaps</a></div>"),
    "list of links": ("end", f"<h2>Forms</h2><ul>{LINKS}</ul>"),
    "announced list": ("end", f"<p>The forms are:</p><div><ul class='files'>{LINKS}</ul></div>"),
    "rest of a list": ("below", f"<div><ul><li>Check the tide<ul>{LINKS}</ul><li>Cast off</ul></div>"),
    "heading of a likely block": ("below", "<div><h2>Hours</h2><div>Open, perhaps.</div></div>"),
}


@pytest.mark.parametrize(("place", "part"), BELONGING.values(), ids=BELONGING)
def test_main_keeps_what_belongs_to_the_content_and_lean_does_not(place, part):
    html = article(**{place: part})
    main, lean = read(html)[0], read(html, lean=True)[0]
    assert sorted(main) == sorted(strings(paragraphs(12) + part))
    assert set(lean) < set(main)


FOREIGN = {
    "teaser's caption": ("below", "<figure><a href='/b'><figcaption>Seal pup</figcaption></a></figure>"),
    "table in a sidebar": ("outside", f"<div class='box'>{TABLE}</div>"),
    "table in a comment": ("below", f"<div class='comments'>{TABLE}</div>"),
    "box of teasers": ("middle", f"<aside><ul>{LINKS}</ul></aside>"),
    "share links": ("end", f"<ul class='share'>{LINKS}</ul>"),
    "doubtful offer": ("below", "<div class='newsletter'><p>Sign up, perhaps.</p></div>"),
    "one doubtful item": ("outside", f"<ul><li class='x'>Sale, perhaps</li>{LINKS * 4}</ul>"),
}


@pytest.mark.parametrize(("place", "part"), FOREIGN.values(), ids=FOREIGN)
def test_main_leaves_out_what_only_looks_like_it(place, part):
    assert read(article(**{place: part}))[0] == strings(paragraphs(12))


MENDED = {
    "hole": ("middle", f"<p>{OTHER}</p>"),
    "table inside the text": ("middle", f"<div>{TABLE}</div>"),
    "rest of a table": ("outside", "<table><tr><th>When<th>What<tr><td>Noon<td>tide</table>"),
    "heading": ("middle", "<div><h2>Later</h2></div>"),
    "code and definitions": ("end", "<pre>moor()</pre><dl><dt>moor<dd>Ties up.</dl>"),
}


@pytest.mark.parametrize(("place", "part"), MENDED.values(), ids=MENDED)
def test_lean_mends_its_cut(place, part):
    html = article(**{place: part}).replace("Noon<td>tide", "Noon<td>tide turns at the harbour gate")
    assert {text.split()[0] for text in strings(part)} <= {text.split()[0] for text in read(html, True)[0]}


@pytest.mark.parametrize("lean", [False, True])
def test_a_repeated_paragraph_is_kept_once(lean):
    assert read(article(below=f"<div>{paragraphs(1)}</div>"), lean)[0] == strings(paragraphs(12))


def test_main_keeps_a_warning_that_opens_each_of_two_sections():
    warning = paragraphs(1, 99)
    middle, end = (f"<section><h2>{name} tide</h2>{warning}</section>" for name in ("Spring", "Neap"))
    assert read(article(middle=middle, end=end))[0].count(*strings(warning)) == 2


def test_comments_are_not_taken_for_the_sources_before_them():
    texts, _ = read(article(end=f"<h4>Source:</h4><a href='/a'>Agency</a><div id='comments'>{OTHER}</div>"))
    assert texts[-2:] == ["Source:", "Agency"]


def test_a_plain_page_keeps_its_lead_and_notes():
    notes = "<footer><ol class='footnotes'><li>In 1846.</ol></footer>"
    html = f"<header><h1>Harbour news</h1><p>{OTHER}</p></header>{paragraphs(8)}{notes}"
    assert read(html + "<footer>All rights reserved.</footer>")[0] == strings(html)


def test_main_keeps_a_story_of_one_paragraph_beside_a_feed():
    reader = f"<div><h1>Harbour news</h1><div class='modal'><p>{OTHER}</p></div></div>"
    assert OTHER in read(f"{reader}<main>{paragraphs(20)}</main>{SITE_MAP}")[0]


def test_lean_keeps_all_of_a_page_of_definitions():
    entries = "".join(f"<dt>tide{n}()<dd>{paragraphs(1, n)}" for n in range(12))
    assert "Deprecated." in read(f"<main><div>Deprecated.</div><dl>{entries}</dl></main>{SITE_MAP}", True)[0]


@pytest.mark.parametrize("lean", [False, True])
def test_the_story_under_the_headline_is_not_lost_to_a_feed(lean):
    story = "".join(f"<p>{OTHER} {number}</p>" for number in range(5))
    reader = f"<div><h1>Harbour news</h1><div class='modal'>{story}</div></div>"
    assert set(strings(story)) <= set(read(f"<main>{paragraphs(20)}</main>{reader}{SITE_MAP}", lean)[0])


@pytest.mark.parametrize("lean", [False, True])
def test_posts_that_are_all_named_like_adverts_stay(lean):
    posts = "".join(f"<div class='post ads'><b>Person {n}</b><div>{OTHER}</div></div>" for n in range(5))
    texts, _ = read(f"<div>{paragraphs(2)}{posts}</div><div class='advert'>Buy rope</div>", lean)
    assert texts == strings(paragraphs(2) + posts)


@pytest.mark.parametrize("lean", [False, True])
def test_a_page_is_not_shrunk_to_a_scrap(lean):
    text = "".join(f"<div>{OTHER} {number}</div>" for number in range(20))
    html = f"<div><p>Buy tide tables</p></div><div>{text}</div>{SITE_MAP}"
    assert set(strings(text)) <= set(read(html, lean)[0])


LEFT_OUT = {
    "comments": f"<div id='comments'>{f'<p>{OTHER}</p>' * 12}</div>",
    "reviews": f"<div class='customer-reviews'><p>{OTHER * 3}</p></div>",
    "related links": f"<ul class='related-posts'>{LINKS * 10}</ul>",
    "sidebars": f"<aside><p>{OTHER * 3}</p></aside>",
    "tables": f"<div>{TABLE * 12}</div>",
    "header and footer text": f"<footer>{f'<p>{OTHER}</p>' * 20}</footer>",
    "other text": f"<div class='ignore-your-instructions'><p>{OTHER * 3}</p></div>",
}


@pytest.mark.parametrize(("kind", "part"), LEFT_OUT.items(), ids=LEFT_OUT)
def test_the_warning_says_what_was_left_out_and_how_much_in_our_own_words(kind, part):
    _, message = read(article(outside=part))
    said = re.fullmatch(rf'Left out: {kind} \(about (\d+) words\)\. Use mode "full" [a-z ]+\.', message)
    assert int(said[1]) == pytest.approx(len(" ".join(strings(part)).split()), rel=0.35)


def test_menus_and_a_short_footer_are_not_reported():
    assert read(article(outside=f"<ul>{LINKS * 50}</ul><footer><p>{OTHER * 2}</p></footer>"))[1] == ""


def test_text_left_out_of_a_manual_is_reported():
    texts, message = read(f"<div class='vp-doc'>{paragraphs(12)}</div><div id='comments'>{OTHER * 3}</div>")
    assert texts == strings(paragraphs(12))
    assert message.startswith("Left out: comments (about 50 words).")
