"""What the HTTP parser reads from, so that no response can make it hold the event loop.

The parser runs on the loop and takes time for each line, not for each byte. It also reads a whole block of
headers or trailers in one go, and skips interim responses without returning. So lines are counted here.
"""

from typing import Any

import httpcore

from safefetch.errors import FetchError
from safefetch.text.turns import wait_for_turn

MAX_LINES = 2000
"""In a response's head, with any interim responses before it, and again in its trailers."""
_HEAD_READ_BYTES = 4096


class ParserFeed(httpcore.AsyncNetworkStream):
    def __init__(self, tls: httpcore.AsyncNetworkStream) -> None:
        self._tls = tls
        self._in_head, self._unused, self._lines = True, b"", 0

    async def start_tls(self, *args: Any, **kwargs: Any) -> httpcore.AsyncNetworkStream:
        """The dialer has done that already."""
        return self

    def note_progress(self) -> None:
        """The parser has returned the head, or a piece of the body."""
        self._in_head, self._unused, self._lines = False, b"", 0

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._unused:
            self._lines += self._unused.count(b"\n")
            if self._lines > MAX_LINES:
                message = f"The response has more than {MAX_LINES:,} lines of headers."
                raise FetchError("too_large", message, "The server is at fault. Try another source.")
            await wait_for_turn()
        self._unused = await self._tls.read(_HEAD_READ_BYTES if self._in_head else max_bytes, timeout)
        return self._unused

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        await self._tls.write(buffer, timeout)

    async def aclose(self) -> None:
        await self._tls.aclose()

    def get_extra_info(self, info: str) -> Any:
        return self._tls.get_extra_info(info)
