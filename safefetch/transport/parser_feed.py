"""The stream that httpcore's parser reads from: one response, tidied, and in turns with other tasks."""

from typing import Any

import httpcore

from safefetch.text.turns import Turn
from safefetch.transport.tidy import ResponseTidier

_READ_BYTES = 16_384
"""One TLS record. Tidying more at once could hold the event loop, if it were all tiny chunks."""


class ParserFeed(httpcore.AsyncNetworkStream):
    def __init__(self, tls: httpcore.AsyncNetworkStream) -> None:
        self._tls = tls
        self._tidier = ResponseTidier()
        self._turn = Turn()

    async def start_tls(self, *args: Any, **kwargs: Any) -> httpcore.AsyncNetworkStream:
        """The dialer has done that already."""
        return self

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while data := await self._tls.read(_READ_BYTES, timeout):
            tidied = self._tidier.feed(data)
            await self._turn.pass_if_over()
            if tidied:
                return tidied
        return b""

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        await self._tls.write(buffer, timeout)

    async def aclose(self) -> None:
        await self._tls.aclose()

    def get_extra_info(self, info: str) -> Any:
        return self._tls.get_extra_info(info)
