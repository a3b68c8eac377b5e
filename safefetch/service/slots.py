"""A cap on running requests, with a queue in front of it that is bounded in length and in time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from safefetch.errors import FetchError


class Slots:
    def __init__(self, max_running: int, max_queued: int, max_wait: float) -> None:
        self._free = asyncio.Semaphore(max_running)
        self._capacity = max_running + max_queued
        self._max_wait = max_wait
        self.running = 0
        self.queued = 0

    @asynccontextmanager
    async def hold(self) -> AsyncIterator[None]:
        """Wait for a turn, in order of arrival, or raise `overloaded`."""
        if self.running + self.queued >= self._capacity:
            raise _overloaded()
        self.queued += 1
        try:
            async with asyncio.timeout(self._max_wait):
                await self._free.acquire()
        except TimeoutError:
            raise _overloaded() from None
        finally:
            self.queued -= 1
        self.running += 1
        try:
            yield
        finally:
            self.running -= 1
            self._free.release()


def _overloaded() -> FetchError:
    return FetchError(
        "overloaded", "The service is at capacity.", "Retry shortly, or on another replica.", retry_after=1
    )
