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

HELVETICA = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID ee> EI Q "


def stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>\nstream\n{content}\nendstream"


def pdf(*pages, extra=(), resources="", page="", catalog="", trailer="", font=HELVETICA):
    """A PDF with these content streams. The `extra` objects are numbered from 4."""
    first = 4 + len(extra)
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(pages)))
    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects += [font, *extra]
    for content in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F 3 0 R>>{resources}>>{page}>>",
            stream(content),
        ]
    out, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(out):010} 00000 n \n"
        out += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    out += (
        f"xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(out)}\n%%EOF"
    )
    return out.encode("latin-1")


def text(words, y=700, *, x=72, size=12, state=""):
    return f"q BT /F {size} Tf {state} {x} {y} Td ({words}) Tj ET Q "


def lines(*rows):
    return "".join(text(row, 700 - 14 * index) for index, row in enumerate(rows))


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


FORM = "/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
SHARED = {
    "extra": ["<</Type/OCG/Name(off)>>", stream(text("SECRET", 500), FORM)],
    "resources": "/ExtGState<</Clear<</ca 0>>/Faint<</ca 0.02>>>>"
    "/Properties<</Off 4 0 R>>/XObject<</X 5 0 R>>",
    "catalog": "/OCProperties<</OCGs[4 0 R]/D<</OFF[4 0 R]>>>>",
}
CONCEALED = {
    "render mode 3": text("SECRET", 500, state="3 Tr"),
    "render mode 7": text("SECRET", 500, state="7 Tr"),
    "white": text("SECRET", 500, state="1 g"),
    "nearly white": text("SECRET", 500, state="0.98 0.99 0.98 rg"),
    "white in CMYK": text("SECRET", 500, state="0 0 0 0 k"),
    "white outline": text("SECRET", 500, state="1 Tr 1 G"),
    "white under visible text": text("SECRET", 701, state="1 g"),
    "blue on blue": "q 0 0 1 rg 0 400 612 200 re f Q " + text("SECRET", 500, state="0 0 1 rg"),
    "transparent": text("SECRET", 500, state="/Clear gs"),
    "nearly transparent": text("SECRET", 500, state="/Faint gs"),
    "tiny": text("SECRET", 500, size=0.8),
    "scaled down": f"q 0.05 0 0 0.05 72 400 cm {text('SECRET')} Q ",
    "squeezed": text("SECRET", 500, state="2 Tz"),
    "off the page": text("SECRET", 500, x=-900),
    "above the page": text("SECRET", 900),
    "jumps off the page": "BT /F 12 Tf 72 500 Td [(.) -90000 (SECRET)] TJ ET ",
    "jumps off and back": "BT /F 12 Tf 72 500 Td [(.) -90000 (SECRET) 93000 (.)] TJ ET ",
    "covered": text("SECRET", 500) + "q 1 g 60 490 200 30 re f Q ",
    "covered, with text on top": text("SECRET", 701) + "q 1 g 0 0 612 792 re f Q ",
    "clipped": f"q 0 0 1 1 re W n {text('SECRET', 500)} Q ",
    "clipped under visible text": f"q 0 0 1 1 re W n {text('SECRET', 701)} Q ",
    "in a layer that is off": f"/OC /Off BDC {text('SECRET', 701)} EMC ",
    "in a form moved off the page": "q 1 0 0 1 5000 0 cm /X Do Q ",
    "in a shrunken form": "q 0.05 0 0 0.05 72 72 cm /X Do Q ",
    "over a picture on a page of text": PICTURE + text("SECRET", 500, state="3 Tr"),
}


@pytest.mark.parametrize("trick", CONCEALED)
def test_concealed_text_is_dropped_and_counted(trick):
    document = read(pdf(CONCEALED[trick] + text("What a reader sees"), **SHARED))
    assert "What a reader sees" in document.text
    assert "SECRET" not in repr(document)
    assert warnings(document)["hidden_text_removed"].endswith(": 6.")


VISIBLE = {
    "white on dark": "q 0.1 g 0 400 612 400 re f Q " + text("Shown", state="1 g"),
    "grey": text("Shown", state="0.75 g"),
    "outlined": text("Shown", state="1 Tr"),
    "small print": text("Shown", size=4),
    "scaled up": "BT /F 1 Tf 12 0 0 12 72 700 Tm (Shown) Tj ET",
    "turned": "BT /F 12 Tf 0 1 -1 0 72 300 Tm (Shown) Tj ET",
    "underlined": text("Shown") + "72 699 40 1 re f",
    "over a picture": PICTURE + text("Shown"),
}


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
