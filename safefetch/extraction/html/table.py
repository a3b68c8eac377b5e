"""The flat table of a page, which every later stage reads in place of the tree.

Each node is a row, and the rows are in reading order. The rows inside row `r` are `r + 1` up to `end[r]`,
so a subtree is a range, its text is a join over a slice, and a choice of rows is an array of booleans. The
columns are numpy arrays, for work on the whole page at once, with plural names such as `ends`.
Python code that reads one row at a time uses the views with singular names, which give plain values.

A table never changes. A stage returns a column or a set of `Edits`, and the next stage gets a new table
that is cut from the old one by array operations. All of them share one parsed tree, which is only asked
for attributes and for the matches of selectors.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, count, repeat
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element, Text

from safefetch.extraction.html.shadow import flat_tree
from safefetch.extraction.html.tree import ParsedTree, is_quirks_mode, split_query
from safefetch.text.cancellation import checkpoint

Numbers: TypeAlias = NDArray[Any]

TEXT, OTHER = "#text", "#other"
"""The tags of a text row, and of a row that is neither text nor an element, such as a comment."""
NO_ATTRIBUTES = Element("span")
"""Stands in the `element` column for a row that is not an element of the page."""

_TEXT_CODE, _OTHER_CODE, _FIRST_ELEMENT_CODE = range(3)
_KINDS: dict[type, int] = {Text: _TEXT_CODE, Element: _FIRST_ELEMENT_CODE}


class Marks(NamedTuple):
    """What a stage has found out about an element, for the writers. A page has no way to set these."""

    collapsed: bool = False
    """A reader must click to see what is in it."""
    language: str = ""
    """The language of a `pre`."""
    display: bool = False
    """A `math` stands on a line of its own."""
    admonition: str = ""
    """The kind of note or warning that a `blockquote` is."""
    unlinked: bool = False
    """An `a` is written without its target."""


UNMARKED = Marks()


def integers(values: Iterable[int]) -> Numbers:
    return np.fromiter(values, np.int64)


@dataclass(frozen=True, eq=False)
class PageTable:
    tree: ParsedTree
    tag_names: tuple[str, ...]
    """The tag that each of `tag_codes` stands for. `TEXT` and `OTHER` come first."""
    tag_codes: Numbers
    ends: Numbers
    texts: Numbers
    """The characters of each text row. It is empty for other rows, and for a script's or style's code."""
    elements: Numbers
    origins: Numbers
    """The row that each element had in the page's first table. It is -1 for a row that was added since."""
    marks: dict[int, Marks] = field(default_factory=dict)
    roots: tuple[int, ...] = (0,)
    """The rows that are to be written, in order. None of them is inside another."""
    _selected: dict[str, list[int]] = field(default_factory=dict, init=False)
    _closest: dict[str, Sequence[int]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.ends)

    # Columns

    @cached_property
    def depths(self) -> Numbers:
        depths: Numbers = np.arange(len(self)) - np.bincount(self.ends, minlength=len(self) + 1).cumsum()[:-1]
        return depths

    @cached_property
    def parents(self) -> Numbers:
        """The first row has no parent, and holds -1."""
        # Sorted by depth, siblings lie side by side, and the first of them comes straight after its parent.
        order = np.argsort(self.depths.astype(np.min_scalar_type(len(self))), kind="stable")
        is_first = self.ends[order - 1] > order
        parents = np.empty_like(order)
        parents[order] = order[np.maximum.accumulate(np.arange(len(self)) * is_first)] - 1
        return parents

    @cached_property
    def tag(self) -> list[str]:
        return _listed(np.array(self.tag_names, object).take(self.tag_codes))

    @cached_property
    def end(self) -> Sequence[int]:
        return self.ends.data

    @cached_property
    def parent(self) -> Sequence[int]:
        return self.parents.data

    @cached_property
    def text(self) -> Sequence[str]:
        return _listed(self.texts)

    @cached_property
    def element(self) -> Sequence[Element]:
        return cast(Sequence[Element], self.elements)

    @cached_property
    def is_element(self) -> Numbers:
        is_element: Numbers = self.tag_codes >= _FIRST_ELEMENT_CODE
        return is_element

    def has_tag(self, tags: frozenset[str]) -> Numbers:
        return np.frombuffer(bytes(map(tags.__contains__, self.tag_names)), bool).take(self.tag_codes)

    def inside(self, rows: Iterable[int]) -> Numbers:
        """Whether each row is one of `rows`, or lies in one."""
        reach, at = np.zeros_like(self.ends), integers(rows)
        reach[at] = self.ends[at]
        return np.maximum.accumulate(reach) > np.arange(len(self))

    def around(self, rows: Iterable[int]) -> Numbers:
        """Whether each row is one of `rows`, or holds one."""
        before = np.bincount(integers(rows) + 1, minlength=len(self) + 1).cumsum()
        around: Numbers = before[self.ends] > before[:-1]
        return around

    # One row

    def attr(self, row: int, name: str) -> str | None:
        return self.element[row].attr(name)

    def marks_of(self, row: int) -> Marks:
        return self.marks.get(row, UNMARKED)

    def text_of(self, row: int) -> str:
        return "".join(self.text[row : self.end[row]])

    def children(self, row: int) -> list[int]:
        end, children = self.end, []
        child, stop = row + 1, end[row]
        while child < stop:
            children.append(child)
            child = end[child]
        return children

    def child_elements(self, row: int) -> list[int]:
        tag = self.tag
        return [child for child in self.children(row) if tag[child][0] != "#"]

    def elements_in(self, row: int) -> Iterator[int]:
        tag = self.tag
        return (inner for inner in range(row + 1, self.end[row]) if tag[inner][0] != "#")

    def ancestors(self, row: int) -> Iterator[int]:
        while (row := self.parent[row]) >= 0:
            yield row

    def next_siblings(self, row: int) -> Iterator[int]:
        stop = self.end[self.parent[row]] if row else 0
        while (row := self.end[row]) < stop:
            yield row

    def previous_siblings(self, row: int) -> Iterator[int]:
        """The nearest comes first."""
        while (row := self._previous[row]) > 0:
            yield row

    @cached_property
    def _previous(self) -> Sequence[int]:
        previous = np.zeros_like(self.ends)
        has_next = np.flatnonzero(self.ends < self.ends[self.parents])
        previous[self.ends[has_next]] = has_next
        return previous.data

    # Queries. A bare tag in a query is looked up in the table. Any other selector is matched against the
    # parsed tree, so it sees the page's own tags and the nodes that this table has left out.

    def select(self, query: str, inside: int | None = None) -> list[int]:
        """The rows that match, in order: all of them, or those inside one row. Don't change the result."""
        rows = self._selected.get(query)
        if rows is None:
            tags, by_levels = split_query(query)
            rows = []
            for levels, selectors in by_levels.items():
                found = self.tree.select(selectors)
                matches = self.rows_of(found) if found else []
                for _ in range(levels):
                    matches = [self.parent[match] for match in matches if match]
                rows += matches
            tagged = [] if tags.isdisjoint(self.tag_names) else _listed(self.has_tag(tags).nonzero()[0])
            rows = self._selected[query] = sorted({*rows, *tagged}) if rows else tagged
        if inside is None or not rows:
            return rows
        return rows[bisect_right(rows, inside) : bisect_left(rows, self.end[inside])]

    def first(self, query: str, inside: int = 0) -> int | None:
        """The first match inside a row. It is never row 0, so it is always true."""
        rows = self.select(query)
        place = bisect_right(rows, inside)
        return rows[place] if place < len(rows) and rows[place] < self.end[inside] else None

    def matches(self, row: int, query: str) -> bool:
        rows = self.select(query)
        place = bisect_left(rows, row)
        return place < len(rows) and rows[place] == row

    def closest(self, row: int, query: str) -> int | None:
        """The row itself or its nearest ancestor that matches, leaving out row 0."""
        if not (rows := self.select(query)):
            return None
        if query not in self._closest:
            # Each row points at its parent and each match at itself. Every pass doubles the distance covered.
            up = self.parents.copy()
            up[0], up[rows] = 0, rows
            for _ in range(int(self.depths.max()).bit_length()):
                up = up[up]
            self._closest[query] = up.data
        return self._closest[query][row] or None

    def outermost(self, query: str, roots: Iterable[int] | None = None) -> list[int]:
        """The matches at or inside the roots that lie in no other of them."""
        rows, found = self.select(query), []
        for root in (self.roots if roots is None else roots) if rows else ():
            place = bisect_left(rows, root)
            while place < len(rows) and rows[place] < self.end[root]:
                found.append(rows[place])
                place = bisect_left(rows, self.end[rows[place]], place)
        return found

    def in_roots(self, query: str) -> list[int]:
        """The matches inside the roots."""
        return [row for root in self.roots for row in self.select(query, root)] if self.select(query) else []

    def rows_of(self, elements: Iterable[Element]) -> list[int]:
        """The rows of those elements of the tree that are in this table."""
        rows = self._row_by_origin.take(integers(map(self.tree.origin_of.get, elements, repeat(-1))))
        return _listed(rows[rows >= 0])

    @cached_property
    def _row_by_origin(self) -> Numbers:
        rows = np.full(len(self.tree.nodes) + 1, -1)
        rows[self.origins] = np.arange(len(self))
        rows[-1] = -1
        return rows

    # New tables

    def only(self, keep: Numbers) -> "PageTable":
        """A table of the rows that `keep` marks. They must make one tree."""
        rows = np.flatnonzero(keep)
        return self if len(rows) == len(self) else self.rearranged(rows, keep)

    def rearranged(self, rows: Numbers, copies: Numbers) -> "PageTable":
        """A table of `rows`, in which each row of this one comes as often as `copies` says."""
        checkpoint()
        start = np.zeros(len(self) + 1, np.int64)
        copies.cumsum(out=start[1:])
        return PageTable(
            self.tree,
            self.tag_names,
            self.tag_codes.take(rows),
            start.take(self.ends.take(rows)),
            self.texts.take(rows),
            self.elements.take(rows),
            self.origins.take(rows),
            {int(start[row]): marks for row, marks in self.marks.items() if copies[row]},
            tuple(int(start[root]) for root in self.roots if copies[root]) or (0,),
        )


