"""A worker's reply, checked as data: the worker has parsed hostile bytes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from safefetch.errors import FetchError
from safefetch.text.document import Document
from safefetch.workers import wire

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


class _Reply(BaseModel, strict=True, extra="forbid"):
    document: Document | None = None
    error: tuple[_Code, _Sentence, _Sentence] | None = None


def parse_reply(payload: bytes) -> Document | FetchError:
    try:
        reply = _Reply.model_validate_json(payload)
    except ValidationError:
        raise wire.BrokenFrame("malformed reply") from None
    if reply.error:
        return FetchError(*reply.error)
    document = reply.document
    if document is None or not all(0 <= at <= len(document.markdown) for at in document.anchors.values()):
        raise wire.BrokenFrame("malformed reply")
    return document
