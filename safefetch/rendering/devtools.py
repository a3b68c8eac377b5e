"""The DevTools protocol over a socket: JSON messages, each ended by a zero byte.

A page decides how long its snapshot and its requests are. So an answer is handed over as bytes, and only a
short event is parsed, which keeps megabytes of JSON away from the event loop.
"""

import asyncio
import json
import re
from collections.abc import Callable
from itertools import count
from typing import Any

from safefetch.errors import FetchError

MAX_MESSAGE_BYTES = 96 << 20
_MAX_PARSED_BYTES = 1 << 20
_ANSWER = re.compile(rb'\{"id":([0-9]+),"(result|error)"')
_PAUSED = re.compile(rb'\{"method":"Fetch.requestPaused","params":\{"requestId":"([-.\w]+)"')

Fields = dict[str, Any]
Listener = Callable[[str, Fields, str], None]
"""Takes an event's name, its parameters and its session."""


class CommandFailed(Exception):
    """The browser refused a command, as it does when a frame has gone away."""


def crashed() -> FetchError:
    return FetchError(
        "render_failed",
        "The browser stopped while it ran the page, which may have used too much memory.",
        "Look for the same content in the site's API, feed or sitemap.",
    )


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.listener: Listener | None = None
        self.lost: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._ids = count(1)
        self._waiting: dict[int, asyncio.Future[bytes]] = {}
        self._unfinished = bytearray()

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport

    def connection_lost(self, error: Exception | None) -> None:
        self.lost.set_result(None)
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(crashed())

    def close(self) -> None:
        self._transport.abort()

    def send(
        self, method: str, session: str = "", *, encoded_body: bytes | None = None, **parameters: Any
    ) -> int:
        """Send a command and ignore its answer. `encoded_body` is base64, which is not copied into JSON."""
        number = next(self._ids)
        message = {"id": number, "method": method, **({"sessionId": session} if session else {})}
        text = json.dumps(message | {"params": parameters}).encode()
        parts = (text,) if encoded_body is None else (text[:-2], b',"body":"', encoded_body, b'"}}')
        if not self._transport.is_closing():
            self._transport.write(b"".join((*parts, b"\0")))
        return number

    async def call_unparsed(self, method: str, session: str = "", **parameters: Any) -> bytes:
        """The whole message that answers a command."""
        if self.lost.done():
            raise crashed()
        number = self.send(method, session, **parameters)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    async def call(self, method: str, session: str = "", **parameters: Any) -> Fields:
        answer = await self.call_unparsed(method, session, **parameters)
        if len(answer) > _MAX_PARSED_BYTES:
            raise CommandFailed(method)
        result: Fields = json.loads(answer)["result"]
        return result

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(b"\0")
        for end in ends:
            message, self._unfinished = b"".join((self._unfinished, end)), bytearray()
            self._dispatch(message)
        self._unfinished += rest
        if len(self._unfinished) > MAX_MESSAGE_BYTES:
            self.close()

    def _dispatch(self, message: bytes) -> None:
        if found := _ANSWER.match(message):
            answer = self._waiting.get(int(found[1]))
            if answer and not answer.done() and found[2] == b"error":
                answer.set_exception(CommandFailed(message[:200]))
            elif answer and not answer.done():
                answer.set_result(message)
        elif self.listener and len(message) <= _MAX_PARSED_BYTES:
            event = json.loads(message)
            self.listener(event.get("method", ""), event.get("params", {}), event.get("sessionId", ""))
        elif paused := _PAUSED.match(message):  # It is far too large to send, or its page has been closed.
            self.send("Fetch.failRequest", requestId=paused[1].decode(), errorReason="BlockedByClient")
