"""One page in one tab: load it, wait for it, stop its scripts, and record it."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic

from safefetch.extraction.rendered.record import Record
from safefetch.rendering import pictures
from safefetch.rendering.devtools import CommandFailed, Fields, crashed
from safefetch.rendering.interception import Answer, Answerer, Interception
from safefetch.rendering.settling import Settling
from safefetch.rendering.tab import Tab

_MOST_FRAMES = 50
_MOST_SETTLING_SECONDS = 10.0
_SETTLING_SHARE, _PICTURES_SHARE = 0.5, 0.75
"""Of the time that the call has left. The rest is for reading the record."""


@dataclass(frozen=True)
class Order:
    url: str
    """With the fragment."""
    page: Answer
    ask: Answerer
    strict: bool
    deadline: float
    """When the call ends, by `time.monotonic`."""


@dataclass(frozen=True)
class Outcome:
    record: Record | None
    """None if the page left for `navigation` as it loaded."""
    navigation: str | None
    is_complete: bool


class Visit:
    def __init__(self, tab: Tab, order: Order) -> None:
        self._tab, self._order = tab, order
        self._requests = Interception(tab.connection, tab.top, order.page, order.ask, strict=order.strict)
        self._settling = Settling(tab, self._requests)
        self._crashed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._half_run: set[str] = set()
        """The frames whose own scripts have not all had their turn, and may yet hide something."""
        self._runs_scripts = True
        self._arrived = asyncio.Event()

    async def run(self) -> Outcome:
        self._tab.connection.listener = self._on_event
        steps = asyncio.create_task(self._steps())
        try:
            # A renderer that has crashed leaves commands unanswered.
            ends = (steps, self._crashed, self._tab.connection.lost)
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if self._requests.failure:
                raise self._requests.failure
            if not steps.done() or isinstance(steps.exception(), CommandFailed):
                raise crashed()
            return steps.result()
        finally:
            self._tab.connection.listener = None
            self._requests.fail_pending()
            steps.cancel()
            await asyncio.gather(steps, return_exceptions=True)

    async def _steps(self) -> Outcome:
        tab, requests, started = self._tab, self._requests, monotonic()
        seconds = self._order.deadline - started
        is_settled = False
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds * _SETTLING_SHARE, _MOST_SETTLING_SECONDS)):
                # `Page.navigate` would leave the blank page in the history, for a script to go back to.
                tab.send("Runtime.evaluate", expression=f"location.replace({json.dumps(self._order.url)})")
                await self._arrived.wait()
                await self._settling.run()
                is_settled = True
        if requests.navigation and not self._settling.has_content:
            return Outcome(None, requests.navigation, True)
        is_complete = is_settled and not requests.pending and not requests.is_flooded
        await self._stop_scripts()
        frames = [
            tab.top,
            *(each for each in requests.frames if each != tab.top and each not in self._half_run),
        ]
        until = started + seconds * _PICTURES_SHARE
        record = await pictures.record(
            tab, requests, frames[:_MOST_FRAMES], strict=self._order.strict, until=until
        )
        record = replace(record, frames=record.frames - self._half_run)  # A document may have come since.
        return Outcome(record, requests.navigation, is_complete and len(frames) <= _MOST_FRAMES)

    async def _stop_scripts(self) -> None:
        """A script in an endless loop never sees that scripts are off, and several may be in line to run."""
        self._runs_scripts = False
        # Only the second command waits for the page's thread.
        stopped = asyncio.gather(
            self._tab.call("Emulation.setScriptExecutionDisabled", value=True),
            self._tab.call_unparsed("Page.getFrameTree"),
        )
        try:
            while (await asyncio.wait([stopped], timeout=0.3))[1]:
                self._tab.send("Runtime.terminateExecution")
                self._requests.fail_pending()  # A synchronous request holds the thread as a loop does.
        except asyncio.CancelledError:
            stopped.cancel()
            raise
        finally:
            await stopped

    def _on_event(self, name: str, event: Fields, session: str) -> None:
        if name == "Fetch.requestPaused":
            self._requests.on_paused(event)
        elif session != self._tab.session:
            return
        elif name == "Page.frameAttached":
            self._requests.attach(event["frameId"], event["parentFrameId"])
        elif name == "Page.frameDetached":
            self._requests.frames.pop(event["frameId"], None)
            self._half_run.discard(event["frameId"])
        elif name == "Page.frameNavigated":
            self._half_run.add(event["frame"]["id"])
            self._arrived.set()
        elif name == "Page.lifecycleEvent" and event["name"] == "DOMContentLoaded" and self._runs_scripts:
            self._half_run.discard(event["frameId"])
        elif name == "Page.javascriptDialogOpening":
            self._tab.send("Page.handleJavaScriptDialog", accept=False)
        elif name == "Emulation.virtualTimeBudgetExpired":
            self._settling.on_tick_ended()
        elif name in ("Inspector.targetCrashed", "Inspector.detached") and not self._crashed.done():
            self._crashed.set_result(None)
