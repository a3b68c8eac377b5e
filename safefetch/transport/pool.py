"""Kept-alive connections, and a limit on how many are in use for each host.

A request waits for a `slot`, `take`s an idle or new connection, and returns it with `give_back`. httpcore
only speaks HTTP on it: dialling and TLS are left to dial.py, so every connection passes the guard.

httpcore's own pool scans its whole queue on every request, so its cost grows with load. This one's does
not. A pool belongs to one event loop.
"""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpcore

from safefetch.policy.models import Policy
from safefetch.policy.urls import Target
from safefetch.transport.dial import Channel, Dialer
from safefetch.transport.parser_feed import ParserFeed

_KEEP_ALIVE_SECONDS = 15.0
_MAX_IDLE = 64
_MAX_HEAD_BYTES = 350_000
"""The most headers that are accepted, and one read of the body that may come with them."""
_FRAMING_BYTES = 65_536
# httpcore requires a context, but the dialer does all of the TLS. This one has no trusted roots, so any
# accidental use of it fails.
_UNUSED_CONTEXT = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

# At DEBUG httpcore logs response headers, which can echo a credential. This drops those of our own requests.
_sending = ContextVar("sending", default=False)
logging.getLogger("httpcore.http11").addFilter(lambda record: not _sending.get())

Route = tuple[str, int, bool]


def route_of(target: Target, policy: Policy) -> Route:
    """Targets with the same route pass the same address checks, so they may share a connection."""
    return target.host, target.port, target.public_only and policy.network.allow_private_addresses


class Connection(httpcore.AsyncNetworkBackend):
    """One HTTP/1.1 connection.

    It is also httpcore's network backend. `connect_tcp` ignores the host that it is given, so httpcore can
    reach this target and no other.
    """

    def __init__(self, target: Target, dialer: Dialer, max_bytes: int) -> None:
        self.channel: Channel | None = None
        self._origin = httpcore.Origin(b"https", target.host.encode(), target.port)
        self._target = target
        self._dialer = dialer
        # The socket also counts headers, 1xx responses, chunk framing and TLS records, so its limit is
        # somewhat above the body's.
        self._wire_limit = max_bytes + max_bytes // 32 + _FRAMING_BYTES
        self._http: httpcore.AsyncHTTPConnection | None = None

    async def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *args: Any, **kwargs: Any
    ) -> httpcore.AsyncNetworkStream:
        if self.channel is None:
            async with asyncio.timeout(timeout):
                self.channel = await self._dialer.open(self._target)
        self.channel.tcp.received = 0
        self.channel.tcp.limit = min(_MAX_HEAD_BYTES, self._wire_limit)
        return ParserFeed(self.channel.tls)

    async def send(self, request: httpcore.Request) -> httpcore.Response:
        # Each request gets a new parser. The last one may hold bytes that the server sent after its
        # response, and they would be taken for the answer to this request.
        self._http = httpcore.AsyncHTTPConnection(self._origin, _UNUSED_CONTEXT, network_backend=self)
        _sending.set(True)
        try:
            response = await self._http.handle_async_request(request)
        finally:
            _sending.set(False)
        if self.channel:
            self.channel.tcp.limit = self._wire_limit
        return response

    @property
    def reusable(self) -> bool:
        # `has_expired` is also true if the idle socket is readable, which means that the server has hung
        # up or has sent something unasked.
        return bool(
            self.channel and self._http and self._http.is_available() and not self._http.has_expired()
        )

    def close(self) -> None:
        if self.channel:
            self.channel.tcp.close()


@dataclass
class _HostQueue:
    slots: asyncio.Semaphore
    users: int = 0


class ConnectionPool:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._dialer = Dialer(policy)
        self._queues: dict[str, _HostQueue] = {}
        self._idle: dict[Route, list[Connection]] = {}
        self._expiries: dict[Connection, tuple[Route, asyncio.TimerHandle]] = {}
        self._closed = False

    @asynccontextmanager
    async def slot(self, host: str) -> AsyncIterator[None]:
        """Wait for one of this host's connections. Other hosts have queues of their own."""
        if host not in self._queues:
            self._queues[host] = _HostQueue(asyncio.Semaphore(self._policy.politeness.connections_per_host))
        queue = self._queues[host]
        queue.users += 1
        try:
            async with queue.slots:
                yield
        finally:
            queue.users -= 1
            if not queue.users:
                del self._queues[host]

    def take(self, target: Target, *, reuse: bool) -> Connection:
        route = route_of(target, self._policy)
        while reuse and route in self._idle:
            connection = self._idle[route][-1]
            self._withdraw(connection)
            if connection.reusable:
                return connection
            connection.close()
        return Connection(target, self._dialer, self._policy.limits.max_bytes)

    def give_back(self, target: Target, connection: Connection) -> None:
        """Keep the connection if its exchange ended cleanly; otherwise close it."""
        if self._closed or not connection.reusable:
            connection.close()
            return
        route = route_of(target, self._policy)
        self._idle.setdefault(route, []).append(connection)
        timer = asyncio.get_running_loop().call_later(_KEEP_ALIVE_SECONDS, self._drop, connection)
        self._expiries[connection] = route, timer
        if len(self._expiries) > _MAX_IDLE:
            self._drop(next(iter(self._expiries)))

    def close(self) -> None:
        self._closed = True
        for connection in list(self._expiries):
            self._drop(connection)

    def _drop(self, connection: Connection) -> None:
        self._withdraw(connection)
        connection.close()

    def _withdraw(self, connection: Connection) -> None:
        route, timer = self._expiries.pop(connection)
        timer.cancel()
        self._idle[route].remove(connection)
        if not self._idle[route]:
            del self._idle[route]
