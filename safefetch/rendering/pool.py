"""The few browsers of this process. Each shows one page at a time, and waits with a blank tab for the next.

All of it runs on one event loop. Starting a browser and clearing one up are tasks of the pool's, so a call
that is cancelled neither waits for them nor leaves them half done.
"""

import asyncio
import atexit
import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from time import monotonic

from safefetch.errors import FetchError
from safefetch.rendering.devtools import CommandFailed, crashed
from safefetch.rendering.launch import Browser, Setup, launch
from safefetch.rendering.tab import Tab
from safefetch.rendering.visit import Order, Outcome, Visit

_MOST_BROWSERS = 4
_IDLE_SECONDS = 60.0
_MOST_VISITS = 100
"""A browser's own process grows a little with each page."""
_FIRST_TAB_SECONDS, _TAB_SECONDS = 20.0, 5.0


@dataclass(eq=False)
class _Errand:
    setup: Setup
    order: Order
    outcome: "asyncio.Future[Outcome]" = field(default_factory=asyncio.Future)


@dataclass(eq=False)
class _Place:
    """One browser, from before its start until after its end."""

    setup: Setup
    browser: Browser | None = None
    errand: _Errand | None = None
    is_leaving: bool = False

    @property
    def is_busy(self) -> bool:
        return self.errand is not None and not self.errand.outcome.done()


class BrowserPool:
    def __init__(self) -> None:
        self._size = min(max(2, (os.cpu_count() or 1) // 2), _MOST_BROWSERS)
        self._waiting: list[_Errand] = []
        self._places: dict[_Place, asyncio.Task[None]] = {}
        self._news = asyncio.Event()
        self._pid = os.getpid()
        atexit.register(self._end_at_exit)

    async def render(self, setup: Setup, order: Order) -> Outcome:
        self._waiting.append(errand := _Errand(setup, order))
        try:
            self._rouse()
            await asyncio.wait([errand.outcome], timeout=(order.deadline - monotonic()) / 2)
            # With less time than this left, the page would be read before it was done.
            if errand in self._waiting and any(place.errand for place in self._places):
                raise FetchError(
                    "overloaded", "Every browser was busy.", "Try again, with fewer pages at once."
                )
            return await errand.outcome
        finally:
            errand.outcome.cancel()
            with suppress(ValueError):
                self._waiting.remove(errand)

    async def close_idle(self) -> None:
        if idle := [place for place in self._places if not (place.is_busy or self._waiting)]:
            for place in idle:
                place.is_leaving = True
                if place.browser:
                    place.browser.connection.close()
            self._rouse()
            await asyncio.wait([self._places[place] for place in idle], timeout=_TAB_SECONDS)

    def _rouse(self) -> None:
        """Wake the browsers that wait, and start more if those are too few."""
        self._news.set()
        self._news.clear()
        spare = [place.setup for place in self._places if not (place.errand or place.is_leaving)]
        for errand in self._waiting:
            if errand.setup in spare:
                spare.remove(errand.setup)
            elif len(self._places) < self._size:
                place = _Place(errand.setup)
                self._places[place] = asyncio.create_task(self._tend(place))

    async def _tend(self, place: _Place) -> None:
        visits = 0
        try:
            place.browser = browser = await launch(place.setup)
            tab = await asyncio.wait_for(Tab.open(browser.connection), _FIRST_TAB_SECONDS)
            while errand := await self._next_errand(place, browser):
                visits += 1
                await self._serve(place, errand, tab)
                if visits == _MOST_VISITS:
                    break
                async with asyncio.timeout(_TAB_SECONDS):
                    await tab.close()
                    tab = await Tab.open(browser.connection)
        except (FetchError, CommandFailed, TimeoutError) as error:
            # A browser that never worked fails one call, or it would be started again for ever.
            if not (visits or place.is_leaving) and (errand := self._take(place.setup)):
                errand.outcome.set_exception(error if isinstance(error, FetchError) else crashed())
        finally:
            place.is_leaving = True
            if place.browser:
                await place.browser.end()
            del self._places[place]
            self._rouse()

    def _take(self, setup: Setup) -> _Errand | None:
        errand = next((each for each in self._waiting if each.setup == setup), None)
        if errand:
            self._waiting.remove(errand)
        return errand

    async def _next_errand(self, place: _Place, browser: Browser) -> _Errand | None:
        """None if the browser has died, has been idle for long, or must make room for another kind."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_IDLE_SECONDS):
                while not (place.is_leaving or browser.connection.lost.done()):
                    kinds = [each.setup for each in self._places]
                    if len(kinds) == self._size and self._waiting and self._waiting[0].setup not in kinds:
                        return None
                    if errand := self._take(place.setup):
                        return errand
                    await self._news.wait()
        return None

    async def _serve(self, place: _Place, errand: _Errand, tab: Tab) -> None:
        place.errand = errand
        visit = asyncio.create_task(Visit(tab, errand.order).run())
        await asyncio.wait((visit, errand.outcome), return_when=asyncio.FIRST_COMPLETED)
        place.errand = None
        if errand.outcome.done():  # The call has ended.
            visit.cancel()
            await asyncio.gather(visit, return_exceptions=True)
        elif error := visit.exception():
            errand.outcome.set_exception(error)
        else:
            errand.outcome.set_result(visit.result())

    def _end_at_exit(self) -> None:
        """A keeper would notice by itself, but only after this process had gone."""
        places = list(self._places) if os.getpid() == self._pid else []
        keepers = [place.browser.keeper for place in places if place.browser]
        for keeper in keepers:
            keeper.terminate()
        for keeper in keepers:
            with suppress(subprocess.TimeoutExpired):
                keeper.wait(2)


@cache
def _pool_of(pid: int) -> BrowserPool:
    return BrowserPool()


def browser_pool() -> BrowserPool:
    """The child of a fork has its own. Call this on the loop that the pool is to run on."""
    return _pool_of(os.getpid())
