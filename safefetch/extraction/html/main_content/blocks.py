"""One walk of `<body>` into text blocks and an outline of the elements around them.

A block is a run of inline text. A code block is one block, and so is a table row of plain cells.
Elements are numbered in document order, so a subtree is a range and every statistic is a prefix sum.
"""

from dataclasses import dataclass
from itertools import pairwise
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
    *("a", "span", "b", "strong", "i", "em", "small", "code", "time", "cite", "sup", "br", "td", "th"),
    *("img", "svg", "video", "iframe", "input", "button", "label"),
)
TAGS = {tag: number for number, tag in enumerate((*_BLOCK_TAGS, *_INLINE_TAGS, "other"))}
_LAST_BLOCK_TAG = len(_BLOCK_TAGS) - 1
_BR, _TD, _TH, _OTHER = (TAGS[tag] for tag in ("br", "td", "th", "other"))
_UNSPLIT = frozenset(TAGS[tag] for tag in ("pre", "select", "svg"))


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
        wanted = np.zeros(len(TAGS), bool)
        wanted[[TAGS[tag] for tag in tags]] = True
        return wanted[self.tag]

    def below(self, values: Numbers, at: Numbers | None = None) -> Numbers:
        """Sum over each subtree. `values` has one entry an element, or one for each element in `at`."""
        if at is not None:
            values = np.bincount(at, values, len(self))
        running = np.zeros(len(self) + 1)
        np.cumsum(values, out=running[1:])
        total: Numbers = running[self.end] - running[:-1]
        return total

    def above(self, values: Numbers) -> Numbers:
        """Sum over each element and its ancestors."""
        total: Numbers = np.cumsum(values - np.bincount(self.end, values, len(self) + 1)[:-1])
        return total

    def inside(self, marked: Numbers) -> Numbers:
        """Whether each element is marked, or lies in one that is."""
        return np.maximum.accumulate(self.end * marked) > np.arange(len(self))

    def highest_above(self, values: Numbers) -> Numbers:
        """Maximum over each element and its ancestors, by pointer doubling."""
        step = self.parent
        while step.any():
            values = np.maximum(values, values.take(step, axis=0))
            step = step[step]
        return np.maximum(values, values[0])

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

    def share_inside(self, marked: Numbers) -> Numbers:
        """How much of each block's text lies in marked elements."""
        covered = self.outline.inside(marked)[self.piece_parent]
        whole = np.bincount(self.piece_block, self.piece_length)
        return np.bincount(self.piece_block, self.piece_length * covered) / whole


@dataclass(frozen=True)
class Nodes:
    """The tree's own nodes, numbered as in `Blocks`."""

    elements: list[Element]
    pieces: list[Text]


def split(body: Element) -> tuple[Blocks, Nodes]:
    # This loop is the hot path: it keeps to local names and flat lists, and calls no Python function.
    elements, tags, parents, ends = [body], [TAGS["body"]], [0], [0]
    pieces: list[Text] = []
    strings: list[str] = []
    piece_parents: list[int] = []
    pieces_before = [0]
    starts: list[int] = []
    owners: list[int] = []
    spaced: list[int] = []  # the pieces that follow a space kept in no piece
    stack = []
    children, current, owner = iter(body), 0, 0
    unsplit = 0  # the open element whose text is all one block
    at_border, after_break = True, False
    while True:
        for node in children:
            if type(node) is Element:
                tag = TAGS.get(node.tag, _OTHER)
                stack.append((children, current, owner))
                parents.append(current)
                children, current = iter(node), len(tags)
                elements.append(node)
                tags.append(tag)
                ends.append(0)
                pieces_before.append(len(pieces))
                if tag in (_BR, _TD, _TH):
                    spaced.append(len(pieces))
                if not unsplit:
                    if tag <= _LAST_BLOCK_TAG:
                        at_border, owner = True, current
                    elif tag == _BR:
                        at_border, after_break = at_border or after_break, True
                    if tag in _UNSPLIT:
                        unsplit = current
                break
            if type(node) is Text:
                data = node.data
                if not data or data.isspace():
                    spaced.append(len(pieces))
                    continue
                if at_border:
                    starts.append(len(pieces))
                    owners.append(owner)
                at_border = after_break = False
                pieces.append(node)
                strings.append(data)
                piece_parents.append(current)
        else:
            ends[current] = len(tags)
            if not stack:
                break
            at_border = at_border or current == owner
            if current == unsplit:
                unsplit = 0
            children, current, owner = stack.pop()

    lengths = np.fromiter(map(len, map(str.strip, strings)), int, len(strings))
    for number in set(spaced) - {len(strings)}:
        strings[number] = " " + strings[number]
    borders = [*starts, len(strings)]
    texts = [" ".join("".join(strings[start:stop]).split()) for start, stop in pairwise(borders)]
    blocks = Blocks(
        Outline(np.array(tags), np.array(parents), np.array(ends)),
        texts,
        owner=np.array(owners, int),
        piece_block=np.repeat(np.arange(len(starts)), np.diff(borders)),
        piece_parent=np.array(piece_parents, int),
        piece_length=lengths,
        pieces_before=np.array(pieces_before),
    )
    return blocks, Nodes(elements, pieces)
