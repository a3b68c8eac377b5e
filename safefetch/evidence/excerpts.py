"""Which part of a document answers a caller's query, fragment and lengths.

Choosing may take a pass over the whole document, so it can be done in a worker. The answer is a few
numbers and titles, from which the caller's process cuts the text itself.
"""

from dataclasses import dataclass

from safefetch.errors import FetchError
from safefetch.evidence.fragments import anchor_start, fragment_start
from safefetch.evidence.outline import outline
from safefetch.evidence.parts import OUTSIDE_START, part_at, parts_of
from safefetch.evidence.passages import Passage, best_passages
from safefetch.evidence.slices import slice_end
from safefetch.evidence.targets import reach
from safefetch.text.document import Document, Heading

MAX_QUERY_LENGTH = 2000
DEFAULT_PASSAGES_LENGTH = 4000
# Up to these sizes, choosing takes a few milliseconds whatever the page holds. They count the page's
# characters, its headings, the slice's characters, and those of a slice without targets, in that order.
_QUICK_TO_SEARCH = 2000
_QUICK_TO_OUTLINE = 1000
_QUICK_TO_CUT = 500_000
_QUICK_TO_SKIP_TARGETS = 20_000


@dataclass(frozen=True)
class ExcerptRequest:
    """The part of a page that a caller wants. Invalid arguments are refused here, before any request."""

    query: str | None = None
    start_index: int = 0
    max_length: int | None = None
    fragment: str | None = None
    links: bool = True
    """False leaves out link targets. Indexes still count them, and a slice's `max_length` does not."""

    def __post_init__(self) -> None:
        if self.query is not None and (not isinstance(self.query, str) or len(self.query) > MAX_QUERY_LENGTH):
            raise FetchError(
                "invalid_arguments",
                f"query must be text of at most {MAX_QUERY_LENGTH} characters.",
                "Give a question or a few key words.",
            )
        if not _is_count(self.start_index, 0):
            raise FetchError(
                "invalid_arguments",
                "start_index must be a whole number, 0 or more.",
                "Use 0, or the next_index of an earlier result.",
            )
        if self.max_length is not None and not _is_count(self.max_length, 1):
            raise FetchError(
                "invalid_arguments",
                "max_length must be a whole number, 1 or more.",
                "Give a number of characters, or leave it out.",
            )
        if not isinstance(self.links, bool):
            raise FetchError("invalid_arguments", "links must be true or false.", "False drops link targets.")

    @property
    def searches(self) -> bool:
        return bool(self.query and self.query.strip())

    @property
    def may_leave_main(self) -> bool:
        """Whether the answer may lie outside the main content."""
        return self.searches or self.start_index >= OUTSIDE_START


@dataclass(frozen=True)
class Excerpt:
    start: int
    end: int
    """`start` and `end` give the range of the slice or, for a query, of the first passage."""
    outline: tuple[Heading, ...] = ()
    passages: tuple[Passage, ...] | None = None
    labelled: bool = False
    """Whether there is room for the passages' labels."""
    fragment_found: bool | None = None
    """None if no fragment was looked for, or if it points to the top."""


def choose_excerpt(document: Document, request: ExcerptRequest) -> Excerpt:
    """A query or a `start_index` outranks a fragment."""
    start, max_length, total = request.start_index, request.max_length, len(document.markdown)
    part = part_at(document, start)
    if start and start >= part.end:
        raise FetchError(
            "invalid_arguments",
            f"start_index is past the end: the content has {total} characters.",
            "There is no more to read. Use a smaller start_index, or a query.",
        )
    if request.searches:
        max_length = max_length or DEFAULT_PASSAGES_LENGTH
        passages, labelled = best_passages(document, request.query or "", start, max_length)
        if not passages:
            return Excerpt(start, start, outline(document, max_length), ())
        return Excerpt(passages[0].start_index, passages[0].end_index, (), passages, labelled)

    found = None
    if request.fragment and not start:
        place = fragment_start(document, request.fragment)
        start, found = place or 0, None if place == 0 else place is not None
    structure, first = part.document.structure, start - part.offset
    length = max_length or part.end
    if not request.links and start + length < part.end:
        length = reach(structure, first, length)
    if not max_length or start + length >= part.end:
        return Excerpt(start, part.end, fragment_found=found)
    headings = () if start else outline(document, max_length)
    end = part.offset + slice_end(structure, first, length)
    return Excerpt(start, end, headings, fragment_found=found)


def is_quick(document: Document, request: ExcerptRequest) -> bool:
    """Whether `choose_excerpt` is sure to be fast enough to run directly on an event loop."""
    if request.searches:
        return sum(len(part.document.markdown) for part in parts_of(document)) <= _QUICK_TO_SEARCH
    total = len(part_at(document, request.start_index).document.markdown)
    if request.fragment and not request.start_index and anchor_start(document, request.fragment) is None:
        return total <= _QUICK_TO_SEARCH
    if not request.max_length or request.max_length >= total:
        return True
    has_short_outline = (
        bool(request.start_index) or len(document.structure.section_starts) <= _QUICK_TO_OUTLINE
    )
    return has_short_outline and request.max_length <= (
        _QUICK_TO_CUT if request.links else _QUICK_TO_SKIP_TARGETS
    )


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= least
