"""A PDF's headings, lists, tables, columns, code and bookmarks."""

import os
import sys

import pypdfium2 as pdfium
import pytest

import safefetch
from safefetch.extraction.formats.pdf import layout, pages
from safefetch.extraction.formats.pdf.layout import Region
from tests.documents.pdf_files import HELVETICA, lines, pdf, stream, text

PROSE = [
    "The ferry leaves the north quay at six and calls at both of the islands before",
    "it turns for home, unless the wind is too strong for the narrow channel by the",
    "light, in which case it waits at the outer buoy until the weather has cleared.",
]
COURIER = "/Font<</F 3 0 R/C<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>"


def read(body, **options):
    return safefetch.extract(body, "application/pdf", **options)


def prose(top):
    return "".join(text(row, top - 14 * number) for number, row in enumerate(PROSE))


def typed(words, y, x=72):
    return text(words, y, x=x).replace("/F ", "/C ")


def cells(document):
    return [[cell.text for cell in row.select("th, td")] for row in document.soup().select("tr")]


def grid(rows, top=600, leading=22):
    return "".join(
        text(cell, top - leading * down, x=72 + 130 * across)
        for down, row in enumerate(rows)
        for across, cell in enumerate(row)
        if cell
    )


ACCOUNT = [
    ["Item", "Paid out", "Paid in"],
    ["Hall hire", "120", ""],
    ["Raffle", "", "340"],
    ["Tea urn", "45", "7"],
]


def test_headings_get_levels_by_their_size():
    document = read(
        pdf(text("Harbour guide", 740, size=24) + prose(700) + text("Sailings", 620, size=17) + prose(590))
    )
    assert "\n# Harbour guide\n\nThe ferry leaves" in document.markdown
    assert "\n## Sailings\n" in document.markdown
    assert " ".join(PROSE) in document.markdown


def test_a_large_page_number_is_not_taken_for_a_marker():
    document = read(pdf(text("Page 9", 740, size=17) + prose(700)))
    assert [heading.text for heading in document.soup().select("h1, h2, h3")] == ["Page 1"]
    assert "Page 9" in document.text


@pytest.mark.parametrize(("labels", "tag"), [(("\\225",) * 3, "ul"), (("1.", "2.", "3."), "ol")])
def test_lists(labels, tag):
    items = ["Bring a coat", "Buy a ticket", "Mind the gap"]
    rows = enumerate(zip(labels, items, strict=True))
    drawn = "".join(
        text(label, 620 - 18 * n, x=80) + text(item, 620 - 18 * n, x=98) for n, (label, item) in rows
    )
    assert [item.text for item in read(pdf(prose(700) + drawn)).soup().select(f"{tag} > li")] == items


def test_figures_stay_in_their_columns():
    assert cells(read(pdf(prose(700) + grid(ACCOUNT)))) == ACCOUNT


@pytest.mark.parametrize("leading", [14, 16, 24])
def test_a_row_with_an_empty_cell_is_a_row_of_its_own(leading):
    rows = [
        ["Name", "Count", "Price"],
        ["Apple", "1", "10"],
        ["Pear", "", "20"],
        ["Plum", "3", ""],
        ["Fig", "4", "40"],
    ]
    assert cells(read(pdf(grid(rows, leading=leading)))) == rows


def test_prose_that_the_layout_takes_for_a_table_stays_prose(monkeypatch):
    def row(top):
        return [Region("cell", (left, top, left + 140, top + 14), "x") for left in (70, 210, 350)]

    table = Region("table", (70, 70, 600, 130), rows=[row(80), row(94), row(108)])
    monkeypatch.setattr(pages, "find_regions", lambda *_: {1: [table]})
    assert read(pdf(prose(700))).markdown.endswith(" ".join(PROSE))


def test_a_table_that_the_layout_takes_for_columns_is_read_by_rows(monkeypatch):
    columns = [Region("paragraph", (left, 170, left + 125, 270)) for left in (70, 200, 330)]
    monkeypatch.setattr(pages, "find_regions", lambda *_: {1: columns})
    assert cells(read(pdf(grid(ACCOUNT)))) == ACCOUNT


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 1 -1 0 800 0"], ids=["level", "sideways"])
def test_a_page_is_read_whichever_way_it_is_turned(turn, matrix):
    document = read(
        pdf(
            f"{matrix} cm " + text("Guide", 740, size=24) + prose(700) + grid(ACCOUNT), page=f"/Rotate {turn}"
        )
    )
    assert f"# Guide\n\n{' '.join(PROSE)}" in document.markdown
    assert cells(document) == ACCOUNT


def test_a_concealed_cell_is_empty():
    hidden = text("SECRET", 578, x=332, state="1 g")
    assert cells(read(pdf(prose(700) + grid(ACCOUNT) + hidden))) == ACCOUNT


