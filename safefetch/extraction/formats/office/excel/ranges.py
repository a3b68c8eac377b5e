"""References such as `B2:C9`, and the cells that a sheet has in them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from safefetch.errors import FetchError
from safefetch.text.cancellation import checkpoint

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
_CELL = re.compile(r"\$?([A-Z]{0,3})\$?([0-9]{0,7})")
_MOST_VISITS = 10_000_000


class Area(NamedTuple):
    """Rows and columns count from 1, and both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


@lru_cache(maxsize=LAST_COLUMN)
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper()[:4]:
        number = number * 26 + ord(letter) - ord("@")
    return number


def areas(references: str) -> Iterator[Area]:
    for reference in references.upper().split():
        start, _, end = reference.partition(":")
        first, last = _CELL.fullmatch(start), _CELL.fullmatch(end or start)
        if first and last:
            top, bottom = sorted((int(first[2] or 1), int(last[2] or LAST_ROW)))
            left, right = sorted((column_number(first[1] or "A"), column_number(last[1] or "XFD")))
            yield Area(top, left, bottom, right)


class Finder:
    """Finds cells in time that grows with those that there are, and not with the size of an area."""

    def __init__(self, rows: Mapping[int, Mapping[int, object]]) -> None:
        self._rows, self._numbers = rows, sorted(rows)
        self._visits = 0

    def cells(self, area: Area) -> Iterator[tuple[int, int]]:
        numbers, wanted = self._numbers, range(area.left, area.right + 1)
        for row in numbers[bisect_left(numbers, area.top) : bisect_right(numbers, area.bottom)]:
            checkpoint()
            present = self._rows[row]
            self._visits += 1 + min(len(present), len(wanted))
            if self._visits > _MOST_VISITS:
                raise FetchError(
                    "too_large", "A sheet's merged, linked and formatted ranges overlap too often."
                )
            fewer, more = (wanted, present) if len(wanted) < len(present) else (present, wanted)
            yield from [(row, column) for column in fewer if column in more]
