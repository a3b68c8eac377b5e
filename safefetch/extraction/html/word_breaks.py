"""Puts a space between two texts that touch in the markup, where a browser draws them apart.

`<span>20</span><span>24</span>` is one word in a paragraph and two in a flex box. The elements that end or
start between the texts decide. Where a stylesheet could not be read, the texts themselves give a guess.
"""

import re

import numpy as np

from safefetch.extraction.html.edits import Edits, text_row
from safefetch.extraction.html.elements import BLOCKS, BOXES
from safefetch.extraction.html.table import NO_ATTRIBUTES, TEXT, PageTable
from safefetch.extraction.html.visibility import Typesetting
from safefetch.extraction.loops import checked

_ALREADY_APART = BLOCKS | BOXES | {"br", "img", "math"}
_HIGHLIGHT = re.compile(r"(?<!\S)(?:hl|(?:search-?)?(?:highlight(?:ed)?|match|hit))(?!\S)")
"""What a search marks may be any part of a word."""
_CLINGS_TO_WHAT_FOLLOWS = "([{<“‘«¿¡/"
_CLINGS_TO_WHAT_PRECEDES = ")]}>”’».,;:!?/"


def part_words(table: PageTable, typesetting: Typesetting) -> PageTable:
    edits, text = Edits(table), table.text
    for left, right in checked(_neighbours(table)):
        last, first = text[left][-1], text[right][0]
        if last.isspace() or first.isspace() or last in _CLINGS_TO_WHAT_FOLLOWS:
            continue
        clings = first in _CLINGS_TO_WHAT_PRECEDES and not text[right][1:2].isalnum()  # ".5" is a word.
        if not clings and _are_apart(table, left, right, typesetting):
            edits.substitute(right, text_row(f" {text[right]}"))
    return edits.apply()


def _neighbours(table: PageTable) -> list[list[int]]:
    """Each pair of text rows with no other text between them, and no edge of a block."""
    is_apart = table.has_tag(_ALREADY_APART)
    edges = (np.bincount(table.ends[is_apart], minlength=len(table) + 1)[:-1] + is_apart).cumsum()
    rows = np.flatnonzero(table.texts.astype(bool) & table.inside(table.roots))
    pairs = np.column_stack((rows[:-1], rows[1:]))
    neighbours: list[list[int]] = pairs[edges[rows[:-1]] == edges[rows[1:]]].tolist()
    return neighbours


def _are_apart(table: PageTable, left: int, right: int, typesetting: Typesetting) -> bool:
    tag, element, parent, text = table.tag, table.element, table.parent, table.text
    ended, row = [], parent[left]
    while table.end[row] <= right:
        ended.append(row)
        row = parent[row]
    started = [row for row in range(left + 1, right) if tag[row] != TEXT]
    if any(tag[row] in ("sub", "sup") for row in started):
        return False
    is_initial = text[left].lstrip().isupper() and len(text[left].lstrip()) == 1 and text[right][0].isalpha()
    if is_initial and any(typesetting.floats(element[row]) for row in ended):  # It is a drop capital.
        return False
    for side, rows in (("right", ended), ("left", started)):
        for edge in (element[row] for row in rows if element[row] is not NO_ATTRIBUTES):
            if typesetting.leaves_the_line(edge) or typesetting.has_gap(edge, side):
                return True
    if typesetting.is_complete or not ended or not started:
        return False
    return _look_apart(table, text[left], text[right][0], ended[-1], started[0])


def _look_apart(table: PageTable, before: str, first: str, ended: int, started: int) -> bool:
    """Whether an unread sheet probably parts two elements, as in `Price` `Free`."""
    last = before[-1]
    if len(before) < 2 or not (last.isalnum() or last in ".:)"):
        return False
    if any(
        table.tag[row] == "mark" or _HIGHLIGHT.search(table.attr(row, "class") or "")
        for row in (ended, started)
    ):
        return False
    if first.isupper() and not last.isupper():
        return True
    if table.tag[started] == table.tag[ended] == "a":
        return first.isalnum()
    is_styled = table.tag[started] == "a" or bool(table.attr(started, "class"))
    return is_styled and last.isalnum() and (first.isupper() or first.isdigit())
