"""TCP and TLS byte streams under httpcore.

They replace httpcore's own streams for three reasons:

- Every byte received counts towards a limit, so a server cannot send endless headers or framing.
- Closing needs no await, so a cancellation cannot skip it and leak the socket.
- We learn whether TLS ended with its closure alert. Without one, a body may have been cut short.
"""

import asyncio
import math
import select
import socket
import ssl
from contextlib import suppress
from typing import Any

import httpcore

from safefetch.errors import FetchError

_READ_BYTES = 65_536


def too_large() -> FetchError:
    return FetchError(
        "too_large",
        "The response is larger than the policy allows.",
        "Fetch something smaller, or raise `limits.max_bytes`.",
    )


class TcpStream(httpcore.AsyncNetworkStream):
    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self.received = 0
        self.limit = math.inf

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        # sock_recv does not yield to the event loop when data is ready. Without this line, a server that
        # always has more to send would keep the deadline from firing.
        await asyncio.sleep(0)
        data = await asyncio.get_running_loop().sock_recv(self._socket, max_bytes)
        self.received += len(data)
        if self.received > self.limit:
            raise too_large()
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        await asyncio.get_running_loop().sock_sendall(self._socket, buffer)

    async def aclose(self) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def get_extra_info(self, info: str) -> Any:
        if info != "is_readable":
            return None
        if hasattr(select, "poll"):  # select() fails on descriptors above 1,023; Windows has no poll()
            poll = select.poll()
            poll.register(self._socket, select.POLLIN)
            return bool(poll.poll(0))
        return bool(select.select([self._socket], [], [], 0)[0])


class TlsStream(httpcore.AsyncNetworkStream):
    """TLS over another stream, which is itself TLS when it leads through an https proxy."""

    def __init__(self, below: httpcore.AsyncNetworkStream, context: ssl.SSLContext, host: str) -> None:
        self._below = below
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self.ended_abruptly = False

    async def handshake(self) -> bytes:
        """Verify the peer, and return its certificate."""
        while True:
            try:
                self._tls.do_handshake()
            except ssl.SSLWantReadError:
                if not await self._exchange_records():
                    raise ConnectionResetError from None
            else:
                await self._flush()
                return self._tls.getpeercert(binary_form=True) or b""

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while True:
            try:
                return self._tls.read(max_bytes)
            except ssl.SSLZeroReturnError:
                return b""
            except ssl.SSLWantReadError:
                pass
            async with asyncio.timeout(timeout):
                if not await self._exchange_records():
                    self.ended_abruptly = True
                    return b""

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if not buffer:
            return
        self._tls.write(buffer)
        # A server may answer and hang up before it has read all of the request. The next read then gets
        # either that answer or the failure.
        with suppress(ConnectionError):
            async with asyncio.timeout(timeout):
                await self._flush()

    async def aclose(self) -> None:
        await self._below.aclose()

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":
            return bool(self._incoming.pending or self._tls.pending() or self._below.get_extra_info(info))
        return None

    async def _exchange_records(self) -> bool:
        await self._flush()
        data = await self._below.read(_READ_BYTES)
        self._incoming.write(data)
        return bool(data)

    async def _flush(self) -> None:
        if self._outgoing.pending:
            await self._below.write(self._outgoing.read())
