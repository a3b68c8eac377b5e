"""Finds the tables that the layout took for columns of text, and would have read from top to bottom.

A table is nearly always drawn a row at a time. So is some text in columns, which its full lines give away.
"""

from collections.abc import Iterator
from itertools import pairwise

from safefetch.extraction.formats.pdf.layout import Region, letters_of
from safefetch.extraction.formats.pdf.lines import Line, box_of, left_of, phrases, right_of, side_by_side
from safefetch.extraction.formats.pdf.placing import Placed
from safefetch.extraction.formats.pdf.words import Word
from safefetch.extraction.loops import checked

Cell = list[Line]
Row = list[Cell]

_FEWEST_ROWS = 3
_WIDEST_LEADING = 1.6  # times the size of the type
_WIDEST_ROW_GAP = 3
_FULL_LINE = 0.7  # of its column's width
_FEWEST_WORDS_OF_PROSE = 3


def with_drawn_tables(words: list[Word], placed: Placed) -> Placed:
    region_of = {word: region for region, own in placed.items() for word in own}
    rank = {region: float(number) for number, region in enumerate(placed)}
    for rows in _runs_of_rows(words):
        own = [word for row in rows for cell in row for word in _words(cell)]
        steps_back = sum(rank[region_of[b]] < rank[region_of[a]] for a, b in pairwise(own))
        if steps_back < _FEWEST_ROWS - 1:
            continue
        columns = side_by_side([_words(cell) for row in rows for cell in row])
        if len(columns) > 1 and not _is_prose(rows, columns):
            table = Region("table", box_of(own), rows=[_regions(row, columns) for row in rows])
            rank[table] = min(rank[region_of[word]] for word in own) + 0.5
            region_of |= dict.fromkeys(own, table)
    mended: Placed = {region: [] for region in sorted(rank, key=rank.__getitem__)}
    for word in words:
        mended[region_of[word]].append(word)
    return {region: own for region, own in mended.items() if own}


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
        elif (
            row
            and left_of(phrase) > right_of(row[-1][-1])
            and phrase[0].top < _bottom(row) + phrase[0].size / 2
        ):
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
    return is_under and 0 < following[0].middle - line[0].middle < _WIDEST_LEADING * line[0].size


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


def _regions(row: Row, columns: list[Line]) -> list[Region]:
    own = {word for cell in row for word in _words(cell)}
    cells = ([word for word in column if word in own] for column in columns)
    return [Region("cell", box_of(cell), letters_of("".join([word.text for word in cell]))) for cell in cells]


def _words(cell: Cell) -> list[Word]:
    return [word for line in cell for word in line]


def _bottom(row: Row) -> float:
    return max(cell[-1][0].bottom for cell in row)
