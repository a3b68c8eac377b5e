"""What a caller asks of extraction. Plain data, so that a worker needs no policy machinery."""

import sys
from dataclasses import dataclass, field
from typing import Literal

from safefetch.extraction.resources import Resources
from safefetch.text.document import Mode

MAX_SELECTOR_LENGTH = 1000


@dataclass(frozen=True)
class FormatLimits:
    """What a format's reader refuses to go past. The table of formats sets them."""

    characters: int = sys.maxsize
    pages: int = sys.maxsize


@dataclass(frozen=True)
class Options:
    content_type: str = "text/html"
    """The whole header value, parameters included. Empty if the server sent none."""
    url: str | None = None
    mode: Mode = "main"
    selector: str | None = None
    same_page_links: bool = True
    """False writes a link that leads to the page itself as its text alone."""
    strict: bool = False
    """Drop hidden text that a page can pass off as collapsed or loading."""
    linked_styles: bool = True
    outside: bool = False
    """Also write what lies outside the main content, because the result may be searched."""
    finds_leads: bool = False
    """Also list where a crawl may go next."""
    render: Literal["never", "needed", "always"] = "never"
    """When the reader is to raise `needs_javascript`, so that a browser gets the page."""
    refresh: str = ""
    """The Refresh header."""
    first_page: int = 1
    """Where to start in a PDF, if there is no time for all of it."""
    max_bytes: int = 10_000_000
    """The policy's cap on a body, which holds for the inside of a gzip file too."""
    resources: Resources = field(default_factory=Resources)
    limits: FormatLimits = field(default_factory=FormatLimits)
