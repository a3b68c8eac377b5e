"""A conversation's fetches.

`check` applies the policy's URL rules. `admit` gathers the facts about the URL, has the gate decide, and
spends what the fetch costs. `read` gets the page from a snapshot, from another call's request that is
under way, or from a request of its own. It then notes which links the model was shown.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from safefetch.agent import gate
from safefetch.agent.fetch_tool import DEFAULT_LENGTH, FetchArguments
from safefetch.agent.gate import Decision, UrlFacts
from safefetch.agent.ledger import Ledger, Refusal
from safefetch.agent.links import spellings
from safefetch.agent.page_links import note_offered, note_shown
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.snapshots import HeldPage, SnapshotKey, Snapshots
from safefetch.agent.state import State, contains_url, fingerprint, remember
from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError, deadline_error
from safefetch.policy.models import Policy
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import Target, check_url, parse_url, shown_url
from safefetch.text.document import Notice
from safefetch.text.neutralise import one_line
from safefetch.text.turns import sha256_in_turns

if TYPE_CHECKING:
    from safefetch.evidence.model import Evidence
    from safefetch.fetching.fetcher import AsyncFetcher

_CHANGED = Notice(
    "page_changed", "The page has changed since it was last read: earlier indexes do not apply."
)
_OUTSIDE_CHANGED = Notice(
    "page_changed",
    "The text outside the main content has changed since it was last read: earlier indexes into it do not "
    "apply. The main content is unchanged.",
)
_UNCHANGED = Notice("refetched", "The server was asked for the page again. It is unchanged.")
_NOT_REFRESHED = Notice(
    "not_refreshed", "This is the copy read earlier. A limit forbids a new request, so it may be out of date."
)


class RedirectStopped(FetchError):
    """A fetch was redirected to a URL that needs approval, and stopped before requesting it."""

    def __init__(self, rule: str, target: Target) -> None:
        super().__init__("approval_required", f"The fetch was stopped because {gate.REASONS[rule]}.")
        self.rule = rule
        self.target = target


@dataclass
class PageVisit:
    """One call of the tool. Calls for the same page at the same time share one `page`, and one request."""

    arguments: FetchArguments
    target: Target
    decision: Decision = field(default=Decision(True, "snapshot"))
    page: Future[HeldPage] = field(default_factory=Future)
    sends_request: bool = False
    url_from_redirect: bool = False
    hops: list[Target] = field(default_factory=list)
    """The URLs that its request may have reached so far."""
    notice: Notice | None = None
    """A warning that is true of this call alone, and not of later ones that read the same snapshot."""

    @property
    def key(self) -> SnapshotKey:
        return self.target.url, self.arguments.mode


class PageReader:
    def __init__(
        self,
        policy: Policy,
        ledger: Ledger,
        snapshots: Snapshots,
        fetcher: "AsyncFetcher | None",
        log: AuditLog | None,
    ) -> None:
        self._policy = policy
        self._ledger = ledger
        self._snapshots = snapshots
        self._shared_fetcher = fetcher
        self._own_fetcher: AsyncFetcher | None = None
        self._log = log
        self._prefixes = [parse_url(prefix) for prefix in policy.conversation.open_prefixes]
        self._in_flight: dict[SnapshotKey, Future[HeldPage]] = {}

    def check(self, arguments: FetchArguments) -> PageVisit:
        """Apply the rules that no approval can lift, so that nobody is asked in vain."""
        if arguments.mode == "raw" and not self._policy.extraction.allow_raw:
            raise FetchError("mode_not_allowed", "The policy forbids raw mode.", "Use main, full or html.")
        return PageVisit(arguments, check_url(arguments.url, self._policy))

    def admit(self, visit: PageVisit, *, approved: bool) -> Decision:
        """Decide, and spend the grant or budget that the visit needs.

        Other calls may wait for an allowed visit's page, so it must end with `read` or `abandon`.
        """
        with self._ledger.change() as state:
            if approved:
                state.note_urls(state.given, [visit.target.url])
                state.bits_spent = 0.0
            held = self._snapshots.get(visit.key)
            # A start index refers to the snapshot's text, so reading on never replaces it.
            if held and (visit.arguments.start_index or held.is_recent):
                visit.page.set_result(held)
            elif visit.key in self._in_flight:
                visit.page = self._in_flight[visit.key]
            else:
                try:
                    self._admit_request(state, visit, approved)
                except Refusal:
                    if held is None:
                        raise
                    visit.notice = _NOT_REFRESHED
                    visit.page.set_result(held)
        return visit.decision

    def _admit_request(self, state: State, visit: PageVisit, approved: bool) -> None:
        rules = self._policy.conversation
        self._ledger.check_repeats(fingerprint(visit.target.url))
        self._ledger.check_fetches(rules.max_fetches)
        grant = state.grant_for("fetch", {**visit.arguments.model_dump(), "url": visit.target.url})
        price = gate.link_bits(state.links_on_offer, visit.arguments.mode == "main")
        facts = self._facts(
            state,
            visit.target,
            grant is not None,
            price if contains_url(state.shown, visit.target.url) else None,
        )
        decision = gate.decide_fetch(facts, state.flags, rules.link_budget_bits - state.bits_spent)
        visit.decision = Decision(True, "approved") if approved else decision
        if not visit.decision.allowed:
            return
        if grant and visit.decision.rule == "granted":
            state.use(grant)
        state.bits_spent += visit.decision.bits
        state.fetch_times.append(time.time())
        visit.sends_request = True
        # A running future cannot be cancelled, so cancelling one waiting call does not affect the others.
        visit.page.set_running_or_notify_cancel()
        self._in_flight[visit.key] = visit.page

    def _facts(
        self, state: State, target: Target, granted: bool = False, bits: float | None = None
    ) -> UrlFacts:
        return UrlFacts(
            sensitive=self._is_sensitive(target),
            given=contains_url(state.given, target.url),
            granted=granted,
            under_prefix=gate.under_prefix(target, self._prefixes),
            link_bits=bits,
        )

    def _is_sensitive(self, target: Target) -> bool:
        """A shared fetcher's policy counts too, since it sends credentials that ours may not know of."""
        fetcher = self._shared_fetcher
        return self._policy.is_sensitive(target) or bool(fetcher and fetcher.policy.is_sensitive(target))

    async def read(self, visit: PageVisit, run: Run) -> ToolResult:
        if visit.sends_request:
            visit.hops.append(visit.target)
        result: ToolResult = await run(partial(self._read, visit))
        return result

    async def _read(self, visit: PageVisit) -> ToolResult:
        from safefetch.evidence.excerpts import ExcerptRequest
        from safefetch.evidence.model import shows_outside
        from safefetch.fetching.offload import view_of

        # The fetch keeps its own deadline, and what follows it gets the time that is left.
        policy = self._shared_fetcher.policy if self._shared_fetcher else self._policy
        deadline = time.monotonic() + policy.limits.timeout
        held = await (
            self._request(visit, deadline) if visit.sends_request else asyncio.wrap_future(visit.page)
        )
        arguments = visit.arguments
        max_length = arguments.max_length or (None if arguments.query else DEFAULT_LENGTH)
        wanted = ExcerptRequest(arguments.query, arguments.start_index, max_length, visit.target.fragment)
        async with _until(deadline):
            evidence = await view_of(held.evidence, wanted, isolate=policy.extraction.isolate)
            await note_shown(self._ledger, evidence, held.links)
        if shows_outside(evidence):
            with self._ledger.change() as state:
                remember(state.versions, _outside_version_name(visit.key), held.outside_version)
        if visit.notice:
            evidence = evidence.with_warning(visit.notice)
        return ToolResult(str(evidence), evidence=evidence)

    def abandon(self, visit: PageVisit) -> None:
        """If the request ended without an outcome, set the flags and release the calls that wait for it.

        This runs in the caller's thread. After Ctrl-C, the request itself hears of its end only later.
        """
        if visit.hops and not visit.page.done():
            self._note_request(visit, "interrupted")
        cancelled = FetchError("connection_failed", "The request was cancelled.", "Call again.")
        self._settle(visit, cancelled)

    def _settle(self, visit: PageVisit, outcome: HeldPage | FetchError) -> None:
        with self._ledger.read():
            if not visit.sends_request or visit.page.done():
                return
            del self._in_flight[visit.key]
            if isinstance(outcome, FetchError):
                visit.page.set_exception(outcome)
            else:
                self._snapshots.add(outcome, visit.key)
                visit.page.set_result(outcome)

    async def _request(self, visit: PageVisit, deadline: float) -> HeldPage:
        from safefetch.fetching.second_reading import outside_at_once

        with self._ledger.read() as state:
            held = self._snapshots.get(visit.key)
            earlier_id = held.evidence.id if held else state.versions.get(_version_name(visit.key))
        # Only the server can say whether a page has changed, so the HTTP cache must not answer for it.
        fetch = partial(self._fetcher().fetch, cache=False) if earlier_id else self._fetcher().fetch
        secure, plain = spellings(visit.target.url)
        try:
            # The gate must count the links outside the main content before any link is followed.
            with outside_at_once():
                page = await fetch(
                    plain if visit.target.upgraded else secure,  # The fetcher warns of an http:// URL.
                    mode=visit.arguments.mode,
                    on_redirect=partial(self._check_hop, visit),
                )
        except FetchError as error:
            self._note_request(visit, error.code)
            self._ledger.note_outcome(fingerprint(visit.target.url), error)
            self._settle(visit, error)
            raise
        page, final_url = page.view(), page.provenance.final_url
        self._note_request(visit, f"read as {page.id}")
        self._ledger.note_outcome(fingerprint(visit.target.url), None)
        try:
            async with _until(deadline):
                links = await note_offered(self._ledger, page)
                outside_version = await _outside_version(page)
        except FetchError as error:
            self._settle(visit, error)
            raise
        final_key = final_url, visit.arguments.mode
        with self._ledger.change() as state:
            # Menus and teasers change often, which matters only to a model that was shown them.
            outside_shown = state.versions.get(_outside_version_name(visit.key), outside_version)
            if earlier_id == page.id and outside_shown != outside_version:
                page = page.with_warning(_OUTSIDE_CHANGED)
            elif earlier_id == page.id:
                visit.notice = _UNCHANGED
            elif earlier_id or state.versions.get(_version_name(final_key), page.id) != page.id:
                # This warning stays with the snapshot: any later call may bring an index of the old text.
                page = page.with_warning(_CHANGED)
            state.note_urls(state.citable, (visit.target.url, final_url))
            snapshot = HeldPage({visit.key, final_key}, page, links, outside_version)
            self._settle(visit, snapshot)
            for key in snapshot.keys:
                remember(state.versions, _version_name(key), page.id)
        return snapshot

    def _check_hop(self, visit: PageVisit, target: Target) -> None:
        check_url(target.url, self._policy)  # a shared fetcher has applied only its own policy
        with self._ledger.read() as state:
            facts = self._facts(state, target)
        decision = gate.decide_redirect(facts, visit.decision.rule, target.origin == visit.hops[-1].origin)
        if not decision.allowed:
            raise RedirectStopped(decision.rule, target)
        if not target.is_resource:
            visit.hops.append(target)

    def _note_request(self, visit: PageVisit, outcome: str) -> None:
        """A failure sets the flags too: an outsider chooses which error comes back, or that none does."""
        with self._ledger.change() as state:
            state.mark(untrusted=True, private=any(map(self._is_sensitive, visit.hops)))
            for hop in (visit.hops[0], visit.hops[-1]):
                remember(state.sources, one_line(loggable_url(hop.url), 300), None)
            # `tried` is quoted to the model in an error, so it must not hold a URL that a server wrote.
            if not visit.url_from_redirect:
                remember(
                    state.tried, one_line(shown_url(visit.target.url, self._policy) or "a URL", 120), outcome
                )

    def _fetcher(self) -> "AsyncFetcher":
        if self._shared_fetcher:
            return self._shared_fetcher
        from safefetch.fetching.fetcher import AsyncFetcher

        with self._ledger.read():
            self._own_fetcher = self._own_fetcher or AsyncFetcher(self._policy, audit_log=self._log)
            return self._own_fetcher

    async def aclose(self) -> None:
        fetcher, self._own_fetcher = self._own_fetcher, None
        if fetcher:
            await fetcher.aclose()


def _version_name(key: SnapshotKey) -> str:
    return fingerprint(repr(key))


def _outside_version_name(key: SnapshotKey) -> str:
    return fingerprint(repr((*key, "outside")))


async def _outside_version(page: "Evidence") -> str:
    """A hash of the text outside the main content, which the evidence's id does not cover."""
    from safefetch.evidence.model import id_input, snapshot_of

    outside = snapshot_of(page).document.outside
    return (await sha256_in_turns(id_input(outside, page.provenance)))[:16] if outside else ""


@asynccontextmanager
async def _until(deadline: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(deadline - time.monotonic()):
            yield
    except TimeoutError:
        raise deadline_error() from None
