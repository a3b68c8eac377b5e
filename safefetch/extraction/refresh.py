"""A `Refresh` header or `<meta refresh>`: where it leads, by the HTML Standard's declarative refresh."""

import re

from ada_url import join_url, normalize_url

from safefetch.extraction.options import Options

MAX_STUB_TEXT = 400
"""A page with more characters than this says something itself, so it is read and not left."""
_MAX_DELAY = 10
_REFRESH = re.compile(
    r"""\s*+([0-9]{1,9})[0-9.]*+(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_TARGET = 16_384
"""This is above the guard's limit, so that the guard can say why it refuses a long URL."""


def refresh_target(value: str, base: str | None, url: str | None) -> str | None:
    """Where the page at `url` soon sends a browser. None if it only reloads itself."""
    found = _REFRESH.match(value)
    if not found or int(found[1]) > _MAX_DELAY:
        return None
    reference = (found[2] or found[3] or found[4] or "").strip()
    target = _resolved(reference, base) if reference else ""
    is_reload = target.partition("#")[0] == _resolved(url or "", None).partition("#")[0]
    return target if target and not is_reload else None


def header_target(options: Options) -> str | None:
    """An API's answer is read whatever its Refresh says, and so is a page that only opens an application."""
    target = refresh_target(options.refresh, options.url, options.url) or ""
    return target if target.startswith(("https:", "http:")) and "json" not in options.content_type else None


def _resolved(reference: str, base: str | None) -> str:
    try:
        url: str = join_url(base, reference) if base else normalize_url(reference)
    except ValueError:
        return ""
    return url if len(url) <= _LONGEST_TARGET else ""
