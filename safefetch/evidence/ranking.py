"""Scoring the blocks of a snapshot against a query.

The page is cut into blocks of a few sentences or rows. Each gets a BM25 score, in which the words of its
titles and of its neighbours also count, and query terms that are close together earn a bonus. The score is
then adjusted for where the block stands, and for how much of `max_length` it would use up.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from safefetch.evidence.english import BACK_MATTER
from safefetch.evidence.sections import Sections
from safefetch.evidence.spans import Span, spans
from safefetch.evidence.tables import Table
from safefetch.evidence.terms import Hit, Query
from safefetch.text.cancellation import checkpoint
from safefetch.text.structure import WORDS, BlockKind, Role, Structure

_MOST_SECTIONS = 50_000  # Beyond this, sections are merged, which bounds the cost of a page made of headings.
_MOST_READ = 3000
_MOST_COMPARED = 50

# Chosen on the tuning questions of benchmarks/passages.py.
_SATURATION = 0.7  # BM25's k1
_LENGTH_EFFECT = 0.3  # BM25's b
_HEADING_WEIGHT = 0.8
_ENTRY_WEIGHT = 1.0
_TABLE_WEIGHT = 0.8
_NEIGHBOUR_WEIGHT = 0.15
_SUBJECT_WEIGHT = 0.5
_PROXIMITY_WEIGHT = 0.3
_PROXIMITY_REACH = 5
_COST_EFFECT = 0.2
_LEAST_COST = 100
_OPENING_BONUS = 1.15
_ANSWER_FORM_BONUS = 1.2
_BACK_MATTER_WEIGHT = 0.5
_TOP_BONUS = 0.2
_TOP_LETTERS = 3000
_LEAD_SHARE = 0.6
_LEAD_LETTERS = 600  # The lead's share halves with each of these.
_LEAD_PARAGRAPH = 150
_SECTION_SHARE = 0.2
_ROW_BONUS = 1.2
_NOVELTY_BONUS = 0.5
_FOLLOWER_SHARE = 0.5
_OUTSIDE_WEIGHT = 0.8
_TARGET_EFFECT = 0.7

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
    """The query terms in its heading, entry and table's head. They count even if it does not repeat them."""
    outside_main: bool
    weight: float
    """What its score is multiplied by."""
    is_row: bool
    head: tuple[int, int] | None
    """For rows, the range of the caption and header that are to be shown with them."""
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
    subject = _subject(parts[0], query)
    worth = _worth(blocks, query, subject)
    usual_letters = sum(block.letters for block in blocks) / len(blocks) or 1
    for section in by_section:
        _score_alone(section, worth, usual_letters)
        _score_together(section)
    if not start:
        _favour_top(blocks, parts[0].structure, query, subject)
    blocks = sorted((block for block in blocks if block.score), key=lambda block: -block.score)
    _favour_new_terms(blocks[:_MOST_COMPARED], worth)
    return sorted(blocks, key=lambda block: -block.score)


