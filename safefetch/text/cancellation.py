"""Ending work on text that runs in this process, where it cannot be killed.

Such work goes through its text a piece at a time. In a thread it calls `checkpoint` between pieces,
which raises once the call that it serves has ended. On an event loop it takes turns, as `turns.py` says.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING

from safefetch.errors import deadline_error

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PIECE_LENGTH = 16_384


@dataclass
class TimeLimit:
    ends_at: float
    outer: "TimeLimit | None" = None

    def end_now(self) -> None:
        """Safe from any thread."""
        self.ends_at = 0.0


_limit: ContextVar[TimeLimit | None] = ContextVar("time_limit", default=None)


@contextmanager
def limited_by(limit: TimeLimit) -> Iterator[None]:
    """Apply `limit` to the checkpoints in this block, unless an outer limit is in force already."""
    token = _limit.set(_limit.get() or limit)
    try:
        yield
    finally:
        _limit.reset(token)


@contextmanager
def ending_by(ends_at: float) -> Iterator[None]:
    """End the work in this block at `ends_at`, or sooner if an outer limit does."""
    token = _limit.set(TimeLimit(ends_at, _limit.get()))
    try:
        yield
    finally:
        _limit.reset(token)


def checkpoint() -> None:
    """Raise `deadline_exceeded` if this thread's time limit has passed. Without a limit, do nothing."""
    limit = _limit.get()
    while limit:
        if monotonic() >= limit.ends_at:
            raise deadline_error()
        limit = limit.outer


def add_checkpoints(parser: "MarkdownIt") -> None:
    """Give markdown-it a checkpoint at each block, each test for a block's end, and each inline token."""
    # The rules named in `alt` look ahead for their block's end, which may be the end of the text.
    looking_ahead = ["paragraph", "blockquote", "list", "reference"]
    parser.block.ruler.before("table", "checkpoint", _never_matching_rule, {"alt": looking_ahead})
    parser.inline.ruler.before("text", "checkpoint", _never_matching_rule)


def _never_matching_rule(*_: object) -> bool:
    checkpoint()
    return False


def pieces(
    text: str, border: re.Pattern[str], start: int = 0, stop: int | None = None
) -> Iterator[tuple[int, int]]:
    """The start and end of each piece. `border` matches from a piece's start up to the last place to cut."""
    stop = len(text) if stop is None else stop
    while start < stop:
        checkpoint()
        end = min(start + PIECE_LENGTH, stop)
        if end < stop and (found := border.match(text, start, end)) and found.end() > start:
            end = found.end()
        yield start, end
        start = end
