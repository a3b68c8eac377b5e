"""Score a snapshot's blocks against a query: BM25, helped by what stands over and before each block."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from safefetch.evidence.layout import Layout
from safefetch.evidence.sections import Sections
from safefetch.evidence.slices import slice_end
from safefetch.evidence.terms import Hit, Query

_SHORTEST_BLOCK = 100
_USUAL_BLOCK = 200
_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.3  # BM25's b
_HEADING_WEIGHT = 0.5
_ENTRY_WEIGHT = 1.0
_PROXIMITY_WEIGHT = 0.3
_PROXIMITY_REACH = 5
_FOLLOWER_SHARE = 0.5

_BORDER = re.compile(r"\n\n+")
_SENTENCE_END = re.compile(r"(?<=\w\w|.[)`*])[.?!] (?=[^a-z])|[。！？]|\n(?=[-|])")

Counts = dict[str, float]


@dataclass(slots=True)
class Block:
    start: int
    end: int
    length: int
    """In letters, without markup and link targets."""
    counts: Counts
    pairs: dict[tuple[str, str], int]
    """How near to each other two terms come, in words."""
    titles: Counts
    """The terms in its heading and entry, which it has no need to repeat."""
    opens_section: bool
    score: float = 0


def rank(sections: Sections, query: Query, start: int, longest: int) -> list[Block]:
    """The blocks from `start` on that bear on the query, best first. None is longer than `longest`."""
    text, blocks, matched = sections.layout.text, [], False
    while start < len(text):
        end = sections.end(start)
        titles = _title_counts(query, *sections.titles(start))
        for first, last in _spans(sections.layout, start, end, longest):
            length, hits = query.scan(text[first:last])
            matched = matched or query.is_matched_by(hits)
            blocks.append(Block(first, last, length, _counts(hits), _pairs(hits), titles, first == start))
        start = end
    if not matched:
        return []
    _score(query, blocks)
    return sorted((block for block in blocks if block.score), key=lambda block: -block.score)


def _spans(layout: Layout, start: int, stop: int, longest: int) -> Iterator[tuple[int, int]]:
    """Blocks, with a short one joined to the next (a label and its text) and a long one split."""
    while start < stop:
        limit = min(start + longest, stop)
        borders = _BORDER.finditer(layout.text, start + _SHORTEST_BLOCK, limit)
        end = next((border.end() for border in borders if not layout.fence_around(border.end())), None)
        if end is None and limit == stop:
            end = stop
        # Long prose is scored a few sentences at a time, so that one answer does not cost a paragraph.
        sentence = _SENTENCE_END.search(
            layout.text, start + _USUAL_BLOCK, end - _SHORTEST_BLOCK if end else limit
        )
        if sentence and not layout.fence_around(sentence.end()):
            end = sentence.end()
        end = end or slice_end(layout, start, longest)
        yield start, end
        start = end


def _counts(hits: list[Hit]) -> Counts:
    counts: Counts = {}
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


def _title_counts(query: Query, heading: str, entry: str) -> Counts:
    counts: Counts = {}
    name = entry.partition("(")[0]  # A signature's parameters are not what the entry is about.
    for title, weight in ((heading, _HEADING_WEIGHT), (name, _ENTRY_WEIGHT)):
        for term, count in _counts(query.scan(title)[1]).items():
            counts[term] = counts.get(term, 0) + weight * min(count, 1)
    return counts


def _score(query: Query, blocks: list[Block]) -> None:
    blocks_with = Counter(term for block in blocks for term in block.counts)
    rarity = {
        term: query.weights[term] * math.log(1 + (len(blocks) - n + 0.5) / (n + 0.5))
        for term, n in blocks_with.items()
    }
    usual_length = sum(block.length for block in blocks) / len(blocks)
    for block in blocks:
        dilution = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * block.length / usual_length
        counts = dict(block.titles)
        for term, count in block.counts.items():
            counts[term] = counts.get(term, 0) + count / dilution
        for term, count in counts.items():
            block.score += rarity.get(term, 0) * count * (_SATURATION + 1) / (count + _SATURATION)
        for (one, other), distance in block.pairs.items():
            block.score += _PROXIMITY_WEIGHT * min(rarity[one], rarity[other]) / distance
    # An answer often runs on into a list or an example that repeats none of the question's words.
    for follower, block in pairwise(reversed(blocks)):
        if not follower.opens_section:
            follower.score = max(follower.score, block.score * _FOLLOWER_SHARE)
