"""The waits that a site asks of a crawl, with Crawl-delay or with status 429. The policy's pacing follows."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from time import monotonic

from safefetch.errors import FetchError

_LONGEST_PAUSE_SECONDS = 300.0
_FIRST_PAUSE_SECONDS = 0.5
_MOST_REFUSALS = 8
_CAUTIOUS_REQUESTS = 20


class SiteRefuses(Exception):
    """The site will take no more requests for longer than a crawl waits."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.seconds = seconds


def asks_to_slow_down(error: FetchError) -> bool:
    return error.http_status == 429 or (error.http_status == 503 and error.retry_after is not None)


class Throttle:
    """For one origin. While there is a delay, and for a while after a refusal, requests go one at a time."""

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._next_request = monotonic() + delay  # robots.txt has just been read.
        self._paused_until = 0.0
        self._refusals = 0
        self._cautious_requests = 0
        self._alone = asyncio.Lock()

    @property
    def is_paused(self) -> bool:
        return monotonic() < self._paused_until

    @asynccontextmanager
    async def turn(self, on_start: Callable[[], None]) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            if self._delay or self._cautious_requests:
                await held.enter_async_context(self._alone)
                await self._wait()
            on_start()
            is_refused = False
            try:
                yield
            except FetchError as error:
                if is_refused := asks_to_slow_down(error):
                    self._pause(error.retry_after)
                raise
            finally:
                # Counting from the reply means that the server never sees two requests closer together.
                self._next_request = monotonic() + self._delay
                if not (is_refused or self.is_paused):
                    self._refusals, self._cautious_requests = 0, max(self._cautious_requests - 1, 0)

    async def _wait(self) -> None:
        while True:
            pause = self._paused_until - monotonic()
            if pause > _LONGEST_PAUSE_SECONDS or self._refusals >= _MOST_REFUSALS:
                raise SiteRefuses(max(pause, 0))
            if (wait := max(pause, self._next_request - monotonic())) <= 0:
                return
            await asyncio.sleep(wait)

    def _pause(self, asked: float | None) -> None:
        now = monotonic()
        self._refusals += now >= self._paused_until  # Requests that were sent together count as one.
        seconds = _FIRST_PAUSE_SECONDS * 2 ** (self._refusals - 1) if asked is None else asked
        self._paused_until = max(self._paused_until, now + seconds)
        self._cautious_requests = _CAUTIOUS_REQUESTS
