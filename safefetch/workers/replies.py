"""A worker's reply, checked as data: the worker has parsed hostile bytes, and may have been taken over.

Each function raises ValueError for a reply that is not what it should be.
"""

import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from safefetch.errors import FetchError
from safefetch.evidence.excerpts import Excerpt
from safefetch.evidence.parts import OUTSIDE_START, part_at
from safefetch.extraction.resources import MAX_NEEDS, Need
from safefetch.text.cancellation import PIECE_LENGTH
from safefetch.text.document import Document, Heading, Notice, Syntax
from safefetch.text.onward import Listing, PageLeads
from safefetch.text.structure import BlockKind, Structure

# A worker may not pass its failure off as the guard's or the gate's decision.
_Code = Literal[
    "bot_challenge",
    "extraction_failed",
    "invalid_arguments",
    "needs_javascript",
    "no_text",
    "password_required",
    "too_large",
    "unsupported_content",
]
_Sentence = Annotated[str, Field(max_length=500)]


class DocumentFields(BaseModel, strict=True, extra="forbid"):
    syntax: Syntax
    title: str | None
    author: str | None
    date: str | None
    language: str | None
    description: str | None
    canonical_url: str | None
    image: str | None
    warnings: tuple[Notice, ...]
    anchors: dict[str, int]
    is_whole: bool
    bookmarks: tuple[Heading, ...]
    pages: int
    leads: PageLeads | None = None


class WorkerReply(BaseModel, strict=True, extra="forbid"):
    """One of these is set."""

    error: tuple[_Code, _Sentence, _Sentence] | None = None
    document: DocumentFields | None = None
    needs: Annotated[tuple[Need, ...], Field(min_length=1, max_length=MAX_NEEDS)] | None = None
    excerpt: Excerpt | None = None
    allowed: bool | None = None
    listing: Listing | None = None


def parse_reply(header: bytes, *expected: str) -> tuple[str, Any]:
    """Which of the `expected` fields is set, and its value. A reported error is raised."""
    reply = WorkerReply.model_validate_json(header)
    if reply.error:
        raise FetchError(*reply.error)
    for name in expected:
        if (value := getattr(reply, name)) is not None:
            return name, value
    raise ValueError("not an answer to the job")


def check_document(document: Document) -> None:
    check_structure(document.structure, document.anchors)
    if not all(
        0 <= each.start_index < len(document.markdown) and 1 <= each.level <= 6 for each in document.bookmarks
    ):
        raise ValueError("the bookmarks do not fit the content")
    if document.outside:
        check_structure(document.outside.structure, {})
        if len(document.markdown) >= OUTSIDE_START:
            raise ValueError("the content's indexes reach those of the text outside it")


def check_structure(structure: Structure, anchors: dict[str, int]) -> None:
    """Check what later code relies on: each character has one role, and offsets are ordered and in range."""
    length = len(structure.content)
    if not (
        len(structure.roles) in (0, length)
        and len(structure.edges) == 2 * len(structure.kinds)
        and not structure.kinds.translate(None, bytes(BlockKind))
        and _is_in_order(structure.edges, length)
        and _is_in_order(structure.section_starts, length)
        and all(_starts_a_heading(structure, start) for start in structure.section_starts)
        and all(0 <= start <= length for start in anchors.values())
    ):
        raise ValueError("the structure does not fit the content")


def check_excerpt(excerpt: Excerpt, document: Document) -> None:
    passages = excerpt.passages or ()
    ranges = [(passage.start_index, passage.end_index) for passage in passages]
    whole = excerpt.start, excerpt.end
    if not (
        all(0 <= start <= end <= part_at(document, start).end for start, end in [whole, *ranges])
        and _is_in_order([edge for edges in ranges for edge in edges], sys.maxsize)
        and all(each.outside_main == bool(part_at(document, each.start_index).offset) for each in passages)
    ):
        raise ValueError("the excerpt does not fit the content")


def _starts_a_heading(structure: Structure, start: int) -> bool:
    block = structure.block_at(start)
    return block is not None and block.start == start and block.kind.is_heading


def _is_in_order(offsets: Sequence[int], length: int) -> bool:
    for start in range(0, len(offsets), PIECE_LENGTH):
        piece = list(offsets[start : start + PIECE_LENGTH + 1])
        if piece != sorted(piece) or piece[-1] > length:
            return False
    return True
