"""Remove dropped blocks from the tree, and with them the pictures and wrappers that served only them."""

import numpy as np

from safefetch.extraction.html.main_content.blocks import Nodes, Numbers
from safefetch.extraction.html.main_content.page import Page


def prune(page: Page, nodes: Nodes, keep: Numbers) -> None:
    blocks, outline = page.blocks, page.blocks.outline
    kept_piece = keep[blocks.piece_block]
    kept = outline.below(kept_piece, blocks.piece_parent) > 0
    dropped = outline.below(~kept_piece, blocks.piece_parent) > 0

    # An element without text (a picture, an empty cell, an anchor) goes only from between dropped text.
    beside = np.concatenate([[False], kept_piece, [False]])
    adrift = ~beside[blocks.pieces_before] & ~beside[blocks.pieces_before + 1]
    frame = outline.having("nav", "header", "footer", "aside") & (outline.parent == 0)
    gone = ~kept & (dropped | frame | (adrift & dropped[outline.parent]))
    gone = outline.inside(gone)
    for number in np.flatnonzero(gone & ~gone[outline.parent]).tolist():
        nodes.elements[number].extract()
    for number in np.flatnonzero(~kept_piece & ~gone[blocks.piece_parent]).tolist():
        nodes.pieces[number].extract()
