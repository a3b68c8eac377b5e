"""An Excel workbook: each sheet that is shown, under its name."""

from bisect import bisect_left
from dataclasses import replace
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.excel.cells import Book
from safefetch.extraction.formats.office.excel.conditions import applies
from safefetch.extraction.formats.office.excel.drawings import Drawing
from safefetch.extraction.formats.office.excel.ranges import Finder, areas
from safefetch.extraction.formats.office.excel.styles import Styles
from safefetch.extraction.formats.office.excel.worksheet import Worksheet
from safefetch.extraction.formats.office.ink import UNKNOWN
from safefetch.extraction.formats.office.markup import child, integer, text_of
from safefetch.extraction.formats.office.package import damaged
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.sheets import Rows, check_sheets, write_sheet
from safefetch.extraction.formats.office.spans import Span
from safefetch.extraction.formats.office.theme import Theme
from safefetch.extraction.loops import checked


def read_workbook(main: Part, reading: Reading) -> None:
    entries = child(main.root, "x-sheets").findall("x-sheet")
    check_sheets(len(entries))
    theme = Theme(reading, main.of_kind("theme"))
    book = Book(main, Styles(main.of_kind("styles").root, theme), reading)
    for entry in entries:
        part = main.by_id(entry.get("r-id"))
        if entry.get("state", "visible") != "visible":
            _count_as_hidden(part, book)
            continue
        if part.name is None:
            raise damaged()
        sheet = Worksheet(part, book)
        drawing = Drawing(part.by_id(child(sheet.root, "x-drawing").get("r-id")), theme, reading)
        write_sheet(reading, entry.get("name", ""), _shown_rows(sheet, part, drawing, book))
        reading.write(drawing.html())
        for comment in child(part.of_kind("comments").root, "x-commentList"):
            reading.hidden.add(text_of(comment, "x-t"))


def _count_as_hidden(part: Part, book: Book) -> None:
    for cells in Worksheet(part, book).rows.values() if part.name else ():
        for cell in cells.values():
            book.drop(cell)


def _shown_rows(sheet: Worksheet, part: Part, drawing: Drawing, book: Book) -> Rows:
    rows, finder = sheet.rows, Finder(sheet.rows)
    for merge in checked(child(sheet.root, "x-mergeCells")):
        for area in areas(merge.get("ref", "")):
            for row, column in finder.cells(area):
                if (row, column) != area[:2]:
                    book.drop(rows[row].pop(column))
    for area in drawing.covered(sheet.heights, sheet.widths):
        for row, column in finder.cells(area):
            book.drop(rows[row].pop(column))
    if not book.reading.strict:
        _shade_table_headers(sheet, part, finder)
    for formatting in sheet.root.findall("x-conditionalFormatting"):
        _apply_conditions(formatting, sheet, finder, book)

    urls: dict[tuple[int, int], str] = {}
    for link in checked(child(sheet.root, "x-hyperlinks")):
        if url := part.url(link.get("r-id")):
            urls |= {place: url for area in areas(link.get("ref", "")) for place in finder.cells(area)}
    shown: Rows = {}
    hidden_rows = sheet.hidden_rows()
    for row in checked(sorted(rows)):
        texts = {column: text for column, cell in rows.pop(row).items() if (text := book.shown(cell).strip())}
        book.reading.spend(sum(map(len, texts.values())))
        # A row that is hidden leaves no gap, which would end a table.
        shown[row - bisect_left(hidden_rows, row)] = {
            column: [Span(text, url=urls[row, column])] if urls and (row, column) in urls else text
            for column, text in texts.items()
        }
    return shown


def _shade_table_headers(sheet: Worksheet, part: Part, finder: Finder) -> None:
    """A table's style is built into the program, and may put a dark fill behind a white header."""
    for table in (each.root for each in part.all_of_kind("table")):
        if child(table, "x-tableStyleInfo").get("name") and integer(table.get("headerRowCount"), 1):
            for area in areas(table.get("ref", "")):
                for row, column in finder.cells(area._replace(bottom=area.top)):
                    cell = sheet.rows[row][column]
                    look = replace(cell.look, fill=cell.look.fill or UNKNOWN)
                    sheet.rows[row][column] = cell._replace(look=look)


def _apply_conditions(formatting: Element, sheet: Worksheet, finder: Finder, book: Book) -> None:
    """Where a rule may or may not apply, the cell is taken to be legible, or under `strict` illegible."""
    rules = [rule for rule in formatting.findall("x-cfRule") if rule.get("dxfId")]
    for rule in sorted(rules, key=lambda rule: -integer(rule.get("priority"))):
        for area in areas(formatting.get("sqref", "")):
            for row, column in finder.cells(area):
                cell = sheet.rows[row][column]
                verdict = applies(rule, cell.value)
                if verdict is False:
                    continue
                look = book.styles.changed(cell.look, rule.get("dxfId"))
                if verdict or cell.look.is_legible == book.reading.strict != look.is_legible:
                    sheet.rows[row][column] = cell._replace(look=look)
