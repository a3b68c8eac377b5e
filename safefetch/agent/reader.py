"""A conversation's fetches.

`check` applies the policy's URL rules. `admit` gathers the facts about the URL, has the gate decide, and
spends what the fetch costs. `read` gets the page from a snapshot, from another call's request that is
under way, or from a request of its own. It then notes which links the model was shown.

A page is judged without its fragment until it is known to be rendered. If that shows only on the way, and
the fragment would have changed the decision, the fetch stops before any script runs and is decided again.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from safefetch.agent import gate
from safefetch.agent.fetch_tool import FetchArguments
from safefetch.agent.gate import Decision, UrlFacts
from safefetch.agent.ledger import Ledger, Refusal
from safefetch.agent.links import page_of, spellings
from safefetch.agent.page_links import note_offered, note_shown
from safefetch.agent.page_views import fitting_view, selection
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.snapshots import HeldPage, SnapshotKey, Snapshots
from safefetch.agent.state import (
    Grant,
    Reservation,
    State,
    contains_page,
    contains_url,
    fingerprint,
    remember,
)
from safefetch.agent.visits import FragmentUndecided, PageVisit, RedirectStopped, rendered_key
from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError, deadline_error
from safefetch.policy.models import Policy
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import Target, check_url, parse_url, shown_url
from safefetch.text.document import Notice
from safefetch.text.neutralise import one_line
from safefetch.text.pages import omits_page, page_anchor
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
        self._in_flight: dict[SnapshotKey, PageVisit] = {}

    def check(self, arguments: FetchArguments) -> PageVisit:
        """Apply the rules that no approval can lift, so that nobody is asked in vain."""
        if arguments.mode == "raw" and not self._policy.extraction.allow_raw:
            raise FetchError("mode_not_allowed", "The policy forbids raw mode.", "Use main, full or html.")
        if arguments.mode == "raw" and arguments.selector:
            raise FetchError(
                "invalid_arguments", "A selector cannot be applied in raw mode.", "Use mode html."
            )
        return PageVisit(arguments, check_url(arguments.url, self._policy), self._ledger.renders)

    def normal_url(self, url: str) -> str:
        """`url` as a visit's is compared. Raises if the policy forbids it."""
        target = check_url(url, self._policy)
        return target.whole_url if self._ledger.renders else target.url

    def admit(self, visit: PageVisit, *, approved: bool) -> Decision:
        """Decide, and spend the grant or budget that the visit needs.

        Other calls may wait for an allowed visit's page, so it must end with `read` or `abandon`.
        """
        with self._ledger.change() as state:
            if approved:
                state.note_urls(state.given, [visit.url], whole=visit.renders)
                state.bits_spent = 0.0
            held = self._held(visit)
            if held and _lacks_page(held, visit):
                visit.part = self._part_with_page(visit)
                held = self._held(visit)
            # A start index refers to the snapshot's text, so reading on never replaces it.
            if held and (visit.arguments.start_index or held.is_recent):
                _answer_from(held, visit)
            elif earlier := self._under_way(state, visit):
                visit.waits_for, visit.page = earlier, earlier.page
            else:
                try:
                    self._admit_request(state, visit, approved)
                except Refusal:
                    if held is None:
                        raise
                    visit.notice = _NOT_REFRESHED
                    _answer_from(held, visit)
        return visit.decision

    def _held(self, visit: PageVisit) -> HeldPage | None:
        return next(filter(None, map(self._snapshots.get, visit.keys)), None)

    def _part_with_page(self, visit: PageVisit) -> SnapshotKey:
        """The key of a part that has the page, or else a new one. No URL has a space, so none is a page's."""
        prefix, mode = f"{visit.target.url} ", visit.arguments.mode
        holding = [
            key
            for held in self._snapshots.all()
            for key in held.keys
            if key[0].startswith(prefix) and key[1] == mode and not _lacks_page(held, visit)
        ]
        own = f"{prefix}{visit.first_page}", mode
        return own if own in holding or not holding else min(holding)

    def _under_way(self, state: State, visit: PageVisit) -> PageVisit | None:
        """The call whose request will bring this visit's page, or will if the page is not rendered."""
        if visit.keys[0] in self._in_flight or _was_rendered(state, visit):
            return self._in_flight.get(visit.keys[0])
        return next((each for each in self._in_flight.values() if each.static_key == visit.static_key), None)

    def _admit_request(self, state: State, visit: PageVisit, approved: bool) -> None:
        rules = self._policy.conversation
        for url, _ in visit.keys:
            self._ledger.check_repeats(fingerprint(url))
        self._ledger.check_fetches(rules.max_fetches)
        arguments, page = visit.arguments.model_dump(), visit.target.url
        allowance = state.allowance_for_url(visit.url, arguments)
        price = gate.link_bits(state.links_on_offer, visit.arguments.mode == "main", visit.renders)
        decide = partial(
            gate.decide_fetch,
            flags=visit.flags or state.flags,
            bits_left=rules.link_budget_bits - state.bits_spent,
        )
        facts = replace(
            self._facts(visit.target, given=contains_url(state.given, visit.url)),
            granted=isinstance(allowance, Grant),
            planned=isinstance(allowance, Reservation),
            link_bits=price if contains_url(state.shown, visit.url) else None,
        )
        decision = by_whole_url = decide(facts)
        if not _was_rendered(state, visit):
            allowance = allowance or state.allowance_for_page(page, arguments)
            facts = replace(
                facts,
                given=contains_page(state.given, page),
                granted=isinstance(allowance, Grant),
                planned=isinstance(allowance, Reservation),
                link_bits=price if contains_page(state.shown, page) else None,
            )
            decision = decide(facts)
        visit.decision = Decision(True, "approved") if approved else decision
        visit.covers_fragment = approved or decision == by_whole_url
        if not visit.decision.allowed:
            return
        if allowance and (facts.planned or visit.decision.rule == "granted"):
            state.use(allowance)
        state.bits_spent += visit.decision.bits
        state.fetch_times.append(time.time())
        visit.sends_request = True
        # A running future cannot be cancelled, so cancelling one waiting call does not affect the others.
        visit.page.set_running_or_notify_cancel()
        self._in_flight[visit.keys[0]] = visit

    def _facts(self, target: Target, *, given: bool) -> UrlFacts:
        with self._ledger.read() as state:
            on_allowed_site = target.origin in state.sites
        return UrlFacts(
            sensitive=self._is_sensitive(target),
            given=given,
            under_prefix=gate.under_prefix(target, self._prefixes),
            on_allowed_site=on_allowed_site,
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
        from safefetch.evidence.model import shows_outside

        # The fetch keeps its own deadline, and what follows it gets the time that is left.
        policy = self._shared_fetcher.policy if self._shared_fetcher else self._policy
        deadline = time.monotonic() + policy.limits.timeout
        held = await (self._request(visit, deadline) if visit.sends_request else _awaited_page(visit))
        page, selector, isolate = held.evidence, visit.arguments.selector, policy.extraction.isolate
        # Without its fragment a rendered page is another page, so there would be no way to read its top.
        section = None if visit.is_rendered else visit.target.fragment
        async with _until(deadline):
            if selector:
                page = await selection(held, selector, self._ledger, self._snapshots, isolate=isolate)
            if visit.notice:
                page = page.with_warning(visit.notice)
            evidence = await fitting_view(page, visit.arguments, section, isolate=isolate)
            await note_shown(self._ledger, evidence, held.links)
        if selector or shows_outside(evidence):
            with self._ledger.change() as state:
                remember(state.versions, _outside_version_name(visit.key), held.outside_version)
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
            del self._in_flight[visit.keys[0]]
            if isinstance(outcome, FetchError):
                visit.page.set_exception(outcome)
            else:
                self._snapshots.add(outcome, visit.keys)
                visit.page.set_result(outcome)

    async def _request(self, visit: PageVisit, deadline: float) -> HeldPage:
        from safefetch.fetching.kept_page import for_conversation

        with self._ledger.read() as state:
            held = self._held(visit)
            versions = (state.versions.get(_version_name(key)) for key in visit.keys)
            earlier_id = held.evidence.id if held else next(filter(None, versions), None)
        # Only the server can say whether a page has changed, so the HTTP cache must not answer for it.
        fetch = partial(self._fetcher().fetch, cache=False) if earlier_id else self._fetcher().fetch
        # Of a fragment that was not judged, only a page's number is passed on. No server is sent it.
        has_page = visit.first_page > 1 and not visit.renders
        url = f"{visit.url}#{page_anchor(visit.first_page)}" if has_page else visit.url
        secure, plain = spellings(url)
        try:
            # The gate must count the links outside the main content before any link is followed.
            with for_conversation() as kept:
                page = await fetch(
                    plain if visit.target.upgraded else secure,  # The fetcher warns of an http:// URL.
                    mode=visit.arguments.mode,
                    on_redirect=partial(self._check_hop, visit),
                )
                source = kept.get(page.id)
        except FetchError as error:
            self._note_request(visit, error.code)
            self._ledger.note_outcome(fingerprint(visit.key[0]), error)
            self._settle(visit, error)
            raise
        page, final_url = page.view(), page.provenance.final_url
        if url != visit.target.url and not visit.is_rendered:
            # This copy will answer for every fragment.
            provenance = page.provenance.model_copy(update={"url": page_of(page.provenance.url)})
            page = page.model_copy(update={"provenance": provenance})
        self._note_request(visit, f"read as {page.id}")
        for name, _ in visit.keys:
            self._ledger.note_outcome(fingerprint(name), None)
        try:
            async with _until(deadline):
                links = await note_offered(self._ledger, page)
                outside_version = await _outside_version(page)
        except FetchError as error:
            self._settle(visit, error)
            raise
        mode = visit.arguments.mode
        final_key = rendered_key(visit.hops[-1], mode) if page.provenance.rendered else (final_url, mode)
        if visit.part:
            final_key = visit.key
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
            state.note_urls(state.citable, (visit.url if visit.is_rendered else visit.target.url, final_url))
            if visit.renders and not visit.is_rendered:
                state.versions.pop(_rendered_mark(visit), None)
                state.versions.pop(_version_name(visit.keys[0]), None)
            snapshot = HeldPage({visit.key, final_key}, page, links, outside_version, source)
            self._settle(visit, snapshot)
            for key in snapshot.keys:
                remember(state.versions, _version_name(key), page.id)
        return snapshot

    def _check_hop(self, visit: PageVisit, target: Target) -> None:
        check_url(target.url, self._policy)  # a shared fetcher has applied only its own policy
        if target.is_rendered:
            fetcher = self._shared_fetcher
            if fetcher and self._policy.is_sensitive(target) and not fetcher.policy.is_sensitive(target):
                message = (
                    "A sensitive page was not rendered, because the fetcher does not know that it is one."
                )
                raise FetchError("domain_not_allowed", message, "Give the fetcher the conversation's policy.")
            visit.is_rendered = True
            with self._ledger.change() as state:
                remember(state.versions, _rendered_mark(visit), "")
            if not visit.covers_fragment:
                raise FragmentUndecided
        with self._ledger.read() as state:
            if target.is_rendered:
                given = contains_url(state.given, target.whole_url)
            else:
                given = contains_page(state.given, target.url)
        # Any earlier hop may have written the fragment that the scripts are about to see.
        sources = visit.hops if target.is_rendered else visit.hops[-1:]
        same_origin = all(hop.origin == target.origin for hop in sources)
        facts = self._facts(target, given=given)
        decision = gate.decide_redirect(facts, visit.decision.rule, same_origin, visit.is_rendered)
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


def _lacks_page(held: HeldPage, visit: PageVisit) -> bool:
    from safefetch.evidence.model import snapshot_of

    return omits_page(snapshot_of(held.evidence).document, visit.first_page)


def _answer_from(held: HeldPage, visit: PageVisit) -> None:
    visit.is_rendered = visit.renders and visit.keys[0] in held.keys
    visit.page.set_result(held)


async def _awaited_page(visit: PageVisit) -> HeldPage:
    """The page from a snapshot or from another call's request, unless that was for its own fragment alone."""
    with suppress(FetchError):
        await asyncio.wrap_future(visit.page)
    if earlier := visit.waits_for:
        visit.is_rendered = earlier.is_rendered
        # A redirect that was stopped has inherited the other call's fragment.
        is_its_own = earlier.is_rendered or isinstance(visit.page.exception(), RedirectStopped)
        if is_its_own and earlier.url != visit.url:
            raise FragmentUndecided
    return visit.page.result()


def _was_rendered(state: State, visit: PageVisit) -> bool:
    """Whether the page went to the browser when it was last requested, with whatever fragment."""
    return visit.renders and _rendered_mark(visit) in state.versions


def _rendered_mark(visit: PageVisit) -> str:
    return fingerprint(repr((*visit.static_key, "rendered")))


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
