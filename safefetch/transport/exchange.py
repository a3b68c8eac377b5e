"""One request and its bounded response. httpcore's exceptions end here."""

import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import islice
from urllib.parse import quote

import httpcore

from safefetch.errors import FetchError
from safefetch.policy.urls import Target
from safefetch.text.turns import Turn
from safefetch.transport.decode import CORRUPT_DATA, decoder_for
from safefetch.transport.pool import Connection, ConnectionPool
from safefetch.transport.streams import too_large

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_COOKIE_BYTES = 5000
"""4,096 for the name and value, and some for the attributes."""
_BROKEN = (OSError, httpcore.NetworkError, httpcore.ProtocolError)
_TRY_ELSEWHERE = "The server is at fault. Try again later, or try another source."


class Response:
    """A response whose body has not been read. Leaving it unread closes the connection."""

    def __init__(self, raw: httpcore.Response, connection: Connection, method: str) -> None:
        self.status = raw.status
        self.raw_headers = raw.headers
        self._channel = channel = connection.channel  # None under a mock such as respx
        self.address = channel.address if channel else None
        self.certificate_sha256 = channel.certificate_sha256 if channel else None
        self.headers = _combined(raw.headers)
        self.received = 0
        """The bytes of the body so far, before decoding."""
        self._raw = raw
        length = self.headers.get("content-length", "")
        self._length = int(length) if length.isdecimal() else None
        if method == "HEAD" or self.status in (204, 304):
            self._length = 0

    @property
    def end_unconfirmed(self) -> bool:
        """RFC 9112, 9.8: with no length and no TLS closure alert, a whole body and a cut one look alike."""
        return self._channel is not None and self._channel.tls.ended_abruptly

    @property
    def cookies(self) -> tuple[str, ...]:
        """The Set-Cookie lines, within the limits that RFC 6265, 6.1 sets for one domain."""
        lines = (value for name, value in self.raw_headers if name.lower() == b"set-cookie")
        return tuple(line.decode("latin-1") for line in islice(lines, 50) if len(line) <= _COOKIE_BYTES)

    async def skip(self) -> None:
        """Read nothing. The connection is kept only if there is no body to read."""
        if self._length == 0 and "transfer-encoding" not in self.headers:
            await self.read(0)

    async def read(self, limit: int, *, truncate: bool = False) -> bytes:
        """The decoded body. More than `limit` bytes, before or after decoding, is an error or is cut."""
        if not truncate:
            self._check_length(limit)
        decoder = decoder_for(self.headers.get("content-encoding", ""))
        body = bytearray()
        turn = Turn()
        try:
            async for data in self._raw.aiter_stream():
                self.received += len(data)
                await turn.pass_if_over()  # One read can hold thousands of chunks.
                for piece in decoder.feed(data) if data else ():
                    body += piece
                    if len(body) > limit:
                        break
                    await turn.pass_if_over()
                if len(body) > limit or self.received > limit:
                    if truncate:
                        return bytes(body[:limit])
                    raise too_large()
            await self._raw.aclose()
        except TimeoutError:
            raise
        except _BROKEN:
            raise _cut_off() from None
        except CORRUPT_DATA:
            raise FetchError("bad_response", "The compressed body is corrupt.", _TRY_ELSEWHERE) from None
        if not decoder.complete:
            message = "The compressed body is cut off, or is not in the coding that it names."
            raise FetchError("bad_response", message, _TRY_ELSEWHERE)
        return bytes(body)

    async def stream(self, limit: int) -> AsyncGenerator[bytes, None]:
        """The body as it arrives, which must not be compressed. More than `limit` bytes is an error."""
        self._check_length(limit)
        if self.headers.get("content-encoding", "").lower() not in ("", "identity"):
            raise FetchError("bad_response", "The server compressed a stream unasked.", _TRY_ELSEWHERE)
        try:
            async for data in self._raw.aiter_stream():
                self.received += len(data)
                if self.received > limit:
                    raise too_large()
                yield data
            await self._raw.aclose()
        except _BROKEN:
            raise _cut_off() from None

    def restart_count(self) -> None:
        """Count bytes from zero again, so that the limits apply to each message of an endless stream."""
        self.received = 0
        if self._channel:
            self._channel.tcp.received = 0

    def _check_length(self, limit: int) -> None:
        if (self._length or 0) > limit:
            raise too_large()


