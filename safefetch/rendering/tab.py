"""A blank page in a context of its own. Its cookies, storage and processes end with the context."""

import asyncio
import secrets
from functools import cache
from importlib.resources import files
from typing import Any, Self

from safefetch.extraction.css.quantities import SCREEN_HEIGHT, SCREEN_WIDTH
from safefetch.rendering.devtools import CommandFailed, Connection, Fields


@cache
def _scripts() -> str:
    paths = (
        files(__package__) / "scripts" / f"{name}.js" for name in ("elements", "moving", "pictures", "notes")
    )
    return "(mark) => {" + "".join(path.read_text(encoding="utf-8") for path in paths) + "return commands; }"


class Tab:
    def __init__(self, connection: Connection, context: str, top: str, session: str) -> None:
        self.connection, self.session, self._context = connection, session, context
        self.top = top
        """The id of its main frame."""
        self.mark = f"sf{secrets.token_hex(6)}"
        self._worlds: dict[str, int] = {}

    @classmethod
    async def open(cls, connection: Connection) -> Self:
        context = (await connection.call("Target.createBrowserContext"))["browserContextId"]
        await connection.call("Browser.setDownloadBehavior", behavior="deny", browserContextId=context)
        target = await connection.call("Target.createTarget", url="about:blank", browserContextId=context)
        session = await connection.call("Target.attachToTarget", targetId=target["targetId"], flatten=True)
        tab = cls(connection, context, target["targetId"], session["sessionId"])
        connection.listener = tab._end_browser_on_crash
        screen = {"width": int(SCREEN_WIDTH), "height": int(SCREEN_HEIGHT)}
        await asyncio.gather(
            tab.call("Page.enable"),
            tab.call("Page.setLifecycleEventsEnabled", enabled=True),
            tab.call("Emulation.setDeviceMetricsOverride", **screen, deviceScaleFactor=1, mobile=False),
            tab.call(
                "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "light"}]
            ),
        )
        # With no network interface the browser says that it is offline, and applications believe it.
        tab.send(
            "Network.overrideNetworkState",
            offline=False,
            latency=1,
            downloadThroughput=-1,
            uploadThroughput=-1,
        )
        return tab

    def _end_browser_on_crash(self, name: str, event: Fields, session: str) -> None:
        """A tab that dies as it waits would never load its page, so its browser is replaced."""
        if name == "Inspector.targetCrashed" and session == self.session:
            self.connection.close()

    async def close(self) -> None:
        """This also ends a renderer that hangs."""
        await self.connection.call("Target.disposeBrowserContext", browserContextId=self._context)

    def send(self, method: str, **parameters: Any) -> None:
        self.connection.send(method, self.session, **parameters)

    async def call(self, method: str, **parameters: Any) -> Fields:
        return await self.connection.call(method, self.session, **parameters)

    async def call_unparsed(self, method: str, **parameters: Any) -> bytes:
        return await self.connection.call_unparsed(method, self.session, **parameters)

    async def ask(self, function: str, argument: object = None, *, frame: str = "") -> Any:
        """Call a command of scripts/ in a frame. The result is None if it failed, or the frame is gone."""
        frame = frame or self.top
        try:
            if frame not in self._worlds:
                world = await self.call("Page.createIsolatedWorld", frameId=frame, worldName=self.mark)
                start = f"void (globalThis.{self.mark} ??= ({_scripts()})('{self.mark}'))"
                await self.call("Runtime.evaluate", expression=start, contextId=world["executionContextId"])
                self._worlds[frame] = world["executionContextId"]
            answer = await self.call(
                "Runtime.callFunctionOn",
                functionDeclaration=f"(argument) => {self.mark}.{function}(argument)",
                arguments=[{"value": argument}],
                executionContextId=self._worlds[frame],
                returnByValue=True,
            )
        except CommandFailed:
            answer = {"exceptionDetails": None}
        if "exceptionDetails" in answer:
            self._worlds.pop(frame, None)
            return None
        return answer["result"].get("value")
