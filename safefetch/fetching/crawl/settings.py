"""What a caller asks of a crawl."""

from collections.abc import Sequence
from dataclasses import dataclass

from safefetch.errors import FetchError
from safefetch.text.document import Mode

MAX_PAGES = 1000
MAX_DEPTH = 100
MAX_TOTAL_BYTES = 1_000_000_000
MAX_SECONDS = 3600.0


@dataclass(frozen=True)
class CrawlSettings:
    url: str
    max_pages: int = MAX_PAGES
    max_depth: int = MAX_DEPTH
    max_total_bytes: int = MAX_TOTAL_BYTES
    max_seconds: float = MAX_SECONDS
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    mode: Mode = "main"
    same_page_links: bool = True

    def __post_init__(self) -> None:
        if self.mode == "raw":
            message = (
                "Mode `raw` does not judge what a reader sees, so a crawl would have no links to follow."
            )
            raise FetchError("invalid_arguments", message, "Use `html` or `full`.")
        for name, least in (("max_pages", 1), ("max_depth", 0), ("max_total_bytes", 1)):
            if type(value := getattr(self, name)) is not int or value < least:
                message = f"`{name}` is not a whole number of {least} or more."
                raise FetchError("invalid_arguments", message, "Give one, or leave it out.")
        if type(self.max_seconds) not in (int, float) or not self.max_seconds > 0:
            message = "`max_seconds` is not a number above 0."
            raise FetchError("invalid_arguments", message, "Give one, or leave it out.")
