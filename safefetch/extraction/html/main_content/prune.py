"""Turns a choice of blocks into a choice of rows.

A block that is dropped takes with it the pictures and wrappers that served only it.
"""

import numpy as np

from safefetch.extraction.html.main_content.blocks import TextBlocks
from safefetch.extraction.html.table import Numbers, PageTable

_FRAME = frozenset({"nav", "header", "footer", "aside"})


def kept_rows(table: PageTable, blocks: TextBlocks, keep: Numbers, *, frames: bool) -> Numbers:
    """With `frames`, an `<iframe>` stays if the nearest element around it that has text does."""
    outline, kept_piece = blocks.outline, keep[blocks.piece_block]
    gone = np.zeros(len(table), bool)
    gone[blocks.piece_rows] = ~kept_piece
    gone[blocks.element_rows] = outline.below(kept_piece, blocks.piece_parent) == 0
    has_lost = np.zeros(len(table), bool)
    has_lost[blocks.element_rows] = outline.below(~kept_piece, blocks.piece_parent) > 0

    # An element without text (a picture, an empty cell, an anchor) goes only from between dropped text.
    is_bare = table.is_element & has_lost.take(table.parents)
    is_bare[blocks.element_rows] = False
    if frames and (embedded := table.select("iframe")):
        is_bare &= ~table.around(embedded)
    bare = is_bare.nonzero()[0]
    beside, place = np.concatenate([[False], kept_piece, [False]]), blocks.piece_rows.searchsorted(bare)
    gone[bare] = ~beside[place] & ~beside[place + 1]
    empty_frame = table.has_tag(_FRAME) & (table.parents == 0)
    empty_frame[blocks.element_rows] = False
    return np.maximum.accumulate(table.ends * (gone | empty_frame)) <= np.arange(len(table))
