"""Says what was left out, and how much. The words are all ours, so a page cannot write in a warning."""

import numpy as np

from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.names import Name
from safefetch.extraction.html.main_content.runs import region
from safefetch.extraction.html.table import Numbers
from safefetch.text.document import Notice

FEWEST_WORDS = 10
"""Less than this is never reported."""
_ALWAYS_REPORTED = 100  # words, however long the content is
_REPORTED_SHARE = 0.08  # of the words kept
_MOST_KINDS = 3
_FRAME = "header and footer text"
_NAMED_KINDS = {
    "comments": Name.COMMENTS,
    "reviews": Name.REVIEWS,
    "related links": Name.RELATED,
    "captions": Name.CAPTION,
    "notes and references": Name.NOTE,
    "adverts and offers": Name.OFFER,
    "sidebars": Name.SIDEBAR,
    _FRAME: Name.MARGIN,
}
_NAMES = np.array(list(_NAMED_KINDS.values()))[:, None]
_KINDS = (*_NAMED_KINDS, "tables", "links", "other text")


def report(page: MeasuredPage, landmarks: Landmarks, keep: Numbers, kept_words: float) -> list[Notice]:
    """A notice if real text is not in `keep`. Nobody misses a menu, or a few lines of a footer."""
    kind = _kinds(page, landmarks, keep)
    # Links count where they are the content's own, as in a listing, or are named as related to it.
    own = (kind == _KINDS.index("related links")) | (region(page, keep) | landmarks.main) & keep.any()
    in_frame = kind == _KINDS.index(_FRAME)
    real = np.where(in_frame, page.is_prose, np.where(own, 1, 1 - page.linked))
    words = np.bincount(kind, page.words * real * ~keep, len(_KINDS))
    if words[_KINDS.index(_FRAME)] < min(kept_words, 2 * _ALWAYS_REPORTED):
        words[_KINDS.index(_FRAME)] = 0
    if words.sum() < min(max(FEWEST_WORDS, _REPORTED_SHARE * kept_words), _ALWAYS_REPORTED):
        return []

    largest = np.argsort(-words[:-1], kind="stable")[:_MOST_KINDS]
    parts = {_KINDS[number]: words[number] for number in largest if words[number] >= FEWEST_WORDS}
    rest = words.sum() - sum(parts.values())
    if rest >= FEWEST_WORDS:
        parts[_KINDS[-1]] = rest
    listed = ", ".join(f"{name} (about {_rounded(count):,} words)" for name, count in parts.items())
    return [Notice("content_omitted", f'Left out: {listed}. Use mode "full" to read all of the page.')]


def _kinds(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """For each block, the first of `_KINDS` that fits it."""
    # A name on an element around the content describes the layout, as "has-sidebar" does.
    flags = page.names.flags * (page.total_below(keep) <= keep.sum() / 2)
    flags[0] = 0
    fits = np.ones((len(_KINDS), len(keep)), bool)
    fits[: len(_NAMES)] = page.blocks.outline.fold_above(np.bitwise_or, flags)[page.holder] >> _NAMES & 1
    fits[_KINDS.index(_FRAME)] |= landmarks.furniture
    fits[_KINDS.index("tables")], fits[_KINDS.index("links")] = landmarks.tabular, page.linked > 0.7
    first: Numbers = fits.argmax(axis=0)
    return first


def _rounded(count: float) -> int:
    """To two figures, and to tens at the finest."""
    return int(round(count, min(-1, 2 - len(str(int(count))))))
