"""One caller's connection, with the two timeouts that uvicorn lacks.

uvicorn waits for ever for a request's headers, and for a caller to read. It also copies a whole reply
into its write buffer, where the application can no longer count it.
"""

import asyncio
import math
import socket
import struct
import sys
import time
from contextlib import suppress
from typing import Any

import h11
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.config import Config
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

HEADER_SECONDS = 8.0
WRITE_SECONDS = 10.0
PIECE_BYTES = 65_536
_WRITE_TIMEOUTS_PER_PIECE = 0.4
_MOST_PATIENCE_SECONDS = 300.0
_STALLED_SECONDS = 2.0
_MAX_PIPELINED_BYTES = 65_536
MAX_HEAD_BYTES = 32_768
_READ_BYTES, _SLICE_BYTES = 8192, 1024
_LONG_BLANK = b" " * 256
_AS_SPACES = bytes.maketrans(b"\t\r\n", b"   ")
_RESET_ON_CLOSE = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)


class Connection(H11Protocol):
    def __init__(self, config: Config, server_state: ServerState) -> None:
        # uvicorn gives each request a copy of this state, which is how `with_timeouts` finds its connection.
        super().__init__(config, server_state, app_state={"connection": self})
        self._requests: list[Scope] = []
        self._last_useful = time.monotonic()
        self._paused_at, self._patient_until = math.inf, 0.0
        self._header_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None

    @property
    def unused_seconds(self) -> float:
        """The time since it opened or last served a known caller, or since that caller stopped reading."""
        is_serving = any(map(_has_caller, self._requests))
        return time.monotonic() - (self._paused_at + _STALLED_SECONDS if is_serving else self._last_useful)

    def drop(self) -> None:
        # After an ordinary close, the kernel keeps trying to deliver what it holds. That is of use only if
        # every request has had its whole reply.
        if self._requests or self.conn.trailing_data[0] or self.transport.get_write_buffer_size():
            with suppress(OSError):
                raw: Any = self.transport.get_extra_info("socket")
                raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        self.transport.abort()

    def begin_request(self, scope: Scope) -> None:
        self._requests.append(scope)
        _cancel(self._header_timer)

    def end_request(self, scope: Scope) -> None:
        self._requests = [other for other in self._requests if other is not scope]
        if _has_caller(scope):
            self._last_useful = time.monotonic()
        if not self._requests and not self.transport.is_closing():
            self._header_timer = self.loop.call_later(HEADER_SECONDS, self.drop)

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # With no allowance, `pause_writing` is called as soon as one byte has to wait for the caller.
        transport.set_write_buffer_limits(0)
        # asyncio would read 256 KiB at once, which can be 40,000 chunks to parse before anything else runs.
        if hasattr(transport, "max_size"):
            transport.max_size = _READ_BYTES
        self._header_timer = self.loop.call_later(HEADER_SECONDS, self.drop)

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self._header_timer)
        _cancel(self._write_timer)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        """The parser gets a slice at a time, so that we see an unfinished line before it is parsed."""
        for start in range(0, len(data), _SLICE_BYTES):
            if not self.transport.is_closing():
                self._parse(data[start : start + _SLICE_BYTES])

    def _parse(self, data: bytes) -> None:
        try:
            super().data_received(data)
        except h11.LocalProtocolError:  # uvicorn tries to answer 400 to a bad body after it has answered.
            self.drop()
        unparsed = self.conn.trailing_data[0]
        # To refuse a header or a chunk's line, h11 takes time that grows with the square of a run of spaces.
        is_slow_to_parse = _LONG_BLANK in unparsed[-2 * _SLICE_BYTES :].translate(_AS_SPACES)
        # uvicorn reads more for each request that it serves, so pipelined ones could pile up without end.
        if is_slow_to_parse or len(unparsed) > _MAX_PIPELINED_BYTES:
            self.drop()

    def note_piece_sent(self) -> None:
        """A slow reader's kernel takes much at once, and then nothing until that has been read.

        So each piece earns the time that reading it would take at 16 KB/s, which can be saved up.
        """
        now = time.monotonic()
        earned = max(self._patient_until, now) + WRITE_SECONDS * _WRITE_TIMEOUTS_PER_PIECE
        self._patient_until = min(earned, now + _MOST_PATIENCE_SECONDS)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._paused_at = time.monotonic()
        patience = max(WRITE_SECONDS, self._patient_until - self._paused_at)
        self._write_timer = self.loop.call_later(patience, self.drop)

    def resume_writing(self) -> None:
        _cancel(self._write_timer)
        self._paused_at = math.inf
        super().resume_writing()


def with_timeouts(app: ASGIApp) -> ASGIApp:
    """Tell each `Connection` when its requests begin and end, and send replies a piece at a time.

    The write timeout then applies to each piece, so a slow reader is served and a stalled one is not.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)

        async def send_in_pieces(message: Message) -> None:
            body = message.get("body", b"")
            if len(body) > PIECE_BYTES:
                for start in range(0, len(body), PIECE_BYTES):
                    await send({**message, "body": body[start : start + PIECE_BYTES], "more_body": True})
                    connection.note_piece_sent()
                    await asyncio.sleep(0)  # uvicorn learns of a broken connection only when the loop runs.
                message = {**message, "body": b""}
            await send(message)

        connection: Connection = scope["state"]["connection"]
        connection.begin_request(scope)
        try:
            await app(scope, receive, send_in_pieces)
        finally:
            connection.end_request(scope)

    return serve


def _has_caller(scope: Scope) -> bool:
    """`Admission` names the caller once it has checked the token."""
    return "caller" in scope["state"]


def _cancel(timer: asyncio.TimerHandle | None) -> None:
    if timer:
        timer.cancel()
