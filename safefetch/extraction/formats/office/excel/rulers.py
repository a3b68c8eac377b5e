"""The sizes of a sheet's rows or columns."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate

from safefetch.extraction.formats.office.ink import SMALLEST_POINTS

_LEEWAY = 0.5  # points


class Ruler:
    def __init__(self, count: int, usual: float) -> None:
        self.usual = usual
        self.sizes: dict[int, float] = {}
        """In points, for those that are not of the usual size. They count from 1, and a hidden one has 0."""
        self._count = count

    def hides(self, number: int) -> bool:
        return self.sizes.get(number, self.usual) < SMALLEST_POINTS or not 0 < number <= self._count

    def first_shown(self, first: int, last: int) -> int | None:
        """It looks no further than a merged cell is likely to reach."""
        return next((number for number in range(first, last + 1)[:1000] if not self.hides(number)), None)

    @cached_property
    def _excess(self) -> tuple[list[int], list[float]]:
        """The unusual ones in order, and how much those before each add to the usual distance."""
        numbers = sorted(self.sizes)
        return numbers, list(accumulate((self.sizes[number] - self.usual for number in numbers), initial=0.0))

    def edge_after(self, number: int) -> float:
        numbers, excess = self._excess
        return number * self.usual + excess[bisect_right(numbers, number)]

    def within(self, start: float, length: float) -> tuple[int, int]:
        """The first and the last that lie wholly in a stretch, which is measured from the sheet's corner."""
        edges = range(self._count + 1)
        first = bisect_left(edges, start - _LEEWAY, key=self.edge_after) + 1
        return first, bisect_right(edges, start + length + _LEEWAY, key=self.edge_after) - 1
