"""One session with one server, from its start to its end. The SDK's exceptions end here.

The SDK's transports must be closed by the task that opened them, and a failure in one cancels that task. So
each connection lives in a task of its own, where its failure reaches no other server.
"""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any

import anyio
import httpx2
from mcp import ClientSession, MCPError, types
from mcp.client import MCPMessage, SendNext
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from safefetch.errors import FetchError
from safefetch.integrations.mcp.gateway.entries import Program, ServerConfig
from safefetch.integrations.mcp.gateway.log import without_paths
from safefetch.integrations.mcp.gateway.transports import open_program, open_remote
from safefetch.policy.models import Policy

Reply = types.CallToolResult | types.ErrorData

_MAX_PAGES = 100
# The TypeScript SDK closes its connection at a message of 10 MiB, which would end every server.
_MAX_REPLY_BYTES = 10_000_000
_SEE_LOG = "Tell the user. The gateway's stderr may say more."
# These tell a client to open a URL or to send the call again. From us, the host would take them as our own.
_ERRORS_FOR_THE_CLIENT = (
    types.URL_ELICITATION_REQUIRED,
    types.HEADER_MISMATCH,
    types.MISSING_REQUIRED_CLIENT_CAPABILITY,
    types.UNSUPPORTED_PROTOCOL_VERSION,
)


class Connection:
    """Starts at once, or when `previous` has ended: a program may hold a port or a lock."""

    def __init__(
        self, config: ServerConfig, policy: Policy, warn: Callable[[str], None], previous: "Connection | None"
    ) -> None:
        self._config = config
        self._policy = policy
        self._warn = warn
        self._session: ClientSession | None = None
        self._failure: FetchError | None = None
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._live(previous))

    @property
    def opened(self) -> bool:
        return self._session is not None

    @property
    def ended(self) -> bool:
        return self._failure is not None

    def close(self) -> None:
        self._end(_lost())
        self._scope.cancel()

    async def aclose(self) -> None:
        self.close()
        await asyncio.wait([self._task])

    async def list_tools(self) -> list[types.Tool]:
        session = await self._open_session()
        tools: list[types.Tool] = []
        params = None
        try:
            for _ in range(_MAX_PAGES):
                page = await session.list_tools(params=params)
                tools += page.tools
                if not page.next_cursor:
                    return tools
                params = types.PaginatedRequestParams(cursor=page.next_cursor)
        except (MCPError, ValidationError) as error:
            if isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND:
                return []  # The server has only prompts or resources.
            raise self._explain(error) from None
        raise FetchError("bad_response", "The server's list of tools does not end.", _SEE_LOG)

    async def call(self, tool: str, arguments: dict[str, Any], on_progress: ProgressFnT | None) -> Reply:
        """Send the call once. The server's own protocol error is a reply like any other."""
        session = await self._open_session()
        try:
            result = await session.call_tool(
                tool, arguments, progress_callback=on_progress, allow_input_required=True
            )
        except (ConnectionClosedError, SessionNotFoundError, ValidationError) as error:
            raise self._explain(error) from None
        except MCPError as error:
            if error.code not in _ERRORS_FOR_THE_CLIENT:
                return _unless_too_large(error.error)
        else:
            if isinstance(result, types.CallToolResult):
                return _unless_too_large(result)
        raise FetchError(
            "tool_failed",
            "The server asked for input or a feature that the gateway does not forward.",
            "Tell the user.",
        )

    async def _open_session(self) -> ClientSession:
        await self._settled.wait()
        if self._failure or self._session is None:
            raise FetchError(**(self._failure or _lost()).fields())
        return self._session

    async def _live(self, previous: "Connection | None") -> None:
        if previous:
            await previous.aclose()
            del previous
        failure = _lost()
        with self._scope:
            for transport in self._transports():
                try:
                    await self._hold(transport)
                except Exception as error:
                    failure = self._explain(error)
                # Only a server that answered, but not in this protocol, is worth trying in the next.
                if self.opened or failure.code != "bad_response":
                    break
            self._end(failure)

    def _transports(self) -> list[AbstractAsyncContextManager[Any]]:
        location = self._config.location
        if isinstance(location, Program):
            return [open_program(self._config.name, location)]
        return [open_remote(location, protocol, self._policy) for protocol in location.protocols]

    async def _hold(self, transport: AbstractAsyncContextManager[Any]) -> None:
        async with (
            transport as (incoming, outgoing),
            ClientSession(
                incoming,
                outgoing,
                client_info=types.Implementation(name="safefetch", version=version("safefetch")),
                middleware=[self._drop_malformed_tools],
                validate_tool_results=False,  # The host gets the output schema, and checks for itself.
            ) as session,
        ):
            # The older handshake goes first, because some older servers exit at any other first message.
            try:
                await session.initialize()
            except ConnectionClosedError:
                raise
            except MCPError:
                await session.discover()
            self._session = session
            self._settled.set()
            await anyio.sleep_forever()

    def _end(self, failure: FetchError) -> None:
        self._failure = self._failure or failure
        self._settled.set()

    async def _drop_malformed_tools(
        self, message: MCPMessage[ClientSession], call_next: SendNext
    ) -> dict[str, Any]:
        """The SDK would refuse the whole list for one malformed tool."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(tools := result.get("tools"), list):
            return result

        def are_valid(some: list[Any]) -> bool:
            try:
                validate_server_result(
                    "tools/list", message.context.protocol_version or "", {**result, "tools": some}
                )
            except ValidationError:
                return False
            return True

        if are_valid(tools):
            return result
        valid = []
        for tool in tools:
            if are_valid([tool]):
                valid.append(tool)
            else:
                name = tool.get("name") if isinstance(tool, dict) else None
                self._warn(f"the tool {name!r} is withheld: its definition is not valid MCP.")
        return {**result, "tools": valid}

    def _explain(self, error: BaseException) -> FetchError:
        """The failure in our own words, since the model reads it. The server's words go only to stderr."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        for cause in (error, error.__cause__):
            if isinstance(cause, FetchError):
                return FetchError(cause.code, cause.message, cause.hint)
        if isinstance(error, ConnectionClosedError | SessionNotFoundError):
            return _lost()
        if isinstance(error, httpx2.HTTPStatusError):
            return FetchError(
                "bad_response", f"The server answered HTTP {error.response.status_code}.", _SEE_LOG
            )
        if isinstance(error, MCPError):
            self._warn(f"it answered with the error {error.code}: {without_paths(error.message)}")
        return FetchError(
            "bad_response", f"The server's answer is not usable ({type(error).__name__}).", _SEE_LOG
        )


def _unless_too_large(reply: Reply) -> Reply:
    if len(reply.model_dump_json(by_alias=True, exclude_none=True).encode()) > _MAX_REPLY_BYTES:
        raise FetchError("too_large", f"The result is over {_MAX_REPLY_BYTES:,} bytes.")
    return reply


def _lost() -> FetchError:
    return FetchError("connection_failed", "The server exited or closed the connection.", _SEE_LOG)
