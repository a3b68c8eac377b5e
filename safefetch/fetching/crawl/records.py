"""What a crawl knows of a URL once it has asked for it. A manifest stores one of these on each line."""

from typing import Literal

from pydantic import BaseModel

from safefetch.fetching.crawl.likeness import Likeness


class Record(BaseModel, frozen=True):
    url: str
    """The final URL, after any redirects."""
    status: Literal["read", "skipped", "failed"] = "read"
    reason: str | None = None
    """Why it was skipped, or the code of its error."""
    duplicate_of: str | None = None
    file: str | None = None
    title: str | None = None
    id: str | None = None
    fetched_at: str | None = None
    file_sha256: str | None = None
    replaced_sha256: str | None = None
    """The hash of the file's version before. A crawl that was killed may have left that in place."""
    etag: str | None = None
    last_modified: str | None = None
    settings: str | None = None
    """A hash of the settings that decide a page's text. Under others, the page is read afresh."""
    is_internal: bool = False
    canonical: str | None = None
    likeness: Likeness | None = None
    links: tuple[str, ...] = ()
    """They let a later run go on from a page that has not changed."""

    def conditions(self) -> dict[str, str]:
        """The headers that ask for the page only if it has changed."""
        headers = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in headers.items() if value and _is_header_value(value)}


def _is_header_value(value: str) -> bool:
    return len(value) <= 500 and value.isascii() and value.isprintable() and value == value.strip()
