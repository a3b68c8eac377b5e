"""How a crawl is going, and how it ended."""

from collections import Counter
from dataclasses import dataclass, field

from safefetch.errors import FetchError


@dataclass
class Tally:
    read: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    failed: Counter[str] = field(default_factory=Counter)
    """By the error's code."""
    waiting: int = 0
    is_at_page_limit: bool = False
    """`max_pages` ended the crawl while more pages were known."""
    cut_short_by: FetchError | None = None
