"""A cap, for each caller, on the bytes of replies that it has yet to read.

A reply that is being sent holds no slot, or a caller that stopped reading would starve all the others.
This cap bounds its memory instead, and only the caller at fault runs into it.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from safefetch.errors import FetchError

PATIENCE_SECONDS = 3.0
_SMALL_BYTES = 65_536


class UnreadReplies:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._held: Counter[str] = Counter()  # It is bounded, since only a configured token names a caller.
        self._released = asyncio.Event()

    @asynccontextmanager
    async def hold(self, caller: str, size: int) -> AsyncIterator[None]:
        """Wait briefly for room, or raise `rate_limited`. A small reply, or a caller's only one, fits."""
        if size <= _SMALL_BYTES:
            yield
            return
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while self._held[caller] and self._held[caller] + size > self._max_bytes:
                    self._released.clear()
                    await self._released.wait()
        except TimeoutError:
            raise FetchError(
                "rate_limited",
                f"This caller would have over {self._max_bytes} bytes of replies that it has not read.",
                "Read them first, or ask the operator to raise --max-unread-bytes.",
                retry_after=1,
            ) from None
        self._held[caller] += size
        try:
            yield
        finally:
            self._held[caller] -= size
            self._released.set()
