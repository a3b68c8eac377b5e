"""Where blocks lie in relation to a marked set of them."""

import numpy as np

from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.table import Numbers


def shifted(values: Numbers, step: int) -> Numbers:
    """The values of the blocks so many steps on, with 0 past the ends. There may be several rows of them."""
    moved = np.zeros(values.shape, values.dtype)
    if step > 0:
        moved[..., :-step] = values[..., step:]
    else:
        moved[..., -step:] = values[..., :step]
    return moved


def latest(marked: Numbers) -> Numbers:
    """The last marked block at or before each one, or else the first block."""
    return np.maximum.accumulate(np.arange(len(marked)) * marked)


def following(marked: Numbers) -> Numbers:
    """The first marked block at or after each one, or else the last block."""
    return len(marked) - 1 - latest(marked[::-1])[::-1]


def between(marked: Numbers) -> Numbers:
    """Whether each block lies from the first marked one to the last."""
    inside: Numbers = np.logical_or.accumulate(marked) & np.logical_or.accumulate(marked[::-1])[::-1]
    return inside


def region(page: MeasuredPage, marked: Numbers) -> Numbers:
    """The blocks of the innermost element that holds nearly all the marked words."""
    below = page.total_below(page.words * marked)
    return page.blocks_in(int((below >= 0.9 * below[0]).nonzero()[0][-1]))
