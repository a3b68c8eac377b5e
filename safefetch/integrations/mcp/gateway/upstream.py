"""One server behind the gateway: its pinned tools, and a connection that is replaced when it dies."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from mcp import types
from mcp.shared.dispatcher import ProgressFnT

from safefetch.errors import FetchError
from safefetch.integrations.mcp.gateway import log
from safefetch.integrations.mcp.gateway.connection import Connection, Reply
from safefetch.integrations.mcp.gateway.entries import ServerConfig
from safefetch.integrations.mcp.gateway.pins import Pins
from safefetch.policy.models import Policy

MAX_STARTS = 4
_STARTS_WINDOW_SECONDS = 300
_START_SECONDS = 120  # `npx` and `uvx` may have to download the server first.
_REMEMBERED_WARNINGS = 1000


class Upstream:
    """`on_listed` is awaited after each list of tools that the server gives."""

    def __init__(
        self,
        config: ServerConfig,
        policy: Policy,
        timeout: float,
        on_listed: Callable[["Upstream", Pins], Awaitable[None]],
    ) -> None:
        self.name = config.name
        self.pins: Pins | None = None
        self._config = config
        self._policy = policy
        self._timeout = timeout
        self._on_listed = on_listed
        self._connection: Connection | None = None
        self._starts: deque[float] = deque(maxlen=MAX_STARTS)
        self._check: asyncio.Task[None] | None = None
        self._calls_running = 0
        self._warned: deque[str] = deque(maxlen=_REMEMBERED_WARNINGS)
        self._closed = False

    @property
    def check(self) -> "asyncio.Task[None] | None":
        """The check that is under way, if there is one."""
        return self._check if self._check and not self._check.done() else None

    def start_check(self) -> "asyncio.Task[None]":
        """List the tools in the background, and start the server first if need be."""
        self._check = self.check or asyncio.create_task(self._run_check())
        return self._check

    def withholds(self, tool: str) -> FetchError | None:
        """The refusal for a tool that may not be called."""
        if self.pins and (reason := self.pins.withheld.get(tool)):
            return FetchError(
                "tool_failed",
                f"Not run: this tool is withheld, because {reason}.",
                "Tell the user, who can review the server and then restart the gateway.",
            )
        return None

    async def call(self, tool: str, arguments: dict[str, Any], on_progress: ProgressFnT | None) -> Reply:
        deadline = anyio.current_time() + self._timeout
        connection = await self._compare_tools(deadline)
        if refusal := self.withholds(tool):
            raise refusal
        self._calls_running += 1
        try:
            with anyio.CancelScope(deadline=deadline):
                return await connection.call(tool, arguments, on_progress)
            raise _too_slow()
        except FetchError as error:
            self.warn(f"a call failed. {error.message}")
            hint = "The call may have taken effect, and was not sent again. Check before you repeat it."
            raise FetchError(error.code, error.message, hint, retryable=False) from None
        finally:
            self._calls_running -= 1

    def warn(self, message: str) -> None:
        """Say each thing once, since every call lists the tools again."""
        if message not in self._warned and not self._closed:
            self._warned.append(message)
            log.warn(f"{self.name}: {message}")

    async def aclose(self) -> None:
        self._closed = True
        if self._connection:
            await self._connection.aclose()
        if self.check:
            await asyncio.wait([self.check])

    async def _run_check(self) -> None:
        try:
            await self._compare_tools(anyio.current_time() + _START_SECONDS)
        except FetchError as error:
            self.warn(f"its tools could not be listed. {error}")

    async def _compare_tools(self, deadline: float) -> Connection:
        with anyio.CancelScope(deadline=deadline) as scope:
            connection, listed = await self._list_tools()
        if scope.cancelled_caught:
            self._close_if_stuck()
            raise _too_slow()
        tools = [tool for tool in listed if self._config.offers(tool.name)]
        if self.pins is None:
            self.pins = Pins(tools)
        else:
            self.pins.compare(tools)
        for name, reason in self.pins.withheld.items():
            self.warn(f"the tool {name!r} is withheld: {reason}.")
        await self._on_listed(self, self.pins)
        return connection

    async def _list_tools(self) -> tuple[Connection, list[types.Tool]]:
        """Listing has no effect, so it is here that a dead server is found out and tried again."""
        connection = self._connection
        if connection and not connection.ended:
            was_open = connection.opened
            try:
                return connection, await connection.list_tools()
            except FetchError:
                # A new connection would cut off the calls that still run on this one.
                if not was_open or self._calls_running:
                    raise
        if self._connection is None or self._connection is connection:
            self._connection = self._connect()
        connection = self._connection
        return connection, await connection.list_tools()

    def _connect(self) -> Connection:
        now = time.monotonic()
        if self._closed:
            raise FetchError("connection_failed", "The gateway is stopping.")
        if len(self._starts) == MAX_STARTS and (wait := self._starts[0] + _STARTS_WINDOW_SECONDS - now) > 0:
            raise FetchError(
                "connection_failed",
                "The server keeps failing, and is not started again for now.",
                "Tell the user, and go on without it.",
                retry_after=round(wait),
            )
        if self._starts:
            log.warn(f"{self.name}: starting it again.")
        self._starts.append(now)
        return Connection(self._config, self._policy, self.warn, self._connection)

    def _close_if_stuck(self) -> None:
        """A server that is silent because it is busy with a call, or is still starting, is left alone."""
        if self._connection and not self._calls_running:
            overdue = time.monotonic() - self._starts[-1] >= _START_SECONDS
            if self._connection.opened or overdue:
                self._connection.close()


def _too_slow() -> FetchError:
    return FetchError(
        "deadline_exceeded", "The server did not answer in time.", "Try again, or raise `--tool-timeout`."
    )