def _cut_off() -> FetchError:
    message = "The body was cut off, or its framing is broken."
    return FetchError("bad_response", message, _TRY_ELSEWHERE, retryable=True)


def _combined(raw_headers: Sequence[tuple[bytes, bytes]]) -> dict[str, str]:
    """RFC 9110, 5.3: the lines of one field are joined with commas. Names are in lower case."""
    lines: dict[str, list[str]] = {}
    for name, value in raw_headers:
        lines.setdefault(name.decode("latin-1").lower(), []).append(value.decode("latin-1"))
    headers = {name: ", ".join(filter(None, dict.fromkeys(values))) for name, values in lines.items()}
    if "content-type" in lines:  # Browsers use the last one.
        headers["content-type"] = next(filter(None, reversed(lines["content-type"])), "")
    if "refresh" in lines:
        headers["refresh"] = _percent_encoded(lines["refresh"][0])
    if "location" in lines:
        if len(set(lines["location"])) > 1:
            raise FetchError("bad_response", "The response has two Location headers.", _TRY_ELSEWHERE)
        headers["location"] = _percent_encoded(headers["location"])
    return headers


def _percent_encoded(url: str) -> str:
    """Browsers percent-encode a raw non-ASCII byte. A tab is left for the URL parser to drop."""
    return quote(url.encode("latin-1"), bytes([9, *range(32, 127)]))


@asynccontextmanager
async def exchange(
    pool: ConnectionPool,
    target: Target,
    headers: Sequence[tuple[bytes, bytes]],
    method: str = "GET",
    content: bytes | None = None,
    timeouts: Mapping[str, float | None] | None = None,
) -> AsyncIterator[Response]:
    """Send a request to a target that has passed the URL rules. The caller holds the host's slot."""
    url = httpcore.URL(scheme="https", host=target.host, port=target.port, target=target.request_target)
    request = httpcore.Request(
        method,
        url,
        headers=[(b"Host", target.authority.encode()), *headers],
        content=content,
        extensions={"timeout": timeouts or {}},
    )
    for reuse in (True, False):
        connection = pool.take(target, reuse=reuse)
        was_idle = connection.channel is not None
        try:
            try:
                raw = await connection.send(request)
            except TimeoutError:
                raise
            except _BROKEN as error:
                # RFC 9112, 9.3.1: the server may close an idle connection just as we use it.
                if was_idle and method == "GET" and _hung_up(error):
                    continue
                raise _no_response(error) from None
            if raw.status == 101:
                raise FetchError("bad_response", "The server switched protocols.", _TRY_ELSEWHERE)
            yield Response(raw, connection, method)
            return
        finally:
            pool.give_back(target, connection)


def _hung_up(error: Exception) -> bool:
    if isinstance(error, httpcore.ProtocolError):  # httpcore has no type of its own for this
        return str(error).startswith("Server disconnected")
    return not isinstance(error, ssl.SSLError)


def _no_response(error: Exception) -> FetchError:
    if isinstance(error, httpcore.LocalProtocolError):
        return FetchError(
            "invalid_arguments", "The request is not valid HTTP.", "Check its method and headers."
        )
    if isinstance(error, ssl.SSLError):
        return FetchError("tls_error", "The TLS session failed.", "The server may want a client certificate.")
    if _hung_up(error):
        return FetchError("connection_failed", "The server hung up without answering.", "Try again later.")
    return FetchError("bad_response", "The server's answer is not valid HTTP.", _TRY_ELSEWHERE)
