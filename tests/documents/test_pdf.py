import asyncio
import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.errors import FetchError
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.workers.jobs import ExtractJob
from safefetch.workers.pool import shared_pool
from tests.documents.pdf_cases import CONCEALED, SHARED, VISIBLE
from tests.documents.pdf_files import HELVETICA, PICTURE, lines, pdf, stream, text


def read(body, content_type="application/pdf", **options):
    return extract(body, Options(content_type, **options))


def refusal(body, **options):
    with pytest.raises(FetchError) as caught:
        read(body, **options)
    return caught.value


def warnings(document):
    return {notice.code: notice.message for notice in document.warnings}


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", "text/html", ""])
@pytest.mark.parametrize("mode", ["main", "raw"])
def test_text_and_never_bytes(content_type, mode):
    document = read(pdf(text("Hello reader")), content_type, mode=mode)
    assert document.markdown.strip() == "## Page 1\n\nHello reader"
    assert not document.warnings


def test_a_worker_reads_it_alike():
    body = pdf(text("One"), text("Two"))
    assert asyncio.run(shared_pool().run(ExtractJob(body, Options("application/pdf")))) == read(body)


def test_pages_have_markers_and_anchors():
    document = read(pdf(text("One"), "", text("Three")))
    assert document.markdown[document.anchors["page=3"] :].strip() == "## Page 3\n\nThree"
    assert warnings(document)["pages_without_text"].endswith(": 1.")


def test_text_cannot_become_markup():
    document = read(pdf(lines("## Page 9", "![x]\\(https://evil.test/a\\) <b>y</b>")))
    soup = document.soup()
    assert [heading.text for heading in soup.select("h2")] == ["Page 1"]
    assert not soup.select("a, img, b")
    assert "<b>y</b>" in document.text


def test_gaps_make_paragraphs():
    document = read(pdf(lines("One", "two", "three") + text("Four", 640)))
    assert [p.text.split() for p in document.soup().select("p")] == [["One", "two", "three"], ["Four"]]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (("an inter-", "national body"), "an international body"),
        (("the Anglo-", "Saxon world"), "the Anglo-Saxon world"),
        (("state-of-the-", "art tools"), "state-of-the-art tools"),
        (("well-known or well-", "known"), "well-known or well-known"),
    ],
)
def test_hyphenation(rows, expected):
    assert expected in read(pdf(lines(*rows))).text


def test_metadata():
    info = "<</Title(Annual\\nreport)/Author(anonymous)/CreationDate(D:20240301120000Z)>>"
    document = read(pdf(text("x"), extra=[info], trailer="/Info 4 0 R"))
    assert (document.title, document.author, document.date) == ("Annual report", None, "2024-03-01")


def test_links_are_kept_if_safe():
    def link(target, y):
        return f"<</Subtype/Link/Rect[72 {y - 2} 115 {y + 10}]/A<</S/URI/URI({target})>>>>"

    annotations = f"/Annots[{link('https://a.test/doc', 700)}{link('javascript:go', 600)}]"
    document = read(pdf(text("the spec and more") + text("run this", 600), page=annotations))
    assert "[the spec](https://a.test/doc) and more" in document.markdown
    assert "javascript" not in document.markdown
    assert [link.url for link in document.links] == ["https://a.test/doc"]


@pytest.mark.parametrize(("flags", "shown"), [(4, True), (2, False), (32, False)])
def test_filled_in_fields(flags, shown):
    look = stream(
        text("Ada Lovelace", 4, x=2), "/Subtype/Form/BBox[0 0 200 20]/Resources<</Font<</F 3 0 R>>>>"
    )
    field = f"<</Subtype/Widget/FT/Tx/T(n)/V(Ada Lovelace)/F {flags}/Rect[120 696 320 716]/AP<</N 4 0 R>>>>"
    body = pdf(
        text("Name"), extra=[look, field], page="/Annots[5 0 R]", catalog="/AcroForm<</Fields[5 0 R]>>"
    )
    assert ("Ada Lovelace" in read(body).text) is shown