def _scan(sections: Sections, offset: int, query: Query, start: int, longest: int) -> list[list[ScoredBlock]]:
    """The blocks of each section of one part. There are none if nothing in the part matches."""
    structure, matched, searched_from = sections.structure, False, start
    by_section: list[list[ScoredBlock]] = []
    while start < len(structure.content):
        end = sections.end(start + len(structure.content) // _MOST_SECTIONS)
        heading, entry = sections.titles(start)
        section_titles = titles = _title_counts(query, {}, (heading, _HEADING_WEIGHT), (entry, _ENTRY_WEIGHT))
        section_weight = _BACK_MATTER_WEIGHT if BACK_MATTER.fullmatch(heading) and not titles else 1
        section, table, head = [], None, None
        for span in spans(structure, start, end, longest):
            checkpoint()
            if span.table is not table:
                table, titles, head = span.table, section_titles, None
                if table:
                    titles = _title_counts(query, titles, (_table_words(structure, table), _TABLE_WEIGHT))
                    shown = _shown_head(structure, table, searched_from, longest)
                    head = shown and (offset + shown[0], offset + shown[1])
            words = structure.text(span.start, span.end, WORDS)
            letters, hits = query.scan(words)
            pairs = _pairs(hits)
            if query.symbols.terms:
                hits += [(0, *hit) for hit in query.symbols.scan(structure.text(span.start, span.end))]
            matched = matched or query.is_matched_by(hits)
            weight = section_weight * (_outside_weight(structure, span) if offset else 1)
            if query.answer_form and (hits or titles) and query.answer_form.search(words):
                weight *= _ANSWER_FORM_BONUS
            place = offset + span.start, offset + span.end
            section.append(
                ScoredBlock(
                    *place, letters, _counts(hits), pairs, titles, bool(offset), weight, bool(table), head
                )
            )
        by_section.append(section)
        start = max(end, section[-1].end - offset)
    return by_section if matched else []


def _table_words(structure: Structure, table: Table) -> str:
    ranges = [(table.header_start, table.rows_start), *([table.caption[1:]] if table.caption else [])]
    return " ".join(structure.text(start, min(end, start + _MOST_READ), WORDS) for start, end in ranges)


def _shown_head(
    structure: Structure, table: Table, searched_from: int, longest: int
) -> tuple[int, int] | None:
    """None if the head says nothing, or if it is not one span, since passages must not overlap."""
    start, end = table.start, table.rows_start
    if end - start > longest or start < searched_from < end:
        return None
    return (start, end) if structure.text(start, end).strip() else None


def _outside_weight(structure: Structure, span: Span) -> float:
    """A menu repeats a page's key words without saying anything of them. It is mostly link targets."""
    targets = structure.roles.count(Role.TARGET, span.start, span.end) / (span.end - span.start)
    return _OUTSIDE_WEIGHT * (1 - _TARGET_EFFECT * targets)


def _counts(hits: list[Hit]) -> Counts:
    counts: Counts = {}
    for _, term, closeness in hits:
        # Many loose matches do not add up to an exact one.
        count = counts.get(term, 0)
        counts[term] = count + 1 if closeness == 1 else max(count, closeness)
    return counts


def _pairs(hits: list[Hit]) -> dict[tuple[str, str], int]:
    pairs: dict[tuple[str, str], int] = {}
    for (before, one, _), (after, other, _) in pairwise(hits):
        if one != other and after - before <= _PROXIMITY_REACH:
            pair = min(one, other), max(one, other)
            pairs[pair] = min(max(after - before, 1), pairs.get(pair, _PROXIMITY_REACH))
    return pairs


def _title_counts(query: Query, outer: Counts, *titles: tuple[str, float]) -> Counts:
    counts = dict(outer)
    for title, weight in titles:
        if title:
            for term, count in (_counts(query.scan(title)[1]) | dict(query.symbols.scan(title))).items():
                counts[term] = counts.get(term, 0) + weight * min(count, 1)
    return counts


def _subject(sections: Sections, query: Query) -> set[str]:
    """The query terms that are in the page's title."""
    title = sections.page_title or sections.titles(0)[0]
    return {term for _, term, closeness in query.scan(title)[1] if closeness == 1}


def _worth(blocks: list[ScoredBlock], query: Query, subject: set[str]) -> Counts:
    """A rare term is worth more. The whole page is about its subject, even where it says "he" or "it"."""
    blocks_with: Counts = defaultdict(float)
    for block in blocks:
        for term, count in block.counts.items():
            blocks_with[term] += min(count, 1)
    return {
        term: query.weights[term]
        * math.log(1 + (len(blocks) - n + 0.5) / (n + 0.5))
        * (_SUBJECT_WEIGHT if term in subject else 1)
        for term, n in blocks_with.items()
    }


def _score_alone(section: list[ScoredBlock], worth: Counts, usual_letters: float) -> None:
    for number, block in enumerate(section):
        checkpoint()
        counts = dict(block.titles)
        dilution = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * block.letters / usual_letters
        for other in section[max(number - 1, 0) : number + 2]:
            # A sentence carries on the topic of those beside it, but a row does not.
            share = 1 / dilution if other is block else 0 if block.is_row else _NEIGHBOUR_WEIGHT
            for term, count in other.counts.items():
                counts[term] = counts.get(term, 0) + count * share
        if not counts:
            continue
        for term, count in counts.items():
            block.score += worth.get(term, 0) * count * (_SATURATION + 1) / (count + _SATURATION)
        for (one, other_term), distance in block.pairs.items():
            block.score += _PROXIMITY_WEIGHT * min(worth[one], worth[other_term]) / distance
        # Prefer short blocks. Link targets and markup count here, since they use up `max_length` too.
        block.score *= block.weight / max(block.end - block.start, _LEAST_COST) ** _COST_EFFECT


def _score_together(section: list[ScoredBlock]) -> None:
    section[0].score *= _OPENING_BONUS  # A section's first block tends to define its subject.
    best = max(block.score for block in section)
    for block in section:
        if block.is_row:  # A good row says nothing for the other rows.
            block.score *= _ROW_BONUS
        elif block.counts:
            block.score += _SECTION_SHARE * best * min(block.weight, 1)
    # An answer often runs on into a list or an example that repeats none of the question's words.
    for follower, block in pairwise(reversed(section)):
        if not block.is_row:
            follower.score = max(follower.score, block.score * _FOLLOWER_SHARE * min(follower.weight, 1))


def _favour_top(blocks: list[ScoredBlock], structure: Structure, query: Query, subject: set[str]) -> None:
    """A page gives the main facts about its subject first, often in other words than the question's."""
    main = [block for block in blocks if not block.outside_main]
    if not (main and subject):
        return
    about_subject = sum(query.weights[term] for term in subject) / sum(query.weights.values())
    best = max(block.score for block in main)
    passed = 0
    for block in main:
        checkpoint()
        block.score *= 1 + _TOP_BONUS * _TOP_LETTERS / (_TOP_LETTERS + passed)
        passed += 0 if block.is_row else block.letters
    passed = 0
    for block in _lead(main, structure):
        block.score += (
            _LEAD_SHARE * best * about_subject**0.5 * block.weight * 0.5 ** (passed / _LEAD_LETTERS)
        )
        passed += block.letters
        if passed > 4 * _LEAD_LETTERS:
            break


def _favour_new_terms(ranked: list[ScoredBlock], worth: Counts) -> None:
    """Passages that all match the same words can all be wrong in the same way."""
    unseen = dict(worth)
    for block in ranked:
        new = sum(unseen.pop(term, 0) for term, count in block.counts.items() if count >= 1)
        # The best block gets the whole bonus, so that it stays the best.
        block.score *= 1 + _NOVELTY_BONUS * (1 if block is ranked[0] else new / sum(worth.values()))


def _lead(blocks: list[ScoredBlock], structure: Structure) -> Iterator[ScoredBlock]:
    """The running text, without the tables, lists and short notices that may stand before it."""
    has_begun = False
    for block in blocks:
        checkpoint()
        last = structure.block_at(block.start + len(structure.content[block.start : block.end].rstrip()) - 1)
        if last and last.kind in (BlockKind.PARAGRAPH, BlockKind.VERBATIM):
            read_to = min(last.end, last.start + _MOST_READ)
            has_begun = has_begun or len(structure.text(last.start, read_to)) >= _LEAD_PARAGRAPH
            if has_begun:
                yield block
