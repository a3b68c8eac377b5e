"""Splits the table of a page into text blocks and an outline of the elements around them.

A block is a run of inline text. A code block is one block, and so is a table row of plain cells.
Elements are numbered in document order, so a subtree is a range and every statistic is a prefix sum.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise, repeat

import numpy as np

from safefetch.extraction.html.table import TEXT, Numbers, PageTable, integers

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
"""There may be at most 64, so that a set of tags fits in one machine word."""
_UNSPLIT = ("pre", "code", "select", "svg")  # All the text in one of these is one block.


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
class TextBlocks:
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
    element_rows: Numbers
    piece_rows: Numbers
    """Where the elements and the pieces are in the page's table."""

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


def split(table: PageTable) -> TextBlocks:
    element_at, text_at = np.flatnonzero(table.is_element), np.flatnonzero(table.has_tag(frozenset({TEXT})))
    stop_at, elements_before = table.ends[element_at], _count_before(element_at, len(table))
    parent = elements_before[np.maximum(table.parents, 0)]
    tags = integers(map(TAGS.get, table.tag_names, repeat(TAGS["other"])))[table.tag_codes[element_at]]
    outline = Outline(tags, parent[element_at], elements_before[stop_at])

    strings: list[str] = table.texts[text_at].tolist()
    lengths = integers(map(len, map(str.strip, strings)))
    pieces = np.flatnonzero(lengths)
    piece_at = text_at[pieces]
    pieces_before = _count_before(piece_at, len(table))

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
    return TextBlocks(
        outline,
        texts=[" ".join("".join(strings[start:stop]).split()) for start, stop in spans],
        owner=outline.nearest(block_level)[parent[piece_at[starts]]],
        piece_block=np.cumsum(border[:-1]) - 1,
        piece_parent=parent[piece_at],
        piece_length=lengths[pieces],
        pieces_before=pieces_before[element_at],
        element_rows=element_at,
        piece_rows=piece_at,
    )


def _count_before(positions: Numbers, count: int) -> Numbers:
    """For each of `count` nodes and the end, how many of `positions` come before it."""
    return np.cumsum(np.bincount(positions + 1, minlength=count + 1))
