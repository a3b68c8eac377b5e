"""The stylesheets and scripts that a fetcher has lately asked for, kept for the site's next page.

The HTTP cache is not enough for that. Many servers send no header that lets it keep a sheet, and it keeps
no failure, so one dead link would delay every page of a site. An entry has the cache's key, so it is given
only to a request that has passed the same rules and carries the same credential.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any

from safefetch.errors import FetchError, deadline_error
from safefetch.policy.models import Cache
from safefetch.transport.client.lru import Lru
from safefetch.transport.reply import Reply, http_date

_MAX_BYTES = 16 << 20
_ENTRY_BYTES = 1000
_TIMES_A_PAGES_AGE = 10
"""A site changes its styles far less often than its text."""
_SLOW_SECONDS = 1.0
_FORBIDS_REUSE = re.compile(r"no-store|no-cache", re.I)
_MAX_AGE = re.compile(r'(?<![-\w])max-age\s*+=\s*+"?([0-9]{1,12})', re.I)
_AGE = re.compile(r"[0-9]{1,12}")


class ResourceMemory:
    def __init__(self, settings: Cache) -> None:
        self._max_age = settings.max_age if settings.enabled else 0.0
        self._entries: Lru[tuple[float, Reply | dict[str, Any]]] = Lru(_MAX_BYTES)

    async def get(
        self,
        key: str,
        ask: Callable[[], Awaitable[Reply]],
        sent_at: Callable[[], float | None],
        *,
        bypass: bool,
    ) -> Reply:
        """`sent_at` says when `ask` sent its request, if it did."""
        started = monotonic()
        expires, outcome = self._entries.get(key) or (started, {})
        if started < expires and not bypass:
            if isinstance(outcome, Reply):
                return outcome
            raise FetchError(**outcome)
        self._entries.delete(key)
        try:
            reply = await ask()
        except (FetchError, asyncio.CancelledError) as error:
            failure = error if isinstance(error, FetchError) else deadline_error()
            # Time in a queue does not count, or one page's slow URLs could spoil a host's good sheet.
            is_slow = (sent := sent_at()) is not None and monotonic() - sent >= _SLOW_SECONDS
            if is_slow or failure.http_status in (404, 410):
                self._entries.put(key, (monotonic() + self._max_age, failure.fields()), _ENTRY_BYTES)
            raise
        if (lifetime := self._lifetime(reply)) > 0:
            size = _ENTRY_BYTES + len(reply.body) + sum(map(len, reply.headers.values()))
            self._entries.put(key, (started + lifetime, reply), size)
        return reply

    def _lifetime(self, reply: Reply) -> float:
        control, longest = reply.headers.get("cache-control", ""), _TIMES_A_PAGES_AGE * self._max_age
        if reply.status >= 400 or reply.end_unconfirmed or _FORBIDS_REUSE.search(control):
            return 0.0
        if stated := _MAX_AGE.search(control):
            age = _AGE.match(reply.headers.get("age", ""))
            return min(int(stated[1]) - (int(age[0]) if age else 0), longest)
        if "expires" in reply.headers:  # An invalid one has already passed (RFC 9111, 5.3).
            dated = http_date(reply.headers.get("date")) or reply.fetched_at
            return min((http_date(reply.headers["expires"]) or dated) - dated, longest)
        return longest
