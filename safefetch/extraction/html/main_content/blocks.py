"""Splits the table of a page into text blocks and an outline of the elements around them.

A block is a run of inline text. A code block is one block, and so is a table row of plain cells.
The elements that hold text are numbered in document order,
so a subtree is a range and every statistic is a prefix sum.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat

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
"""There may be at most 63, so that a set of tags fits in one machine word."""
_UNSPLIT = ("pre", "code", "select", "svg")  # All the text in one of these is one block.


@cache
def _tag_bits(tags: tuple[str, ...]) -> int:
    return sum(1 << TAGS[tag] for tag in tags)


@cache
def _tag_table(tags: tuple[str, ...]) -> Numbers:
    return np.array([tag in tags for tag in TAGS])


@dataclass(frozen=True)
class Outline:
    """The elements with text, `<body>` first. Element `i` holds `i + 1` to `end[i] - 1`."""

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
        total: Numbers = running.take(self.end) - running[:-1]
        return total

    def above(self, values: Numbers) -> Numbers:
        """Sum over each element and its ancestors."""
        total: Numbers = (values - np.bincount(self.end, values, len(self) + 1)[:-1]).cumsum()
        return total

    def inside(self, marked: Numbers) -> Numbers:
        """Whether each element is marked, or lies in one that is."""
        return np.maximum.accumulate(self.end * marked) > np.arange(len(self))

    def within(self, *tags: str) -> Numbers:
        """Whether each element has one of the tags, or lies in one that has."""
        within: Numbers = (self.tags_above & _tag_bits(tags)).astype(bool)
        return within

    @cached_property
    def tags_above(self) -> Numbers:
        """A bit for the tag of each element and of each ancestor."""
        return self.fold_above(np.bitwise_or, 1 << self.tag)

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
    element_rows: Numbers
    piece_rows: Numbers
    """Where the elements and the pieces are in the page's table."""
    element_ends: Numbers
    row_tags: Numbers
    """The tag of each row of that table."""

    def __len__(self) -> int:
        return len(self.texts)

    def count_below(self, *tags: str) -> Numbers:
        """How many elements with these tags each element is or holds, counting those without text."""
        rows = _tag_table(tags).take(self.row_tags).nonzero()[0]
        count: Numbers = rows.searchsorted(self.element_ends) - rows.searchsorted(self.element_rows)
        return count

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


def text_lengths(table: PageTable) -> Numbers:
    """The characters in each row, without the white space at its ends."""
    rows = table.has_tag(frozenset({TEXT})).nonzero()[0]
    lengths = np.zeros(len(table), int)
    lengths[rows] = integers(map(len, map(str.strip, table.texts.take(rows).tolist())))
    return lengths


def split(table: PageTable, lengths: Numbers, wanted: Numbers) -> TextBlocks:
    """The blocks of the `wanted` rows."""
    tags = integers(map(TAGS.get, table.tag_names, repeat(TAGS["other"]))).take(table.tag_codes)
    tags[~wanted] = TAGS["other"]
    is_piece = (lengths > 0) & wanted
    piece_at, pieces_before = is_piece.nonzero()[0], _count_before(is_piece)
    pieces_until = pieces_before.take(table.ends)
    is_element = (pieces_until > pieces_before[:-1]) & ~is_piece
    is_element[0] = True
    element_at, elements_before = is_element.nonzero()[0], _count_before(is_element)
    element_ends = table.ends.take(element_at)
    parent = elements_before.take(table.parents.take(element_at))
    parent[0] = 0
    outline = Outline(tags.take(element_at), parent, elements_before.take(element_ends))

    # A block starts at each edge of a block-level element, and after two line breaks in a row.
    splits = np.ones(len(table), bool)
    splits[1:] = np.maximum.accumulate(table.ends * _tag_table(_UNSPLIT).take(tags))[:-1] <= np.arange(
        1, len(table)
    )
    block_level = (tags < len(_BLOCK_TAGS)) & splits
    edges, breaks = block_level.nonzero()[0], pieces_before[:-1][(tags == TAGS["br"]) & splits]
    border = np.zeros(len(piece_at) + 1, bool)
    border[0] = border[pieces_before.take(edges)] = border[pieces_until.take(edges)] = True
    border[breaks[1:][breaks[1:] == breaks[:-1]]] = True
    starts = border[:-1].nonzero()[0]

    strings = table.texts.copy()
    strings[_tag_table(("br", "td", "th")).take(tags)] = " "
    strings[~wanted] = ""
    piece_parent = elements_before.take(table.parents.take(piece_at))
    return TextBlocks(
        outline,
        texts=_joined(
            strings.tolist(), piece_at[starts], piece_at[border[1:] | (piece_at == piece_at[-1:])] + 1
        ),
        owner=outline.nearest(block_level.take(element_at))[piece_parent[starts]],
        piece_block=border[:-1].cumsum() - 1,
        piece_parent=piece_parent,
        piece_length=lengths.take(piece_at),
        element_rows=element_at,
        piece_rows=piece_at,
        element_ends=element_ends,
        row_tags=tags,
    )


def _joined(strings: list[str], starts: Numbers, stops: Numbers) -> list[str]:
    """Each span as one text. Folding white space is slow, and most texts have none to fold."""
    texts = map(
        str.strip, map("".join, map(strings.__getitem__, map(slice, starts.tolist(), stops.tolist())))
    )
    return [text if "  " not in text and text.isprintable() else " ".join(text.split()) for text in texts]


def _count_before(marked: Numbers) -> Numbers:
    """For each row and the end, how many marked rows come before it."""
    count = np.zeros(len(marked) + 1, int)
    marked.cumsum(out=count[1:])
    return count
