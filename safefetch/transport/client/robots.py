"""Remembering each site's robots.txt, and refusing what it disallows. Sections are those of RFC 9309."""

import time
from collections.abc import Awaitable, Callable

from safefetch.errors import FetchError
from safefetch.policy.urls import Target
from safefetch.transport.client.lru import Lru
from safefetch.transport.client.robots_rules import RobotsFile

MAX_REDIRECTS = 5  # Section 2.3.1.2
_LIFETIME_SECONDS = 3600.0  # Section 2.4 allows up to a day.
_REMEMBERED_BYTES = 4_000_000

AskRobots = Callable[[RobotsFile, str], Awaitable[bool]]
"""Runs `RobotsFile.allows`, off the event loop if the file is large."""


class Robots:
    def __init__(self, user_agent: str, ask: AskRobots) -> None:
        self._user_agent, self._ask = user_agent, ask
        self._files: Lru[tuple[RobotsFile, float]] = Lru(_REMEMBERED_BYTES)

    def known(self, origin: str) -> RobotsFile | None:
        file, expires = self._files.get(origin) or (None, 0.0)
        return file if expires > time.monotonic() else None

    async def learn(self, origin: str, download: Callable[[], Awaitable[bytes]]) -> RobotsFile:
        try:
            body = await download()
        except FetchError as error:
            # Too many redirects make the file "unavailable", which allows everything (2.3.1.2 and 2.3.1.3).
            # Any other failure is raised, because an "unreachable" file allows nothing (2.3.1.4).
            if error.code != "too_many_redirects":
                raise
            body = b""
        file = RobotsFile(body, self._user_agent)
        self._files.put(origin, (file, time.monotonic() + _LIFETIME_SECONDS), len(body) + 1000)
        return file

    async def check(self, file: RobotsFile, target: Target) -> None:
        if file.body and not await self._ask(file, target.url):
            raise FetchError(
                "robots_disallowed",
                "The site's robots.txt asks automated readers not to fetch this page.",
                'Use another source. An operator can set `politeness.robots = "ignore"`.',
            )
