"""Score a snapshot's blocks against a query: BM25, with what stands over and around each block."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from safefetch.evidence.layout import Layout
from safefetch.evidence.slices import slice_end
from safefetch.evidence.terms import ABBREVIATED, Hit, Query

_SHORTEST_BLOCK = 100
_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.5  # BM25's b
_HEADING_WEIGHT = 0.5
_ENTRY_WEIGHT = 1.0
_NEIGHBOUR_WEIGHT = 0.2
_PROXIMITY_WEIGHT = 0.3
_PROXIMITY_REACH = 5
_FOLLOWER_SHARE = 0.6

_BORDER = re.compile(r"\n\n+")


@dataclass(slots=True)
class Block:
    start: int
    end: int
    length: int
    """In letters, without markup and link targets."""
    counts: dict[str, float]
    pairs: dict[tuple[str, str], int]
    """How near to each other two terms come, in words."""
    score: float = 0


def rank(layout: Layout, query: Query, start: int, longest: int) -> list[Block]:
    """The blocks from `start` on that bear on the query, best first. None is longer than `longest`."""
    blocks = []
    matched = False
    for span in _spans(layout, start, longest):
        length, hits = query.scan(layout.text[slice(*span)])
        matched = matched or any(closeness > ABBREVIATED for _, _, closeness in hits)
        blocks.append(Block(*span, length, _counts(hits), _pairs(hits)))
    if not matched:
        return []

    blocks_with = Counter(term for block in blocks for term in block.counts)
    rarity = {term: math.log(1 + (len(blocks) - n + 0.5) / (n + 0.5)) for term, n in blocks_with.items()}
    usual_length = sum(block.length for block in blocks) / len(blocks)
    for block, context in zip(blocks, _contexts(layout, query, blocks), strict=True):
        dilution = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * block.length / usual_length
        for term in block.counts.keys() | context.keys():
            count = block.counts.get(term, 0) / dilution + context.get(term, 0)
            block.score += rarity.get(term, 0) * count * (_SATURATION + 1) / (count + _SATURATION)
        for (one, other), distance in block.pairs.items():
            block.score += _PROXIMITY_WEIGHT * min(rarity[one], rarity[other]) / distance
    # An answer often runs on into a list or an example that repeats none of the question's words.
    for block, follower in reversed(list(pairwise(blocks))):
        if layout.section_at(block.start) == layout.section_at(follower.start):
            follower.score = max(follower.score, block.score * _FOLLOWER_SHARE)
    return sorted((block for block in blocks if block.score), key=lambda block: -block.score)


def _spans(layout: Layout, start: int, longest: int) -> Iterator[tuple[int, int]]:
    """Blocks, with a short one joined to the next (a label and its text) and a long one split."""
    text = layout.text
    while start < len(text):
        limit = min(start + longest, layout.next_landmark(start))
        borders = _BORDER.finditer(text, min(start + _SHORTEST_BLOCK, limit), limit)
        end = next((border.end() for border in borders if not layout.fence_around(border.end())), None)
        if end is None:
            end = limit if limit < start + longest else slice_end(layout, start, longest)
        yield start, end
        start = end


def _counts(hits: list[Hit]) -> dict[str, float]:
    counts: dict[str, float] = {}
    for _, term, closeness in hits:
        counts[term] = counts.get(term, 0) + closeness
    return counts


def _pairs(hits: list[Hit]) -> dict[tuple[str, str], int]:
    pairs: dict[tuple[str, str], int] = {}
    for (before, one, _), (after, other, _) in pairwise(hits):
        if one != other and after - before <= _PROXIMITY_REACH:
            pair = min(one, other), max(one, other)
            pairs[pair] = min(max(after - before, 1), pairs.get(pair, _PROXIMITY_REACH))
    return pairs


def _contexts(layout: Layout, query: Query, blocks: list[Block]) -> Iterator[dict[str, float]]:
    """For each block, the terms that it need not repeat: its headings', its entry's, its neighbours'."""
    titles: dict[str, dict[str, float]] = {}

    def counts_in(title: str) -> dict[str, float]:
        if title not in titles:
            titles[title] = _counts(query.scan(title)[1])
        return titles[title]

    for number, block in enumerate(blocks):
        sources = (
            [(_HEADING_WEIGHT, counts_in(layout.heading_source(layout.section_at(block.start))))]
            if layout.section_at(block.start) >= 0
            else []
        )
        sources.append((_ENTRY_WEIGHT, counts_in(layout.entry_source(block.start))))
        sources += (
            (_NEIGHBOUR_WEIGHT, other.counts)
            for other in blocks[max(number - 1, 0) : number + 2]
            if other is not block
        )
        context: dict[str, float] = {}
        for weight, counts in sources:
            for term, count in counts.items():
                context[term] = context.get(term, 0) + weight * min(count, 1)
        yield context
