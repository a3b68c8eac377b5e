"""Split `<body>` into text blocks and an outline of the elements around them.

A block is a run of inline text. A code block is one block, and so is a table row of plain cells.
Elements are numbered in document order, so a subtree is a range and every statistic is a prefix sum.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, pairwise, repeat
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element, Text

Numbers: TypeAlias = NDArray[Any]

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK_TAGS = (
    *("body", "main", "article", "section", "nav", "aside", "header", "footer", "div", "center", "address"),
    *("p", "blockquote", "pre", "hr", "hgroup", *HEADINGS, "figure", "figcaption", "details", "summary"),
    *("ul", "ol", "menu", "li", "dl", "dt", "dd", "table", "caption", "thead", "tbody", "tfoot", "tr"),
    *("form", "fieldset", "legend", "select", "textarea", "dialog"),
)
_INLINE_TAGS = (
    *("a", "b", "strong", "i", "em", "small", "code", "time", "br", "td", "th"),
    *("img", "svg", "video", "iframe", "input", "button", "label"),
)
TAGS = {tag: number for number, tag in enumerate((*_BLOCK_TAGS, *_INLINE_TAGS, "other"))}
"""At most 64: a set of tags is one machine word."""
_UNSPLIT = ("pre", "code", "select", "svg")  # all their text is one block


@cache
def _tag_bits(tags: tuple[str, ...]) -> np.uint64:
    return np.uint64(sum(1 << TAGS[tag] for tag in tags))


@cache
def _tag_table(tags: tuple[str, ...]) -> Numbers:
    return np.array([tag in tags for tag in TAGS])


@dataclass(frozen=True)
class Outline:
    """The elements, `<body>` first. Element `i` holds the elements `i + 1` to `end[i] - 1`."""

    tag: Numbers
    parent: Numbers
    """`<body>` is its own parent."""
    end: Numbers

    def __len__(self) -> int:
        return len(self.tag)

    def having(self, *tags: str) -> Numbers:
        return _tag_table(tags).take(self.tag)

    def below(self, values: Numbers, at: Numbers | None = None) -> Numbers:
        """Sum over each subtree. `values` has one entry an element, or one for each element in `at`."""
        if at is not None:
            values = np.bincount(at, values, len(self))
        running = np.zeros(len(self) + 1)
        values.cumsum(out=running[1:])
        total: Numbers = running[self.end] - running[:-1]
        return total

    def above(self, values: Numbers) -> Numbers:
        """Sum over each element and its ancestors."""
        total: Numbers = np.cumsum(values - np.bincount(self.end, values, len(self) + 1)[:-1])
        return total

    def inside(self, marked: Numbers) -> Numbers:
        """Whether each element is marked, or lies in one that is."""
        return np.maximum.accumulate(self.end * marked) > np.arange(len(self))

    def within(self, *tags: str) -> Numbers:
        """Whether each element has one of the tags, or lies in one that has."""
        within: Numbers = (self._tags_above & _tag_bits(tags)).astype(bool)
        return within

    @cached_property
    def _tags_above(self) -> Numbers:
        return self.fold_above(np.bitwise_or, 1 << self.tag.astype(np.uint64))

    def highest_above(self, values: Numbers) -> Numbers:
        return self.fold_above(np.maximum, values)

    def fold_above(self, combine: np.ufunc, values: Numbers) -> Numbers:
        """Combine over each element and its ancestors, by pointer doubling. A value may be counted twice."""
        for step in self._steps:
            values = combine(values, values.take(step))
        return values

    @cached_property
    def _steps(self) -> list[Numbers]:
        """The ancestors 1, 2, 4, ... levels up, until all are `<body>`."""
        steps = [self.parent]
        while steps[-1].any():
            steps.append(steps[-1][steps[-1]])
        return steps

    def nearest(self, marked: Numbers) -> Numbers:
        """The closest marked element at or above each one, or else `<body>`."""
        return self.highest_above(np.arange(len(self)) * marked)


@dataclass(frozen=True)
class Blocks:
    """The text of a page in reading order. A block is made of pieces: its text nodes that are not blank."""

    outline: Outline
    texts: list[str]
    owner: Numbers
    """The block-level element of each block."""
    piece_block: Numbers
    piece_parent: Numbers
    piece_length: Numbers
    pieces_before: Numbers
    """For each element, how many pieces come before it."""

    def __len__(self) -> int:
        return len(self.texts)

    def share_within(self, *tags: str) -> Numbers:
        """How much of each block's text lies in elements with these tags."""
        covered = self.outline.within(*tags).take(self.piece_parent)
        return np.bincount(self.piece_block, self._piece_share * covered)

    @cached_property
    def _piece_share(self) -> Numbers:
        share: Numbers = (
            self.piece_length / np.bincount(self.piece_block, self.piece_length)[self.piece_block]
        )
        return share


