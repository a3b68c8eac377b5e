"""The words of a table's region, in its rows and cells, checked against the order in which they are drawn."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from safefetch.extraction.formats.pdf.layout import Region, letters_of
from safefetch.extraction.formats.pdf.lines import (
    WIDEST_LEADING,
    Line,
    column_numbers,
    drawn_lines,
    is_level,
    phrases,
    shown_lines,
)
from safefetch.extraction.formats.pdf.placing import MARGIN, distances_to
from safefetch.extraction.formats.pdf.words import Word
from safefetch.extraction.loops import checked

_MOST_TRIED = 32
_MOST_CUT = 0.3
"""The share of a table's words that may be in phrases which its cells cut."""
_FIGURE = re.compile(r"\W*\d[\d\W]*")

Row = list[list[Word]]


def table_rows(region: Region, words: list[Word]) -> list[list[list[Line]]]:
    """Each cell's lines. Empty if the words that a reader sees make no table."""
    if not region.has_filled_cells:
        return []
    cell_of, all_phrases = cells_of(words, region), phrases(words)
    # Figures can stand as close together as words do.
    worded = [phrase for phrase in all_phrases if 2 * sum(map(_is_figure, phrase)) < len(phrase)]
    cut = [phrase for phrase in worded if len({cell_of[word] for word in phrase}) > 1]
    if sum(map(len, cut)) > _MOST_CUT * len(words) or _crowds_figures(all_phrases, cell_of):
        return []
    for phrase in cut:
        cell_of |= dict.fromkeys(phrase, Counter(cell_of[word] for word in phrase).most_common(1)[0][0])

    placed: dict[Region, list[Word]] = {cell: [] for row in region.rows for cell in row}
    for word in words:
        placed[cell_of[word]].append(word)
    rows = [row for cells in region.rows if any(row := [placed[cell] for cell in cells])]
    rows = [part for row in _with_wrapped_cells_joined(rows) for part in _parted(row)]
    rows = _with_headers_over_their_columns(rows)
    if len(rows) < 2 or max(sum(map(bool, row)) for row in rows) < 2:
        return []
    return [[shown_lines(cell) for cell in row] for row in rows]


def _with_headers_over_their_columns(rows: list[Row]) -> list[Row]:
    """A header that is centred over cells that are not can pass for a column of its own."""
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        return rows
    columns = [list(column) for column in zip(*rows, strict=True)]
    for at, (header, *cells) in enumerate(columns):
        if header and not any(cells):
            headless = [
                x for x in (at - 1, at + 1) if 0 < x < len(columns) and any(columns[x]) and not columns[x][0]
            ]
            if headless:
                nearest = min(
                    headless, key=lambda x: abs(next(filter(None, columns[x]))[0].left - header[0].left)
                )
                columns[nearest][0], columns[at][0] = header, []
    return [list(row) for row in zip(*filter(any, columns), strict=True)]


def _crowds_figures(all_phrases: list[Line], cell_of: dict[Word, Region]) -> bool:
    """Whether figures that stand apart on a line often share a cell. Their columns would then be wrong."""
    figures = [phrase for phrase in all_phrases if all(map(_is_figure, phrase))]
    crowded = sum(cell_of[a[-1]] is cell_of[b[0]] and is_level(a[-1], b[0]) for a, b in pairwise(figures))
    return crowded > max(_MOST_CUT * len(figures), 1)


def _is_figure(word: Word) -> bool:
    return bool(_FIGURE.fullmatch(word.text))


def _parted(row: Row) -> Iterator[Row]:
    """A row with an empty cell can pass for more lines of the row above, but it is drawn across."""
    column_of = column_numbers(row)
    part: Row = [[] for _ in row]
    for line in drawn_lines(sorted(column_of, key=lambda word: word.number)):
        cells: Row = [[] for _ in row]
        for word in line:
            cells[column_of[word]].append(word)
        filled = [column for column, cell in enumerate(cells) if cell]
        has_figure = any(all(map(_is_figure, cells[column])) for column in filled)
        if len(filled) > 1 and has_figure and sum(bool(part[column]) for column in filled) > 1:
            yield part
            part = cells
        else:
            part = [upper + lower for upper, lower in zip(part, cells, strict=True)]
    yield part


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
    return first.number == last.number + 1 and first.middle - last.middle < WIDEST_LEADING * first.size


def cells_of(words: list[Word], table: Region) -> dict[Word, Region]:
    """A word goes to the nearest cell that has its letters, since a cell's box may be missing or too wide."""
    cells = [cell for row in table.rows for cell in row]
    boxes = np.array([_box_or_row(cell, row, table) for row in table.rows for cell in row])
    unclaimed = {cell: cell.letters for cell in cells}
    cell_of, last = {}, cells[0]
    for word in checked(words):
        letters, distances = letters_of(word.text), distances_to(boxes, word)
        distances -= distances.min()
        close = sorted(np.flatnonzero(distances <= 3 * word.size + MARGIN).tolist(), key=distances.item)[
            :_MOST_TRIED
        ]
        here = [cells[number] for number in close if distances[number] <= MARGIN]
        choices = (
            *(cell for cell in here if letters and unclaimed[cell].startswith(letters)),
            *(cells[number] for number in close if letters and letters in unclaimed[cells[number]]),
            *(cell for cell in here if cell is last),
            *here,
            last,
        )
        last = cell_of[word] = choices[0]
        unclaimed[last] = unclaimed[last].replace(letters, "", 1)
    return cell_of


def _box_or_row(cell: Region, row: Sequence[Region], table: Region) -> tuple[float, ...]:
    """A cell that has text and no box is somewhere in its row."""
    if cell.has_box:
        return cell.box
    if not cell.letters:
        return (np.inf,) * 4
    known = [each.box for each in row if each.has_box] or [table.box]
    return table.box[0], min(box[1] for box in known), table.box[2], max(box[3] for box in known)
