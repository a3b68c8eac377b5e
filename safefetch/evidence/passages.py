"""The passages of a snapshot that best answer a query: verbatim, in page order, each under a label."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from safefetch.document import Document
from safefetch.evidence.layout import Layout
from safefetch.evidence.sections import Sections

if TYPE_CHECKING:
    from safefetch.evidence.ranking import Block

_LONGEST_BLOCK = 700
_NARROWEST_BLOCK = 60
_ROOM_FOR_LABEL = 150
_WEAKEST_SHARE = 0.3
"""A block that scores less than this share of the best is not worth its tokens, even if there is room."""
_SEPARATOR = "\n\n"


@dataclass(frozen=True)
class Passage:
    """The snapshot's characters from `start_index` up to `end_index`."""

    start_index: int
    end_index: int
    heading: str | None


def best_passages(
    document: Document, layout: Layout, query: str, start: int, max_length: int
) -> tuple[str, tuple[Passage, ...]]:
    """At most `max_length` characters to show, and where they come from."""
    from safefetch.evidence.ranking import rank  # Its patterns take too long to compile at start-up.
    from safefetch.evidence.terms import Query

    text, sections = layout.text, Sections(document, layout)
    longest = min(_LONGEST_BLOCK, max(max_length - _ROOM_FOR_LABEL, max_length // 2, _NARROWEST_BLOCK))
    blocks = rank(sections, Query(query), start, longest)
    if not blocks:
        return "", ()
    best = blocks[0]
    if len(_label(best.start, sections.name(best.start))) + best.end - best.start > max_length:
        end = min(
            best.end, best.start + max_length
        )  # With so little room, the text matters more than a label.
        return text[best.start : end], (Passage(best.start, end, sections.name(best.start)),)
    passages = tuple(
        Passage(first, first + len(text[first:last].rstrip()), sections.name(first))
        for first, last in _choose(blocks, sections, max_length)
    )
    shown = (_label(p.start_index, p.heading) + text[p.start_index : p.end_index] for p in passages)
    return _SEPARATOR.join(shown), passages


def _choose(blocks: list["Block"], sections: Sections, max_length: int) -> list[tuple[int, int]]:
    """Take the best blocks that fit. Blocks that touch become one passage, under one label."""

    def overhead(start: int) -> int:
        return len(_label(start, sections.name(start)) + _SEPARATOR)

    end_of: dict[int, int] = {}
    start_of: dict[int, int] = {}
    room = max_length + len(_SEPARATOR)
    for block in blocks:
        if block.score < blocks[0].score * _WEAKEST_SHARE:
            break
        cost = block.end - block.start
        if block.end in end_of:
            cost -= overhead(block.end)
        if block.start not in start_of and cost <= room:
            cost += overhead(block.start)
        if cost <= room:
            room -= cost
            first, last = start_of.pop(block.start, block.start), end_of.pop(block.end, block.end)
            end_of[first], start_of[last] = last, first
    return sorted(end_of.items())


def _label(start: int, heading: str | None) -> str:
    return f"[start_index={start}] {heading}\n" if heading else f"[start_index={start}]\n"