@dataclass(frozen=True)
class Nodes:
    """The tree's own nodes, numbered as in `Blocks`."""

    elements: list[Element]
    pieces: list[Text]


def split(body: Element) -> tuple[Blocks, Nodes]:
    # No Python runs per node: `map` reads the tree in C, and its shape is worked out from counts of children.
    nodes: list[Any] = [body, *body.descendants]
    is_element, is_text = (bytes(map(isinstance, nodes, repeat(kind))) for kind in (Element, Text))
    elements, text_nodes = list(compress(nodes, is_element)), list(compress(nodes, is_text))
    element_at, text_at = (np.flatnonzero(np.frombuffer(flags, bool)) for flags in (is_element, is_text))
    stop_at, parent = _shape(integers(map(len, nodes)), element_at)
    tags = integers(map(TAGS.get, map(attrgetter("tag"), elements), repeat(TAGS["other"])))
    outline = Outline(tags, parent[element_at], _count_before(element_at, len(nodes))[stop_at])

    strings: list[str] = list(map(attrgetter("data"), text_nodes))
    lengths = integers(map(len, map(str.strip, strings)))
    pieces = np.flatnonzero(lengths)
    piece_at = text_at[pieces]
    pieces_before = _count_before(piece_at, len(nodes))

    # A block starts at each edge of a block-level element, and after two line breaks in a row.
    splits = ~outline.within(*_UNSPLIT)[outline.parent]
    block_level = (tags < len(_BLOCK_TAGS)) & splits
    breaks = pieces_before[element_at[outline.having("br") & splits]]
    border = np.zeros(len(pieces) + 1, bool)
    border[pieces_before[element_at[block_level]]] = border[pieces_before[stop_at[block_level]]] = True
    border[breaks[1:][breaks[1:] == breaks[:-1]]] = True
    starts = np.flatnonzero(border[:-1])

    spaced = np.searchsorted(text_at, element_at[outline.having("br", "td", "th")])
    for number in set(spaced.tolist()) - {len(strings)}:
        strings[number] = " " + strings[number]
    spans = pairwise([*pieces[starts].tolist(), len(strings)])
    blocks = Blocks(
        outline,
        texts=[" ".join("".join(strings[start:stop]).split()) for start, stop in spans],
        owner=outline.nearest(block_level)[parent[piece_at[starts]]],
        piece_block=np.cumsum(border[:-1]) - 1,
        piece_parent=parent[piece_at],
        piece_length=lengths[pieces],
        pieces_before=pieces_before[element_at],
    )
    return blocks, Nodes(elements, list(compress(text_nodes, lengths.tolist())))


def integers(values: Iterable[int]) -> Numbers:
    return np.fromiter(values, np.int64)


def _shape(children: Numbers, element_at: Numbers) -> tuple[Numbers, Numbers]:
    """From each node's number of children: the node after each element's last, and each node's parent."""
    count = len(children)
    position = np.arange(count)
    # Nodes announced and not yet met. A subtree ends when that first drops below what it was at its root.
    pending = np.cumsum(children - 1) + 1
    by_pending = np.sort(pending * count + position)
    wanted = (pending - children)[element_at] * count + element_at
    stop_at = by_pending[np.searchsorted(by_pending, wanted)] % count + 1
    # A node's parent is the last element before it that is one level up.
    depth = _count_before(element_at, count)[:-1] - np.cumsum(np.bincount(stop_at, minlength=count + 1))[:-1]
    keys = depth[element_at] * count + element_at
    by_depth = np.argsort(keys)
    return stop_at, by_depth[
        np.maximum(np.searchsorted(keys[by_depth], (depth - 1) * count + position) - 1, 0)
    ]


def _count_before(positions: Numbers, count: int) -> Numbers:
    """For each of `count` nodes and the end, how many of `positions` come before it."""
    return np.cumsum(np.bincount(positions + 1, minlength=count + 1))
