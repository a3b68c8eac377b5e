"""Finds tables from the order in which they are drawn, which is nearly always a row at a time.

That mends a table that the layout took for columns of text, and one whose cells it cut wrongly. Some text in
columns is drawn by rows too, which its full lines give away.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise

from safefetch.extraction.formats.pdf.layout import Region, letters_of
from safefetch.extraction.formats.pdf.lines import (
    WIDEST_LEADING,
    Line,
    box_of,
    column_numbers,
    left_of,
    phrases,
    plain_text,
    right_of,
    side_by_side,
)
from safefetch.extraction.formats.pdf.placing import Placed, regions_by_word, regrouped
from safefetch.extraction.formats.pdf.tables import cells_of
from safefetch.extraction.formats.pdf.words import Word
from safefetch.extraction.loops import checked

Cell = list[Line]
Row = list[Cell]

_FEWEST_ROWS = 3
_WIDEST_ROW_GAP = 3  # times the size of the type
_HIGHEST_CELL = 6
_FULL_LINE = 0.7  # of its column's width
_FEWEST_WORDS_OF_PROSE = 3


def with_drawn_tables(words: list[Word], placed: Placed) -> Placed:
    placed = {part: its for region, own in placed.items() for part, its in _recut(region, own).items()}
    region_of = regions_by_word(placed)
    rank = {region: float(number) for number, region in enumerate(placed)}
    for rows in _runs_of_rows(words):
        own = _all_words(rows)
        steps_back = sum(rank[region_of[b]] < rank[region_of[a]] for a, b in pairwise(own))
        if steps_back < _FEWEST_ROWS - 1:
            continue
        columns = _columns(rows)
        if len(columns) > 1 and not _is_prose(rows, columns):
            table = _table(rows, columns)
            rank[table] = min(rank[region_of[word]] for word in own) + 0.5
            region_of |= dict.fromkeys(own, table)
    return regrouped(words, region_of, sorted(rank, key=rank.__getitem__))


def _recut(region: Region, words: list[Word]) -> Placed:
    """The table as it is drawn, if that makes clean columns and the layout's cells do not fit them."""
    if not region.has_filled_cells:
        return {region: words}
    rows = _rows(words)
    # It may be two tables with a line of text between them.
    for parts in ([rows], [list(run) for _, run in groupby(rows, lambda row: len(row) > 1)]):
        grids = [(part, _clean_columns(part)) for part in parts]
        if all(columns or len(part[0]) == len(part) == 1 for part, columns in grids):
            break
    else:
        return {region: words}
    places = {cell: (down, across) for down, row in enumerate(region.rows) for across, cell in enumerate(row)}
    place_of = {word: places[cell] for word, cell in cells_of(words, region).items()}
    if all(_fits(part, columns, place_of) for part, columns in grids if columns):
        return {region: words}
    recut: Placed = {}
    for part, columns in grids:
        own = _all_words(part)
        recut[_table(part, columns) if columns else Region("paragraph", box_of(own))] = own
    return recut


def _clean_columns(rows: list[Row]) -> list[Line]:
    """Empty unless most rows have several cells, and each of a row's cells is in a column of its own."""
    full = [row for row in rows if len(row) > 1]
    if len(full) < max(_FEWEST_ROWS, 0.7 * len(rows)) or not all(map(_is_next_row, rows, rows[1:])):
        return []
    columns = _columns(rows)
    column_of = column_numbers(columns)
    is_clean = all(len({column_of[cell[0][0]] for cell in row}) == len(row) for row in full)
    return columns if is_clean else []


def _fits(rows: list[Row], columns: list[Line], place_of: dict[Word, tuple[int, int]]) -> bool:
    """Whether the layout gives each drawn cell a cell of its own, and each drawn column one column."""
    starts = {cell[0][0] for row in rows for cell in row}
    if len({place_of[word] for word in starts}) < len(starts):
        return False
    return all(len({place_of[word][1] for word in column if word in starts}) == 1 for column in columns)


def _table(rows: list[Row], columns: list[Line]) -> Region:
    column_of = column_numbers(columns)
    grid: list[list[Line]] = [[[] for _ in columns] for _ in rows]
    for row, cells in zip(rows, grid, strict=True):
        for cell in row:
            cells[column_of[cell[0][0]]] += _words(cell)
    regions = [
        [Region("cell", box_of(cell), letters_of(plain_text([cell]))) for cell in cells] for cells in grid
    ]
    return Region("table", box_of(list(column_of)), rows=regions)


def _runs_of_rows(words: list[Word]) -> Iterator[list[Row]]:
    run: list[Row] = []
    for row in [*_rows(words), []]:
        if run and not (len(row) > 1 and _is_next_row(run[-1], row)):
            if len(run) >= _FEWEST_ROWS:
                yield run
            run = []
        if len(row) > 1:
            run.append(row)


def _rows(words: list[Word]) -> list[Row]:
    """All of the page as rows. Running text makes rows of one cell."""
    rows: list[Row] = []
    for phrase in checked(phrases(words)):
        row = rows[-1] if rows else []
        if row and _is_next_line(row[-1][-1], phrase):
            row[-1].append(phrase)
        elif row and _is_next_cell(row, phrase):
            # The lines above that reach across this cell are a paragraph before the table.
            across = [number for number, line in enumerate(row[0]) if right_of(line) > left_of(phrase)]
            if len(row) == 1 and across:
                rows[-1:] = [row[0][: across[-1] + 1]], [row[0][across[-1] + 1 :]]
            rows[-1].append([phrase])
        else:
            rows.append([[phrase]])
    return rows


def _is_next_line(line: Line, following: Line) -> bool:
    is_under = left_of(following) < right_of(line) and left_of(line) < right_of(following)
    return is_under and 0 < following[0].middle - line[0].middle < WIDEST_LEADING * line[0].size


def _is_next_cell(row: Row, phrase: Line) -> bool:
    """A cell may start higher than the one before, but not as high as the page's next column does."""
    first = phrase[0]
    is_level = row[0][0][0].top - _HIGHEST_CELL * first.size < first.top < _bottom(row) + first.size / 2
    return is_level and left_of(phrase) > right_of(row[-1][-1])


def _is_next_row(row: Row, following: Row) -> bool:
    first = following[0][0][0]
    return row[0][0][0].middle < first.top < _bottom(row) + _WIDEST_ROW_GAP * first.size


def _is_prose(rows: list[Row], columns: list[Line]) -> bool:
    def is_full(column: Line) -> bool:
        left, right = left_of(column), right_of(column)
        lines = [line for row in rows for cell in row for line in cell if left <= left_of(line) < right]
        full = [line for line in lines if right_of(line) - left_of(line) > _FULL_LINE * (right - left)]
        return sum(len(line) >= _FEWEST_WORDS_OF_PROSE for line in full) > 0.6 * len(lines)

    return sum(map(is_full, columns)) > 1


def _columns(rows: list[Row]) -> list[Line]:
    return side_by_side([_words(cell) for row in rows for cell in row])


def _all_words(rows: list[Row]) -> list[Word]:
    return [word for row in rows for cell in row for word in _words(cell)]


def _words(cell: Cell) -> list[Word]:
    return [word for line in cell for word in line]


def _bottom(row: Row) -> float:
    return max(cell[-1][0].bottom for cell in row)
