"""A cap, for each caller, on the bytes of replies that it has yet to read.

A reply that is being sent holds no slot, or a caller that stopped reading would starve all the others.
This cap bounds its memory instead, and only the caller at fault runs into it.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from safefetch.errors import FetchError

PATIENCE_SECONDS = 3.0
_LONGEST_WAIT_SECONDS = 20.0
_SMALL_BYTES = 65_536


class UnreadReplies:
    """The counters are bounded, since only a configured token names a caller."""

    def __init__(self, max_bytes: int, max_waiting: int) -> None:
        """A reply that waits for room holds its slot, so one caller may have only `max_waiting` of those."""
        self._max_bytes, self._max_waiting = max_bytes, max_waiting
        self._held: Counter[str] = Counter()
        self._waiting: Counter[str] = Counter()
        self._last_read: dict[str, float] = {}
        self._released = asyncio.Event()

    def note_reading(self, caller: str) -> None:
        self._last_read[caller] = time.monotonic()

    @asynccontextmanager
    async def hold(self, caller: str, size: int) -> AsyncIterator[None]:
        """Wait for room, or raise `rate_limited`. A small reply, or a caller's only one, fits."""
        if size <= _SMALL_BYTES:
            yield
            return
        self._waiting[caller] += 1
        try:
            await self._room(caller, size)
        finally:
            self._waiting[caller] -= 1
        self._held[caller] += size
        try:
            yield
        finally:
            self._held[caller] -= size
            self._released.set()

    async def _room(self, caller: str, size: int) -> None:
        """The wait goes on while the caller keeps reading its other replies."""
        began, may_wait = time.monotonic(), self._waiting[caller] <= self._max_waiting
        while self._held[caller] and self._held[caller] + size > self._max_bytes:
            last_read = max(began, self._last_read.get(caller, began))
            left = min(last_read + PATIENCE_SECONDS, began + _LONGEST_WAIT_SECONDS) - time.monotonic()
            if left <= 0 or not may_wait:
                raise FetchError(
                    "rate_limited",
                    f"This caller would have over {self._max_bytes} bytes of replies that it has not read.",
                    "Read them first, or ask the operator to raise --max-unread-bytes.",
                    retry_after=1,
                )
            self._released.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._released.wait()
