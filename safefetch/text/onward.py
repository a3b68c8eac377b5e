"""Where a page or a site's list of pages lets a crawl go next. No rule has checked these URLs yet."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PageLeads:
    urls: tuple[str, ...] = ()
    """The links and frames that a reader sees, except links with `rel=nofollow`."""
    nofollow_for: tuple[str, ...] = ()
    """The name of each `<meta>` that says `nofollow`: `robots`, or one crawler's name."""
    canonical: str | None = None


@dataclass(frozen=True)
class Listing:
    """What a sitemap, llms.txt or robots.txt says."""

    pages: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()
    crawl_delay: float = 0.0
