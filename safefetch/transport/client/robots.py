"""robots.txt, by RFC 9309."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from safefetch.errors import FetchError
from safefetch.fetching.bridge import work_on_text
from safefetch.policy.urls import Target
from safefetch.transport.client.lru import Lru

if TYPE_CHECKING:
    from protego import Protego

MAX_BYTES = 512_000  # 2.5: at least 500 KiB is parsed
MAX_REDIRECTS = 5  # 2.3.1.2
_LIFETIME_SECONDS = 3600.0  # 2.4: at most a day
_REMEMBERED_BYTES = 4_000_000
_QUICK_TO_PARSE = 4096
# Every spelling that protego takes for an agent line, so that none escapes `_rename`.
_AGENT_LINE = re.compile(r"^\s*user(?:-|\s*)agent\b\s*:?\s*(\**)([\w-]*).*", re.IGNORECASE)


@dataclass(frozen=True)
class Rules:
    parsed: "Protego | None"
    size: int
    expires: float


class Robots:
    def __init__(self, user_agent: str) -> None:
        # 2.2.1: groups name a product token, so the words of a comment must not match one.
        products = re.findall(r"([\w-]+)/\d", user_agent) or user_agent.split()[:1]
        self._products = {product.lower() for product in products}
        self._rules: Lru[Rules] = Lru(_REMEMBERED_BYTES)

    def known(self, origin: str) -> Rules | None:
        rules = self._rules.get(origin)
        return rules if rules and rules.expires > time.monotonic() else None

    async def learn(self, origin: str, download: Callable[[], Awaitable[bytes]]) -> Rules:
        try:
            body = await download()
        except FetchError as error:
            # 2.3.1.3: unavailable means no rules. Unreachable (2.3.1.4) stays the error that it is.
            if error.code != "too_many_redirects":
                raise
            body = b""
        parsed = (
            await asyncio.to_thread(self._parse, body) if len(body) > _QUICK_TO_PARSE else self._parse(body)
        )
        rules = Rules(parsed, len(body), time.monotonic() + _LIFETIME_SECONDS)
        self._rules.put(origin, rules, len(body) + 1000)
        return rules

    async def check(self, rules: Rules, target: Target) -> None:
        if rules.parsed is None:
            return
        if not await work_on_text(partial(rules.parsed.can_fetch, target.url, "us"), rules.size):
            raise FetchError(
                "robots_disallowed",
                "The site's robots.txt asks automated readers not to fetch this page.",
                'Use another source. An operator can set `politeness.robots = "ignore"`.',
            )

    def _parse(self, body: bytes) -> "Protego | None":
        if not body:
            return None
        from protego import Protego

        if len(body) >= MAX_BYTES:  # half a rule would match more than the whole one does
            body = body.rpartition(b"\n")[0]
        lines = body.decode("utf-8-sig", errors="replace").splitlines()
        return Protego.parse("\n".join(_AGENT_LINE.sub(self._rename, line) for line in lines))

    def _rename(self, line: re.Match[str]) -> str:
        """Leave three agents. protego copies each rule for each agent, which a file could make gigabytes.

        It also matches a prefix, so that a group for "safe" would capture safefetch.
        """
        star, product = line.groups()
        if star and not product:
            return "User-agent: *"
        return f"User-agent: {'us' if product.lower() in self._products else 'others'}"
