"""What the model is told about each block. Every feature is scaled to one byte, a row a feature.

The rows' order is part of the weights: any change here needs `benchmarks/train.py` run again.
"""

import numpy as np
from numpy.typing import ArrayLike

from safefetch.extraction.html.main_content.blocks import TAGS
from safefetch.extraction.html.main_content.lexicon import Hints
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.runs import latest
from safefetch.extraction.html.main_content.words import (
    COLON,
    COMMA,
    DIGIT,
    ELLIPSIS,
    LOWER,
    QUOTE,
    STOP,
    UPPER,
)
from safefetch.extraction.html.table import Numbers

_ENCLOSING = (
    *(("main",), ("article",), ("nav",), ("aside",), ("header",), ("footer",), ("form",), ("li",)),
    *(("figure",), ("blockquote",), ("table",), ("dl",), ("details",), ("section",)),
)
_OWNING = ("p", "li", "div", "tr", "pre", "figcaption", "h1", "h2", "h3")
_NAMED = tuple(
    frozenset(words.split())
    for words in (
        "content body entry text",
        "description",
        "price product",
        "faq accordion tab tabs state=collapsed",
        "comment comments reply replies",
        "review reviews testimonial testimonials rating",
        "caption credit <figcaption>",
        "author byline bio meta date",
        "related recommended popular more teaser card",
        "share social newsletter subscribe cta promo",
        "sidebar widget",
        "footer role=contentinfo",
        "nav menu role=navigation",
        "modal popup cookie consent role=dialog",
    )
)
_MAIN_ROLE = frozenset({"role=main"})
_WRAPPER = 0.2  # an element with less of the page outside it is named for the page, not for a part
_COVERING = (("b", "strong"), ("i", "em", "small"), ("code", "pre"), ("time",), ("button", "label"))


class Rows:
    """Collects features by the scale that suits them."""

    def __init__(self, width: int) -> None:
        self._width = width
        self.shares: list[ArrayLike] = []
        """From 0 to 1."""
        self.counts: list[ArrayLike] = []
        """From 0 up, kept on a log scale."""
        self.odds: list[ArrayLike] = []
        """Log-odds, and other small numbers of either sign."""

    def as_bytes(self) -> Numbers:
        table = np.empty((len(self.shares) + len(self.counts) + len(self.odds), self._width), np.float32)
        for number, row in enumerate((*self.shares, *self.counts, *self.odds)):
            table[number] = row
        shares, counts, odds = np.split(table, [len(self.shares), len(table) - len(self.odds)])
        shares *= 255
        counts[:] = np.log2(np.maximum(counts, 0) + 1) * 16
        odds[:] = odds * 16 + 128
        scaled: Numbers = table.clip(0, 255, out=table).astype(np.uint8)
        return scaled


def _shifted(values: Numbers, *steps: int) -> list[Numbers]:
    """The values of the blocks so many steps (four at most) on, with 0 past the ends."""
    padded = np.zeros(len(values) + 8)
    padded[4:-4] = values
    return [padded[4 + step : 4 + step + len(values)] for step in steps]


def _windows(values: Numbers, size: int) -> list[Numbers]:
    """The sums over the `size` blocks before, and after, each block."""
    count = len(values)
    running = np.zeros(count + 2 * size + 1)
    running[size + 1 : -size] = values
    running = running.cumsum()
    before = running[size : size + count] - running[:count]
    return [before, running[2 * size + 1 :] - running[size + 1 : size + 1 + count]]


def _window_means(page: MeasuredPage, values: Numbers, size: int) -> list[Numbers]:
    sums = zip(_windows(values * page.words, size), _windows(page.words, size), strict=True)
    return [total / (words + 1) for total, words in sums]


def _mean(values: Numbers, weights: Numbers) -> float:
    return float((values * weights).sum() / weights.sum())


def block_features(page: MeasuredPage, hints: Hints) -> Numbers:
    rows = Rows(len(page.blocks))
    prose = page.words * (1 - page.linked) * np.minimum(page.words / 20, 1)
    _add_text(rows, page)
    _add_markup(rows, page)
    _add_position(rows, page, prose)
    _add_groups(rows, page, prose)
    _add_hints(rows, page, hints)
    return rows.as_bytes()


def _add_text(rows: Rows, page: MeasuredPage) -> None:
    first = page.first_occurrence
    rows.shares += [*np.sqrt(page.characters), page.linked, page.linked > 0.95, page.title_match]
    rows.shares += [page.first_character == kind for kind in (LOWER, UPPER, DIGIT, QUOTE)]
    rows.shares += [page.last_character == kind for kind in (LOWER, DIGIT, STOP, COLON, ELLIPSIS)]
    rows.shares += [first < np.arange(len(first))]
    rows.counts += [page.words, page.characters[STOP] * page.length, np.bincount(page.blocks.piece_block)]
    rows.counts += [np.bincount(first)[first]]


