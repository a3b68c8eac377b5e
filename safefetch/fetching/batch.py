"""The concurrency limits of `fetch_many`, in total and for each site.

A URL waits here before its deadline starts, so time spent queueing in a long list does not count against it.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from weakref import WeakValueDictionary

from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence
from safefetch.policy.domains import site_of
from safefetch.policy.models import Policy
from safefetch.policy.target import parse_url

DEFAULT_CONCURRENCY = 16


class Batch:
    def __init__(
        self,
        urls: Iterable[str],
        fetch: Callable[[str], Awaitable[Evidence]],
        policy: Policy,
        concurrency: int,
    ) -> None:
        if isinstance(urls, str):
            raise FetchError("invalid_arguments", "`urls` is one string.", "Pass a list, or call `fetch`.")
        if concurrency < 1:
            raise FetchError("invalid_arguments", "`concurrency` is below 1.", "Give 1 or more.")
        self.window = 8 * concurrency
        """The most URLs that may be started but not yet yielded. This bounds the results held in memory."""
        self._fetch = fetch
        self._running, self._slots = asyncio.Semaphore(concurrency), concurrency
        self._sites: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._per_site = policy.politeness.connections_per_host
        if rate := policy.politeness.requests_per_second:
            # A fetch waits for the rate limit after its deadline has started. Start no more for one site than
            # the rate limit lets through in a quarter of that time.
            self._per_site = max(1, min(self._per_site, int(rate * policy.limits.timeout / 4)))

    async def run(self, url: str) -> Evidence | FetchError:
        # Take the site's slot before a shared one, so that URLs waiting for a slow site hold no shared slot.
        site = self._sites.setdefault(_site(url), asyncio.Semaphore(self._per_site))
        async with site:
            while True:
                await self._running.acquire()
                is_retired = False
                try:
                    return await self._fetch(url)
                except FetchError as error:
                    # The browsers cannot keep up with this many, so the slot is given up and the URL waits.
                    if not (is_retired := error.code == "overloaded" and self._slots > 1):
                        error.__context__ = None  # A traceback's frames can keep a whole response body alive.
                        return error.with_traceback(None)
                    self._slots -= 1
                finally:
                    if not is_retired:
                        self._running.release()


def _site(url: str) -> str:
    try:
        return site_of(parse_url(url))
    except FetchError:
        return ""
