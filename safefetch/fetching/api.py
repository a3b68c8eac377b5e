"""The three one-call functions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from safefetch.extraction.extract import extract as extract_here
from safefetch.fetching.arguments import extraction_input, handed_sheets
from safefetch.policy.models import Policy, PolicySource
from safefetch.policy.urls import check_url
from safefetch.text.document import Document, Mode

if TYPE_CHECKING:
    from safefetch.evidence.model import Evidence
    from safefetch.fetching.fetcher import AuditTarget

_default_policy = Policy()


def fetch(
    url: str,
    policy: PolicySource = None,
    *,
    mode: Mode = "main",
    query: str | None = None,
    selector: str | None = None,
    start_index: int = 0,
    max_length: int | None = None,
    cache: bool = True,
    audit_log: "AuditTarget" = None,
    links: bool = True,
    same_page_links: bool = True,
) -> "Evidence":
    """Fetch one page as evidence, or raise `FetchError`. For many pages, keep a `Fetcher`."""
    from safefetch.fetching.sync import Fetcher

    with Fetcher(policy, audit_log=audit_log) as fetcher:
        return fetcher.fetch(
            url,
            mode,
            query,
            selector,
            start_index,
            max_length,
            cache=cache,
            links=links,
            same_page_links=same_page_links,
        )


def extract(
    body: bytes | str,
    content_type: str = "text/html",
    url: str | None = None,
    mode: Mode = "main",
    *,
    selector: str | None = None,
    policy: PolicySource = None,
    stylesheets: Mapping[str, bytes | str] | None = None,
) -> Document:
    """Read a body that you already have, in this process. `url` makes its links absolute.

    Nothing is fetched. `stylesheets` gives the CSS of the sheets that the page links or imports, each under
    its URL, which may be relative to the page.
    """
    loaded = _default_policy if policy is None else Policy.load(policy)
    body, options = extraction_input(loaded, body, content_type, url, mode, selector)
    if stylesheets is not None:
        options = replace(options, resources=handed_sheets(stylesheets, options.url))
    return extract_here(body, options)


def check(url: str, policy: PolicySource = None) -> None:
    """Raise `FetchError` if the URL rules refuse `url`. No DNS, so a fetch may still refuse its address."""
    check_url(url, Policy.load(policy))
