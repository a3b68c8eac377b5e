"""Finding the table that a row belongs to. A row means little without its header and its caption."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from safefetch.text.structure import Block, BlockKind, Structure

_LONGEST_CAPTION = 300
_MOST_READ = 3000
_NUMBERED = re.compile(r"\w+\.?\s[A-Z]?\d[\d.-]*[.:]\s")
_HEADER_AND_ROWS = re.compile(b"(%c++)[%c]*+" % (BlockKind.TABLE_HEADER, BlockKind.TABLE_ROW))


class Table(NamedTuple):
    start: int
    """Where its caption starts if that stands above it, or else its header."""
    header_start: int
    rows_start: int
    end: int
    caption: Block | None


def tables_in(structure: Structure, start: int, stop: int) -> Iterator[Table]:
    """The tables that start in this range or reach into it."""
    first, last = _number_at(structure, start), _number_at(structure, stop - 1)
    if _is(structure, first, BlockKind.TABLE_ROW):
        first = max(structure.kinds.rfind(BlockKind.TABLE_HEADER, 0, first), 0)
    while (first := structure.kinds.find(BlockKind.TABLE_HEADER, first, last + 2)) >= 0:
        run = _HEADER_AND_ROWS.match(structure.kinds, first)
        assert run is not None
        table = _table(structure, first, run.end(1), run.end())
        if table.start < stop and table.end > start:
            yield table
        first = run.end()


def table_at(structure: Structure, index: int) -> Table | None:
    return next(tables_in(structure, index, index + 1), None)


def _number_at(structure: Structure, index: int) -> int:
    """The number of the last block that starts by `index`."""
    return max(bisect_right(structure.edges, index) - 1, 0) // 2


def _is(structure: Structure, number: int, kind: BlockKind) -> bool:
    return number < len(structure.kinds) and structure.kinds[number] == kind


def _start_of(structure: Structure, number: int) -> int:
    return structure.edges[2 * number] if number < len(structure.kinds) else len(structure.content)


def _words(structure: Structure, block: Block) -> str:
    return structure.text(block.start, min(block.end, block.start + _MOST_READ))


def _table(structure: Structure, header: int, first_row: int, after: int) -> Table:
    """The arguments are numbers of blocks."""
    if first_row + 1 < after and _runs_on(_words(structure, structure.block(header))):
        first_row += 1
    start = header_start = _start_of(structure, header)
    caption = None
    if _is(structure, after, BlockKind.CAPTION_BELOW):
        caption = structure.block(after)
    if header and _is_caption(structure, above := structure.block(header - 1), has_one=bool(caption)):
        caption, start = above, above.start
    return Table(start, header_start, _start_of(structure, first_row), _start_of(structure, after), caption)


def _is_caption(structure: Structure, above: Block, *, has_one: bool) -> bool:
    """Many pages write a caption as a short paragraph that is numbered, or is not a whole sentence."""
    if above.kind is not BlockKind.PARAGRAPH or has_one:
        return above.kind is BlockKind.CAPTION_ABOVE
    words = _words(structure, above)
    return 0 < len(words) <= _LONGEST_CAPTION and (words[-1] not in ".?!。" or bool(_NUMBERED.match(words)))


def _runs_on(header: str) -> bool:
    """Whether the next row names columns too: the header groups them, or the page marked no header.

    Two columns without a header are names and their values.
    """
    cells = [cell.strip() for cell in header.split("\t")]
    return any(one and one == other for one, other in pairwise(cells)) or (len(cells) > 2 and not any(cells))
