"""One worksheet's cells, read a row at a time. Of a formula, only its last result is read."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.excel.cells import Book, Cell, Value
from safefetch.extraction.formats.office.excel.ranges import LAST_COLUMN, LAST_ROW, column_number
from safefetch.extraction.formats.office.excel.rulers import Ruler
from safefetch.extraction.formats.office.ink import Fill, extremes
from safefetch.extraction.formats.office.markup import child, integer, is_true, number
from safefetch.extraction.formats.office.numbers.formats import parsed
from safefetch.extraction.formats.office.package import damaged
from safefetch.extraction.formats.office.reading import Part
from safefetch.extraction.formats.office.shape_text import unescaped
from safefetch.extraction.formats.office.sheets import count_cells

_ERRORS = re.compile(r"#(?:NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|SPILL!|CALC!)")
_RUN_WEIGHT = 20  # characters
_CHARACTER = 5.25  # points, which is the unit of a column's width
_USUAL_HEIGHT, _USUAL_WIDTH = 15.0, 9.14


class Worksheet:
    def __init__(self, part: Part, book: Book) -> None:
        self.rows: dict[int, dict[int, Cell]] = {}
        """Without the rows and columns that are hidden."""
        self.unseen: dict[tuple[int, int], Cell] = {}
        """The cells in those rows and columns."""
        self.heights, self.widths = (
            Ruler(LAST_ROW, _USUAL_HEIGHT),
            Ruler(LAST_COLUMN, _USUAL_WIDTH * _CHARACTER),
        )
        self.fills: dict[int, Fill] = {}
        """The colours of each row's cells, empty ones too."""
        self._book = book
        package, row_number = book.reading.package, 0
        for element in package.stream(part.name or "", ["x-row", "x-cols", "x-sheetFormatPr"]):
            if element.tag.endswith("}row"):
                row_number = integer(element.get("r"), row_number + 1)
                self._read_row(element, row_number)
                element.clear()
            elif package.shortened(element).tag in ("x-cols", "x-sheetFormatPr"):
                self._read_sizes(element)
        self.root = element
        """All but the cells."""

    def hidden_rows(self) -> list[int]:
        return sorted(filter(self.heights.hides, self.heights.sizes))

    def _read_sizes(self, element: Element) -> None:
        # The sizes come first. Listed later, they would hide cells that have been read.
        if self.rows:
            raise damaged()
        heights, widths = self.heights, self.widths
        heights.usual = number(element.get("defaultRowHeight"), heights.usual)
        widths.usual = number(element.get("defaultColWidth"), widths.usual / _CHARACTER) * _CHARACTER
        for each in element:
            first, last = (max(1, min(integer(each.get(name), 1), LAST_COLUMN)) for name in ("min", "max"))
            width = (
                0.0 if is_true(each.get("hidden")) else number(each.get("width"), _USUAL_WIDTH) * _CHARACTER
            )
            # Ranges can overlap without end, so they count too.
            count_cells(self._book.reading, 1 + abs(last - first) // 100)
            widths.sizes |= dict.fromkeys(range(first, last + 1), width)

    def _read_row(self, row: Element, row_number: int) -> None:
        heights, widths = self.heights, self.widths
        if is_true(row.get("hidden")):
            heights.sizes[row_number] = 0
        elif height := row.get("ht"):
            heights.sizes.setdefault(row_number, number(height, _USUAL_HEIGHT))
        is_hidden = heights.hides(row_number)
        if is_hidden and row_number in self.rows:
            raise damaged()
        count_cells(self._book.reading, len(row) or 1)
        cells = {}
        for column, cell in self._cells(row, row_number):
            if is_hidden or widths.hides(column):
                self.unseen[row_number, column] = cell
            else:
                cells[column] = cell
        if cells:
            self.rows.setdefault(row_number, {}).update(cells)

    def _cells(self, row: Element, row_number: int) -> Iterator[tuple[int, Cell]]:
        book, column = self._book, 0
        namespace = row.tag.removesuffix("row")
        cell_tag, value_tag, string_tag, formula_tag = (namespace + tag for tag in ("c", "v", "is", "f"))
        fills = set(book.styles.look(row.get("s")).fill)
        for cell in row:
            if cell.tag != cell_tag:
                continue
            reference, kind, look = cell.get("r"), cell.get("t"), book.styles.look(cell.get("s"))
            column = column_number(reference.rstrip("0123456789")) if reference else column + 1
            fills.update(look.fill)
            if kind == "inlineStr":
                value: Value | None = book.string(child(cell, string_tag))
            else:
                written = cell.findtext(value_tag)
                value = _value(written, kind, book) if written else None
            if value or value == 0:
                book.reading.spend(_weight(value))
                yield column, Cell(value, look)
            elif kind != "str" and cell.find(formula_tag) is not None:
                book.reading.unworked_formulas += 1
        if fills:
            self.fills[row_number] = extremes(fills)


def _weight(value: Value) -> int:
    """What a value counts for, hidden or not. A million cells can share one long string."""
    if isinstance(value, tuple):
        return sum(len(text) + _RUN_WEIGHT for text, _ in value)
    return len(value) if isinstance(value, str) else 0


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
            return written if _ERRORS.fullmatch(written) else "#N/A"
        case "d":
            return _days(written, book.is_1904)
    return parsed(written)


def _days(written: str, is_1904: bool) -> float | None:
    start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
    whole = written if "-" in written else f"{start.date()}T{written.lstrip('T')}"
    try:
        moment = datetime.fromisoformat(whole)
    except ValueError:
        return None
    return (moment.replace(tzinfo=None) - start) / timedelta(days=1)