def test_columns_that_are_drawn_row_by_row_are_each_whole():
    left = [
        "The ferry leaves the north quay at six",
        "and calls at both islands before it turns",
        "for home, unless the wind is too strong",
        "for the narrow channel by the light.",
    ]
    right = [
        "Bicycles travel free on weekdays, but",
        "owners must carry them up the ramp",
        "and lash them to the rail on the lower",
        "deck before the crew casts off.",
    ]
    rows = enumerate(zip(left, right, strict=True))
    drawn = "".join(text(a, 700 - 15 * n, x=43) + text(b, 700 - 15 * n, x=320) for n, (a, b) in rows)
    assert [p.text for p in read(pdf(drawn)).soup().select("p")] == [" ".join(left), " ".join(right)]


def test_code_keeps_its_lines_and_gains_no_backslashes():
    listing = (
        typed("for f in *.txt; do", 640)
        + typed('echo "$f" [a]\\(b\\) __x__', 626, x=86.4)
        + typed("done", 612)
    )
    sentence = (
        text("Pass", 560)
        + typed("*args_*", 560, x=102)
        + text("to it, as the next part of this manual says.", 560, x=156)
    )
    document = read(pdf(prose(700) + listing + sentence, resources=COURIER))
    assert '```\nfor f in *.txt; do\n  echo "$f" [a](b) __x__\ndone\n```' in document.markdown
    assert "Pass `*args_*` to it" in document.markdown


def test_a_typewritten_page_is_prose():
    document = read(pdf(prose(700).replace("12 Tf", "9 Tf"), font=HELVETICA.replace("Helvetica", "Courier")))
    assert "`" not in document.markdown


@pytest.mark.parametrize("regions", [[], [Region("table", (70, 80, 100, 95))]], ids=["none", "too few"])
def test_a_layout_that_misses_words_gives_the_plain_reading(monkeypatch, regions):
    monkeypatch.setattr(pages, "find_regions", lambda body, numbers: {1: regions})
    assert read(pdf(prose(700))).markdown == f"## Page 1\n\n{' '.join(PROSE)}"


def test_a_few_words_that_the_layout_misses_are_kept(monkeypatch):
    monkeypatch.setattr(pages, "find_regions", lambda *_: {1: [Region("paragraph", (70, 70, 600, 130))]})
    assert read(pdf(text("Afterword", 400) + prose(700))).markdown.endswith("cleared.\n\nAfterword")


def test_a_sentence_that_the_layout_cuts_is_one_paragraph(monkeypatch):
    regions = [Region("paragraph", (70, 70, 600, 92)), Region("paragraph", (70, 97, 600, 130))]
    monkeypatch.setattr(pages, "find_regions", lambda *_: {1: regions})
    assert " ".join(PROSE) in read(pdf(prose(700))).markdown


def test_letters_that_are_drawn_one_by_one_on_a_sparse_page_make_words():
    def spelled(words, y):
        return "".join(typed(letter, y, x=72 + 7.2 * at) for at, letter in enumerate(words) if letter != " ")

    rows = [f"{name} Roe" for name in ("Jane", "John", "Joan", "Jack", "Jill", "Jake")]
    drawn = "".join(spelled(row, 700 - 11 * down) for down, row in enumerate(rows))
    body = pdf(drawn + typed("7", 645, x=550), resources=COURIER)
    assert "J\r\na" in pdfium.PdfDocument(body)[0].get_textpage().get_text_range()
    assert read(body).text.split()[2:] == [*" ".join(rows).split(), "7"]


def test_boxes_that_are_drawn_before_their_labels_stay_with_them():
    drawn = text("[ ]", x=72) + text("[x]", x=130) + text("Yes", x=90) + text("No", x=150)
    assert read(pdf(drawn)).text.endswith("[ ] Yes [x] No")


@pytest.mark.parametrize(
    "state", ["/F 100000000 Tf 99999999 Tz", f"/F -10 Tf {'9' * 39}.0 Tc"], ids=["vast", "endless"]
)
def test_text_of_absurd_size_costs_only_the_layout(state):
    assert (
        "The ferry leaves" in read(pdf(prose(700) + grid(ACCOUNT) + text("one two", 300, state=state))).text
    )


