"""The limits on a batch. A URL waits here, before its deadline starts, so a long list cannot time out."""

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
        """How far work runs ahead of the oldest result, which bounds the results held."""
        self._fetch = fetch
        self._running = asyncio.Semaphore(concurrency)
        self._sites: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._per_site = policy.politeness.connections_per_host
        if rate := policy.politeness.requests_per_second:
            # No more at once than pacing lets through in a quarter of the deadline.
            self._per_site = max(1, min(self._per_site, int(rate * policy.limits.timeout / 4)))

    async def run(self, url: str) -> Evidence | FetchError:
        # The site's turn comes first, so that one slow site cannot fill every place.
        site = self._sites.setdefault(_site(url), asyncio.Semaphore(self._per_site))
        async with site, self._running:
            try:
                return await self._fetch(url)
            except FetchError as error:
                error.__context__ = None  # its frames can hold a whole body
                return error.with_traceback(None)


def _site(url: str) -> str:
    try:
        return site_of(parse_url(url))
    except FetchError:
        return ""
