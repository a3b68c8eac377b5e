"""An OpenDocument spreadsheet, read a row at a time."""

from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.excel.ranges import LAST_COLUMN, LAST_ROW
from safefetch.extraction.formats.office.markup import NOTHING, child, is_false, text_of
from safefetch.extraction.formats.office.opendocument.blocks import Blocks
from safefetch.extraction.formats.office.opendocument.cells import Cells
from safefetch.extraction.formats.office.opendocument.looks import Surroundings
from safefetch.extraction.formats.office.opendocument.styles import Styles
from safefetch.extraction.formats.office.opendocument.tables import is_shown, repeats
from safefetch.extraction.formats.office.package import damaged
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.office.sheets import (
    Row,
    Rows,
    check_sheets,
    count_cells,
    text_of_cell,
    write_sheet,
)

_STREAMED = ("office-automatic-styles", "table-table-column", "table-table-row", "table-table")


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
        self._row_count = 0
        self._columns: list[tuple[bool, str | None]] = []
        """Whether each is shown, and the style of its cells."""
        self._drawings = Flow()

    def add_columns(self, element: Element) -> None:
        column = is_shown(element, "column", self._styles), element.get("table-default-cell-style-name")
        self._columns += [column] * min(repeats(element, "columns"), LAST_COLUMN - len(self._columns))

    def add_rows(self, element: Element) -> None:
        if not is_shown(element, "row", self._styles):
            self._reading.hidden.add(text_of(element))
            return
        count = min(repeats(element, "rows"), LAST_ROW)
        if row := self._row(element, count):
            self._reading.spend(count * sum(map(len, map(text_of_cell, row.values()))))
            self._rows |= dict.fromkeys(range(self._row_count, self._row_count + count), row)
        self._row_count += count

    def write(self, element: Element) -> None:
        self._blocks.write(child(element, "table-shapes"), self._drawings, Surroundings(is_in_drawing=True))
        if not is_false(self._styles.of(element, "table").get("table-display")):
            write_sheet(self._reading, element.get("table-name", ""), self._rows)
            self._reading.write(self._drawings.html())
            return
        for row in self._rows.values():
            for content in row.values():
                self._reading.hidden.add(text_of_cell(content))

    def _row(self, element: Element, count: int) -> Row:
        row: Row = {}
        end, usual_style = 0, element.get("table-default-cell-style-name")
        count_cells(self._reading, len(element) or 1)
        for cell in element:
            start, end = end, min(end + repeats(cell, "columns"), LAST_COLUMN)
            if not (len(cell) or "office-value-type" in cell.attrib):
                continue
            if (copies := (end - start) * count - 1) > 0:
                count_cells(self._reading, copies)
            for column in range(start, end):
                shows_column, style = self._columns[column] if column < len(self._columns) else (True, None)
                style = cell.get("table-style-name") or usual_style or style
                if not shows_column or cell.tag != "table-table-cell":
                    self._reading.hidden.add(text_of(cell))
                elif content := self._cells.content(cell, style, self._drawings):
                    row[column] = content
        return row