def test_a_panic_in_the_layout_library_gives_the_plain_reading(monkeypatch):
    def panic(*_):
        raise type("PanicException", (BaseException,), {})

    monkeypatch.setattr(layout.LiteParse, "parse", panic)
    assert " ".join(PROSE) in read(pdf(prose(700))).text


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-ins are shell scripts.")
@pytest.mark.parametrize(
    "before", [b"", b"\n\n", b"GIF89a", b"<svg xmlns='http://www.w3.org/2000/svg'>", b"{\\rtf1 "]
)
def test_no_converter_is_looked_for(tmp_path, monkeypatch, before):
    for name in ("which", "soffice", "libreoffice", "magick", "convert", "gs"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho >> {tmp_path}/ran\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert "ferry" in read(before + pdf(prose(700), extra=["<</AIPrivateData1 null>>"])).text
    assert not (tmp_path / "ran").exists()


def named(replacement, drawn):
    return (
        f"BT /F 12 Tf 72 700 Td (an of) Tj /Span<</ActualText{replacement}>> BDC ({drawn}) Tj EMC (ce) Tj ET"
    )


@pytest.mark.parametrize(
    ("replacement", "drawn", "expected"),
    [
        ("(fi)", "X", "office"),
        ("<FEFF00660069>", "X", "office"),
        ("<FEFF00AD>", "-", "ofce"),
        ("(9)", "1", "of1ce"),
        ("(A)", "1-", "of1-ce"),
        ("<FEFF002E5FFD7565>", "...", "of...ce"),
        ("(no)", "yes", "ofyesce"),
        ("()", "fi", "office"),
    ],
)
def test_a_replacement_text_may_only_spell_what_is_drawn(replacement, drawn, expected):
    assert read(pdf(named(replacement, drawn))).text.endswith(f"an {expected}")


def test_lam_alef_is_in_order():
    pairs = "<61><06440627> <62><0645> <63><0633>"
    cmap = f"1 begincodespacerange <00><ff> endcodespacerange 3 beginbfchar {pairs} endbfchar"
    font = HELVETICA.replace(">>", "/ToUnicode 4 0 R>>")
    assert "سلام" in read(pdf(text("bac"), extra=[stream(cmap)], font=font)).text


def test_a_font_that_names_no_letters_is_reported():
    font = (
        "<</Type/Font/Subtype/Type3/FontMatrix[.01 0 0 .01 0 0]/FontBBox[0 0 60 80]/FirstChar 33/LastChar 34"
        "/Widths[70 70]/Encoding<</Differences[33/g1/g2]>>/CharProcs<</g1 4 0 R/g2 4 0 R>>>>"
    )
    document = read(pdf(text('!"!"'), extra=[stream("70 0 0 0 60 80 d1 0 0 60 80 re f")], font=font))
    assert [warning.code for warning in document.warnings] == ["text_garbled"]


def manual(*titles):
    """Three pages, each with a title in ordinary type and a bookmark. The second is a level deeper."""
    first = 4 + 1 + len(titles) + 1
    links = ["/Parent 4 0 R/Next 7 0 R/First 6 0 R/Last 6 0 R", "/Parent 5 0 R", "/Parent 4 0 R"]
    marks = [
        f"<</Title({title})/Dest[{first - 1 + 2 * n} 0 R/Fit]{links[n]}>>" for n, title in enumerate(titles)
    ]
    drawn = [lines(name, *PROSE) + prose(500) for name in ("1 Getting there", "1.1 By bicycle", "2 Fares")]
    drawn[2] += text("A return ticket costs nine pounds.", 300)
    return pdf(*drawn, extra=["<</First 5 0 R/Last 7 0 R>>", *marks], catalog="/Outlines 4 0 R")


def test_bookmarks_make_headings_and_the_outline(site):
    url = site.add(
        "/m.pdf",
        manual("Getting there", "1.1 By bicycle", "Chapter 2: Fares"),
        content_type="application/pdf",
    )
    page = safefetch.fetch(url, site.policy(), max_length=300)
    assert [(each.level, each.title) for each in page.outline] == [
        (1, "1 Getting there"),
        (2, "1.1 By bicycle"),
        (1, "2 Fares"),
    ]
    assert page.slice(page.outline[1].start_index).content.startswith("## 1.1 By bicycle\n")


@pytest.mark.parametrize(("preset", "listed"), [("default", True), ("strict", False)])
def test_a_bookmark_that_its_page_does_not_show_is_never_content(site, preset, listed):
    url = site.add(
        "/m.pdf", manual("Getting there", "Side panel only", "Fares"), content_type="application/pdf"
    )
    page = safefetch.fetch(url, site.policy(extends=preset), max_length=300)
    assert ("Side panel only" in [each.title for each in page.outline]) is listed
    assert "Side panel" not in page.slice().content


def test_a_passage_says_its_page(site):
    url = site.add("/m.pdf", manual("Getting there", "By bicycle", "Fares"), content_type="application/pdf")
    found = safefetch.fetch(url, site.policy(), query="return ticket")
    assert [(passage.page, passage.heading) for passage in found.passages] == [(3, "2 Fares")]
    assert "] (page 3) 2 Fares\n" in found.content


def test_without_headings_the_pages_are_the_outline(site):
    url = site.add(
        "/p.pdf", pdf(prose(700), prose(700) + text("Tickets", 300)), content_type="application/pdf"
    )
    page = safefetch.fetch(url, site.policy(), max_length=100)
    assert [each.title for each in page.outline] == ["Page 1", "Page 2"]
    assert "] Page 2\n" in page.search("tickets").content
    assert safefetch.fetch(f"{url}#page=2&zoom=50", site.policy()).content.startswith("## Page 2")
