"""A browser's verdicts on a page's texts and images, by the rows of its table."""

from collections.abc import Iterable, Iterator
from itertools import repeat, takewhile

import numpy as np

from safefetch.extraction.html.table import PageTable
from safefetch.extraction.html.visibility.facts import BODY
from safefetch.extraction.html.visibility.observed import Observed, Sight


class Sightings:
    def __init__(self, table: PageTable, observed: Observed) -> None:
        self._table = table
        nodes = map(table.tree.nodes.__getitem__, table.origins.tolist())
        self._sights = np.fromiter(map(observed.sights.get, nodes, repeat(Sight.UNSURE)), np.uint8)
        has_words = np.fromiter(map(bool, map(str.strip, table.text)), bool)
        self._is_content = has_words | table.has_tag(frozenset({"img"}))
        self.holds_seen = table.around(np.flatnonzero(self._is_content & (self._sights == Sight.SEEN))).data
        """Whether each row is, or holds, text that a picture shows clearly."""

    def is_cut_off(self, row: int) -> bool:
        return bool(self._sights[row] == Sight.CUT_OFF)

    def unseen(self, concealed: Iterable[int], openable: list[int]) -> Iterator[tuple[int, list[int]]]:
        """Each unseen row outside those regions, and its ancestors that show nothing, outermost first."""
        table = self._table
        is_open = self._is_content & ~table.inside([*concealed, *openable])
        is_unseen = is_open & (self._sights >= Sight.UNSEEN)
        others = table.select("iframe, svg, math")
        shows = table.around([*np.flatnonzero(is_open & ~is_unseen), *openable, *others, BODY]).data
        for row in np.flatnonzero(is_unseen).tolist():
            yield row, list(takewhile(lambda box: not shows[box], table.ancestors(row)))[::-1]
