"""Mends the layout's commonest mistake, which is to take what hangs at the left for a column of its own.

A list's bullets, a footnote's number, a defined term and a table's first columns are all drawn directly
before the words that they belong with. A real column of text is not, or else has long lines.
"""

from itertools import groupby, pairwise

from safefetch.extraction.formats.pdf.layout import NOWHERE, Region, letters_of
from safefetch.extraction.formats.pdf.lines import (
    Line,
    box_of,
    drawn_lines,
    left_of,
    phrases,
    right_of,
    side_by_side,
)
from safefetch.extraction.formats.pdf.placing import Placed, regions_by_word, regrouped
from safefetch.extraction.formats.pdf.words import Word
from safefetch.extraction.loops import checked

_MOST_WORDS = 3
_WIDEST_GAP = 5  # times the size of the type
_LONG_AFTER = 30  # words
_LEAST_SHARE_OF_ROWS = 0.6


def with_margins_joined(words: list[Word], placed: Placed) -> Placed:
    placed = {part: its for region, own in placed.items() for part, its in _narrowed(region, own).items()}
    region_of = regions_by_word(placed)
    for table in [region for region in placed if len(region.rows) > 2]:
        region_of |= dict.fromkeys(_widen(table, placed[table], words), table)
    for line in checked(drawn_lines(words)):
        (first, start), *others = [
            (region, list(run)) for region, run in groupby(line, region_of.__getitem__)
        ]
        if others and len(start) <= _MOST_WORDS and not (first.rows or others[0][0].rows):
            region, rest = others[0]
            if 0 <= left_of(rest) - right_of(start) < _WIDEST_GAP * rest[0].size:
                region_of |= dict.fromkeys(start, region)
    return regrouped(words, region_of, placed)


def _narrowed(table: Region, own: list[Word]) -> Placed:
    """The opposite mistake: text in the page's next column, which is drawn long after, can pass for cells."""
    if len(table.rows) < 2:
        return {table: own}
    cut = next(
        (at for at, (last, word) in enumerate(pairwise(own), 1) if word.number - last.number > _LONG_AFTER), 0
    )
    halves = own[:cut], own[cut:]
    if not cut or right_of(halves[0]) > left_of(halves[1]):
        return {table: own}
    is_text = [len(phrases(half)) == len(drawn_lines(half)) for half in halves]
    if not any(is_text):
        return {table: own}
    return {
        Region("paragraph", table.box) if text else table: half
        for text, half in zip(is_text, halves, strict=True)
    }


def _widen(table: Region, own: list[Word], words: list[Word]) -> list[Word]:
    """Give the table the columns that are drawn with its rows, to their left. Returns their words."""
    cells = [cell for row in table.rows for cell in row if cell.letters and cell.has_box]
    edge = min((cell.box[0] for cell in cells), default=0)
    inside = [word for word in own if word.right > edge]
    if not inside:
        return []
    _, top, _, bottom = box_of(inside)

    def is_beside(word: Word) -> bool:
        return word.right <= edge and top <= word.middle <= bottom

    first = inside[0].number
    while first and is_beside(words[first - 1]):
        first -= 1
    beside = [word for word in words[first : inside[-1].number] if is_beside(word)]
    turns = sum(words[word.number + 1].right > edge for word in beside)
    if turns < max(_LEAST_SHARE_OF_ROWS * len(table.rows), 2):
        return []

    columns = side_by_side(phrases(beside))
    for row in table.rows:
        boxes = [cell.box for cell in row if cell.has_box] or [NOWHERE]
        top, bottom = min(box[1] for box in boxes), max(box[3] for box in boxes)
        row[:0] = [
            Region(
                "cell",
                (left_of(column), top, right_of(column), bottom),
                _letters_between(column, top, bottom),
            )
            for column in columns
        ]
    return beside


def _letters_between(column: Line, top: float, bottom: float) -> str:
    return letters_of("".join([word.text for word in column if top <= word.middle <= bottom]))