def _listed(column: Numbers) -> list[Any]:
    values: list[Any] = column.tolist()
    return values


def build_table(root: Element) -> PageTable:
    """The table of a parsed page, from its `<html>`. The tree must not be changed afterwards."""
    checkpoint()
    quirks = is_quirks_mode(root)
    # No Python code runs for each node: `map` reads the tree in C, and numpy works out its shape.
    nodes, shadow_children, unslotted = flat_tree(root)
    kinds = np.frombuffer(bytes(map(_KINDS.get, map(type, nodes), repeat(_OTHER_CODE))), np.uint8)
    is_element = kinds == _FIRST_ELEMENT_CODE
    element_rows = is_element.nonzero()[0]
    elements = cast(list[Element], list(compress(nodes, is_element.tobytes())))

    code_of: dict[str, int] = defaultdict(count(_FIRST_ELEMENT_CODE).__next__)
    tag_codes = kinds.astype(np.int64)
    tag_codes[element_rows] = integers(map(code_of.__getitem__, map(attrgetter("tag"), elements)))

    child_counts = np.zeros(len(nodes), np.int64)
    child_counts[kinds != _TEXT_CODE] = integers(map(len, compress(nodes, kinds.tobytes())))
    child_counts[list(shadow_children)] = list(shadow_children.values())

    # Code is often most of a page's characters, and nothing reads it from the table.
    has_text = kinds == _TEXT_CODE
    is_code = (tag_codes == code_of.get("script", -1)) | (tag_codes == code_of.get("style", -1))
    has_text[1:] &= ~(is_code & (child_counts > 0))[:-1]
    texts = _spread(map(attrgetter("data"), compress(nodes, has_text.tobytes())), has_text, "")
    element_column = _spread(elements, is_element, NO_ATTRIBUTES)

    origin_of = dict(zip(elements, element_rows.tolist(), strict=True))
    tree = ParsedTree(root, nodes, origin_of, quirks, unslotted)
    tag_names, origins = (TEXT, OTHER, *code_of), np.arange(len(nodes))
    return PageTable(tree, tag_names, tag_codes, _ends(child_counts), texts, element_column, origins)


def _spread(values: Iterable[object], rows: Numbers, filler: object) -> Numbers:
    """A column that has `values` in the rows that are marked, and `filler` in the others."""
    column: Numbers = np.fromiter(chain([filler], values), object).take(rows.cumsum() * rows)
    return column


def empty_table() -> PageTable:
    return build_table(Element("body"))


def _ends(child_counts: Numbers) -> Numbers:
    """Where each node's subtree ends, from the number of children of each node."""
    size = len(child_counts)
    rows = np.arange(size)
    # Count the nodes that a parent has announced and that have not come yet. A subtree ends at the first row
    # where this count is one less than it was before the subtree's root.
    pending = np.cumsum(child_counts - 1) + 1
    by_pending = np.sort(pending * size + rows)
    ends, parents = rows + 1, np.flatnonzero(child_counts)
    wanted = (pending - child_counts)[parents] * size + parents
    ends[parents] = by_pending[np.searchsorted(by_pending, wanted)] % size + 1
    return ends
