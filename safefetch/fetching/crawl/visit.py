"""One request of a crawl, for a page or a listing. It takes the steps of a fetch, under its own deadline."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from time import monotonic

from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError, deadline_error
from safefetch.evidence.model import Evidence, snapshot_of
from safefetch.extraction.formats.table import accept_header
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Need
from safefetch.fetching.crawl.frontier import Entry
from safefetch.fetching.crawl.likeness import likeness_of
from safefetch.fetching.crawl.nofollow import says_nofollow
from safefetch.fetching.crawl.records import Record
from safefetch.fetching.crawl.site_styles import SharingSubrequests, SiteStyles
from safefetch.fetching.crawl.throttle import Throttle
from safefetch.fetching.labelling import labelled
from safefetch.fetching.offload import run_job
from safefetch.fetching.reading import PageReading
from safefetch.fetching.second_reading import SecondReading
from safefetch.policy.credentials import scrubber_for
from safefetch.policy.models import Policy
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import Target, check_redirect, is_internal, parse_url, shown_url
from safefetch.text.document import Document
from safefetch.text.onward import Listing, PageLeads
from safefetch.text.turns import in_turns
from safefetch.transport.call import FetchCall
from safefetch.transport.chain import Chain
from safefetch.transport.client.crawl_hooks import NotModified
from safefetch.transport.client.get import Client, Wanted
from safefetch.transport.client.robots_rules import RobotsFile
from safefetch.transport.reply import Reply
from safefetch.workers.jobs import ExtractJob
from safefetch.workers.listing_job import ListingJob
from safefetch.workers.pool import shared_pool

_NOTABLE_DELAY_SECONDS = 5
"""Under a longer Crawl-delay, a crawl looks stuck unless it says why."""


class Skipped(Exception):
    """A redirect leads where the crawl need not or may not go."""

    def __init__(self, reason: str) -> None:
        super().__init__()
        self.reason = reason


@dataclass(frozen=True)
class Page:
    record: Record
    evidence: Evidence | None = None
    """None if the copy from an earlier run is current."""


@dataclass
class Shared:
    """What all the visits of one crawl share."""

    client: Client
    policy: Policy
    audit_log: AuditLog | None
    options: Options
    styles: SiteStyles
    our_names: set[str]
    downloaded: int = 0
    throttles: dict[str, Throttle] = field(default_factory=dict)
    sitemaps: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Those that each origin's robots.txt names."""
    parsing: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(shared_pool().size))
    """Pages queue here and not in the pool, which would take a queue for a stall and start more workers."""

    @classmethod
    def of(cls, client: Client, policy: Policy, audit_log: AuditLog | None, options: Options) -> "Shared":
        our_names = RobotsFile(b"", policy.network.user_agent).products
        return cls(client, policy, audit_log, options, SiteStyles(policy.cache), our_names)


