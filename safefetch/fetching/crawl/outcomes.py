"""What a crawl makes of each visit: a page, a duplicate, a skip or a failure, and where to go next."""

import hashlib
from collections import deque
from dataclasses import replace

from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence
from safefetch.fetching.crawl import listings
from safefetch.fetching.crawl.admission import Admission, Source, may_lead
from safefetch.fetching.crawl.corpus import Corpus
from safefetch.fetching.crawl.frontier import Entry, Frontier
from safefetch.fetching.crawl.likeness import ReadPages
from safefetch.fetching.crawl.records import Record
from safefetch.fetching.crawl.scope import Scope
from safefetch.fetching.crawl.settings import CrawlSettings
from safefetch.fetching.crawl.tally import Tally
from safefetch.fetching.crawl.throttle import SiteRefuses
from safefetch.fetching.crawl.urls import without_extras
from safefetch.fetching.crawl.visit import Page, Shared, Skipped, Visit
from safefetch.policy.target import Target
from safefetch.text.onward import Listing
from safefetch.text.turns import in_turns

Outcome = Page | Listing | FetchError | Skipped | SiteRefuses
Results = list[Evidence | FetchError]

_SKIPPED_ERRORS = {"robots_disallowed": "robots.txt", "unsupported_content": "not a page"}
_GONE = (404, 410)
_MOST_HELD = 32
_MOST_DUPLICATES_IN_A_ROW = 3
"""A copy of a page may link pages that are no copies. A long run of copies is a trap."""


