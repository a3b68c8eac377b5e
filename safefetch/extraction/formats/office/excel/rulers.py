"""The sizes of a sheet's rows or columns."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray


class Ruler:
    def __init__(self, count: int, usual: float) -> None:
        self.usual = usual
        self.sizes: dict[int, float] = {}
        """In points, for those that are not of the usual size. They count from 1, and a hidden one has 0."""
        self._count = count

    @cached_property
    def _edges(self) -> NDArray[np.float64]:
        sizes = np.full(self._count + 1, self.usual, float)
        sizes[0] = 0
        known = {number: size for number, size in self.sizes.items() if 0 < number <= self._count}
        sizes[list(known)] = list(known.values())
        return np.cumsum(np.maximum(sizes, 0))

    def edge_after(self, number: int) -> float:
        return float(self._edges[max(0, min(number, self._count))])

    def within(self, start: float, end: float) -> tuple[int, int]:
        """The first and the last that lie wholly between two distances from the sheet's corner."""
        first, after_last = np.searchsorted(self._edges, (start - 0.5, end + 0.5))
        return int(first) + 1, int(after_last) - 1
