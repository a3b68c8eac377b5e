"""Where a site lists its pages: the sitemaps that robots.txt names, the usual places, and llms.txt."""

import re
from collections.abc import Sequence

from safefetch.fetching.crawl.admission import Admission, Source
from safefetch.fetching.crawl.frontier import Kind
from safefetch.policy.target import Target
from safefetch.text.onward import Listing
from safefetch.text.turns import in_turns

_SITEMAP_NAME = re.compile(r"sitemap[^/]*\.(?:xml|txt)(?:\.gz)?$", re.IGNORECASE)
_OTHER_NAMES = ("sitemap_index.xml", "sitemap.xml.gz", "sitemap.txt")


def kind_of(start: Target) -> Kind:
    """People also start a crawl from a site's list itself."""
    return (
        "llms"
        if start.path.endswith("/llms.txt")
        else "sitemap"
        if _SITEMAP_NAME.search(start.path)
        else "page"
    )


def add_usual_listings(admission: Admission, start: Source, folder: str, named: Sequence[str]) -> None:
    for url in named:
        admission.add_listing(url, "sitemap", start)
    for place in (folder, "/"):
        admission.add_listing(f"{start.target.origin}{place}sitemap.xml", "sitemap", start, is_optional=True)
        admission.add_listing(f"{start.target.origin}{place}llms.txt", "llms", start, is_optional=True)


def add_other_names(admission: Admission, start: Source, missing: str) -> None:
    """Try the rarer names only if the root has no `sitemap.xml`, since each guess costs a request."""
    if missing == f"{start.target.origin}/sitemap.xml":
        for name in _OTHER_NAMES:
            admission.add_listing(
                missing.removesuffix("sitemap.xml") + name, "sitemap", start, is_optional=True
            )


async def add_listed(admission: Admission, listing: Listing, source: Source) -> None:
    async for url in in_turns(listing.sitemaps):
        admission.add_listing(url, "sitemap", source)
    async for url in in_turns(listing.pages):
        if source.entry.kind == "llms" and url.endswith("/llms.txt"):
            admission.add_listing(url, "llms", source)
        else:
            admission.add_page(url, source)


def originals_of(key: str) -> list[str]:
    """The pages that a URL may be the Markdown copy of. llms.txt's convention adds `.md` to a page's URL."""
    page = key.removesuffix(".md")
    return [page, f"{page}/", page.removesuffix("index.html")] if page != key else []
