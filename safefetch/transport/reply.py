"""A finished response, as the cache keeps it and the fetcher reads it."""

import re
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime

_PAGE_TYPE = re.compile(r"\s*(text/html|application/xhtml\+xml)\s*(;|$)", re.IGNORECASE)
_INLINE = re.compile(r"\s*(inline\s*(;|$)|filename\*?\s*=|$)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: dict[str, str]
    """Only those that we act on. Cookies are not among them."""
    body: bytes = field(repr=False)
    """Decoded, with any echoed credential scrubbed."""
    sha256: str
    """Of the body before scrubbing."""
    address: str | None
    certificate_sha256: str | None
    fetched_at: float
    end_unconfirmed: bool = False
    cached: bool = False
    confirmed_at: float | None = None
    """When the server last said that a stored body was still current, if it has been asked."""
    sets_cookies: bool = False
    cookies: tuple[str, ...] = field(default=(), repr=False)
    """The Set-Cookie lines. They are neither stored nor shared: only the call that asked gets them."""

    @property
    def lacks_its_cookies(self) -> bool:
        """Another call got this reply first. To be sent on by it, a call must ask for cookies of its own."""
        return self.sets_cookies and not self.cookies

    @property
    def is_web_page(self) -> bool:
        """A site serves uploads under another type, or as downloads, so that their scripts never run."""
        is_inline = _INLINE.match(self.headers.get("content-disposition", ""))
        is_page = _PAGE_TYPE.match(self.headers.get("content-type", ""))
        return bool(is_page and is_inline) and self.status not in (204, 205)


def http_date(value: str | None) -> float | None:
    """RFC 9110, 5.6.7, as a timestamp. None if it is not a date."""
    try:
        date = parsedate_to_datetime(value or "")
        return max(date.replace(tzinfo=date.tzinfo or UTC).timestamp(), 1.0)
    except (ValueError, OverflowError):
        return None
