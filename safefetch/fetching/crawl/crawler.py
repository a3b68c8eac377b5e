"""A crawl, from its first URL to its last.

The start is read first, because where it leads decides the scope. After that a few visits run at once, and
`Outcomes` deals with each as it ends. New visits start only while the caller is asking for results, so a
caller that is slow or has gone away holds back the whole crawl.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import ExitStack, closing
from dataclasses import replace
from time import monotonic

from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence
from safefetch.fetching.arguments import extraction_options
from safefetch.fetching.crawl.admission import PASSED_OVER
from safefetch.fetching.crawl.corpus import Corpus
from safefetch.fetching.crawl.frontier import Entry, Frontier
from safefetch.fetching.crawl.likeness import ReadPages
from safefetch.fetching.crawl.outcomes import Outcome, Outcomes
from safefetch.fetching.crawl.scope import Scope
from safefetch.fetching.crawl.settings import CrawlSettings
from safefetch.fetching.crawl.tally import Tally
from safefetch.fetching.crawl.throttle import SiteRefuses, asks_to_slow_down
from safefetch.fetching.crawl.visit import Shared, Skipped, Visit
from safefetch.fetching.second_reading import may_defer_outside
from safefetch.policy.models import Policy
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import check_url, shown_url
from safefetch.transport.call import FetchCall
from safefetch.transport.client.get import Client
from safefetch.workers.pool import shared_pool

_VISITS_A_PAGE = 5
_SPARE_VISITS = 200
"""Duplicates and dead links can be endless too, so the URLs that are asked for have a limit of their own."""
_KNOWN_URLS_A_PAGE = 50
_SPARE_KNOWN_URLS = 200_000
_HELD_BYTES = 3_000_000
_ORDER_SECONDS = 0.25
"""Visits are dealt with in the order that they began, so that runs agree, unless one takes this long."""


async def crawl_results(
    client: Client,
    policy: Policy,
    audit_log: AuditLog | None,
    settings: CrawlSettings,
    tally: Tally | None = None,
    corpus: Corpus | None = None,
) -> AsyncGenerator[Evidence | FetchError]:
    """A page that `corpus` already holds is counted in `tally`, and is not yielded again."""
    tally = tally or Tally()
    options = extraction_options(policy, settings.mode, None)
    options = replace(options, finds_leads=True, outside=not may_defer_outside(policy))
    options = replace(options, same_page_links=settings.same_page_links)
    try:
        start = check_url(settings.url, policy)
    except FetchError as error:
        call = FetchCall(policy.limits.timeout, audit_log)
        event = "fetch_denied" if error.kind == "denied" else "fetch_failed"
        call.note(event, url=loggable_url(error.url or ""), code=error.code, attempts=error.attempts)
        await call.recorded()
        tally.failed[error.code] += 1
        yield error
        return
    scope = Scope(start, settings.include, settings.exclude)
    room = _SPARE_KNOWN_URLS + _KNOWN_URLS_A_PAGE * settings.max_pages
    with ExitStack() as stack:
        frontier = stack.enter_context(closing(Frontier(settings.max_depth, room)))
        read_pages = stack.enter_context(closing(ReadPages()))
        shared = Shared.of(client, policy, audit_log, options)
        outcomes = Outcomes(shared, settings, start, scope, frontier, read_pages, tally, corpus)
        crawl = _Crawl(shared, settings, frontier, outcomes, tally)
        try:
            while not crawl.is_over:
                for result in await crawl.advance():
                    yield result
            if corpus and tally.read and not tally.cut_short_by:
                corpus.manifest.finish()
            if tally.cut_short_by:
                tally.cut_short_by.url = shown_url(settings.url, policy)
                yield tally.cut_short_by
        finally:
            await crawl.end()


class _Crawl:
    def __init__(
        self, shared: Shared, settings: CrawlSettings, frontier: Frontier, outcomes: Outcomes, tally: Tally
    ) -> None:
        self._shared, self._settings, self._frontier = shared, settings, frontier
        self._outcomes, self._tally = outcomes, tally
        self._running: dict[asyncio.Task[Outcome], tuple[Visit, float]] = {}
        self._width = _width(shared.policy)
        self._ends_at = monotonic() + settings.max_seconds
        self._visits_left = _SPARE_VISITS + _VISITS_A_PAGE * settings.max_pages
        self.is_over = False
        self._begin(outcomes.first)

    async def advance(self) -> list[Evidence | FetchError]:
        """Start what visits there is room for, and deal with one that has ended."""
        tally, outcomes = self._tally, self._outcomes
        if tally.read >= self._settings.max_pages:
            self.is_over = True
            tally.is_at_page_limit = bool(self._frontier.count("queued") or outcomes.held)
            return []
        if monotonic() >= self._ends_at:
            return self._cut_short(_limit_error("deadline_exceeded", "time", "max_seconds"))
        self._fill()
        tally.waiting = self._frontier.queued + len(self._running) + outcomes.held
        if outcomes.has_released or (outcomes.held and not self._running):
            return await outcomes.settle_held()
        if not self._running:
            return await self._when_idle()
        if not (task := await self._next_ended()):
            return []
        visit, _ = self._running.pop(task)
        outcome = task.result()
        if isinstance(outcome, SiteRefuses):
            message, wait = "The site refuses more requests for now.", round(outcome.seconds)
            hint = f"Try again in {wait} s."
            return self._cut_short(FetchError("rate_limited", message, hint, retry_after=wait))
        if isinstance(outcome, FetchError) and outcome.code == "audit_failed":
            return self._cut_short(outcome)
        return await outcomes.settle(visit, outcome)

    async def end(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        frontier = self._frontier
        left = Counter({reason: frontier.count(reason) for reason in PASSED_OVER})
        left["not reached"] = frontier.count("queued") + frontier.count("started") + frontier.dropped
        self._tally.skipped += left

    def _fill(self) -> None:
        room = min(self._width, self._settings.max_pages - self._tally.read)
        while len(self._running) < room and not (self._spent() or self._holds_enough()):
            if not (entry := self._frontier.pop(visit.entry for visit, _ in self._running.values())):
                break
            self._begin(entry)

    def _holds_enough(self) -> bool:
        """Large pages often come together, and more of them than the workers can parse only take memory."""
        held = sum(visit.downloaded for visit, _ in self._running.values())
        return held > _HELD_BYTES and len(self._running) > shared_pool().size

    def _spent(self) -> FetchError | None:
        if self._shared.downloaded >= self._settings.max_total_bytes:
            return _limit_error("limit_reached", "bytes", "max_total_bytes")
        if self._visits_left <= 0:
            return _limit_error("limit_reached", "requests that gave no new page", "max_pages")
        return None

    async def _when_idle(self) -> list[Evidence | FetchError]:
        if self._frontier.queued and (error := self._spent()):
            return self._cut_short(error)
        self.is_over = not await self._outcomes.add_unlinked()
        return []

    def _cut_short(self, error: FetchError) -> list[Evidence | FetchError]:
        self.is_over, self._tally.cut_short_by = True, error
        return []

    def _begin(self, entry: Entry) -> None:
        self._visits_left -= 1
        visit = self._outcomes.visit(entry)
        self._running[asyncio.create_task(self._outcome_of(visit))] = visit, monotonic()

    async def _outcome_of(self, visit: Visit) -> Outcome:
        if known := self._outcomes.known_outcome(visit):
            return known
        outcome = await _attempt(visit)
        # A fetch gives up on a wait that outlasts its deadline, but a crawl has time for it.
        if isinstance(outcome, FetchError) and _is_worth_waiting_for(outcome):
            await asyncio.sleep(0 if outcome.http_status else outcome.retry_after or 1)
            outcome = await _attempt(visit)
        return outcome

    async def _next_ended(self) -> "asyncio.Task[Outcome] | None":
        """None if there is none yet."""
        now, slow = monotonic(), []
        for task, (_, began) in self._running.items():
            if task.done():
                return task
            slow.append(task)
            if (patience := began + _ORDER_SECONDS - now) > 0:
                break
        else:
            patience = self._ends_at - now
        await asyncio.wait(slow, timeout=min(patience, 60), return_when=asyncio.FIRST_COMPLETED)
        return None


async def _attempt(visit: Visit) -> Outcome:
    try:
        return await visit.run()
    except (FetchError, Skipped, SiteRefuses) as error:
        error.__context__ = None  # A traceback's frames can keep a whole response body alive.
        return error.with_traceback(None)


def _is_worth_waiting_for(error: FetchError) -> bool:
    return asks_to_slow_down(error) or error.code in ("rate_limited", "overloaded")


def _width(policy: Policy) -> int:
    """How many visits run at once. There are more than connections, because some are being parsed."""
    width = 2 * policy.politeness.connections_per_host if policy.rendering.when == "never" else 3
    if rate := policy.politeness.requests_per_second:
        # A visit waits for pacing within its deadline, so that wait must stay a small part of it.
        width = min(width, int(rate * policy.limits.timeout / 4))
    return max(width, 1)


def _limit_error(code: str, what: str, setting: str) -> FetchError:
    message = f"The crawl reached its limit on {what} before it had read every page."
    return FetchError(code, message, f"Raise `{setting}`, or narrow the crawl with `exclude`.")
