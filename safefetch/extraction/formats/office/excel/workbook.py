"""An Excel workbook: each sheet that is shown, under its name."""

from bisect import bisect_left
from dataclasses import replace
from itertools import chain
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.excel.cells import Book, Cell
from safefetch.extraction.formats.office.excel.conditions import applies
from safefetch.extraction.formats.office.excel.drawings import Drawing
from safefetch.extraction.formats.office.excel.ranges import Finder, areas
from safefetch.extraction.formats.office.excel.styles import CellLook, Styles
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
            if part.name:
                _count_as_hidden(Worksheet(part, book), book)
            continue
        if part.name is None:
            raise damaged()
        sheet = Worksheet(part, book)
        drawing = Drawing(part.by_id(child(sheet.root, "x-drawing").get("r-id")), sheet, theme, reading)
        write_sheet(reading, entry.get("name", ""), _shown_rows(sheet, part, drawing, book))
        reading.write(drawing.html())
        for comment in child(part.of_kind("comments").root, "x-commentList"):
            reading.hidden.add(text_of(comment, "x-t"))


def _count_as_hidden(sheet: Worksheet, book: Book) -> None:
    for cell in chain(sheet.unseen.values(), *(cells.values() for cells in sheet.rows.values())):
        book.drop(cell)


def _merge(sheet: Worksheet, book: Book) -> None:
    """A merged area shows its first cell's value, in whatever part of it is not hidden."""
    finder = Finder(sheet.rows)
    for merge in checked(child(sheet.root, "x-mergeCells")):
        for area in areas(merge.get("ref", "")):
            for row, column in finder.cells(area):
                if (row, column) != area[:2]:
                    book.drop(sheet.rows[row].pop(column))
            if area[:2] in sheet.unseen:
                top = sheet.heights.first_shown(area.top, area.bottom)
                left = sheet.widths.first_shown(area.left, area.right)
                if top and left:
                    sheet.rows.setdefault(top, {})[left] = sheet.unseen.pop(area[:2])


def _shown_rows(sheet: Worksheet, part: Part, drawing: Drawing, book: Book) -> Rows:
    _merge(sheet, book)
    for cell in checked(sheet.unseen.values()):
        book.drop(cell)
    rows, finder = sheet.rows, Finder(sheet.rows)
    for area in drawing.covered():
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
        texts = {column: text for column, cell in rows.pop(row).items() if (text := book.shown(cell)).strip()}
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
    rules = [
        rule
        for rule in formatting.findall("x-cfRule")
        if rule.get("dxfId") or rule.get("type") == "colorScale"
    ]
    for rule in sorted(rules, key=lambda rule: -integer(rule.get("priority"))):
        for area in areas(formatting.get("sqref", "")):
            for row, column in finder.cells(area):
                cell = sheet.rows[row][column]
                sheet.rows[row][column] = cell._replace(look=_look_under(rule, cell, book))


def _look_under(rule: Element, cell: Cell, book: Book) -> CellLook:
    """Where a rule may or may not apply, the cell is taken to be legible, or under `strict` illegible."""
    strict, look = book.reading.strict, cell.look
    if rule.get("type") == "colorScale":
        return replace(look, fill=UNKNOWN) if isinstance(cell.value, float) and not strict else look
    verdict, changed = applies(rule, cell.value), book.styles.changed(look, rule.get("dxfId"))
    if verdict is None:
        would_hide, would_reveal = look.is_legible > changed.is_legible, look.is_legible < changed.is_legible
        verdict = would_hide if strict else would_reveal
    return changed if verdict else look
