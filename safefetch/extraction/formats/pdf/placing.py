"""Deals a page's words out to its regions. Every word gets exactly one, so none is lost or repeated."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from safefetch.extraction.formats.pdf.layout import Region, letters_of
from safefetch.extraction.formats.pdf.words import Word
from safefetch.extraction.loops import checked

Placed = dict[Region, list[Word]]
"""In reading order."""

MARGIN = 2.0  # points
_MOST_STRAY = 0.2
_MOST_OVERLAPS = 8


def place_words(words: list[Word], regions: list[Region]) -> Placed | None:
    """None if the regions miss so many of the words that they cannot be trusted for the rest."""
    if not (regions and words):
        return None
    boxes = np.array([region.box for region in regions])
    placed: Placed = {region: [] for region in regions}
    strays, last = [], regions[0]
    for word, inside in zip(words, _regions_around(words, regions, boxes), strict=True):
        if inside:
            last = inside[0] if len(inside) == 1 else _likeliest(word, inside, last)
            placed[last].append(word)
        else:
            strays.append(word)
    if len(strays) > _MOST_STRAY * len(words):
        return None

    beside: dict[tuple[Region, bool], Placed] = defaultdict(dict)
    for nearest, run in groupby(checked(strays), lambda word: regions[distances_to(boxes, word).argmin()]):
        for word in run:
            if (letters := letters_of(word.text)) and letters in nearest.letters and _is_near(word, nearest):
                placed[nearest].append(word)
                continue
            extra = beside[nearest, word.middle > nearest.box[1]]
            extra.setdefault(next(iter(extra), None) or Region("paragraph", nearest.box), []).append(word)
    ordered: Placed = {}
    for region, own in placed.items():
        ordered |= (
            beside[region, False] | {region: sorted(own, key=lambda word: word.number)} | beside[region, True]
        )
    return {region: own for region, own in ordered.items() if own}


def regions_by_word(placed: Placed) -> dict[Word, Region]:
    return {word: region for region, own in placed.items() for word in own}


def regrouped(words: list[Word], region_of: dict[Word, Region], order: Iterable[Region]) -> Placed:
    """The words under their new regions, without those that are left empty."""
    placed: Placed = {region: [] for region in order}
    for word in words:
        placed[region_of[word]].append(word)
    return {region: own for region, own in placed.items() if own}


def _regions_around(
    words: list[Word], regions: list[Region], boxes: NDArray[np.float64]
) -> list[list[Region]]:
    """For each word, the first few regions that its centre lies in."""
    x, y = np.array([((word.left + word.right) / 2, word.middle) for word in words]).T
    around: list[list[Region]] = [[] for _ in words]
    counts = np.zeros(len(words), int)
    for region, (left, top, right, bottom) in zip(checked(regions), boxes, strict=True):
        is_inside = (
            (left - MARGIN <= x) & (x <= right + MARGIN) & (top - MARGIN <= y) & (y <= bottom + MARGIN)
        )
        counts += is_inside
        for number in np.flatnonzero(is_inside & (counts <= _MOST_OVERLAPS)).tolist():
            around[number].append(region)
    return around


def distances_to(boxes: NDArray[np.float64], word: Word) -> NDArray[np.float64]:
    x, y = (word.left + word.right) / 2, word.middle
    across = np.maximum(boxes[:, 0] - x, x - boxes[:, 2])
    down = np.maximum(boxes[:, 1] - y, y - boxes[:, 3])
    distances: NDArray[np.float64] = np.maximum(np.maximum(across, down), 0)
    return distances


def _is_near(word: Word, region: Region) -> bool:
    return bool(distances_to(np.array([region.box]), word)[0] <= 3 * word.size)


def _likeliest(word: Word, regions: list[Region], last: Region) -> Region:
    """Of regions that overlap, one that has the word's letters, and then the one of the word before."""
    letters = letters_of(word.text)

    def rank(region: Region) -> tuple[bool, bool, float]:
        left, top, right, bottom = region.box
        return letters not in region.letters, region is not last, (right - left) * (bottom - top)

    return min(regions, key=rank)
