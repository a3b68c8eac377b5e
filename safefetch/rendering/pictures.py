"""Records a page whose scripts have been stopped: one snapshot, and pictures with and without its text."""

import asyncio
from contextlib import suppress
from itertools import compress
from time import monotonic

from safefetch.extraction.css.quantities import SCREEN_HEIGHT, SCREEN_WIDTH
from safefetch.extraction.rendered.record import PICTURE_SCALE, STYLES, Record, View
from safefetch.rendering.devtools import CommandFailed, Fields
from safefetch.rendering.interception import Interception
from safefetch.rendering.tab import Tab

_MOST_HEIGHT = 16_000
_MOST_PANE_VIEWS = 8
_PICTURE_SECONDS = 2.0


async def record(
    tab: Tab, requests: Interception, frames: list[str], *, strict: bool, until: float
) -> Record:
    """`frames` are those to read, the top one first. `until` is when to do without further pictures."""
    requests.picture_mark = tab.mark
    await _in_each(tab, frames, "holdStill")
    if any(await _in_each(tab, frames, "loadPictures")):
        patience = min(_PICTURE_SECONDS, (until - monotonic()) / 3)
        await _wait_for_pictures(tab, requests, patience)
    page, *prepared = await asyncio.gather(
        *(tab.ask("annotate", [frame == tab.top, not strict], frame=frame) for frame in frames)
    )
    snapshot = await tab.call_unparsed(
        "DOMSnapshot.captureSnapshot", computedStyles=STYLES, includePaintOrder=True
    )
    views = await take_views(tab, frames, page, until) if page else ()
    return Record(snapshot, tuple(views), tab.mark, frozenset(compress(frames[1:], prepared)))


async def _in_each(tab: Tab, frames: list[str], function: str, argument: object = None) -> list[object]:
    return list(await asyncio.gather(*(tab.ask(function, argument, frame=frame) for frame in frames)))


async def _wait_for_pictures(tab: Tab, requests: Interception, seconds: float) -> None:
    began = monotonic()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while True:
                await asyncio.sleep(0.04)
                if not any(start >= began - 0.5 for start, _ in requests.pending.values()):
                    break
    tab.send("Emulation.setVirtualTimePolicy", policy="advance", budget=100)
    await asyncio.sleep(0.04)


async def take_views(tab: Tab, frames: list[str], page: Fields, until: float) -> list[View]:
    """The whole page as it stands, and then its first screen with what lies over it gone, and scrolled."""
    views: list[View] = []

    async def add(height: float, pane_scroll: float, is_uncovered: bool) -> None:
        with_text = await _picture(tab, page["left"], height)
        await _in_each(tab, frames, "showText", False)
        views.append(View(with_text, await _picture(tab, page["left"], height), pane_scroll, is_uncovered))
        await _in_each(tab, frames, "showText", True)

    with suppress(TimeoutError, CommandFailed):
        async with asyncio.timeout(until - monotonic()):
            await add(min(page["height"], _MOST_HEIGHT), 0, False)
            await tab.ask("uncover")
            for stop in [0] * bool(page["overlays"]) + page["paneStops"][:_MOST_PANE_VIEWS]:
                await add(SCREEN_HEIGHT, await tab.ask("scroll", [0, stop]) or 0, True)
    return views


async def _picture(tab: Tab, left: float, height: float) -> bytes:
    return await tab.call_unparsed(
        "Page.captureScreenshot",
        clip={"x": left, "y": 0, "width": SCREEN_WIDTH, "height": height, "scale": PICTURE_SCALE},
        captureBeyondViewport=height > SCREEN_HEIGHT,
        optimizeForSpeed=True,
    )
