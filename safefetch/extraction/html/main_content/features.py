"""What the model is told about each block: a row a feature and a column a block.

The rows' order is part of the weights: any change here needs `benchmarks/train.py` run again. A page has few
blocks, so the time goes on calls and not on arithmetic, and rows are worked out several at a time.
"""

import numpy as np
from numpy.typing import ArrayLike

from safefetch.extraction.html.main_content.blocks import TAGS
from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.lexicon import Hints
from safefetch.extraction.html.main_content.measures import MeasuredPage, labels_of
from safefetch.extraction.html.main_content.names import Name
from safefetch.extraction.html.main_content.runs import latest, shifted
from safefetch.extraction.html.main_content.words import COLON, DIGIT, ELLIPSIS, LOWER, QUOTE, STOP, UPPER
from safefetch.extraction.html.table import Numbers, integers


def _tags(tags: str) -> Numbers:
    return integers(map(TAGS.__getitem__, tags.split()))[:, None]


_ENCLOSING = _tags("main article nav aside header footer form li figure blockquote table dl details section")
_OWNING = _tags("p li div tr pre figcaption h1 h2 h3")
_COVERING = (("b", "strong"), ("i", "em", "small"), ("code", "pre"), ("time",), ("button", "label", "select"))
_NAMES = np.arange(len(Name))[:, None]
_FIRST_CHARACTERS = np.array([[LOWER], [UPPER], [DIGIT], [QUOTE]])
_LAST_CHARACTERS = np.array([[LOWER], [DIGIT], [STOP], [COLON], [ELLIPSIS]])
_WRAPPER = 0.2  # an element with less of the page outside it is named for the page, not for a part
_SIZES = np.array([[3], [8], [20], [50]])
_WINDOWS = np.array([[3], [8], [25]])
_MOST_ODDS, _MOST_COUNT = 8, 2**16


class _Rows:
    """Collects features by the scale that suits them. Each entry is one row or several."""

    def __init__(self) -> None:
        self.shares: list[Numbers] = []
        """From 0 to 1."""
        self.counts: list[Numbers] = []
        """From 0 up, kept on a log scale."""
        self.odds: list[Numbers] = []
        """Log-odds, and other small numbers of either sign."""

    def table(self, width: int) -> Numbers:
        """Every value is bounded, so that a page unlike any in training cannot get wild odds."""
        shares, counts, odds = (
            np.concatenate(rows, axis=None, dtype=np.float32)
            for rows in (self.shares, self.counts, self.odds)
        )
        counts = np.log2(counts.clip(0, _MOST_COUNT) + 1) / 16
        return np.concatenate([shares, counts, odds.clip(-_MOST_ODDS, _MOST_ODDS) / 16]).reshape(-1, width)


def _for_all(page: MeasuredPage, values: ArrayLike) -> Numbers:
    """Rows for what is true of the whole page."""
    return np.asarray(values).repeat(len(page.blocks))


def _around(so_far: Numbers, sizes: Numbers) -> list[Numbers]:
    """From running totals, the sums over so many blocks before each block, and after it."""
    order, running = np.arange(len(so_far)), np.append(0, so_far)
    return [
        running[:-1] - running.take(order - sizes, mode="clip"),
        running.take(order + 1 + sizes, mode="clip") - so_far,
    ]


def block_features(page: MeasuredPage, landmarks: Landmarks, hints: Hints) -> Numbers:
    rows = _Rows()
    prose = page.words * (1 - page.linked) * np.minimum(page.words / 20, 1)
    _add_text(rows, page)
    _add_markup(rows, page)
    rows.shares += [
        landmarks.furniture,
        landmarks.main,
        landmarks.tabular,
        _for_all(page, [landmarks.main.any()]),
    ]
    _add_position(rows, page, prose)
    _add_groups(rows, page, prose)
    _add_hints(rows, page, hints)
    return rows.table(len(page.blocks))


def _add_text(rows: _Rows, page: MeasuredPage) -> None:
    first, openings = page.first_occurrence, page.openings
    rows.shares += [np.sqrt(openings.characters), page.linked, page.linked > 0.95, page.title_match]
    rows.shares += [openings.first_character == _FIRST_CHARACTERS, page.last_character == _LAST_CHARACTERS]
    is_copy = first < np.arange(len(first))
    rows.shares += [is_copy, is_copy & page.is_prose, page.mean_among(page.peers, is_copy)]
    rows.shares += [np.minimum(page.words / _SIZES, 1), np.minimum(page.words * 20 / page.words_below[0], 1)]
    rows.counts += [page.words, np.bincount(page.blocks.piece_block), np.bincount(first)[first]]


def _add_markup(rows: _Rows, page: MeasuredPage) -> None:
    blocks, outline, owner = page.blocks, page.blocks.outline, page.blocks.owner
    tag = outline.tag[owner]
    rows.shares += [outline.tags_above[owner] >> _ENCLOSING & 1, tag == _OWNING]
    rows.shares += [blocks.share_within(*tags) for tags in _COVERING]
    named = outline.fold_above(np.bitwise_or, page.names.flags * (page.narrowness > _WRAPPER))
    rows.shares += [named[page.holder] >> _NAMES & 1]
    own = np.array([page.heading > 0, tag == TAGS["p"], page.linked])
    rows.shares += [own[0], shifted(own, -1), shifted(own, 1)]
    rows.counts += [shifted(page.words, -1), shifted(page.words, 1)]


