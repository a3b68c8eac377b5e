"""The message streams to one server: a child process's pipes, or HTTPS through the guard."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from safefetch.errors import FetchError
from safefetch.fetching.httpx2_errors import GuardError
from safefetch.integrations.mcp.gateway.entries import Program, Protocol, Remote
from safefetch.integrations.mcp.gateway.log import relay_stderr
from safefetch.policy.models import Policy

CHILD_MARKER = "SAFEFETCH_GATEWAY"
"""Set for every child, so that a gateway that was started by a gateway can tell, and stop."""

_LAST_WORDS_SECONDS = 0.2


@asynccontextmanager
async def open_program(name: str, program: Program) -> AsyncIterator[Any]:
    """The SDK adds only a few harmless variables of ours, such as PATH and HOME, to the program's own."""
    if program.cwd and not await anyio.Path(program.cwd).is_dir():
        raise FetchError("connection_failed", "Its `cwd` is not a folder.", "Correct its entry.")
    parameters = StdioServerParameters(
        command=program.command, args=program.args, env={**program.env, CHILD_MARKER: "1"}, cwd=program.cwd
    )
    stderr, relay = relay_stderr(name)
    try:
        with stderr:
            async with stdio_client(parameters, stderr) as streams:
                yield streams
    except OSError as error:
        raise FetchError(
            "connection_failed",
            f"Its command could not be run: {os.strerror(error.errno or 0)}.",
            "Give the program's full path in `command`, and its arguments in `args`.",
        ) from None
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(relay.join, _LAST_WORDS_SECONDS)


@asynccontextmanager
async def open_remote(remote: Remote, protocol: Protocol, policy: Policy) -> AsyncIterator[Any]:
    from safefetch.fetching.streaming_transport import StreamingTransport

    client = (_SseClient if protocol == "sse" else httpx2.AsyncClient)(
        transport=StreamingTransport(remote.url, policy),
        headers=httpx2.Headers({"user-agent": policy.network.user_agent}),
        event_hooks={"response": [_refuse_login]},
        max_redirects=policy.limits.max_redirects,
        trust_env=False,  # A proxy from the environment would be used in place of our transport.
    )
    client.headers.update(remote.headers)
    # The transport caps each event, so the SDK's own, lower cap is turned off.
    if isinstance(client, _SseClient):
        with client.session_scope:
            async with sse_client(
                remote.url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=None
            ) as streams:
                yield streams
        if client.failure:
            raise client.failure
    else:
        async with (
            client,
            streamable_http_client(
                remote.url, http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams


class _SseClient(httpx2.AsyncClient):
    """Ends the session when a message cannot be posted. The SDK would stop sending, and wait for ever."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.session_scope = anyio.CancelScope()
        self.failure: httpx2.HTTPError | None = None

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = await super().send(request, **options)
            if response.is_error:
                await response.aclose()
                response.raise_for_status()
        except httpx2.HTTPError as error:
            self.failure = error
            self.session_scope.cancel()
            raise
        return response


async def _refuse_login(response: httpx2.Response) -> None:
    if response.status_code == 401:
        raise GuardError(
            "unauthorized",
            "The server wants a login (HTTP 401).",
            "Give a valid token under `headers` in its entry. The gateway does not do OAuth.",
        )