class Outcomes:
    def __init__(
        self,
        shared: Shared,
        settings: CrawlSettings,
        start: Target,
        scope: Scope,
        frontier: Frontier,
        read_pages: ReadPages,
        tally: Tally,
        corpus: Corpus | None,
    ) -> None:
        self._shared, self._policy, self._settings, self._scope = shared, shared.policy, settings, scope
        self._frontier, self._read_pages, self._tally, self._corpus = frontier, read_pages, tally, corpus
        self._admission = Admission(shared.policy, scope, frontier)
        self._key_of = self._admission.key_of
        start = without_extras(start, keeps_route=self._policy.rendering.when != "never")
        kind = listings.kind_of(start)
        key = self._key_of(start) if kind == "page" else f"{kind} {self._key_of(start)}"
        self.first = Entry(key, start.whole_url, kind)
        frontier.mark(key, "started")
        self._start: Source | None = None
        """Set once the scope is settled."""
        self._may_add_unlinked = False
        self._held: dict[str, list[tuple[Visit, Page]]] = {}
        """Pages that wait for the page that they may be a copy of, by its key."""
        self._released: deque[tuple[Visit, Page]] = deque()
        self._stale: set[str] = set()
        """The keys of former duplicates that must be downloaded, although they have not changed."""
        reading = self._policy.model_dump_json(include={"extraction", "rendering", "credentials"})
        self._reading = hashlib.sha256(f"{settings.mode} {reading}".encode()).hexdigest()[:12]

    # Before and during a visit

    def visit(self, entry: Entry) -> Visit:
        return Visit(self._shared, entry, self._check_hop, self._earlier)

    def known_outcome(self, visit: Visit) -> Outcome | None:
        """The outcome, if it takes no request to know it."""
        entry = visit.entry
        if entry.kind != "page" or not self._start:
            return None
        if any(map(self._read_pages.url_of, listings.originals_of(entry.key))):
            return Skipped("duplicate")
        if self._corpus and self._corpus.manifest.is_recent(entry.key):
            record = self._earlier(visit.hops[0])
            if record and record.reason in (None, "duplicate"):
                visit.is_internal = record.is_internal and not entry.public_only
                return Page(record)
        return None

    def _earlier(self, target: Target) -> Record | None:
        """The record of an earlier run, if it can stand in for the page."""
        key = self._key_of(target)
        if not self._corpus or key in self._stale or not (record := self._corpus.manifest.get(key)):
            return None
        # The start cannot be a duplicate, so it needs a file.
        is_usable = (record.duplicate_of and self._start) or self._corpus.is_in_place(record)
        return record if is_usable and record.likeness and record.settings == self._reading else None

    def _check_hop(self, visit: Visit, target: Target) -> None:
        if not may_lead(visit.hops[-1], target, self._policy):
            message = "A redirect was refused. A crawl does not enter a private origin from another."
            raise FetchError("domain_not_allowed", message, "To crawl that origin, start there.")
        if not self._start:
            return
        if visit.entry.kind != "page":
            if not self._scope.covers_host(target):
                raise Skipped("redirect out of scope")
            return
        if not self._scope.covers(target) or self._scope.excludes(target):
            raise Skipped("redirect out of scope")
        if (key := self._key_of(target)) != visit.entry.key:
            state = self._frontier.state(key)
            if state in ("started", "answered"):
                raise Skipped("duplicate")
            if state != "done":
                self._frontier.mark(key, "on the way")

    # After a visit

    async def settle(self, visit: Visit, outcome: Outcome) -> Results:
        assert not isinstance(outcome, SiteRefuses)
        visit.entry = self._frontier.current(visit.entry)
        is_start = self._start is None
        if is_start:
            self._settle_scope(visit, outcome)
        if isinstance(outcome, Page):
            if not is_start and self._hold(visit, outcome):
                return []
            return await self._settle_page(visit, outcome)
        self._done(visit, "done")
        if isinstance(outcome, Listing):
            await listings.add_listed(self._admission, outcome, self._source(visit))
        if visit.entry.kind != "page" and not (is_start and isinstance(outcome, FetchError)):
            # A named sitemap that is down hides pages which another try would bring.
            if isinstance(outcome, FetchError) and outcome.retryable and not visit.entry.is_optional:
                self._tally.failed[outcome.code] += 1
                return [outcome]
            self._note_missing_listing(visit.entry, outcome)
            return []
        assert not isinstance(outcome, Listing)
        return await self._settle_miss(visit, outcome, is_start=is_start)

    @property
    def held(self) -> int:
        return len(self._released) + sum(map(len, self._held.values()))

    @property
    def has_released(self) -> bool:
        return bool(self._released)

    async def settle_held(self) -> Results:
        if not self._released:
            self._released += self._held.popitem()[1]
        return await self._settle_page(*self._released.popleft())

    async def add_unlinked(self) -> bool:
        """Queue the pages of earlier runs that nothing links now, to learn whether they have gone."""
        # A page beyond the depth limit may link them, and the limit must hold for them too.
        if self._corpus and self._start and self._may_add_unlinked and not self._frontier.count("too deep"):
            self._may_add_unlinked = False
            async for url in in_turns(self._corpus.manifest.earlier_urls()):
                target = self._admission.parse(url, self._start.target)
                if target and not self._frontier.state(self._key_of(target)):
                    # At the greatest depth, they lead no further.
                    entry = replace(self._start.entry, depth=self._settings.max_depth - 1)
                    self._admission.add_page(url, replace(self._start, entry=entry), is_optional=True)
        return self._frontier.queued > 0

    def _settle_scope(self, visit: Visit, outcome: Outcome) -> None:
        start = self._start = self._source(visit)
        origin, links = start.target.origin, outcome.record.links if isinstance(outcome, Page) else ()
        self._scope.settle(start.target, (origin + link if link[:1] == "/" else link for link in links))
        self._may_add_unlinked = not isinstance(outcome, FetchError) and self._settings.max_depth > 0
        # A folder with no index page, or one that needs scripts, may still have a sitemap.
        is_answered = not isinstance(outcome, FetchError) or (outcome.http_status and not outcome.retryable)
        if is_answered and self._settings.max_depth:
            named = self._shared.sitemaps.get(origin, ())
            listings.add_usual_listings(self._admission, start, self._scope.folder, named)

    def _note_missing_listing(self, entry: Entry, outcome: Outcome) -> None:
        assert self._start
        if isinstance(outcome, Listing) and outcome != Listing():
            return
        is_absent = (
            not isinstance(outcome, FetchError) or outcome.kind == "denied" or (outcome.code == "http_error")
        )
        if not isinstance(outcome, Listing) and not (entry.is_optional and is_absent):
            self._tally.skipped["unreadable sitemap"] += 1
        if entry.is_optional and not self._shared.sitemaps.get(self._scope.origin):
            listings.add_other_names(self._admission, self._start, entry.url)

    def _hold(self, visit: Visit, page: Page) -> bool:
        """Let the page that this may be a copy of go first: its canonical, or the one that has a file."""
        record, likeness = page.record, page.record.likeness
        filed = self._corpus and likeness and self._corpus.manifest.url_with_text(likeness.text)
        if not (url := filed or record.canonical) or self.held >= _MOST_HELD:
            return False
        source = self._source(visit)
        target = self._admission.parse(url, source.target)
        if not target or self._key_of(target) in map(self._key_of, visit.hops):
            return False
        beside = replace(source, entry=replace(source.entry, depth=source.entry.depth - 1))
        key = self._admission.add_page(url, beside, is_optional=True)
        if not key or self._frontier.state(key) not in ("queued", "started"):
            return False
        self._frontier.hurry(key)
        self._frontier.mark(visit.entry.key, "answered")
        self._held.setdefault(key, []).append((visit, page))
        return True

    async def _settle_page(self, visit: Visit, page: Page) -> Results:
        record, likeness, source = page.record, page.record.likeness, self._source(visit)
        assert likeness
        key = self._key_of(source.target)
        canonical = self._admission.parse(record.canonical, source.target) if record.canonical else None
        is_known = self._read_pages.url_of(key) is not None
        original = self._read_pages.original_of(likeness, self._key_of(canonical) if canonical else None)
        if not (is_known or original or page.evidence or record.file):
            self._stale.add(key)
            self._frontier.mark(visit.entry.key, "queued")
            return []
        self._done(visit, "answered")
        if self._corpus and key != visit.entry.key:
            moved = Record(url=visit.entry.url, status="skipped", reason="redirect", duplicate_of=record.url)
            self._corpus.drop(visit.entry.key, moved)
        if is_known:
            self._tally.skipped["duplicate"] += 1
            return []
        verdict = (
            {"status": "skipped", "reason": "duplicate"} if original else {"status": "read", "reason": None}
        )
        record = record.model_copy(update={**verdict, "duplicate_of": original, "settings": self._reading})
        if original:
            self._tally.skipped["duplicate"] += 1
            if self._corpus:
                self._corpus.drop(key, record)
        else:
            if self._corpus:
                self._corpus.keep(key, record, page.evidence)
            self._tally.read += 1
            self._read_pages.add(key, record.url, likeness)
        if not original or visit.entry.duplicates < _MOST_DUPLICATES_IN_A_ROW:
            await self._admission.add_links(record.links, replace(source, is_duplicate=bool(original)))
        return [page.evidence] if page.evidence and not original else []

    async def _settle_miss(self, visit: Visit, miss: FetchError | Skipped, *, is_start: bool) -> Results:
        entry = visit.entry
        is_gone = isinstance(miss, Skipped) or miss.http_status in _GONE
        if isinstance(miss, Skipped):
            reason: str | None = miss.reason
        elif is_start:
            # A start that is missing suggests a site that is broken, so nothing is removed for it.
            reason, is_gone = None, False
        else:
            reason = "gone" if is_gone and entry.is_optional else _SKIPPED_ERRORS.get(miss.code)
        results: Results = []
        if reason:
            self._tally.skipped[reason] += 1
            record = Record(url=entry.url, status="skipped", reason=reason)
        else:
            assert isinstance(miss, FetchError)
            self._tally.failed[miss.code] += 1
            record, results = Record(url=entry.url, status="failed", reason=miss.code), [miss]
        if not self._corpus or is_start:
            return results
        if is_gone:
            self._corpus.drop(entry.key, record)
        elif (earlier := self._corpus.note(entry.key, record)) and not reason:
            source = Source(entry, visit.hops[0], earlier.is_internal and not entry.public_only)
            await self._admission.add_links(earlier.links, source)
        return results

    def _source(self, visit: Visit) -> Source:
        return Source(visit.entry, visit.hops[-1], visit.is_internal)

    def _done(self, visit: Visit, state: str) -> None:
        """Mark the visit's URLs. A hop on the way, such as one that sets a cookie, may be passed again."""
        keys = [self._key_of(hop) for hop in visit.hops] if visit.entry.kind == "page" else [visit.entry.key]
        for key in keys:
            if key == visit.entry.key or self._frontier.state(key) != "answered":
                self._frontier.mark(key, state if key == keys[-1] else "done")
            self._released += self._held.pop(key, [])
