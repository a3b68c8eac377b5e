"""Scoring the blocks of a snapshot against a query.

The page is cut into blocks of a few sentences. Each block gets a BM25 score, in which the words of its
heading and entry also count, and query terms that are close together earn a bonus. Scores are then adjusted
within each section, so that the neighbours of a good block rank higher too.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from safefetch.evidence.code_blocks import code_around
from safefetch.evidence.sections import Sections
from safefetch.evidence.slices import slice_end
from safefetch.evidence.terms import Hit, Query
from safefetch.text.cancellation import checkpoint
from safefetch.text.structure import WORDS, Role, Structure

_SHORTEST_BLOCK = 100
_USUAL_BLOCK = 200
_MOST_SECTIONS = 50_000  # Beyond this, sections are merged, which bounds the cost of a page made of headings.

# Chosen on the tuning questions of benchmarks/passages.py.
_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.3  # BM25's b
_HEADING_WEIGHT = 0.5
_ENTRY_WEIGHT = 1.0
_PROXIMITY_WEIGHT = 0.3
_PROXIMITY_REACH = 5
_COST_EFFECT = 0.3
_OPENING_BONUS = 1.15
_SECTION_SHARE = 0.3
_FOLLOWER_SHARE = 0.5
_OUTSIDE_WEIGHT = 0.8
_TARGET_EFFECT = 0.7

_BORDER = re.compile(r"\n\n+")
_SENTENCE_END = re.compile(
    r"(?<=\w\w|.[)`*])[.?!] (?=[^a-z])|[。！？]|\n(?=[-|])"
)  # The end of a list item or a table row also counts.

Counts = dict[str, float]


@dataclass(slots=True)
class ScoredBlock:
    start: int
    end: int
    letters: int
    """Its length without markup and link targets."""
    counts: Counts
    pairs: dict[tuple[str, str], int]
    """How near to each other two terms come, in words."""
    titles: Counts
    """The query terms in its heading and entry. They count even if the block does not repeat them."""
    outside_main: bool
    weight: float
    """What its score is multiplied by."""
    score: float = 0


def rank(parts: dict[int, Sections], query: Query, start: int, longest: int) -> list[ScoredBlock]:
    """The blocks from `start` on that bear on the query, best first. None is longer than `longest`.

    `parts` has each part of the snapshot under the index at which it starts.
    """
    by_section = [
        section
        for offset, sections in parts.items()
        for section in _scan(sections, offset, query, max(start - offset, 0), longest)
    ]
    blocks = [block for section in by_section for block in section]
    if not blocks:
        return []
    _score_alone(blocks, query)
    for section in by_section:
        checkpoint()
        _score_together(section)
    return sorted((block for block in blocks if block.score), key=lambda block: -block.score)


def _scan(sections: Sections, offset: int, query: Query, start: int, longest: int) -> list[list[ScoredBlock]]:
    """The blocks of each section of one part. There are none if nothing in the part matches."""
    structure, matched = sections.structure, False
    text = structure.content
    by_section: list[list[ScoredBlock]] = []
    while start < len(text):
        end = sections.end(start + len(text) // _MOST_SECTIONS)
        titles = _title_counts(query, *sections.titles(start))
        by_section.append([])
        for first, last in _spans(structure, start, end, longest):
            checkpoint()
            letters, hits = query.scan(structure.text(first, last, WORDS))
            matched = matched or query.is_matched_by(hits)
            weight = _outside_weight(structure, first, last) if offset else 1
            found = letters, _counts(hits), _pairs(hits), titles
            by_section[-1].append(ScoredBlock(offset + first, offset + last, *found, bool(offset), weight))
        start = end
    return by_section if matched else []


def _outside_weight(structure: Structure, start: int, end: int) -> float:
    """A menu repeats a page's key words without saying anything of them. It is mostly link targets."""
    targets = structure.roles.count(Role.TARGET, start, end) / (end - start)
    return _OUTSIDE_WEIGHT * (1 - _TARGET_EFFECT * targets)


def _spans(structure: Structure, start: int, stop: int, longest: int) -> Iterator[tuple[int, int]]:
    """Blocks, with a short one joined to the next (a label and its text) and a long one split."""
    while start < stop:
        limit = min(start + longest, stop)
        borders = (
            border.end() for border in _BORDER.finditer(structure.content, start + _SHORTEST_BLOCK, limit)
        )
        end = next((border for border in borders if not code_around(structure, border)), None)
        if end is None and limit == stop:
            end = stop
        # Long prose is scored a few sentences at a time, so that an answer can be returned without the rest
        # of its paragraph.
        sentence = _SENTENCE_END.search(
            structure.content, start + _USUAL_BLOCK, end - _SHORTEST_BLOCK if end else limit
        )
        if sentence and not code_around(structure, sentence.end()):
            end = sentence.end()
        end = end or slice_end(structure, start, longest)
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
    for title, weight in ((heading, _HEADING_WEIGHT), (entry, _ENTRY_WEIGHT)):
        for term, count in _counts(query.scan(title)[1]).items():
            counts[term] = counts.get(term, 0) + weight * min(count, 1)
    return counts


def _score_alone(blocks: list[ScoredBlock], query: Query) -> None:
    blocks_with = Counter(term for block in blocks for term in block.counts)
    worth = {
        term: query.weights[term] * math.log(1 + (len(blocks) - n + 0.5) / (n + 0.5))
        for term, n in blocks_with.items()
    }
    usual_letters = sum(block.letters for block in blocks) / len(blocks)
    for block in blocks:
        checkpoint()
        dilution = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * block.letters / usual_letters
        for term in block.titles | block.counts:
            count = block.titles.get(term, 0) + block.counts.get(term, 0) / dilution
            block.score += worth.get(term, 0) * count * (_SATURATION + 1) / (count + _SATURATION)
        for (one, other), distance in block.pairs.items():
            block.score += _PROXIMITY_WEIGHT * min(worth[one], worth[other]) / distance
        # Prefer short blocks. Link targets and markup count here, since they use up `max_length` too.
        block.score *= block.weight / max(block.end - block.start, _SHORTEST_BLOCK) ** _COST_EFFECT


def _score_together(section: list[ScoredBlock]) -> None:
    section[0].score *= _OPENING_BONUS  # A section's first block tends to define its subject.
    best = max(block.score for block in section)
    for block in section:
        if block.counts:
            block.score += _SECTION_SHARE * best * block.weight
    # An answer often runs on into a list or an example that repeats none of the question's words.
    for follower, block in pairwise(reversed(section)):
        follower.score = max(follower.score, block.score * _FOLLOWER_SHARE * follower.weight)
