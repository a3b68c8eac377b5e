"""Opening the service's socket, and running uvicorn on it until a signal asks it to stop."""

import asyncio
import ipaddress
import math
import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from typing import cast

import uvicorn
from starlette.types import ASGIApp

from safefetch.errors import FetchError
from safefetch.service.accepting import accept, affordable_connections
from safefetch.service.admission import BODY_SECONDS
from safefetch.service.connection import MAX_HEAD_BYTES, PIECE_BYTES, Connection, with_timeouts
from safefetch.service.tokens import Tokens

_BACKLOG = 2048


def bind_address(host: str, tokens: Tokens) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """The address to listen on. It must be a literal: a name could resolve to anything."""
    host = host.strip().strip("[]").lower()
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise FetchError(
            "invalid_arguments", "--host must be an IP address or localhost.", "Names go in --allowed-host."
        ) from None
    if not address.is_loopback and not tokens:
        raise FetchError(
            "invalid_arguments",
            f"Refusing to listen on {address} without bearer tokens: anyone could fetch through it.",
            "Set SAFEFETCH_TOKENS or pass --token-file.",
        )
    return address


def listen(host: str, port: int, tokens: Tokens) -> socket.socket:
    address = bind_address(host, tokens)
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(address), port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise FetchError(
            "invalid_arguments",
            f"Cannot listen on {address} port {port}: {os.strerror(error.errno or 0)}.",
            "Choose another --host or --port.",
        ) from None
    # asyncio sets this only on sockets that it made. Without it, each response waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # The kernel would otherwise take megabytes of each reply, and hide a slow reader's progress for as long.
    with suppress(AttributeError, OSError):  # Windows has no such option.
        # A Python built against old Linux headers, as conda's is, lacks the option's name.
        option = 25 if sys.platform == "linux" else socket.TCP_NOTSENT_LOWAT
        listener.setsockopt(socket.IPPROTO_TCP, option, PIECE_BYTES)
    return listener


class Server(uvicorn.Server):
    """uvicorn, serving the connections that we accept from `listener`."""

    def __init__(
        self, app: ASGIApp, listener: socket.socket, max_connections: int, drain_seconds: int
    ) -> None:
        config = uvicorn.Config(
            with_timeouts(app),
            h11_max_incomplete_event_size=MAX_HEAD_BYTES,
            interface="asgi3",
            loop="asyncio",
            ws="none",
            lifespan="on",
            log_config=None,
            log_level="error",  # Its warnings are about malformed requests, which anyone can send.
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=drain_seconds,
        )
        super().__init__(config)
        self._listener = listener
        self._cap = affordable_connections(max_connections)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets=[])  # Given no sockets, uvicorn accepts nothing itself.
        connect = partial(Connection, self.config, self.server_state)
        opened = cast(set[Connection], self.server_state.connections)
        self._accepting = asyncio.create_task(accept(self._listener, connect, opened, self._cap))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._accepting.cancel()
        with suppress(asyncio.CancelledError):
            await self._accepting
        await super().shutdown(sockets=[self._listener])


def serve(app: ASGIApp, listener: socket.socket, fetch_timeout: float, max_connections: int) -> None:
    """Serve until SIGTERM or Ctrl-C, then stop accepting and finish every request already taken."""
    longest_request = BODY_SECONDS + 2 * fetch_timeout  # its body, its wait in the queue, its fetch
    server = Server(app, listener, max_connections, drain_seconds=math.ceil(longest_request))
    # uvicorn raises the signal again after draining. With this handler, a clean stop exits with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    server.run()