def _add_markup(rows: Rows, page: MeasuredPage) -> None:
    blocks, outline, owner = page.blocks, page.blocks.outline, page.blocks.owner
    tag = outline.tag[owner]
    rows.shares += [outline.within(*tags)[owner] for tags in _ENCLOSING]
    rows.shares += [blocks.share_within(*tags) for tags in _COVERING]
    rows.shares += [tag == TAGS[name] for name in _OWNING]
    rows.shares += [*_shifted(page.heading > 0, -1, 0, 1), *_shifted(tag == TAGS["p"], -1, 1)]
    named = outline.fold_above(np.bitwise_or, page.names.flags(_NAMED) * (page.narrowness > _WRAPPER))
    rows.shares += list(named[page.holder] >> np.arange(len(_NAMED))[:, None] & 1)
    rows.shares += [outline.inside(page.names.having(_MAIN_ROLE))[owner]]
    depth = outline.above(np.ones(len(outline)))[owner]
    rows.odds += [(depth - other) / 2 for other in _shifted(depth, -1, 1)]
    rows.odds += [(depth - _mean(depth, page.words**2)) / 2]
    rows.counts += [page.names.bags.sizes[page.names.name[owner]]]
    # Markup and pictures between a block and its neighbours: a caption follows a picture.
    for marks in (np.arange(len(outline)), np.cumsum(outline.having("img", "video", "iframe"))):
        here = marks[page.holder]
        gaps = np.abs(here - _shifted(here, -1)[0])
        rows.counts += _shifted(gaps, 0, 1)


def _add_position(rows: Rows, page: MeasuredPage, prose: Numbers) -> None:
    count, words = len(page.blocks), page.words
    order = np.arange(count)
    words_so_far, prose_so_far = np.cumsum(words), np.cumsum(prose)
    rows.shares += [order / count, words_so_far / words_so_far[-1], prose_so_far / (prose_so_far[-1] + 1)]
    rows.counts += [
        words_so_far[-1] / 8,
        prose_so_far[-1] / 8,
        count,
        *_shifted(words, -2, -1, 1, 2),
    ]
    rows.shares += [*_shifted(page.linked, -1, 1), _mean(page.linked, words)]
    for size in (3, 10):
        rows.counts += _windows(prose, size)
        rows.shares += _window_means(page, page.linked, size)

    headline = int(np.argmax(page.title_match * (1 + (page.heading > 0)) + (page.heading == 1)))
    from_headline = order - headline
    rows.odds += [np.sign(from_headline) * np.log1p(np.abs(from_headline))]
    rows.counts += [prose_so_far - prose - prose_so_far[headline]]
    outline = page.blocks.outline
    around_headline = outline.below(np.ones(1), page.blocks.owner[headline : headline + 1]) > 0
    rows.shares += [page.narrowness[outline.nearest(around_headline)[page.blocks.owner]]]
    last_heading = latest(page.heading > 0)
    rows.counts += [order - last_heading, np.bincount(page.section, prose)[page.section]]
    rows.shares += [
        page.heading[last_heading] / 8,
        page.linked[last_heading],
        page.mean_among(page.section, page.linked),
    ]


