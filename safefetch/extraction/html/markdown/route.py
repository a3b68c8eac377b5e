"""The rows that the writer must visit, worked out for the whole page at once.

Most elements write nothing of their own: a `<div>` only ends a paragraph, and a `<span>` does not even do
that. The writer passes over them, and over the white space between blocks. It knows that a paragraph has
ended when the next row that it visits lies behind another edge of a block.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from turbohtml import Element

from safefetch.extraction.html.elements import BLOCKS
from safefetch.extraction.html.table import PageTable


class Route(NamedTuple):
    following: Sequence[int]
    """The first row to visit from each row on. This and the next also have an entry for the table's end."""
    edges: Sequence[int]
    """How many blocks have started or ended by each row."""
    is_named: Sequence[int]
    """Whether a row has an id."""


def plan_route(page: PageTable, handled: frozenset[str]) -> Route:
    size = len(page)
    is_block, is_element = page.has_tag(BLOCKS), page.is_element
    edges = (np.bincount(page.ends[is_block], minlength=size + 1) + np.append(is_block, True)).cumsum()
    inner = edges[:-1]

    is_named, is_blank = np.zeros((2, size), bool)
    ids = map(Element.attr, page.elements[is_element].tolist(), repeat("id"))
    is_named[is_element] = np.frombuffer(bytes(map(bool, ids)), bool)
    is_blank[~is_element] = np.frombuffer(bytes(map(str.isspace, page.texts[~is_element].tolist())), bool)

    visited = page.has_tag(handled) | is_named | ~(is_element | is_blank)
    visited[list(page.marks)] = True
    # White space counts only between two things on one line.
    is_before = np.maximum.accumulate(np.where(visited, inner, -1)) == inner
    is_after = np.minimum.accumulate(np.where(visited, inner, size * 2)[::-1])[::-1] == inner
    visited |= is_blank & is_before & is_after

    rows = np.append(np.where(visited, np.arange(size), size), size)
    return Route(np.minimum.accumulate(rows[::-1])[::-1].data, edges.data, is_named.data)
