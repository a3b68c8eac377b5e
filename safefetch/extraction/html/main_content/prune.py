"""Turns a choice of blocks into a choice of rows.

A block that is dropped takes with it the pictures and wrappers that served only it.
"""

import numpy as np

from safefetch.extraction.html.main_content.blocks import TextBlocks
from safefetch.extraction.html.table import Numbers, PageTable


def kept_rows(table: PageTable, blocks: TextBlocks, keep: Numbers) -> Numbers:
    outline = blocks.outline
    kept_piece = keep[blocks.piece_block]
    kept = outline.below(kept_piece, blocks.piece_parent) > 0
    dropped = outline.below(~kept_piece, blocks.piece_parent) > 0

    # An element without text (a picture, an empty cell, an anchor) goes only from between dropped text.
    beside = np.concatenate([[False], kept_piece, [False]])
    adrift = ~beside[blocks.pieces_before] & ~beside[blocks.pieces_before + 1]
    frame = outline.having("nav", "header", "footer", "aside") & (outline.parent == 0)
    gone = ~kept & (dropped | frame | (adrift & dropped[outline.parent]))
    return ~table.inside([*blocks.element_rows[gone].tolist(), *blocks.piece_rows[~kept_piece].tolist()])
