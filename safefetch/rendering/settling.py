"""Waits until a page has shown what it is going to show.

The `load` event comes before most applications have any content. So this waits for the page's requests, and
then runs its clock fast, with real frames drawn in between: a quiet spell alone misses timers, and a fast
clock alone misses animation frames. Then it scrolls through the page, as a reader would.
"""

import asyncio
from time import monotonic

from safefetch.extraction.html.stand_ins import says_loading
from safefetch.rendering.devtools import Fields
from safefetch.rendering.interception import Interception
from safefetch.rendering.tab import Tab

_FRAME_SECONDS = 0.017
_QUIET_SECONDS = 0.08
_TICK_MILLISECONDS = 500
_TICKS = 10
"""Timers of up to five seconds fire."""
_QUIET_TICKS = 3
_MOST_TICKS = 20
_RESTLESS_SECONDS = 1.0
"""A page that never stops changing, as a ticker does, is taken to be done after this long."""
_EMPTY_SECONDS = 2.0
_STRAGGLER_SECONDS = 3.0
_STREAM_SECONDS = 0.3
_ENOUGH_TEXT = 200


class Settling:
    def __init__(self, tab: Tab, requests: Interception) -> None:
        self.has_content = False
        """The page has settled once, and all that remains is to scroll through it."""
        self._tab, self._requests = tab, requests
        self._tick_ended = asyncio.Event()
        self._state: object = None
        self._probe: Fields = {}

    def on_tick_ended(self) -> None:
        self._tick_ended.set()

    async def run(self) -> None:
        """The caller cancels this if it takes too long."""
        await self._wait_for_quiet()
        if self._requests.navigation:
            return
        await self._run_clock(_TICKS)
        await self._wait_while_empty()
        self.has_content = True
        if stops := await self._tab.ask("planScroll"):
            for stop in [*stops, [0, 0]]:
                await self._tab.ask("scroll", stop)
                await asyncio.sleep(_FRAME_SECONDS)
                await self._tick(_TICK_MILLISECONDS // 5)
                await self._wait_for_requests()
            await self._run_clock(1)

    async def _wait_for_quiet(self) -> None:
        quiet_since = restless_since = monotonic()
        while not self._requests.navigation:
            if await self._wait_for_requests():
                restless_since = monotonic()
            if await self._has_changed():
                quiet_since = monotonic()
            if monotonic() >= min(quiet_since + _QUIET_SECONDS, restless_since + _RESTLESS_SECONDS):
                return
            await asyncio.sleep(_FRAME_SECONDS)

    async def _run_clock(self, least: int) -> None:
        quiet = 0
        for tick in range(1, _MOST_TICKS + 1):
            before = self._probe
            await self._tick(_TICK_MILLISECONDS)
            await self._wait_for_requests()
            has_changed = await self._has_changed()
            # A frame takes real time, which a page that does nothing has no use for.
            if has_changed or self._probe != before or len(self._requests.frames) > 1 or not quiet:
                await asyncio.sleep(_FRAME_SECONDS)
                await self._wait_for_requests()
                has_changed |= await self._has_changed()
            is_animating = self._probe.get("animationFrames") != before.get("animationFrames")
            quiet = 0 if has_changed or is_animating else quiet + 1
            if tick >= least and quiet >= min(least, _QUIET_TICKS):
                return

    async def _wait_while_empty(self) -> None:
        """A fast clock does not hurry a worker, a database or a compiler that the page is waiting for."""
        end = monotonic() + _EMPTY_SECONDS
        while monotonic() < end and not self._requests.navigation:
            text = await self._first_text()
            if text and not (len(text) < _ENOUGH_TEXT and any(map(says_loading, text.splitlines()))):
                return
            await asyncio.sleep(_QUIET_SECONDS)
            await self._run_clock(_QUIET_TICKS)

    async def _first_text(self) -> str:
        return str(await self._tab.ask("firstText", _ENOUGH_TEXT) or "")

    async def _tick(self, milliseconds: int) -> None:
        """The clock waits for requests, so that a page's own time limits do not end them."""
        self._tick_ended.clear()
        policy = "pauseIfNetworkFetchesPending"
        while not self._tick_ended.is_set():
            # Without the last setting, a page that always has a task to run would hold the clock for ever.
            self._tab.send(
                "Emulation.setVirtualTimePolicy",
                policy="advance" if self._requests.pending else policy,
                budget=milliseconds,
                maxVirtualTimeTaskStarvationCount=100,
            )
            try:
                await asyncio.wait_for(self._tick_ended.wait(), 0.1)
            except TimeoutError:
                await self._wait_for_requests()
                await self._tab.ask("probe")  # This returns once the page's current task has.
                policy = "advance"
                await asyncio.sleep(_FRAME_SECONDS)

    async def _has_changed(self) -> bool:
        self._probe = await self._tab.ask("probe") or {}
        is_loaded = self._probe.get("loaded")
        before, self._state = self._state, (self._probe.get("changes"), is_loaded, self._requests.answered)
        return before != self._state or not (self._requests.pending or is_loaded)

    async def _wait_for_requests(self) -> bool:
        """Whether any was waited for. A long poll never ends, so a page with text waits only so long."""
        waited = False
        while pending := self._requests.pending:
            ends = (
                began + (_STREAM_SECONDS if is_stream else _STRAGGLER_SECONDS)
                for began, is_stream in pending.values()
            )
            if max(ends) < monotonic() and len(await self._first_text()) >= _ENOUGH_TEXT:
                break
            await asyncio.wait(pending, timeout=0.1)
            waited = True
        return waited