def _add_position(rows: _Rows, page: MeasuredPage, prose: Numbers) -> None:
    outline, count = page.blocks.outline, len(page.blocks)
    order = np.arange(count)
    words_so_far, prose_so_far = page.words.cumsum(), prose.cumsum()
    rows.shares += [order / count, words_so_far / words_so_far[-1], prose_so_far / (prose_so_far[-1] + 1)]
    rows.counts += [_for_all(page, [words_so_far[-1] / 8, prose_so_far[-1] / 8, count])]

    rows.counts += _around(prose_so_far, _WINDOWS[:2])

    headline = int((page.title_match * (1 + (page.heading > 0)) + (page.heading == 1)).argmax())
    from_headline = order - headline
    rows.odds += [np.sign(from_headline) * np.log1p(np.abs(from_headline))]
    rows.counts += [prose_so_far - prose - prose_so_far[headline]]
    last_heading = latest(page.heading > 0)
    rows.counts += [order - last_heading, np.bincount(page.section, prose)[page.section]]
    rows.shares += [page.heading[last_heading] / 8, page.linked[last_heading]]
    rows.shares += [page.mean_among(page.section, page.linked)]

    # The head's description is often copied from the start of the content.
    described, near = page.described, outline.nearest(page.total_below(page.described) > 0)
    rows.shares += [described, np.logical_or.accumulate(described), _for_all(page, [described.any()])]
    rows.shares += [
        page.narrowness[near[page.blocks.owner]],
        np.bincount(page.peers, described)[page.peers] > 0,
    ]


def _add_groups(rows: _Rows, page: MeasuredPage, prose: Numbers) -> None:
    blocks, outline, groups = page.blocks, page.blocks.outline, page.groups
    all_prose, size = prose.sum() + 1, np.maximum(page.blocks_below, 1)
    # Siblings with one tag and class: cards, posts and comments come in such runs.
    siblings = labels_of(outline.parent << 32 | page.names.style)
    shares = [page.total_below(prose) / all_prose, page.mean_below(page.linked), page.narrowness]
    counts = [page.words_below, page.words_below / size, np.bincount(siblings)[siblings]]
    counts += [
        blocks.count_below("img") / size * 32,
        blocks.count_below("input", "button", "select", "textarea"),
    ]
    rows.shares += [values.take(groups) for values in shares]
    rows.counts += [values.take(groups) for values in counts]

    # Prose credited to the elements just around it: the body of an article collects the most.
    credit = np.bincount(groups[0], prose, len(outline)) + np.bincount(groups[1], prose / 2, len(outline))
    credit = credit / (credit.max() + 1)
    rows.shares += [credit.take(groups[:2]), outline.highest_above(credit)[blocks.owner]]

    peers = page.peers
    peer_count = np.bincount(peers)[peers]
    rows.counts += [peer_count, np.bincount(peers, page.words)[peers] / peer_count]
    rows.shares += [np.bincount(peers, prose)[peers] / all_prose, page.mean_among(peers, page.linked)]


def _add_hints(rows: _Rows, page: MeasuredPage, hints: Hints) -> None:
    outline, holder, opening = page.blocks.outline, page.holder, hints.opening
    along_path = outline.above(hints.name)
    named = along_path[holder]
    own = np.array([named, opening])
    rows.odds += [own, shifted(own, -1), shifted(own, 1), named - named @ page.words / page.words_below[0]]
    rows.odds += [
        2 * outline.highest_above(hints.name)[holder],
        2 * outline.highest_above(-hints.name)[holder],
    ]
    rows.odds += [along_path.take(page.groups[:2]), page.mean_below(opening).take(page.groups[:2])]
    rows.odds += [page.mean_among(page.peers, opening), page.mean_among(page.section, opening)]
    rows.odds += [opening[latest(page.heading > 0)], _for_all(page, hints.kind * 2)]


def context_features(page: MeasuredPage, hints: Hints, odds: Numbers) -> Numbers:
    """What the first pass thought of each block, and of its neighbours, ancestors and peers."""
    rows = _Rows()
    outline, owner, words = page.blocks.outline, page.blocks.owner, page.words
    chance = 1 / (1 + np.exp(-odds, dtype=float))
    content = chance * words
    all_content = content.sum() + 1e-3
    rows.odds += [odds, odds - odds.max(), _for_all(page, hints.kind * 2)]
    rows.shares += [chance, shifted(chance, -1), shifted(chance, 1), chance[latest(page.heading > 0)]]
    rows.shares += [page.linked, page.heading > 0]
    rows.counts += [words]

    so_far = content.cumsum()
    windows = zip(_around(so_far, _WINDOWS), _around(words.cumsum(), _WINDOWS), strict=True)
    rows.shares += [found / (size + 1) for found, size in windows]
    rows.shares += [np.sqrt(np.maximum(so_far - content, 0) / all_content), np.sqrt(1 - so_far / all_content)]

    content_below = page.total_below(content)
    in_group = content_below.take(page.groups)
    rows.shares += [(in_group - content + 0.5) / (page.words_below.take(page.groups) - words + 1)]
    rows.shares += [in_group / all_content]
    for labels in (page.peers, page.section):
        total = np.bincount(labels, content)[labels]
        rows.shares += [total / np.bincount(labels, words)[labels], total / all_content]

    # The element that would score the best F1 if it were kept whole, and the block's place in it.
    fit = 2 * content_below / (page.words_below + all_content)
    best = int(fit.argmax())
    rows.shares += [page.blocks_in(best), outline.highest_above(fit)[owner] / (fit[best] + 1e-9)]
    rows.shares += [
        _for_all(page, [fit[best], chance @ content / all_content, all_content / page.words_below[0]])
    ]
    return rows.table(len(words))
