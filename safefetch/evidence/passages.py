"""The passages of a snapshot that best answer a query: verbatim, in page order, each under a label."""

from dataclasses import dataclass

from safefetch.evidence.layout import Layout
from safefetch.evidence.ranking import rank
from safefetch.evidence.terms import Query

_LONGEST_BLOCK = 700
_WEAKEST_SHARE = 0.3
"""A block that scores less than this share of the best is not worth its tokens, even if there is room."""
_MOST_CANDIDATES = 1000
_SEPARATOR = "\n\n"


@dataclass(frozen=True)
class Passage:
    """The snapshot's characters from `start_index` up to `end_index`."""

    start_index: int
    end_index: int
    heading: str | None


def best_passages(layout: Layout, query: str, start: int, max_length: int) -> tuple[str, tuple[Passage, ...]]:
    """At most `max_length` characters to show, and where they come from."""
    blocks = rank(layout, Query(query), start, min(_LONGEST_BLOCK, max(max_length // 2, 100)))
    ends: dict[int, int] = {}  # Each passage, by its start and by its end, so that neighbours can merge.
    starts: dict[int, int] = {}
    room = max_length + len(_SEPARATOR)
    for block in blocks[:_MOST_CANDIDATES]:
        if block.score < blocks[0].score * _WEAKEST_SHARE:
            break
        first, last = starts.get(block.start, block.start), ends.get(block.end, block.end)
        cost = block.end - block.start
        if first == block.start:
            cost += len(_label(first, layout.place(first)) + _SEPARATOR)
        if last != block.end:
            cost -= len(_label(block.end, layout.place(block.end)) + _SEPARATOR)
        if cost <= room:
            room -= cost
            starts.pop(block.start, None)
            ends.pop(block.end, None)
            ends[first], starts[last] = last, first
    text = layout.text
    passages = tuple(
        Passage(first, first + len(text[first:last].rstrip()), layout.place(first))
        for first, last in sorted(ends.items())
    )
    shown = (_label(p.start_index, p.heading) + text[p.start_index : p.end_index] for p in passages)
    return _SEPARATOR.join(shown), passages


def _label(start: int, heading: str | None) -> str:
    return f"[start_index={start}] {heading}\n" if heading else f"[start_index={start}]\n"
