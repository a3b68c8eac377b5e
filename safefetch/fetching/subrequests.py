"""The resources that one page asks for, fetched through the guard under one budget.

The page chose these URLs, so each is treated as a redirect from it: every URL and address rule runs,
the caller's `on_redirect` sees it, and a credential goes along only if the whole chain has stayed on
that credential's origin. They are parts of one page view, so robots.txt and pacing do not apply. One
that fails is not retried: it is reported to the reader as missing, and never fails the page.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

from safefetch.errors import FetchError
from safefetch.extraction.resources import MAX_NEEDS, MAX_ROUNDS, Need, Resource, Resources
from safefetch.policy.domains import site_of
from safefetch.policy.models import Policy
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import shown_url
from safefetch.transport.chain import Chain
from safefetch.transport.client.get import RESOURCE_HEADERS, Allowance, Client, Wanted
from safefetch.transport.reply import Reply

_MAX_REQUESTS = 2 * MAX_NEEDS
"""Each redirect counts as a request."""
_AT_ONCE = 8
_LARGEST_SHARE = 4
"""One resource may be a quarter of `limits.max_bytes`."""
_ACCEPT = "text/css,*/*;q=0.1"
_MOST_SECONDS = 5.0
_ROUND_SHARE = 0.6
"""The share of the time left that one round may take, so that a slow sheet leaves some for the imports."""


class Subrequests:
    def __init__(self, client: Client, policy: Policy, page: Chain, reply: Reply, *, use_cache: bool) -> None:
        self._client, self._page, self._reply, self._use_cache = client, page, reply, use_cache
        self._policy = policy
        self._answers: dict[str, Resource | None] = {}
        self._rounds = 0
        self._seconds_left = min(page.call.remaining / 2, _MOST_SECONDS)
        """For waiting, in all rounds together. The rest of the call's time is kept for reading the page."""
        self._bytes_left = policy.limits.max_bytes
        """Counts what is kept, after decoding. The allowance counts what is downloaded."""
        self._allowance = Allowance(_MAX_REQUESTS, policy.limits.max_bytes)
        self._wanted = Wanted(_ACCEPT, policy.limits.max_bytes // _LARGEST_SHARE, self._allowance)
        self._running = asyncio.Semaphore(_AT_ONCE)

    @property
    def resources(self) -> Resources:
        """The resources fetched so far, and whether the reader may ask for more."""
        may_ask = self._rounds < MAX_ROUNDS and len(self._answers) < MAX_NEEDS
        return Resources(
            dict(self._answers), may_ask, monotonic() + self._page.call.remaining, may_leave=True
        )

    async def get(self, needs: Sequence[Need]) -> None:
        if not self.resources.may_ask:
            raise FetchError("extraction_failed", "The reader asked for more than a page may have.")
        self._rounds += 1
        urls = [url for url in dict.fromkeys(need.url for need in needs) if url not in self._answers]
        urls = urls[: MAX_NEEDS - len(self._answers)]
        self._answers |= dict.fromkeys(urls)
        started, patience = monotonic(), min(self._seconds_left * _ROUND_SHARE, self._page.call.remaining / 2)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(patience), asyncio.TaskGroup() as requests:
                    for url in urls:
                        requests.create_task(self._get(url))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        self._seconds_left -= monotonic() - started

    async def _get(self, url: str) -> None:
        async with self._running:
            if self._bytes_left <= 0:
                return
            try:
                chain = self._page.branch(url, self._reply)
                reply = await self._client.get(chain, self._wanted, use_cache=self._use_cache)
            except FetchError as error:
                if error.code == "audit_failed":
                    raise
                # A request that the allowance refused has cost nothing.
                if error.code == "too_large" and self._allowance.bytes > 0:
                    self._bytes_left -= self._wanted.max_bytes
                event = "subrequest_denied" if error.kind == "denied" else "subrequest_failed"
                self._page.call.note(
                    event, url=loggable_url(shown_url(url, self._policy) or ""), code=error.code
                )
                return
            self._bytes_left -= len(reply.body)
            # A browser blocks a redirect to http://, which we upgrade.
            if self._bytes_left >= 0 and not any(hop.upgraded for hop in chain.hops[len(self._page.hops) :]):
                headers = {name: reply.headers[name] for name in RESOURCE_HEADERS if name in reply.headers}
                content_type = reply.headers.get("content-type", "")
                is_cross_site = site_of(chain.target) != site_of(self._page.target)
                self._answers[url] = Resource(
                    chain.target.url, content_type, reply.body, headers, is_cross_site
                )
