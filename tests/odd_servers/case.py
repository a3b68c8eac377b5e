"""One server's behaviour, and how to tell that a client read its page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.odd_servers.certificates import Tls
from tests.odd_servers.wire import MARKER, Hangup, Request

USER_REPORT = "user report"
VARIANT = "variant"
"""The source of a case that no thread or report describes."""

Answer = bytes | Hangup | Callable[[Request], bytes | Hangup]


class Refusal(NamedTuple):
    code: str
    reason: str


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    answer: Answer
    """The answer for `/`, where every client starts."""
    routes: Mapping[str, Answer] = field(default_factory=dict)
    """The answers for other paths, which are percent-encoded and have no query."""
    host: str = "www.site.test"
    tls: Tls = field(default_factory=Tls)
    marker: str = MARKER
    encoding: str = "utf-8"
    """How the marker is encoded on the wire, for a client that returns bytes."""
    misread: str | None = None
    """Text that shows a wrong reading, even though the marker is there."""
    refused: Refusal | None = None
    """The error that safefetch gives on purpose, and why."""

    def is_page(self, content: str | bytes) -> bool:
        if isinstance(content, bytes):
            content = content.decode(self.encoding, "replace")
        return self.marker in content and not (self.misread and self.misread in content)
