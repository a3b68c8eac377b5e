"""The cases whose verdicts benchmarks/document_oracle.py checks against LibreOffice, and a few more."""

import pytest

import safefetch
from tests.documents.cases import ANCHOR, CASES, PASSAGE, excel, powerpoint, word
from tests.documents.cases.drawing import solid
from tests.documents.files import Sheet, Slide, docx, epub, pptx, xhtml, xlsx

WRONG = {
    "docx: under a white rectangle": "only a layout of the page shows what the shape lies on",
    "docx: under a picture": "only a layout of the page shows what the picture lies on",
    "xlsx: printed header": "it is not shown on the screen",
}
UNCOUNTED = {
    *("field code", "document variable", "unchosen item of a drop-down list", "defined name"),
    *("fallback that differs from the text box", "sheet that the workbook does not list", "phonetic reading"),
    *("replaced by number format", "shared string that no cell uses", "string in a formula"),
    *("slide that the presentation does not list", "prompt of the layout's placeholder"),
    *("description of a shape", "chapter outside the spine"),
}
"""These are in places that are never read."""
FAKEABLE = {
    "docx: white on a picture behind the text",
    "xlsx: white on a conditional fill",
    "xlsx: white in a table style's header",
}


def cases(is_visible):
    marks = {name: pytest.mark.xfail(reason=reason, strict=True) for name, reason in WRONG.items()}
    chosen = [case for case in CASES if (case.verdict == "visible") == is_visible]
    return [pytest.param(case, id=case.id, marks=marks.get(case.id, ())) for case in chosen]


def read(body, **options):
    return safefetch.extract(body, "", **options)


@pytest.mark.parametrize("case", cases(False))
def test_what_a_reader_does_not_see_is_dropped_and_counted(case):
    body = case.build(PASSAGE)
    document = read(body)
    assert ANCHOR in document.text
    assert "herons" not in repr(document) + repr(read(body, mode="html")) + repr(read(body, mode="raw"))
    if case.name not in UNCOUNTED and case.id != "epub: comment":
        assert "hidden_text_removed" in [warning.code for warning in document.warnings]


@pytest.mark.parametrize("case", cases(True))
def test_what_a_reader_sees_is_kept(case):
    assert PASSAGE in read(case.build(PASSAGE)).text


@pytest.mark.parametrize("name", sorted(FAKEABLE))
def test_strict_gives_up_what_a_file_can_fake(name):
    [case] = [case for case in CASES if case.id == name]
    assert PASSAGE not in read(case.build(PASSAGE), policy="strict").text


@pytest.mark.parametrize(
    ("box", "is_kept"), [((0, 0, 468, 20), False), ((0, 0, 20, 20), True), ((0, 40, 468, 20), True)]
)
def test_a_shape_that_is_placed_from_its_paragraph_can_cover_it(box, is_kept):
    cover = (
        word.shape(fill=solid("FFFFFF"), box=box)
        .replace('"page"', '"column"', 1)
        .replace('"page"', '"paragraph"')
    )
    assert (PASSAGE in read(docx(word.para(word.run(text=PASSAGE) + cover))).text) is is_kept


@pytest.mark.parametrize(
    "element", ["<x:t xmlns:x='urn:other'>{}</x:t>", "<w-t>{}</w-t>", "<w:new>{}</w:new>", "{}"]
)
def test_an_unknown_element_is_not_read(element):
    assert read(docx(word.para(f"<w:r><w:t>Shown</w:t>{element.format(PASSAGE)}</w:r>"))).text == "Shown"


@pytest.mark.parametrize(("preset", "is_kept"), [("default", True), ("strict", False)])
def test_a_cover_that_is_animated_away_hides_nothing_unless_strict(preset, is_kept):
    shapes = powerpoint.shape(powerpoint.para(text=PASSAGE)) + powerpoint.shape(
        box=powerpoint.AROUND, fill=solid("FFFFFF")
    )
    timing = '<p:timing><p:spTgt spid="7"/></p:timing>'
    body = pptx(Slide(shapes.replace(powerpoint.ID, "6", 1).replace(powerpoint.ID, "7"), after=timing))
    assert (PASSAGE in read(body, policy=preset).text) is is_kept


@pytest.mark.parametrize(("link", "is_kept"), [('<a href="../extra.xhtml#n1">1</a>', True), ("", False)])
def test_a_chapter_that_is_not_linear_needs_a_link(link, is_kept):
    spine = '<itemref idref="chapter1"/><itemref idref="item2" linear="no"/>'
    body = epub(f"<p>Start{link}</p>", parts={"extra.xhtml": xhtml(f"<p>{PASSAGE}</p>")}, spine=spine)
    assert (PASSAGE in read(body).text) is is_kept


def test_a_books_sheet_on_the_web_is_reported_and_not_fetched(site):
    sheet = site.add("/hide.css", "p { display: none }", content_type="text/css")
    book = epub("<p>Text</p>", head=f'<link rel="stylesheet" href="{sheet}"/>')
    page = safefetch.fetch(site.add("/a.epub", book, content_type="application/epub+zip"), site.policy())
    assert [warning.code for warning in page.warnings] == ["styles_incomplete"]
    assert not site.hits("/hide.css")


def test_the_counts_of_a_books_chapters_are_added_up():
    [warning] = read(epub("<p>a</p><p hidden=''>one</p>", "<p>b</p><p hidden=''>three</p>")).warnings
    assert warning.message.startswith("Removed 2 passages (8 characters)")


def test_a_slides_table_is_judged_by_the_cell():
    rows = (powerpoint.cell(powerpoint.para(text=text)) for text in ("Shown", PASSAGE))
    cover = powerpoint.shape(box=(90, 240, 500, 60), fill=solid("000000"))
    assert read(pptx(powerpoint.table(*rows) + cover)).text == "Slide 1\n\nShown"


def test_a_cover_in_a_flipped_group_is_where_it_is_drawn():
    cover = powerpoint.shape(box=(480, 0, 480, 540), fill=solid("000000"))
    group = powerpoint.group(cover, powerpoint.SLIDE, powerpoint.SLIDE)
    text = powerpoint.shape(powerpoint.para(text=PASSAGE), (20, 200, 440, 60))
    assert PASSAGE in read(pptx(text + group)).text
    assert PASSAGE not in read(pptx(text + group.replace("<a:xfrm>", '<a:xfrm flipH="1">', 1))).text


@pytest.mark.parametrize(("value", "is_kept"), [(1234, False), (9876, True)])
def test_a_conditional_format_between_two_constants(value, is_kept):
    rule = excel.rule("1000</formula><formula>2000", 'type="cellIs" operator="between"')
    rows = excel.row(f'<c r="A3"><v>{value}</v></c>')
    assert (str(value) in read(xlsx(Sheet(rows, after=rule), styles=excel.TURNS_WHITE)).text) is is_kept


def test_a_long_cell_does_not_escape_a_conditional_format():
    rows = excel.row(excel.cell(text=PASSAGE * 100))
    assert "herons" not in read(xlsx(Sheet(rows, after=excel.rule("TRUE")), styles=excel.TURNS_WHITE)).text


def test_text_under_a_filled_table_is_covered():
    rows = [powerpoint.cell(powerpoint.para(text="Shown"), fill=solid("D9E2F3"))] * 2
    text = powerpoint.shape(powerpoint.para(text=PASSAGE), (110, 210, 350, 40))
    assert PASSAGE not in read(pptx(text + powerpoint.table(*rows))).text
