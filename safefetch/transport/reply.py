"""A finished response, as the cache keeps it and the fetcher reads it."""

from dataclasses import dataclass, field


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
