"""Where a page's links start from, and where a `<meta refresh>` stub leads."""

import re

from turbohtml import Document

from safefetch.extraction.html.links import absolute
from safefetch.extraction.html.table import PageTable

_MAX_STUB_TEXT = 400
_MAX_STUB_DELAY = 10
_REFRESH = re.compile(
    r"""\s*+([0-9]{1,9})[0-9.]*+(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)


def base_url(tree: Document, url: str | None) -> str | None:
    element = tree.select_one("base[href]:not(svg *, math *, template *)")
    base = absolute(element.attr("href") or "", url) if element else None
    return base if base and base.startswith(("http://", "https://")) else url


def refresh_target(tree: Document, base: str | None, url: str | None) -> str | None:
    """Where the page soon sends a browser that runs scripts. None if it only reloads itself."""
    element = tree.select_one("meta[http-equiv=refresh i][content]:not(template *)")
    found = _REFRESH.match(element.attr("content") or "") if element else None
    if not found or int(found[1]) > _MAX_STUB_DELAY:
        return None
    reference = (found[2] or found[3] or found[4] or "").strip()
    target = absolute(reference, base) if reference else None
    here = absolute(url, None) if url else None
    return None if not target or (here and target.partition("#")[0] == here.partition("#")[0]) else target


def is_stub(seen: PageTable) -> bool:
    """Whether there is too little to read for the page to be the one that the caller wants."""
    return len(" ".join(seen.text_of(0).split())) <= _MAX_STUB_TEXT
