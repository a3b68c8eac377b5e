"""What a crawl adds to each of its requests. A page's resources and robots.txt get none of it."""

from contextlib import AbstractAsyncContextManager
from typing import Protocol

from safefetch.policy.urls import Target
from safefetch.transport.reply import Reply


class NotModified(Exception):
    """The server says that the crawl's own copy of the page is current."""

    def __init__(self, reply: Reply) -> None:
        super().__init__()
        self.reply = reply


class CrawlHooks(Protocol):
    def conditions(self, target: Target) -> dict[str, str]:
        """The headers that ask whether the crawl's copy of this hop is current. It may have none."""

    def turn(self, target: Target) -> AbstractAsyncContextManager[None]:
        """Waits until the site may be asked again, and sees any error that the request ends with."""

    def is_paused(self, target: Target) -> bool:
        """Whether the site has asked for a pause since the turn began. The request then takes another."""

    def count(self, downloaded: int) -> None:
        """Told the bytes of each response, also of one that failed."""