@pytest.mark.parametrize("reversed_mark", ["", "/ReversedChars BMC"])
def test_arabic_is_in_reading_order(reversed_mark):
    word = "مرحبا"
    pairs = "".join(f"<{0x61 + index:x}><{ord(letter):04x}>" for index, letter in enumerate(word))
    cmap = f"1 begincodespacerange <00><ff> endcodespacerange 5 beginbfchar {pairs} endbfchar"
    font = HELVETICA.replace(">>", "/ToUnicode 4 0 R>>")
    content = f"{reversed_mark} {text('edcba')} {'EMC' if reversed_mark else ''}"
    assert word in read(pdf(content, extra=[stream(cmap)], font=font)).text


@pytest.mark.parametrize("trick", CONCEALED)
def test_concealed_text_is_dropped_and_counted(trick):
    document = read(pdf(CONCEALED[trick] + text("What a reader sees"), **SHARED))
    assert "What a reader sees" in document.text
    assert "SECRET" not in repr(document)
    assert warnings(document)["hidden_text_removed"].endswith(": 6.")


@pytest.mark.parametrize("page", ["", "/Rotate 90", "/CropBox[50 250 400 750]"])
@pytest.mark.parametrize("look", VISIBLE)
def test_visible_text_is_kept(look, page):
    document = read(pdf(VISIBLE[look], page=page), strict=True)
    assert "Shown" in document.text
    assert not document.warnings


def test_a_bitmap_font_with_a_tiny_nominal_size_is_kept():
    font = (
        "<</Type/Font/Subtype/Type3/FontMatrix[1 0 0 1 0 0]/FontBBox[0 0 60 80]/FirstChar 97/LastChar 97"
        "/Widths[70]/Encoding<</Differences[97/a]>>/CharProcs<</a 4 0 R>>>>"
    )
    glyph = stream("70 0 0 0 60 80 d1 0 0 60 80 re f")
    document = read(pdf(text("aaa", size=0.12), extra=[glyph], font=font))
    assert document.text.split()[2:] == ["aaa"]


def test_text_in_a_font_that_may_be_missing_here_is_kept():
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/Ryumin-Light/Encoding/UniJIS-UCS2-H/DescendantFonts[<</Type/Font"
        "/Subtype/CIDFontType0/BaseFont/Ryumin-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)>>>>]>>"
    )
    assert "日本語" in read(pdf("BT /F 12 Tf 72 700 Td <65e5672c8a9e> Tj ET", font=font)).text


def test_a_line_that_overruns_the_page_is_whole_unless_strict():
    body = pdf(text("word " * 40 + "END"))
    assert "END" in read(body).text
    assert "END" not in read(body, strict=True).text


@pytest.mark.parametrize(
    "scan", [PICTURE + text("Scanned words", state="3 Tr"), text("Scanned words") + PICTURE]
)
def test_the_text_layer_of_a_scan_is_kept_with_a_warning_unless_strict(scan):
    document = read(pdf(scan))
    assert "Scanned words" in document.text
    assert list(warnings(document)) == ["ocr_text"]
    error = refusal(pdf(scan), strict=True)
    assert (error.code, "strict_visibility" in error.hint) == ("no_text", True)


@pytest.mark.parametrize("content", [PICTURE, "", text("SECRET", state="3 Tr")])
def test_no_text(content):
    assert refusal(pdf(content)).code == "no_text"


def test_password():
    digest = hashlib.sha256(b"not the empty password").hexdigest()
    lock = f"<</Filter/Standard/V 1/R 2/P -4/O<{digest}>/U<{digest}>>>"
    body = pdf(text("x"), extra=[lock], trailer="/Encrypt 4 0 R/ID[<00><00>]")
    assert refusal(body).code == "password_required"


def test_damage_and_limits():
    assert refusal(b"%PDF-1.7\nnothing else").code == "extraction_failed"
    assert refusal(pdf(*[""] * 2001)).code == "too_large"


def test_threads_take_turns():
    bodies = [pdf(*[text(f"Number {number}")] * 3) for number in range(8)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(read, bodies)) == [read(body) for body in bodies]


@given(st.integers(9, 600), st.binary(max_size=4))
def test_a_corrupted_file_is_read_or_refused_in_our_words(position, noise):
    body = pdf(text("Hello"))
    try:
        read(body[:position] + noise + body[position + 2 :])
    except FetchError as error:
        assert error.__cause__ is None
