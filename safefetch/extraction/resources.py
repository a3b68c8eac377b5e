"""What a reader needs besides the body. Extraction has no network, so it asks, and is run again.

A reader calls `Resources.require`. If an answer is missing, that raises `ResourcesNeeded`, the job ends,
and the fetcher gets each URL through the guard. The next run has the answers among its inputs.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

MAX_NEEDS = 64
"""How many resources one page may have."""
MAX_ROUNDS = 5
"""How many times a reader may ask. A stylesheet that imports another takes one more round."""
NO_URL = "https://page.invalid/" + "_/" * 16
"""Stands for the URL of a page that came without one. It is deep so that `../a.css` is not `a.css`."""


@dataclass(frozen=True)
class Need:
    url: str
    """Absolute, and checked by no rule yet."""
    replaces_page: bool = False
    """The page only leads there, as a `<meta refresh>` does. The next run reads that page instead."""


@dataclass(frozen=True)
class Resource:
    final_url: str
    content_type: str
    body: bytes = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict)
    """Those that decide whether a browser lets a page use it."""
    is_cross_site: bool = False
    """Its registrable domain is not the page's."""
    is_handed: bool = False
    """The caller supplied it, so no server's permission is needed."""


def handed_sheet(url: str, css: bytes | str) -> Resource:
    if isinstance(css, str):
        return Resource(url, "text/css; charset=utf-8", css.encode(errors="replace"), is_handed=True)
    return Resource(url, "text/css", css, is_handed=True)


class ResourcesNeeded(Exception):
    def __init__(self, *needs: Need) -> None:
        super().__init__()
        self.needs = needs


@dataclass(frozen=True)
class Resources:
    answers: Mapping[str, Resource | None] = field(default_factory=dict)
    """By the URL that was asked for. None if it was refused, or failed."""
    may_ask: bool = False
    """False if no fetcher stands behind the job, or the page has had its share. The reader does without."""
    deadline: float = math.inf
    """When the call ends, by `time.monotonic`. Work on a resource must leave time for the page."""
    may_leave: bool = False
    """A fetcher will follow a need that replaces the page, whatever the page has had."""

    def require(self, *needs: Need) -> list[Resource | None]:
        missing = [
            need
            for need in needs
            if (self.may_leave if need.replaces_page else self.may_ask and need.url not in self.answers)
        ]
        if missing:
            raise ResourcesNeeded(*missing[:MAX_NEEDS])
        return [self.answers.get(need.url) for need in needs]