def _add_groups(rows: Rows, page: MeasuredPage, prose: Numbers) -> None:
    outline, owner = page.blocks.outline, page.blocks.owner
    all_prose = prose.sum() + 1
    prose_share = page.total_below(prose) / all_prose
    linked = page.mean_below(page.linked)
    stops = page.mean_below(page.characters[STOP] + page.characters[COMMA]) * 8
    pictures = outline.below(outline.having("img"))
    controls = outline.below(outline.having("input", "button", "select", "textarea"))
    # Siblings with one tag and class: cards, posts and comments come in such runs.
    _, siblings = np.unique(
        outline.parent * (page.names.style.max() + 1) + page.names.style, return_inverse=True
    )
    alike = np.bincount(siblings)[siblings]
    for group in page.groups:
        words, blocks = page.words_below[group], page.blocks_below[group]
        rows.shares += [prose_share[group], linked[group], stops[group]]
        rows.counts += [words, words / blocks, alike[group], pictures[group] / blocks * 32, controls[group]]
    # A teaser has a linked heading.
    headings = page.total_below(page.heading > 0)
    linked_headings = page.total_below((page.heading > 0) * page.linked) / (headings + 0.5)
    rows.shares += [linked_headings[group] for group in page.groups[:3]]
    card = outline.nearest((alike > 2) & (page.blocks_below > 1))[owner]
    rows.counts += [alike[card], page.words_below[card], page.blocks_below[page.groups[0]]]
    rows.shares += [linked[card], prose_share[outline.parent[card]]]
    article = outline.nearest(outline.having("article"))[owner]
    rows.shares += [prose_share[article] * (article > 0), outline.having("main").any()]
    rows.counts += [outline.having("article").sum(), outline.having("pre").sum()]

    # Prose credited to the elements just around it: the body of an article collects the most.
    credit = np.bincount(page.groups[0], prose, len(outline)) + np.bincount(
        page.groups[1], prose / 2, len(outline)
    )
    credit = credit / (credit.max() + 1)
    rows.shares += [credit[page.groups[0]], credit[page.groups[1]], outline.highest_above(credit)[owner]]
    rows.shares += [credit.max() * prose_share[np.argmax(credit)]]

    peers = page.peers
    peer_count = np.bincount(peers)[peers]
    rows.counts += [peer_count, np.bincount(peers, page.words)[peers] / peer_count]
    rows.shares += [np.bincount(peers, prose)[peers] / all_prose, page.mean_among(peers, page.linked)]
    rows.shares += [np.sqrt(page.mean_among(peers, page.characters[DIGIT]))]


def _add_hints(rows: Rows, page: MeasuredPage, hints: Hints) -> None:
    outline, holder = page.blocks.outline, page.holder
    along_path = outline.above(hints.name)
    named = along_path[holder]
    rows.odds += [named, named - _mean(named, page.words), *_shifted(named, -1, 1)]
    rows.odds += [
        2 * outline.highest_above(hints.name)[holder],
        -2 * outline.highest_above(-hints.name)[holder],
    ]
    rows.odds += [2 * (named - along_path[group]) for group in page.groups[:3]]

    opening = hints.opening
    opening_below = page.mean_below(opening)
    rows.odds += [opening, opening + named, *_shifted(opening, -1, 1), opening[latest(page.heading > 0)]]
    rows.odds += [opening_below[group] for group in page.groups[:3]]
    rows.odds += [page.mean_among(page.peers, opening), page.mean_among(page.section, opening)]
    rows.odds += _window_means(page, opening, 4)
    rows.odds += list(hints.kind * 2)


def context_features(page: MeasuredPage, odds: Numbers) -> Numbers:
    """What the first pass thought of each block's neighbours, ancestors and peers."""
    rows = Rows(len(page.blocks))
    outline, owner, words = page.blocks.outline, page.blocks.owner, page.words
    chance = 1 / (1 + np.exp(-odds))
    content = chance * words
    all_content = content.sum() + 1e-3
    rows.odds += [odds, odds - odds.max()]
    rows.shares += [*_shifted(chance, -2, -1, 1, 2), chance[latest(page.heading > 0)]]
    for size in (3, 8, 25):
        rows.shares += _window_means(page, chance, size)
    so_far = np.cumsum(content)
    rows.shares += [np.sqrt(np.maximum(so_far - content, 0) / all_content), np.sqrt(1 - so_far / all_content)]
    rows.shares += [_mean(chance, content + 1e-9), all_content / (words.sum() + 1)]
    rows.counts += [all_content]

    order, sure = np.arange(len(words)), (chance > 0.7) & (words > 10)
    rows.counts += [
        order - _shifted(latest(sure), -1)[0],
        (order - _shifted(latest(sure[::-1]), -1)[0])[::-1],
    ]

    content_below = page.total_below(content)
    for group in page.groups:
        others = (content_below[group] - content + 0.5) / (page.words_below[group] - words + 1)
        rows.shares += [others, content_below[group] / all_content]
    for labels in (page.peers, page.section):
        rows.shares += [page.mean_among(labels, chance), np.bincount(labels, content)[labels] / all_content]

    # The element that would score the best F1 if it were kept whole, and the block's place in it.
    fit = 2 * content_below / (page.words_below + all_content)
    best = int(np.argmax(fit))
    in_best = (owner >= best) & (owner < outline.end[best])
    rows.shares += [in_best, fit[best], outline.highest_above(fit)[owner] / (fit[best] + 1e-9)]
    branching = outline.above(page.blocks_below[outline.parent] > page.blocks_below)
    rows.odds += [(branching[owner] - branching[best]) / 2]
    return rows.as_bytes()
