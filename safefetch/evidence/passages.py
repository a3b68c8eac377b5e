"""The passages of a snapshot that best answer a query: verbatim, in page order, each under a label."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from safefetch.evidence.layout import Layout
from safefetch.evidence.sections import Sections
from safefetch.text.document import Document

if TYPE_CHECKING:
    from safefetch.evidence.ranking import Block

_LONGEST_BLOCK = 700
_NARROWEST_BLOCK = 60
_ROOM_FOR_LABEL = 150
_WEAKEST_SHARE = 0.25
"""A block that scores less than this share of the best is not worth its tokens, even if there is room."""
_MOST_BLOCKS = 500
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
    if len(_show(sections, best.start, best.end)) > max_length:
        # With so little room, the text matters more than its label.
        end = min(best.end, best.start + max_length)
        return text[best.start : end], (Passage(best.start, end, sections.name(best.start)),)
    spans = _choose(blocks, sections, max_length)
    passages = (
        Passage(first, first + len(text[first:last].rstrip()), sections.name(first)) for first, last in spans
    )
    return _SEPARATOR.join(_show(sections, *span) for span in spans), tuple(passages)


def _choose(blocks: list["Block"], sections: Sections, max_length: int) -> list[tuple[int, int]]:
    """Take the best blocks that fit. Blocks that touch become one passage, under one label."""
    end_of: dict[int, int] = {}
    start_of: dict[int, int] = {}
    taken: set[str] = set()
    room = max_length + len(_SEPARATOR)
    weakest = blocks[0].score * _WEAKEST_SHARE
    for block in blocks[:_MOST_BLOCKS]:
        source = sections.layout.text[block.start : block.end]
        first, last = start_of.get(block.start, block.start), end_of.get(block.end, block.end)
        alone = (first, last) == (block.start, block.end)
        if block.score < weakest or len(source) > room + _ROOM_FOR_LABEL or (alone and source in taken):
            continue
        cost = (
            _cost(sections, first, last)
            - _cost(sections, first, block.start)
            - _cost(sections, block.end, last)
        )
        if cost <= room:
            room -= cost
            taken.add(source)
            start_of.pop(block.start, None)
            end_of.pop(block.end, None)
            end_of[first], start_of[last] = last, first
    return sorted(end_of.items())


def _cost(sections: Sections, start: int, end: int) -> int:
    return len(_show(sections, start, end) + _SEPARATOR) if start < end else 0


def _show(sections: Sections, start: int, end: int) -> str:
    """A passage under its label. Code that it cuts is fenced again, or what follows would read as code."""
    layout = sections.layout
    label = f"[{start}] {sections.name(start) or ''}".rstrip()
    lines = (label, layout.fence_marks(start), layout.text[start:end].rstrip(), layout.fence_marks(end))
    return "\n".join(filter(None, lines))
