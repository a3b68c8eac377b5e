"""The words of a table's region, in its rows and cells."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from safefetch.extraction.formats.pdf.layout import Region, letters_of
from safefetch.extraction.formats.pdf.lines import Line, shown_lines
from safefetch.extraction.formats.pdf.placing import MARGIN, Placed, distances_to
from safefetch.extraction.formats.pdf.words import Word
from safefetch.extraction.loops import checked

_NEAREST_TRIED = 8
_WIDEST_LEADING = 1.6  # times the size of the type

Row = list[list[Word]]


def table_rows(region: Region, words: list[Word]) -> list[list[list[Line]]]:
    """Each cell's lines. Empty if the words that a reader sees make no table."""
    if not any(cell.letters for row in region.rows for cell in row):
        return []
    placed = _place_in_cells(words, region)
    rows = _with_wrapped_cells_joined(
        [row for cells in region.rows if any(row := [placed[x] for x in cells])]
    )
    if len(rows) < 2 or max(sum(map(bool, row)) for row in rows) < 2:
        return []
    return [[shown_lines(cell) for cell in row] for row in rows]


def _with_wrapped_cells_joined(rows: list[Row]) -> list[Row]:
    """A cell's second line can pass for a row. In a table drawn by rows, it follows the first."""
    neighbours = [pair for row in rows for pair in pairwise(filter(None, row))]
    if 2 * sum(left[-1].number + 1 == right[0].number for left, right in neighbours) <= len(neighbours):
        return rows
    joined: list[Row] = []
    for row in rows:
        above = joined[-1] if joined else []
        if len(above) == len(row) and all(map(_continues, above, row)):
            joined[-1] = [upper + lower for upper, lower in zip(above, row, strict=True)]
        else:
            joined.append(row)
    return joined


def _continues(upper: list[Word], lower: list[Word]) -> bool:
    if not (upper and lower):
        return not lower
    last, first = upper[-1], lower[0]
    return first.number == last.number + 1 and first.middle - last.middle < _WIDEST_LEADING * first.size


def _place_in_cells(words: list[Word], table: Region) -> Placed:
    """A word goes to the nearest cell that has its letters, since a cell's box may be missing or too wide."""
    cells = [cell for row in table.rows for cell in row]
    boxes = np.array([_box_or_row(cell, row, table) for row in table.rows for cell in row])
    unclaimed = {cell: cell.letters for cell in cells}
    placed: Placed = defaultdict(list)
    last = cells[0]
    for word in checked(words):
        letters, distances = letters_of(word.text), distances_to(boxes, word)
        order = np.argsort(distances, kind="stable")[: max(_NEAREST_TRIED, 2 * len(table.rows[0]))]
        near = [cells[number] for number in order if distances[number] <= distances[order[0]] + 3 * word.size]
        here = [cells[number] for number in order if distances[number] <= distances[order[0]] + MARGIN]
        choices = (
            *(cell for cell in here if letters and unclaimed[cell].startswith(letters)),
            *(cell for cell in [*here, *near] if letters and letters in unclaimed[cell]),
            *(cell for cell in here if cell is last),
            here[0],
        )
        last = choices[0]
        unclaimed[last] = unclaimed[last].replace(letters, "", 1)
        placed[last].append(word)
    return placed


def _box_or_row(cell: Region, row: Sequence[Region], table: Region) -> tuple[float, ...]:
    """A cell that has text and no box is somewhere in its row."""
    if _has_box(cell):
        return cell.box
    if not cell.letters:
        return (np.inf,) * 4
    known = [each.box for each in row if _has_box(each)] or [table.box]
    return table.box[0], min(box[1] for box in known), table.box[2], max(box[3] for box in known)


def _has_box(region: Region) -> bool:
    return region.box[2] >= region.box[0]
