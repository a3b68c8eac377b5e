"""Has a browser render a page that was already fetched, and has its record read.

The browsers belong to the process, and run on the shared background loop. The page's requests come back to
the caller's loop, which owns the connections.
"""

import asyncio
import weakref
from dataclasses import replace
from time import monotonic

from safefetch.errors import FetchError
from safefetch.extraction.bot_walls import challenge_error
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Need, Resources
from safefetch.fetching import bridge
from safefetch.fetching.browser_requests import BrowserRequests
from safefetch.fetching.offload import run_job
from safefetch.policy.models import Policy
from safefetch.rendering.interception import Answer, Request
from safefetch.rendering.launch import Setup, find_browser
from safefetch.rendering.pool import browser_pool
from safefetch.rendering.visit import Order, Outcome
from safefetch.text.document import Document, Notice, revised
from safefetch.transport.chain import Chain
from safefetch.transport.client.get import Client
from safefetch.transport.reply import Reply
from safefetch.workers.jobs import RenderedJob

_INCOMPLETE = Notice(
    "render_incomplete",
    "The page was still busy, or did not get all that it asked for, so content may be missing.",
)
_NO_PICTURES = Notice(
    "render_incomplete", "The page could not be drawn, so text that it covers may be included."
)
_NO_STYLES = Notice(
    "styles_incomplete", "A stylesheet could not be read, so text that it hides may be included."
)
_users: "weakref.WeakSet[Client]" = weakref.WeakSet()


async def release_browsers(client: Client) -> None:
    """End the idle browsers, unless another open fetcher has used them."""
    _users.discard(client)
    if not _users:
        await asyncio.wrap_future(bridge.submit(_close_idle()))


async def _close_idle() -> None:
    await browser_pool().close_idle()


async def _render(setup: Setup, order: Order) -> Outcome:
    return await browser_pool().render(setup, order)


class Renderer:
    """Renders the page of one call, and any that its scripts lead to."""

    def __init__(self, client: Client, policy: Policy, chain: Chain, *, use_cache: bool) -> None:
        self._setup = find_browser(policy.rendering)
        self._policy, self._chain = policy, chain
        self._requests = BrowserRequests(client, policy, chain, use_cache=use_cache)
        self.job: RenderedJob | None = None
        """The job that gave the last document."""
        self.notices: tuple[Notice, ...] = ()
        """The warnings that were added to that document."""
        _users.add(client)

    @property
    def counts(self) -> dict[str, int]:
        return {"subrequests": self._requests.sent, "subrequests_refused": self._requests.refused}

    async def read(self, reply: Reply, options: Options) -> Document | Need:
        """The document, or the URL that the page leaves for."""
        outcome = await self._visit(reply, options.strict)
        leaving = outcome.navigation and Need(outcome.navigation, replaces_page=True)
        if leaving and outcome.record is None:
            return leaving
        assert outcome.record
        if options.strict and not outcome.record.views:
            message = "The page could not be drawn, so what it shows could not be checked."
            raise FetchError("render_failed", message, "Try again, with a longer `limits.timeout`.")
        # The record is too large to keep for a second reading, so all of it is written now.
        resources = Resources(deadline=monotonic() + self._chain.call.remaining, may_leave=True)
        options = replace(options, resources=resources, outside=True, refresh="")
        job = RenderedJob(outcome.record, options, outcome.navigation)
        try:
            answer = await run_job(job, isolate=self._policy.extraction.isolate)
        except FetchError as error:
            if error.code == "needs_javascript":
                raise (
                    challenge_error() if self._requests.met_challenge else self._still_empty(outcome)
                ) from None
            raise
        if not isinstance(answer, Document):
            return answer[0]
        is_whole = outcome.is_complete and not (self._requests.ran_out or self._requests.lacks_content)
        notices = [] if is_whole else [_INCOMPLETE]
        notices += [_NO_STYLES] if self._requests.lacks_styles else []
        notices += [] if outcome.record.views else [_NO_PICTURES]
        self.job, self.notices = job, tuple(notices)
        return revised(answer, warnings=(*answer.warnings, *notices))

    async def _visit(self, reply: Reply, strict: bool) -> Outcome:
        self._chain.announce_scripts()
        loop, target = asyncio.get_running_loop(), self._chain.target
        under_way: set[asyncio.Task[object]] = set()
        is_over = False

        async def answer(request: Request) -> Answer | None:
            if is_over or not (task := asyncio.current_task()):
                return None
            under_way.add(task)
            task.add_done_callback(under_way.discard)
            return await self._requests.answer(request)

        def ask(request: Request) -> "asyncio.Future[Answer | None]":
            return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(answer(request), loop))

        order = Order(
            target.whole_url,
            self._requests.page_answer(reply),
            ask,
            strict,
            monotonic() + self._chain.call.remaining,
        )
        try:
            return await asyncio.wrap_future(bridge.submit(_render(self._setup, order)))
        finally:
            is_over = True
            for task in under_way:
                task.cancel()

    def _still_empty(self, outcome: Outcome) -> FetchError:
        hint = "Look for the same content in the site's API, feed or sitemap."
        if self._requests.refused:
            hint = f"The guard refused {self._requests.refused} of its requests. {hint}"
        elif self._requests.lacks_content:
            hint = f"The site failed to answer some of its requests, so try again later. {hint}"
        elif self._requests.ran_out or not outcome.is_complete:
            hint = f"It ran out of time, requests or bytes; see `limits`. {hint}"
        return FetchError(
            "needs_javascript", "The page showed no content even after its scripts had run.", hint
        )
