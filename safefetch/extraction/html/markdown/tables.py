"""Tells data tables from those that only lay a page out, and puts a data table's cells on a grid.

Markdown has no spans, so a cell that spans rows or columns is given a slot in each of them. Columns that
say nothing are then left out. In this module `page` is the flat table of the page, and `table` is the row
of a `<table>` in it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from turbohtml import Element

from safefetch.extraction.html.elements import integer
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.loops import checked
from safefetch.text.marking import AS_MARKUP, AS_TAB, AS_TEXT, BACKSLASH, markup, unmarked

MAX_COLSPAN = 100
_MAX_PADDED = 32
"""Short rows are filled out up to this width. One very wide row must not widen all the others."""
_SPREAD = 8
"""Spans may make a table this many times larger than its own cells and text."""
_LONG_CELL = 1000
_ROW_START, _CELL_BORDER, _ROW_END = markup("| "), f"{AS_TAB} {AS_MARKUP}| {AS_TEXT}", markup(" |")
_PAGE_PARTS = "table, h1, h2, h3, blockquote, form, hr, pre, article, nav"


@dataclass(slots=True)
class Cell:
    at: int
    """Where it is in the page's flat table."""
    element: Element
    is_header: bool
    text: str = ""


@dataclass(slots=True)
class TableRow:
    at: int
    group: int
    """Where its `<thead>`, `<tbody>` or `<tfoot>` is."""
    in_head: bool
    cells: list[Cell]
    anchors: list[str] = field(default_factory=list)


def rows_of(page: PageTable, table: int) -> list[TableRow]:
    """The rows in the order shown: the head first and the foot last, wherever the source has them."""
    tag, order = page.tag, {"thead": 0, "tfoot": 2}
    sections = sorted(page.child_elements(table), key=lambda section: order.get(tag[section], 1))
    return [
        TableRow(row, page.parent[row], tag[section] == "thead", _cells_of(page, row))
        for section in sections
        for row in checked([section] if tag[section] == "tr" else page.children(section))
        if tag[row] == "tr"
    ]


def _cells_of(page: PageTable, row: int) -> list[Cell]:
    tag = page.tag
    return [
        Cell(at, page.element[at], tag[at] == "th") for at in page.children(row) if tag[at] in ("td", "th")
    ]


def holds_data(page: PageTable, table: int, rows: list[TableRow]) -> bool:
    """False for a table that only positions things, and for one whose code a row could not hold."""
    if (page.attr(table, "role") or "").lower() in ("presentation", "none"):
        return False
    if max((len(row.cells) for row in rows), default=0) < 2:
        return False
    if any("\n" in page.text_of(block) for block in page.select("pre", table)):
        return False
    cells = [cell for row in rows for cell in row.cells]
    if any(cell.is_header for cell in cells):
        return len(rows) > 1 or not page.first(_PAGE_PARTS, table)
    if len(rows) < 2 or page.first(_PAGE_PARTS, table):
        return False
    return not any(
        len(page.text_of(cell.at)) > _LONG_CELL and page.first("p, br, div", cell.at) for cell in cells
    )


def lines_of(rows: list[TableRow]) -> Iterator[tuple[str, list[str]]]:
    """The pipe table, each row with the anchors that lead to it. The rows' cells have their text."""
    grid = _grid(rows)
    width = max(map(len, grid))
    if not width:
        return
    headed = _has_header(rows)
    header = grid[0] if headed else []
    yield header_line(header, width), rows[0].anchors
    for row, cells in islice(zip(rows, grid, strict=True), headed, None):
        if any(cells):
            yield row_line(cells, min(width, _MAX_PADDED)), row.anchors


def _has_header(rows: list[TableRow]) -> bool:
    first = rows[0]
    return first.in_head or all(
        cell.is_header or not cell.text or _is_bold(unmarked(cell.text)) for cell in first.cells
    )


def _is_bold(markdown: str) -> bool:
    return markdown[:2] == markdown[-2:] == "**"


def _grid(rows: list[TableRow]) -> list[list[str]]:
    """The text of each row's columns, without the columns that say nothing."""
    grid = _spread(rows) or [[(cell.text, True) for cell in row.cells] for row in rows]
    used = {column for line in grid for column, (text, is_own) in enumerate(line) if text and is_own}
    return [[text for column, (text, _) in enumerate(line) if column in used] for line in grid]


def _spread(rows: list[TableRow]) -> list[list[tuple[str, bool]]] | None:
    """Each slot's text, and whether its cell starts there. None if the spans are out of all proportion.

    A cell is repeated down the rows that it spans, so that each row reads alone. Only a header is
    repeated across columns.
    """
    slots_left = _SPREAD * sum(len(row.cells) for row in rows) + 4 * MAX_COLSPAN
    characters_left = _SPREAD * sum(len(cell.text) for row in rows for cell in row.cells)
    grid: list[list[tuple[str, bool]]] = []
    hanging: dict[int, tuple[str, int]] = {}  # For each column, a span's text and its last row.
    for number, row in enumerate(checked(rows)):
        if number and row.group != rows[number - 1].group:
            hanging.clear()  # A span ends with its row group.
        slots = {column: (text, False) for column, (text, _) in hanging.items()}
        column = 0
        for cell in row.cells:
            while column in slots:
                column += 1
            width = min(integer(cell.element, "colspan", 1) or 1, MAX_COLSPAN)
            height = integer(cell.element, "rowspan", 1) or len(rows)
            across = cell.text if cell.is_header and len(row.cells) > 1 else ""
            for offset in range(width):
                text = across if offset else cell.text
                slots[column + offset] = (text, not offset)
                if height > 1:
                    hanging[column + offset] = (text, number + height - 1)
            column += width
            if column > slots_left:
                return None
        line = [slots.get(column, ("", False)) for column in range(max(slots, default=-1) + 1)]
        slots_left -= len(line)
        if slots_left < 0:
            return None
        for column, (text, is_own) in enumerate(line):
            if text and not is_own:
                characters_left -= len(text)
                if characters_left < 0:
                    line[column] = ("", False)
        grid.append(line)
        hanging = {column: span for column, span in hanging.items() if span[1] > number}
    return grid


def header_line(cells: list[str], width: int) -> str:
    return f"{row_line(cells, width)}{AS_MARKUP}\n{markup('|' + '---|' * width)}"


def row_line(cells: list[str], width: int) -> str:
    padding = [""] * (width - len(cells))
    escaped = (cell.replace("|", f"{BACKSLASH}|") for cell in cells + padding)
    return _ROW_START + _CELL_BORDER.join(escaped) + _ROW_END
