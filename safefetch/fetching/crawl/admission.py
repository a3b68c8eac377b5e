"""Decides which of the URLs that a site names may join the crawl.

The site chose them, so each is treated as a redirect from the page that named it. The guard's rules run
again when it is fetched. What is decided here is what that page may lead to.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from safefetch.errors import FetchError
from safefetch.fetching.crawl import urls
from safefetch.fetching.crawl.frontier import Entry, Frontier, Kind
from safefetch.fetching.crawl.scope import Scope
from safefetch.policy.credentials import scrubber_for
from safefetch.policy.models import Policy
from safefetch.policy.target import Target, parse_url
from safefetch.text.turns import in_turns

PASSED_OVER = ("excluded", "not a page", "looping path", "private origin", "too deep")
_REMEMBERED_LINKS = 5000


@dataclass(frozen=True)
class Source:
    """A page or a listing that names URLs."""

    entry: Entry
    target: Target
    is_internal: bool
    is_duplicate: bool = False


def may_lead(source: Target, target: Target, policy: Policy) -> bool:
    """Only its own pages may lead to a credentialed or confidential origin, or a stranger could aim us."""
    return target.origin == source.origin or not policy.is_sensitive(target)


class Admission:
    def __init__(self, policy: Policy, scope: Scope, frontier: Frontier) -> None:
        self._policy, self._scope, self._frontier = policy, scope, frontier
        self._renders = policy.rendering.when != "never"
        self._depths: dict[tuple[str, str], int] = {}
        """The links that were lately dealt with. Most of a page's links are in every page's menu."""

    def parse(self, url: str, base: Target) -> Target | None:
        """None for a URL that is invalid, or that holds a credential and so must not be written down."""
        try:
            target = parse_url(url, base.url)
        except FetchError:
            return None
        scrubber = scrubber_for(self._policy)
        if scrubber and scrubber.found_in(f"{url} {target.whole_url}"):
            return None
        return urls.without_extras(target, keeps_route=self._renders)

    def key_of(self, target: Target) -> str:
        return urls.key_of(target if self._renders else replace(target, fragment=""))

    async def add_links(self, links: Iterable[str], source: Source) -> None:
        depth = source.entry.depth
        async for link in in_turns(links):
            if self._depths.get(seen := (source.target.origin, link), depth + 1) > depth:
                if len(self._depths) >= _REMEMBERED_LINKS:
                    self._depths.clear()
                self._depths[seen] = depth
                self.add_page(link, source)

    def add_page(self, url: str, source: Source, *, is_optional: bool = False) -> str | None:
        """The URL's key, if it is a page of this crawl."""
        target = self.parse(url, source.target)
        if not target or not self._scope.covers(target):
            return None
        if reason := self._objection(target, source):
            self._frontier.pass_over(urls.key_of(target), reason)
            return None
        # llms.txt lists Markdown copies of pages. They go last, when it is known which pages were read.
        is_last = source.entry.kind == "llms" and target.path.endswith(".md")
        return self._add(target, "page", source, source.entry.depth + 1, is_optional, is_last)

    def add_listing(self, url: str, kind: Kind, source: Source, *, is_optional: bool = False) -> None:
        target = self.parse(url, source.target)
        if target and self._scope.covers_host(target) and may_lead(source.target, target, self._policy):
            self._add(target, kind, source, 0, is_optional, is_last=False)

    def _objection(self, target: Target, source: Source) -> str | None:
        if self._scope.excludes(target):
            return "excluded"
        if urls.is_asset(target, is_listed=source.entry.kind != "page"):
            return "not a page"
        if urls.is_loop(target):
            return "looping path"
        return None if may_lead(source.target, target, self._policy) else "private origin"

    def _add(
        self, target: Target, kind: Kind, source: Source, depth: int, is_optional: bool, is_last: bool
    ) -> str:
        key = urls.key_of(target)
        entry = Entry(
            # A link to a sitemap is a page, and must not keep it from being read as a sitemap.
            key if kind == "page" else f"{kind} {key}",
            target.whole_url,
            kind,
            depth,
            public_only=not source.is_internal,
            is_optional=is_optional,
            duplicates=source.entry.duplicates + 1 if source.is_duplicate else 0,
            shape=urls.shape_of(target),
        )
        section, may_be_endless = self._scope.section_of(target), urls.may_be_endless(target)
        self._frontier.add(entry, source.entry, section, may_be_endless=may_be_endless, is_last=is_last)
        return entry.key
