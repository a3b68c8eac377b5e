"""Every format gives its document a structure, and what reads it agrees with the content."""

from datetime import UTC, datetime
from html import escape

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import safefetch
from safefetch import Document, Evidence, FetchError
from safefetch.evidence.model import Provenance, json_pieces
from safefetch.text.structure import LABELLED, PLAIN, WORDS, BlockKind
from tests.documents.pdf_files import pdf, text
from tests.generated_pages import ANY_PAGES, SCRAPS

URL = "https://example.com/docs/"
PAGE = """<nav><a href=/home>Home</a> <a href=/shop>Shop</a> <a href=/trap hidden>Trap</a></nav><main>
<h1>The <em>guide</em></h1><p>Read <a href="/a?x=1&amp;copy;">this &lt;b c&gt;</a> <img alt="a boat"> first.
<ul><li>One<li><h3>Two</h3><pre class=language-py>if a:\n    b</pre></ul><hr>
<table><tr><th>Plan<th>Price<tr><td>Pro|Max<td>20</table></main>"""
UNUSUAL = [
    "ا\u200d",
    "\u200dا",
    "漢\ufe00",
    "e\u0301",
    "\u0316",
    "ｱ",
    "1,000",
    "-5",
    "it’s",
    "ﬁ",
    "https://a.test/_",
]
WORDS_AND_SCRAPS = st.lists(st.sampled_from([*SCRAPS, *UNUSUAL, "<b>", "</b>", "<i>", "word "]), max_size=30)
SOURCES = st.one_of(
    st.tuples(ANY_PAGES, st.just("text/html")),
    st.tuples(WORDS_AND_SCRAPS.map("".join), st.sampled_from(["text/html", "text/markdown", "text/plain"])),
    ANY_PAGES.map(
        lambda page: (
            f"<rss><channel><title>Feed</title><item><description>{escape(page)}</description></item></channel></rss>",
            "application/rss+xml",
        )
    ),
)
MODES = st.sampled_from(["main", "full", "html", "raw"])


def evidence(document):
    fields = {"site": "", "http_status": 200, "content_type": "", "bytes": 0, "sha256": ""}
    return Evidence.from_document(
        document, Provenance(url=URL, final_url=URL, fetched_at=datetime.now(UTC), **fields)
    )


def extracted(source, mode):
    try:
        return safefetch.extract(*source, URL, mode)
    except FetchError:
        assume(False)


def blocks(document):
    return [(block.kind.name, document.structure.text(*block[1:])) for block in document.structure.blocks()]


def test_blocks_have_their_kinds_and_plain_text():
    document = safefetch.extract(PAGE, url=URL)
    assert blocks(document) == [
        ("HEADING_1", "The guide"),
        ("PARAGRAPH", "Read this <b c> first."),
        ("LIST_ITEM", "One"),
        ("HEADING_3", "Two"),
        ("CODE", "if a:\n    b"),
        ("RULE", ""),
        ("TABLE_HEADER", "Plan\tPrice"),
        ("TABLE_ROW", "Pro|Max\t20"),
    ]
    assert list(document.structure.section_starts) == [0, document.markdown.index("- ### Two")]


@pytest.mark.parametrize("mode", ["main", "html"])
def test_links_are_those_written_and_all_that_a_reader_sees(mode):
    document = safefetch.extract(PAGE, url=URL, mode=mode, selector="main")
    written = ["https://example.com/a?x=1&copy;"]
    assert [link.url for link in document.links] == written
    assert list(document.structure.link_targets(0, len(document.markdown))) == written
    assert [link.text for link in document.visible_links] == ["Home", "Shop", "this <b c>"]


def test_html_mode_has_headings_code_and_cells():
    found = {(kind, text.strip()) for kind, text in blocks(safefetch.extract(PAGE, url=URL, mode="html"))}
    assert found >= {("HEADING_1", "The guide"), ("CODE", "if a:\n    b"), ("TABLE_HEADER", "Plan")}


