"""Where a page's links start from, and where a refresh stub leads."""

from turbohtml import Document

from safefetch.extraction.html.links import absolute
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.options import Options
from safefetch.extraction.refresh import MAX_STUB_TEXT, header_target, refresh_target


def base_url(tree: Document, url: str | None) -> str | None:
    element = tree.select_one("base[href]:not(svg *, math *, template *)")
    base = absolute(element.attr("href") or "", url) if element else None
    return base if base and base.startswith(("http://", "https://")) else url


def refresh_of(tree: Document, base: str | None, options: Options) -> str | None:
    """Where the page soon sends a browser that runs scripts. The header comes before any element."""
    element = tree.select_one("meta[http-equiv=refresh i][content]:not(template *)")
    content = (element.attr("content") if element else None) or ""
    return header_target(options) or refresh_target(content, base, options.url)


def is_stub(seen: PageTable) -> bool:
    """Whether there is too little to read for the page to be the one that the caller wants."""
    return len(" ".join(seen.text_of(0).split())) <= MAX_STUB_TEXT
