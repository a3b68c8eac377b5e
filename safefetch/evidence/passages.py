"""The passages of a snapshot that best answer a query: verbatim, in page order, each under a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from safefetch.evidence.code_blocks import fence_at
from safefetch.evidence.parts import part_at, parts_of
from safefetch.evidence.sections import Sections
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Document, plain_text
from safefetch.text.pages import PageStarts, page_marker

if TYPE_CHECKING:
    from safefetch.evidence.ranking import ScoredBlock

_NARROWEST_BLOCK = 60
_ROOM_FOR_LABEL = 150
_WEAKEST_SHARE = 0.2
"""A block that scores less than this share of the best is not worth its tokens, even if there is room."""
_MOST_BLOCKS = 500
_OUTSIDE_SHARE = 0.25
_OUTSIDE_LABEL = "(outside the main content)"
_SEPARATOR = "\n\n"


@dataclass(frozen=True)
class Passage:
    """The snapshot's characters from `start_index` up to `end_index`."""

    start_index: int
    end_index: int
    heading: str | None
    outside_main: bool = False
    """Whether it lies outside the main content, as a menu, a comment or a footer does."""
    page: int | None = None
    """The page of a PDF on which it starts."""


def best_passages(
    document: Document, query: str, start: int, max_length: int
) -> tuple[tuple[Passage, ...], bool]:
    """Passages that come to at most `max_length` characters, and whether their labels fit too."""
    # These are imported late because their regular expressions take too long to compile at start-up.
    from safefetch.evidence.ranking import rank
    from safefetch.evidence.terms import Query

    choice = _Choice(document, max_length)
    longest = max(max_length - _ROOM_FOR_LABEL, max_length // 2, _NARROWEST_BLOCK)
    blocks = rank(choice.sections, Query(query), start, longest)
    if not blocks:
        return (), False
    best = blocks[0]
    if choice.cost(best.start, best.end) > choice.room:
        # With so little room, the text matters more than its label.
        return (choice.passage(best.start, min(best.end, best.start + max_length)),), False
    _choose(blocks, choice)
    return choice.passages(), True


def labelled_content(document: Document, passages: Sequence[Passage]) -> str:
    """Join the passages, each under its label.

    A passage that starts or ends inside a code block gets its missing fence. Otherwise the text after it
    would be read as code.
    """

    def shown(passage: Passage) -> str:
        part = part_at(document, passage.start_index)
        structure, (start, end) = part.document.structure, part.own(passage.start_index, passage.end_index)
        text = structure.content[start:end]
        lines = (_label(passage), fence_at(structure, start), text, fence_at(structure, end))
        return "\n".join(filter(None, lines))

    return _SEPARATOR.join(map(shown, passages))


def labelled_text(document: Document, passages: Sequence[Passage]) -> str:
    """Like `labelled_content`, but without markup."""

    def shown(passage: Passage) -> str:
        part = part_at(document, passage.start_index)
        text = plain_text(part.document, *part.own(passage.start_index, passage.end_index))
        return f"{_label(passage)}\n{text}"

    return _SEPARATOR.join(map(shown, passages))


def _label(passage: Passage) -> str:
    words = (f"[{passage.start_index}]", _OUTSIDE_LABEL if passage.outside_main else "", passage.heading)
    if passage.page and passage.heading != page_marker(passage.page):
        words = (words[0], f"(page {passage.page})", passage.heading)
    return " ".join(filter(None, words))


class _Choice:
    """The blocks that have been taken. Those that touch become one passage, under one label."""

    def __init__(self, document: Document, max_length: int) -> None:
        self.sections = {part.offset: Sections(part.document) for part in parts_of(document)}
        self.room = max_length + len(_SEPARATOR)
        self._document = document
        self._pages = PageStarts(document)
        self._end_of: dict[int, int] = {}
        self._start_of: dict[int, int] = {}
        self._sources: set[tuple[str, tuple[int, int] | None]] = set()
        self._taken: set[int] = set()

    def take(self, block: "ScoredBlock", most: int) -> int | None:
        """Take the block if it costs at most this many characters, and return its cost.

        Rows come with their table's head. Only the best block of all is worth having without it.
        """
        checkpoint()
        span = block.start, block.end
        if block.start in self._taken or block.end - block.start > most + _ROOM_FOR_LABEL:
            return None
        source = part_at(self._document, block.start).cut(*span).rstrip(), block.head
        is_alone = block.start not in self._start_of and block.end not in self._end_of
        if is_alone and (len(source[0]) > most or source in self._sources):
            return None
        cost = None
        if block.head and block.head[0] not in self._taken:
            cost = self._add([block.head, span], most)
            if cost is None and self._taken:
                return None
        if cost is None:
            cost = self._add([span], most)
        if cost is not None:
            self._sources.add(source)
        return cost

    def _add(self, spans: list[tuple[int, int]], most: int) -> int | None:
        """Take all of the spans or none."""
        start_of, end_of, cost = dict(self._start_of), dict(self._end_of), 0
        for start, end in spans:
            first, last = start_of.pop(start, start), end_of.pop(end, end)
            cost += self.cost(first, last) - self.cost(first, start) - self.cost(end, last)
            end_of[first], start_of[last] = last, first
        if cost > most:
            return None
        self._start_of, self._end_of = start_of, end_of
        self._taken.update(start for start, _ in spans)
        self.room -= cost
        return cost

    def cost(self, start: int, end: int) -> int:
        if start >= end:
            return 0
        return len(labelled_content(self._document, [self.passage(start, end)]) + _SEPARATOR)

    def passage(self, start: int, end: int) -> Passage:
        part = part_at(self._document, start)
        heading = self.sections[part.offset].name(start - part.offset)
        page = None if part.offset else self._pages.page_at(start)
        return Passage(start, start + len(part.cut(start, end).rstrip()), heading, bool(part.offset), page)

    def passages(self) -> tuple[Passage, ...]:
        return tuple(self.passage(*span) for span in sorted(self._end_of.items()))


def _choose(blocks: list["ScoredBlock"], choice: _Choice) -> None:
    """Take the best blocks that fit.

    Text outside the main content cannot crowd it out. Beyond its share of the room, it waits until the main
    content has had its turn, and the main content's blocks are measured only against their own best.
    """
    main = [block for block in blocks if not block.outside_main][:_MOST_BLOCKS]
    outside = [block for block in blocks if block.outside_main][:_MOST_BLOCKS]
    worthy = [
        *(block for block in main if block.score >= main[0].score * _WEAKEST_SHARE),
        *(block for block in outside if block.score >= blocks[0].score * _WEAKEST_SHARE),
    ]
    share, waiting = int(choice.room * _OUTSIDE_SHARE), []
    for block in sorted(worthy, key=lambda block: -block.score):
        if not block.outside_main:
            choice.take(block, choice.room)
            continue
        cost = choice.take(block, choice.room if block is blocks[0] else min(share, choice.room))
        if cost is None:
            waiting.append(block)
        else:
            share -= cost
    for block in waiting:
        choice.take(block, choice.room)
