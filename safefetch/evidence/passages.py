"""The passages of a snapshot that best answer a query: verbatim, in page order, each under a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from safefetch.evidence.code_blocks import fence_at
from safefetch.evidence.sections import Sections
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Document, plain_text
from safefetch.text.structure import Structure

if TYPE_CHECKING:
    from safefetch.evidence.ranking import ScoredBlock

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
    document: Document, query: str, start: int, max_length: int
) -> tuple[tuple[Passage, ...], bool]:
    """Passages that come to at most `max_length` characters, and whether their labels fit too."""
    # These are imported late because their regular expressions take too long to compile at start-up.
    from safefetch.evidence.ranking import rank
    from safefetch.evidence.terms import Query

    sections = Sections(document)
    longest = min(_LONGEST_BLOCK, max(max_length - _ROOM_FOR_LABEL, max_length // 2, _NARROWEST_BLOCK))
    blocks = rank(sections, Query(query), start, longest)
    if not blocks:
        return (), False
    best = blocks[0]
    if _cost(sections, best.start, best.end) - len(_SEPARATOR) > max_length:
        # With so little room, the text matters more than its label.
        return (
            Passage(best.start, min(best.end, best.start + max_length), sections.name(best.start)),
        ), False
    return tuple(_passage(sections, *span) for span in _choose(blocks, sections, max_length)), True


def labelled_content(structure: Structure, passages: Sequence[Passage]) -> str:
    """Join the passages, each under its label.

    A passage that starts or ends inside a code block gets its missing fence. Otherwise the text after it
    would be read as code.
    """

    def shown(passage: Passage) -> str:
        start, end = passage.start_index, passage.end_index
        text = structure.content[start:end]
        lines = (_label(passage), fence_at(structure, start), text, fence_at(structure, end))
        return "\n".join(filter(None, lines))

    return _SEPARATOR.join(map(shown, passages))


def labelled_text(document: Document, passages: Sequence[Passage]) -> str:
    """Like `labelled_content`, but without markup."""
    return _SEPARATOR.join(
        f"{_label(passage)}\n{plain_text(document, passage.start_index, passage.end_index)}"
        for passage in passages
    )


def _choose(blocks: list["ScoredBlock"], sections: Sections, max_length: int) -> list[tuple[int, int]]:
    """Take the best blocks that fit. Blocks that touch become one passage, under one label."""
    end_of: dict[int, int] = {}
    start_of: dict[int, int] = {}
    taken: set[str] = set()
    room = max_length + len(_SEPARATOR)
    weakest = blocks[0].score * _WEAKEST_SHARE
    for block in blocks[:_MOST_BLOCKS]:
        checkpoint()
        source = sections.structure.content[block.start : block.end]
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
    if start >= end:
        return 0
    return len(labelled_content(sections.structure, [_passage(sections, start, end)]) + _SEPARATOR)


def _passage(sections: Sections, start: int, end: int) -> Passage:
    return Passage(start, start + len(sections.structure.content[start:end].rstrip()), sections.name(start))


def _label(passage: Passage) -> str:
    return f"[{passage.start_index}] {passage.heading or ''}".rstrip()