@pytest.mark.parametrize(
    ("body", "content_type", "first_kind"),
    [
        ("# Title\n\nText.", "text/markdown", BlockKind.HEADING_1),
        ("<rss><channel><title>Feed</title></channel></rss>", "text/xml", BlockKind.HEADING_1),
        (pdf(text("Words on a page.")), "application/pdf", BlockKind.HEADING_2),
        ('{"a": "*b*"}', "application/json", BlockKind.VERBATIM),
        (PAGE, "text/html", BlockKind.HEADING_1),
    ],
    ids=["markdown", "feed", "pdf", "json", "html"],
)
def test_no_fetched_format_is_parsed_a_second_time(site, monkeypatch, body, content_type, first_kind):
    monkeypatch.delattr("safefetch.text.foreign.structure_of")
    assert safefetch.extract(body, content_type).structure.block(0).kind is first_kind
    page = safefetch.fetch(site.add("/", body, content_type=content_type), site.policy())
    assert page.verify_quote(page.text)
    assert page.slice(0, 5).text in page.text
    assert page.search(page.text).passages


@given(SOURCES, MODES)
def test_a_pages_own_text_is_always_a_quotation_of_it(source, mode):
    page = evidence(extracted(source, mode))
    assert bool(page.verify_quote(page.text)) == bool(page.text.strip())


@given(SOURCES, MODES)
def test_each_block_is_a_quotation_and_no_longer_one_with_a_word_added(source, mode):
    document = extracted(source, mode)
    page = evidence(document)
    for _, words in blocks(document):
        if any(map(str.isalnum, words)):
            assert page.verify_quote(words)
            assert not page.verify_quote(f"{words} zebra")


@given(SOURCES, MODES, st.sampled_from([PLAIN, LABELLED, WORDS]), st.data())
def test_any_plain_character_leads_back_to_the_content(source, mode, reading, data):
    structure = extracted(source, mode).structure
    whole = structure.text(reading=reading)
    assume(whole)
    index = data.draw(st.integers(0, len(whole) - 1))
    start, end = structure.source_span(index, index + 1, reading)
    found = structure.text(start, end, reading)
    if structure.content[start:end] == "<" and found in ("~~", "^(", "_("):  # One tag reads as both signs.
        assert whole[index] in found
    else:
        assert found == whole[index]
    assert list(structure.edges) == sorted(structure.edges)
    assert len(structure.roles) in (0, len(structure.content))


@given(SOURCES, MODES)
def test_the_text_of_a_document_made_from_a_string_is_a_quotation_too(source, mode):
    document = extracted(source, mode)
    page = evidence(Document(document.markdown, document.syntax))
    assert bool(page.verify_quote(page.text)) == bool(page.text.strip())


@pytest.mark.parametrize(
    "unit", ["word, ", "語", "a", "1,", "<b>un</b>safe ", "\u0301\u0316", "&lt;|im_<i>end</i>|>"]
)
def test_a_long_pages_text_is_a_quotation_wherever_its_pieces_are_cut(unit):
    page = evidence(safefetch.extract("<p>Start " + unit * 20_000 + " end", mode="full"))
    quote = page.verify_quote(page.text)
    assert (quote.start_index, quote.end_index) == (0, page.total_length)
    assert "<|im_end|>" not in page.text


def test_the_text_of_a_slice_that_cuts_markup_holds_none():
    page = evidence(safefetch.extract(PAGE, url=URL))
    assert page.slice(page.content.index("example.com"), 60).text.split()[:1] == ["first."]


def test_json_in_pieces_is_the_same_json():
    page = evidence(Document('"\\é😀\n' * 200_000, "text", title=',"content":"'))
    pieces = list(json_pieces(page))
    assert len(pieces) > 3
    assert b"".join(pieces) == page.model_dump_json().encode()
