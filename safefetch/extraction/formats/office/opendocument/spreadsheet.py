"""An OpenDocument spreadsheet, read a row at a time."""

from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.excel.ranges import LAST_COLUMN, LAST_ROW
from safefetch.extraction.formats.office.markup import NOTHING, child, integer, is_false, text_of
from safefetch.extraction.formats.office.opendocument.blocks import Blocks
from safefetch.extraction.formats.office.opendocument.cells import Cells
from safefetch.extraction.formats.office.opendocument.looks import Surroundings
from safefetch.extraction.formats.office.opendocument.styles import Styles
from safefetch.extraction.formats.office.opendocument.tables import is_shown, repeats
from safefetch.extraction.formats.office.package import damaged
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.office.sheets import (
    Content,
    Row,
    Rows,
    check_sheets,
    count_cells,
    text_of_cell,
    write_sheet,
)

_STREAMED = ("office-automatic-styles", "table-table-column", "table-table-row", "table-table")
_WIDEST_MERGE = 100


def read_spreadsheet(name: str, reading: Reading, shared: Element) -> None:
    blocks = Blocks(reading, Styles(reading, shared, NOTHING))
    cells, sheets = Cells(blocks), 0
    sheet: _Sheet | None = None
    for element in map(reading.package.shortened, reading.package.stream(name, _STREAMED)):
        if element.tag == "office-automatic-styles":
            if sheet or sheets:  # Styles that come late would hide cells that have been read.
                raise damaged()
            blocks = Blocks(reading, Styles(reading, shared, element))
            cells = Cells(blocks)
        elif element.tag in _STREAMED:
            sheet = sheet or _Sheet(blocks, cells)
            if element.tag == "table-table-column":
                sheet.add_columns(element)
            elif element.tag == "table-table-row":
                sheet.add_rows(element)
            else:
                check_sheets(sheets := sheets + 1)
                sheet.write(element)
                sheet = None
            element.clear()


class _Sheet:
    def __init__(self, blocks: Blocks, cells: Cells) -> None:
        self._blocks, self._cells, self._styles, self._reading = blocks, cells, blocks.styles, blocks.reading
        self._rows: Rows = {}
        self._all_rows = self._shown_rows = 0
        self._displaced: dict[int, tuple[Content, int]] = {}
        """Merged cells that start out of sight: by the column where each can show, with its last row."""
        self._columns: list[tuple[bool, str | None]] = []
        """Whether each is shown, and the style of its cells."""
        self._drawings = Flow()

    def add_columns(self, element: Element) -> None:
        column = is_shown(element, "column", self._styles), element.get("table-default-cell-style-name")
        self._columns += [column] * min(repeats(element, "columns"), LAST_COLUMN - len(self._columns))

    def add_rows(self, element: Element) -> None:
        count, shows_row = min(repeats(element, "rows"), LAST_ROW), is_shown(element, "row", self._styles)
        if row := self._row(element, count, shows_row):
            self._reading.spend((count - 1) * sum(map(len, map(text_of_cell, row.values()))))
            self._rows |= dict.fromkeys(range(self._shown_rows, self._shown_rows + count), row)
        self._all_rows += count
        self._shown_rows += count if shows_row else 0

    def write(self, element: Element) -> None:
        self._blocks.write(child(element, "table-shapes"), self._drawings, Surroundings(is_in_drawing=True))
        if not is_false(self._styles.of(element, "table").get("table-display")):
            write_sheet(self._reading, element.get("table-name", ""), self._rows)
            self._reading.write(self._drawings.html())
            return
        for row in self._rows.values():
            for content in row.values():
                self._reading.hidden.add(text_of_cell(content))

    def _row(self, element: Element, count: int, shows_row: bool) -> Row:
        row: Row = {}
        end, usual_style = 0, element.get("table-default-cell-style-name")
        count_cells(self._reading, len(element) or 1)
        for cell in element:
            start, end = end, min(end + repeats(cell, "columns"), LAST_COLUMN)
            if cell.tag != "table-table-cell":
                self._reading.hidden.add(text_of(cell))
            elif len(cell) or "office-value-type" in cell.attrib:
                if (copies := (end - start) * count - 1) > 0:
                    count_cells(self._reading, copies)
                row |= self._cell(cell, range(start, end), usual_style, shows_row)
            elif "table-formula" in cell.attrib:
                self._reading.unworked_formulas += 1
        if self._displaced:
            row |= self._take_displaced(shows_row)
        return row

    def _cell(self, cell: Element, columns: range, row_style: str | None, shows_row: bool) -> Row:
        style = cell.get("table-style-name") or row_style or self._column(columns.start)[1]
        shown = [column for column in columns if shows_row and self._column(column)[0]]
        content = self._cells.content(cell, style, self._drawings if shown else Flow())
        self._reading.spend(len(text_of_cell(content)) * len(shown))
        if content and not shown:
            width, height = (integer(cell.get(f"table-number-{x}-spanned"), 1) for x in ("columns", "rows"))
            reach = range(columns.start, columns.start + min(width, _WIDEST_MERGE))
            column = next((column for column in reach if self._column(column)[0]), None)
            if column is None or column in self._displaced or (width, height) == (1, 1):
                self._reading.hidden.add(text_of_cell(content))
            else:
                self._displaced[column] = content, self._all_rows + height - 1
        return dict.fromkeys(shown, content) if content else {}

    def _take_displaced(self, shows_row: bool) -> Row:
        taken: Row = {}
        for column, (content, last_row) in list(self._displaced.items()):
            if shows_row and last_row >= self._all_rows:
                taken[column] = content
            elif last_row <= self._all_rows:
                self._reading.hidden.add(text_of_cell(content))
            else:
                continue
            del self._displaced[column]
        return taken

    def _column(self, number: int) -> tuple[bool, str | None]:
        return self._columns[number] if number < len(self._columns) else (True, None)
