"""A worker's reply, checked as data: the worker has parsed hostile bytes, and may have been taken over.

Each function raises ValueError for a reply that is not what it should be.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from safefetch.errors import FetchError
from safefetch.evidence.excerpts import Excerpt
from safefetch.extraction.resources import MAX_NEEDS, Need
from safefetch.text.cancellation import PIECE_LENGTH
from safefetch.text.document import Notice, Syntax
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


class WorkerReply(BaseModel, strict=True, extra="forbid"):
    """One of these is set."""

    error: tuple[_Code, _Sentence, _Sentence] | None = None
    document: DocumentFields | None = None
    needs: Annotated[tuple[Need, ...], Field(min_length=1, max_length=MAX_NEEDS)] | None = None
    excerpt: Excerpt | None = None
    allowed: bool | None = None


def parse_reply(header: bytes, *expected: str) -> tuple[str, Any]:
    """Which of the `expected` fields is set, and its value. A reported error is raised."""
    reply = WorkerReply.model_validate_json(header)
    if reply.error:
        raise FetchError(*reply.error)
    for name in expected:
        if (value := getattr(reply, name)) is not None:
            return name, value
    raise ValueError("not an answer to the job")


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


def check_excerpt(excerpt: Excerpt, length: int) -> None:
    edges = [edge for passage in excerpt.passages or () for edge in (passage.start_index, passage.end_index)]
    if not (_is_in_order([0, excerpt.start, excerpt.end], length) and _is_in_order([0, *edges], length)):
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
