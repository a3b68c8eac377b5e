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

from safefetch.errors import FetchError
from safefetch.rendering.devtools import CommandFailed, crashed
from safefetch.rendering.launch import Browser, Setup, launch
from safefetch.rendering.tab import Tab
from safefetch.rendering.visit import Order, Outcome, Visit

_MOST_BROWSERS = 4
_IDLE_SECONDS = 60.0
_MOST_VISITS = 100
"""A browser's own process grows a little with each page."""
_TAB_SECONDS = 5.0


@dataclass(eq=False)
class _Errand:
    setup: Setup
    order: Order
    outcome: "asyncio.Future[Outcome]" = field(default_factory=asyncio.Future)


class BrowserPool:
    def __init__(self) -> None:
        self._size = min(max(2, (os.cpu_count() or 1) // 2), _MOST_BROWSERS)
        self._waiting: list[_Errand] = []
        self._tenders: dict[asyncio.Task[None], Setup] = {}
        """One task for each browser, from its start to its end."""
        self._busy: set[asyncio.Task[None]] = set()
        self._browsers: set[Browser] = set()
        self._news = asyncio.Event()
        self._pid = os.getpid()
        atexit.register(self._end_at_exit)

    async def render(self, setup: Setup, order: Order) -> Outcome:
        self._waiting.append(errand := _Errand(setup, order))
        try:
            self._rouse()
            return await errand.outcome
        finally:
            with suppress(ValueError):
                self._waiting.remove(errand)

    async def close_idle(self) -> None:
        if idle := [task for task in self._tenders if task not in self._busy and not self._waiting]:
            for task in idle:
                if not task.cancelling():
                    task.cancel()
            await asyncio.wait(idle)

    def _rouse(self) -> None:
        self._news.set()
        self._news.clear()
        spare = [
            setup for task, setup in self._tenders.items() if not (task in self._busy or task.cancelling())
        ]
        for errand in self._waiting:
            if errand.setup in spare:
                spare.remove(errand.setup)
            elif len(self._tenders) < self._size:
                task = asyncio.create_task(self._tend(errand.setup))
                self._tenders[task] = errand.setup
                task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._tenders[task]
        self._rouse()

    async def _tend(self, setup: Setup) -> None:
        browser, visits = None, 0
        try:
            self._browsers.add(browser := await launch(setup))
            tab = await asyncio.wait_for(Tab.open(browser.connection), 4 * _TAB_SECONDS)
            while errand := await self._next_errand(browser):
                visits += 1
                await self._serve(errand, tab)
                async with asyncio.timeout(_TAB_SECONDS):
                    await tab.close()
                    if visits == _MOST_VISITS:
                        break
                    tab = await Tab.open(browser.connection)
        except (FetchError, CommandFailed, TimeoutError) as error:
            # A browser that never worked fails one call, or it would be started again for ever.
            if not visits and (errand := self._take(setup)):
                errand.outcome.set_exception(error if isinstance(error, FetchError) else crashed())
        finally:
            if browser:
                await browser.end()
                self._browsers.discard(browser)

    def _take(self, setup: Setup) -> _Errand | None:
        errand = next(
            (each for each in self._waiting if each.setup == setup and not each.outcome.done()), None
        )
        if errand:
            self._waiting.remove(errand)
        return errand

    async def _next_errand(self, browser: Browser) -> _Errand | None:
        """None if the browser has died, has been idle for long, or must make room for another kind."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_IDLE_SECONDS):
                while not browser.connection.lost.done():
                    kinds = self._tenders.values()
                    if len(kinds) == self._size and self._waiting and self._waiting[0].setup not in kinds:
                        return None
                    if errand := self._take(browser.setup):
                        return errand
                    await self._news.wait()
        return None

    async def _serve(self, errand: _Errand, tab: Tab) -> None:
        tender = asyncio.current_task()
        assert tender
        self._busy.add(tender)
        visit = asyncio.create_task(Visit(tab, errand.order).run())
        try:
            await asyncio.wait((visit, errand.outcome), return_when=asyncio.FIRST_COMPLETED)
            if errand.outcome.done():  # The call has ended.
                visit.cancel()
                await asyncio.gather(visit, return_exceptions=True)
            elif error := visit.exception():
                errand.outcome.set_exception(error)
            else:
                errand.outcome.set_result(visit.result())
        finally:
            self._busy.discard(tender)

    def _end_at_exit(self) -> None:
        """A keeper would notice by itself, but only after this process had gone."""
        keepers = [browser.keeper for browser in list(self._browsers) if os.getpid() == self._pid]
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