class Visit:
    def __init__(
        self,
        shared: Shared,
        entry: Entry,
        check_hop: Callable[["Visit", Target], None],
        earlier: Callable[[Target], Record | None],
    ) -> None:
        """`check_hop` may stop a redirect by raising. `earlier` gives the record of a copy to revalidate."""
        self.entry = entry
        self.hops = [replace(parse_url(entry.url), public_only=bool(entry.public_only))]
        self.downloaded = 0
        self.is_internal = False
        """Whether the last hop was answered by a host that the policy admits as internal."""
        self._shared, self._policy = shared, shared.policy
        self._check_hop, self._earlier = check_hop, earlier
        self._revalidated: Record | None = None
        self._completion: dict[str, object] = {}

    async def run(self) -> Page | Listing:
        """Raises `FetchError`, `Skipped` or `SiteRefuses`."""
        call = self._call = FetchCall(self._policy.limits.timeout, self._shared.audit_log)
        try:
            try:
                async with asyncio.timeout(call.remaining) as self._deadline:
                    result = await self._fetch()
            except TimeoutError:
                raise deadline_error(call.attempts) from None
        except FetchError as error:
            error.url = shown_url(self.entry.url, self._policy)
            event = "fetch_denied" if error.kind == "denied" else "fetch_failed"
            call.note(event, url=loggable_url(error.url or ""), code=error.code, attempts=error.attempts)
            await call.recorded()
            raise
        except Skipped as skipped:
            call.note("fetch_skipped", url=loggable_url(self.entry.url), reason=skipped.reason)
            await call.recorded()
            raise
        call.note("fetch_completed", **self._completion)
        await call.recorded()
        return result

    async def _fetch(self) -> Page | Listing:
        policy, first = self._policy, self.hops[0]
        start = check_redirect(self.entry.url, first, policy, from_inside=not first.public_only)
        self._call.note("url_allowed", url=loggable_url(start.url))
        chain = Chain(
            start, policy, self._call, max_redirects=policy.limits.max_redirects, on_redirect=self._on_hop
        )
        self.hops = chain.hops
        if self.entry.kind != "page":
            return await self._listing(chain)
        try:
            return await self._page(chain)
        except NotModified as answer:
            assert self._revalidated
            self._answered(answer.reply)
            return Page(self._revalidated.model_copy(update={"is_internal": self.is_internal}))
        except FetchError as error:
            # No address is known here, so only a host that the policy names counts as internal.
            self.is_internal = bool(error.http_status) and is_internal(chain.target, None, policy)
            raise

    async def _listing(self, chain: Chain) -> Listing:
        assert self.entry.kind != "page"
        wanted = Wanted("application/xml, text/plain, */*;q=0.5", self._policy.limits.max_bytes, crawl=self)
        reply = await self._shared.client.get(chain, wanted, use_cache=True)
        self._answered(reply)
        # Many sites answer every unknown path with a page.
        if reply.is_web_page and self.entry.kind == "llms":
            return Listing()
        agent, most = self._policy.network.user_agent, self._policy.limits.max_bytes
        job = ListingJob(reply.body, self.entry.kind, chain.target.url, agent, most)
        return await run_job(job, isolate=self._policy.extraction.isolate)

    async def _page(self, chain: Chain) -> Page:
        shared, policy = self._shared, self._policy
        reading = _CrawlReading(shared, chain, self)
        reply, document, job = await reading.run(shared.options)
        is_written = document.is_whole or shared.options.outside
        source = SecondReading(job, policy) if job and not is_written else None
        evidence = await labelled(document, reply, chain, policy, source, rendered=job is None)
        self._answered(reply, evidence_id=evidence.id, **reading.counts)
        leads = await self._leads(document, reply)
        # A browser's page may change while its shell stays the same.
        validators = reply.headers if job else {}
        record = Record(
            url=evidence.provenance.final_url,
            title=evidence.title,
            id=evidence.id,
            fetched_at=evidence.provenance.fetched_at.isoformat(timespec="seconds"),
            etag=validators.get("etag"),
            last_modified=validators.get("last-modified"),
            is_internal=self.is_internal,
            canonical=leads.canonical,
            likeness=await likeness_of(snapshot_of(evidence).document),
            links=leads.urls,
        )
        return Page(record, evidence)

    async def _leads(self, document: Document, reply: Reply) -> PageLeads:
        leads = document.leads or PageLeads(tuple(link.url for link in document.links))
        if says_nofollow(reply.headers.get("x-robots-tag", ""), leads.nofollow_for, self._shared.our_names):
            leads = replace(leads, urls=())
        if scrubber := scrubber_for(self._policy):  # The links are written into a manifest.
            urls = tuple([url async for url in in_turns(leads.urls) if not scrubber.found_in(url)])
            leads = PageLeads(urls, (), None if scrubber.found_in(leads.canonical or "") else leads.canonical)
        return leads

    def _answered(self, reply: Reply, **more: object) -> None:
        self.is_internal = is_internal(self.hops[-1], reply.address, self._policy)
        self._completion = {
            "address": reply.address,
            "http_status": reply.status,
            "bytes": len(reply.body),
            "sha256": reply.sha256,
            "cached": reply.cached,
            **more,
        }

    def _on_hop(self, target: Target) -> None:
        if not (target.is_resource or target.is_rendered):
            self._check_hop(self, target)

    # These four are the client's `CrawlHooks`.

    def conditions(self, target: Target) -> dict[str, str]:
        self._revalidated = self._earlier(target) if self.entry.kind == "page" else None
        return self._revalidated.conditions() if self._revalidated else {}

    def is_paused(self, target: Target) -> bool:
        return self._shared.throttles[target.origin].is_paused

    def count(self, downloaded: int) -> None:
        self.downloaded += downloaded
        self._shared.downloaded += downloaded

    @asynccontextmanager
    async def turn(self, target: Target) -> AsyncIterator[None]:
        throttle = self._shared.throttles.get(target.origin) or await self._new_throttle(target)
        async with throttle.turn(self.stop_clock()):
            yield

    def stop_clock(self) -> Callable[[], None]:
        """Hold the deadline during a wait that is not the page's fault. The result starts it again."""
        stopped_at = monotonic()
        self._deadline.reschedule(None)

        def restart_clock() -> None:
            self._call.extend(monotonic() - stopped_at)
            self._deadline.reschedule(asyncio.get_running_loop().time() + self._call.remaining)

        return restart_clock

    async def _new_throttle(self, target: Target) -> Throttle:
        shared, listing = self._shared, Listing()
        if self._policy.politeness.robots == "obey":
            file = await shared.client.robots_file(target, self._call)
            job = ListingJob(file.body, "robots", target.origin, file.user_agent, len(file.body))
            listing = await run_job(job, isolate=self._policy.extraction.isolate)
        if listing.crawl_delay > _NOTABLE_DELAY_SECONDS and target.origin not in shared.throttles:
            message = "The site's robots.txt asks for %g s between requests, so this crawl will be slow."
            logging.getLogger("safefetch").warning(message, listing.crawl_delay)
        shared.sitemaps[target.origin] = listing.sitemaps
        return shared.throttles.setdefault(target.origin, Throttle(listing.crawl_delay))


class _CrawlReading(PageReading):
    def __init__(self, shared: Shared, chain: Chain, visit: Visit) -> None:
        super().__init__(shared.client, shared.policy, chain, use_cache=True)
        self._styles, self._parsing, self._visit = shared.styles, shared.parsing, visit

    def _wanted(self, options: Options) -> Wanted:
        # A site's Markdown version of a page has none of its menus, so HTML is asked for.
        return replace(super()._wanted(options), accept=accept_header("html", None), crawl=self._visit)

    def _subrequests(self, reply: Reply) -> SharingSubrequests:
        subrequests = SharingSubrequests(self._client, self._policy, self._chain, reply, use_cache=True)
        subrequests.shared = self._styles.for_page(self._chain)
        return subrequests

    async def _parse(self, job: ExtractJob) -> Document | tuple[Need, ...]:
        restart_clock = self._visit.stop_clock()
        async with self._parsing:
            restart_clock()
            resources = replace(job.options.resources, deadline=monotonic() + self._chain.call.remaining)
            return await super()._parse(replace(job, options=replace(job.options, resources=resources)))
