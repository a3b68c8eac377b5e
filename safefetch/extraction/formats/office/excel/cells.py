"""The cells of one worksheet, read a row at a time. Of a formula, only its last result is read."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.excel.figures import general
from safefetch.extraction.formats.office.excel.number_formats import parsed
from safefetch.extraction.formats.office.excel.ranges import LAST_COLUMN, LAST_ROW, column_number
from safefetch.extraction.formats.office.excel.styles import CellLook, Styles
from safefetch.extraction.formats.office.ink import SMALLEST_POINTS
from safefetch.extraction.formats.office.markup import child, integer, is_true, number
from safefetch.extraction.formats.office.package import damaged
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.shape_text import unescaped
from safefetch.extraction.formats.office.sheets import count_cells

RichText = tuple[tuple[str, Element], ...]
"""Pieces of text, each with its own font."""
Value = str | float | RichText

_ERRORS = frozenset(
    f"#{name}" for name in ["NULL!", "DIV/0!", "VALUE!", "REF!", "NAME?", "NUM!", "N/A", "SPILL!", "CALC!"]
)
_NARROWEST_COLUMN = 0.5  # characters


class Cell(NamedTuple):
    value: Value
    look: CellLook


class Book:
    """What the sheets share."""

    def __init__(self, main: Part, styles: Styles, reading: Reading) -> None:
        self.styles, self.reading = styles, reading
        self.is_1904 = is_true(child(main.root, "x-workbookPr").get("date1904"))
        self.strings: list[Value] = []
        if name := main.of_kind("sharedStrings").name:
            for item in reading.package.stream(name, ["x-si"]):
                self.strings.append(self.string(item))
                item.clear()
            self.strings.pop()  # That was the root.

    def string(self, item: Element) -> str | RichText:
        """A phonetic guide, which is not shown, is left out."""
        if len(item) == 1 and item[0].tag == item.tag[:-2] + "t":
            return unescaped(item[0].text or "")
        runs = [item, *self.reading.package.shortened(item).findall("x-r")]
        return tuple(
            (unescaped(text), child(run, "x-rPr")) for run in runs if (text := child(run, "x-t").text)
        )

    def shown(self, cell: Cell) -> str:
        """What a reader sees of the cell. The rest is counted as hidden."""
        value, look = cell
        if look.format.is_general and look.is_legible and not isinstance(value, tuple):
            return value if isinstance(value, str) else general(value)
        if isinstance(value, tuple):
            fonts = [(text, self.styles.with_font(look, font)) for text, font in value]
            self.reading.hidden.add("".join([text for text, own in fonts if not own.is_legible]))
            value = "".join([text for text, own in fonts if own.is_legible])
            look = next((own for _, own in fonts if own.is_legible), look)
        text, colour = (
            look.format.text(value)
            if isinstance(value, str)
            else look.format.number(value, is_1904=self.is_1904)
        )
        if text and (self.styles.with_named_ink(look, colour) if colour else look).is_legible:
            return text
        if value:  # Many formats leave a zero blank.
            self.drop(Cell(value, look))
        return ""

    def drop(self, cell: Cell) -> None:
        value = cell.value
        self.reading.hidden.add(
            "".join([text for text, _ in value]) if isinstance(value, tuple) else str(value)
        )


class Worksheet:
    def __init__(self, part: Part, book: Book) -> None:
        self.rows: dict[int, dict[int, Cell]] = {}
        """Without the rows and columns that are hidden."""
        self.hidden_rows: set[int] = set()
        self._book = book
        self._hides_by_default = False
        self._hidden_columns = bytearray(LAST_COLUMN + 1)
        package, row_number = book.reading.package, 0
        for element in package.stream(part.name or "", ["x-row", "x-cols", "x-sheetFormatPr"]):
            if element.tag.endswith("}row"):
                row_number = integer(element.get("r"), row_number + 1)
                self._read_row(element, row_number)
                element.clear()
            elif package.shortened(element).tag == "x-cols":
                self._read_columns(element)
            elif element.tag == "x-sheetFormatPr":
                self._hides_by_default = number(element.get("defaultRowHeight"), 15) < SMALLEST_POINTS
                if 0 <= number(element.get("defaultColWidth"), 8) < _NARROWEST_COLUMN:
                    self._hidden_columns = bytearray([1]) * (LAST_COLUMN + 1)
        self.root = element
        """All but the cells."""

    def hides_column(self, column: int) -> bool:
        return not 0 < column <= LAST_COLUMN or bool(self._hidden_columns[column])

    def _read_columns(self, columns: Element) -> None:
        # The columns come first. Listed later, they would hide cells that have been read.
        if self.rows:
            raise damaged()
        for each in columns[:LAST_COLUMN]:
            first, last = (max(1, min(integer(each.get(name), 1), LAST_COLUMN)) for name in ("min", "max"))
            is_hidden = is_true(each.get("hidden")) or number(each.get("width"), 8) < _NARROWEST_COLUMN
            self._hidden_columns[first : last + 1] = bytes([is_hidden]) * max(last + 1 - first, 0)

    def _read_row(self, row: Element, row_number: int) -> None:
        height = row.get("ht")
        is_flat = number(height, 15) < SMALLEST_POINTS if height else self._hides_by_default
        is_hidden = is_flat or is_true(row.get("hidden")) or not 0 < row_number <= LAST_ROW
        if is_hidden:
            if row_number in self.rows:
                raise damaged()
            self.hidden_rows.add(row_number)
        is_hidden = row_number in self.hidden_rows
        count_cells(self._book.reading, len(row) or 1)
        cells = {}
        for column, cell in self._cells(row):
            if is_hidden or self.hides_column(column):
                self._book.drop(cell)
            else:
                cells[column] = cell
        if cells:
            self.rows.setdefault(row_number, {}).update(cells)

    def _cells(self, row: Element) -> Iterator[tuple[int, Cell]]:
        book, column = self._book, 0
        namespace = row.tag.removesuffix("row")
        cell_tag, value_tag, string_tag = (namespace + tag for tag in ("c", "v", "is"))
        for cell in row:
            if cell.tag != cell_tag:
                continue
            reference, kind = cell.get("r"), cell.get("t")
            column = column_number(reference.rstrip("0123456789")) if reference else column + 1
            if kind == "inlineStr":
                value: Value | None = book.string(child(cell, string_tag))
            else:
                written = cell.findtext(value_tag)
                value = _value(written, kind, book) if written else None
            if value or value == 0:
                yield column, Cell(value, book.styles.look(cell.get("s")))


def _value(written: str, kind: str | None, book: Book) -> Value | None:
    match kind:
        case "s":
            index = integer(written, -1)
            return book.strings[index] if 0 <= index < len(book.strings) else None
        case "str":
            return unescaped(written)
        case "b":
            return "TRUE" if is_true(written) else "FALSE"
        case "e":
            return written if written in _ERRORS else "#N/A"
        case "d":
            return _days(written, book.is_1904)
    return parsed(written)


def _days(written: str, is_1904: bool) -> float | None:
    start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
    try:
        moment = datetime.fromisoformat(
            written if "-" in written else f"{start.date()}T{written.lstrip('T')}"
        )
    except ValueError:
        return None
    return (moment.replace(tzinfo=None) - start) / timedelta(days=1)
