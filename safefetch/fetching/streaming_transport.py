"""An httpx2 transport to one origin, through the guard, that hands over a body as it arrives.

Every request passes the URL and address rules, and one for any other origin is refused. So no redirect can
carry the client's headers away. `limits.max_bytes` caps each response, or each event of an event stream.
`limits.timeout` bounds only connecting: a stream may be idle for hours, so the caller keeps the deadline.
"""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, contextmanager, suppress

import anyio
import httpx2

from safefetch.errors import FetchError, deadline_error
from safefetch.fetching.httpx2_errors import GuardError
from safefetch.fetching.httpx_transport import headers_and_content
from safefetch.policy.models import Policy
from safefetch.policy.urls import check_url
from safefetch.transport.exchange import Response, exchange
from safefetch.transport.pool import ConnectionPool

_LINGER_SECONDS = 0.1
_EVENTS = "text/event-stream"
_END_OF_EVENT = re.compile(rb"\n\r?\n|\r\r")


class StreamingTransport(httpx2.AsyncBaseTransport):
    def __init__(self, url: str, policy: Policy) -> None:
        # A key in the URL is no leak here, since it can go only to the origin that it was written for.
        self._policy = policy.replace(network={"upgrade_http": False, "transports_send_keys": True})
        self._origin = check_url(url, self._policy, for_transport=True).origin
        self._pool = ConnectionPool(self._policy)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        limits = self._policy.limits
        with _as_transport_errors():
            target = check_url(str(request.url), self._policy, for_transport=True)
            if target.origin != self._origin:
                raise FetchError(
                    "domain_not_allowed", "The request leads to another origin.", "Give the final URL."
                )
            request.headers["Accept-Encoding"] = "identity"
            headers, content = await headers_and_content(request)
            # No slot of the pool is taken. Streams could hold them all, and block a request to cancel one.
            closing = AsyncExitStack()
            response = await closing.enter_async_context(
                exchange(self._pool, target, headers, request.method, content, {"connect": limits.timeout})
            )
        has_events = _is_read_as_events(request, response)
        pieces = await closing.enter_async_context(aclosing(_pieces(response, limits.max_bytes, has_events)))
        return httpx2.Response(response.status, headers=response.raw_headers, stream=_Body(pieces, closing))

    async def aclose(self) -> None:
        self._pool.close()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, pieces: AsyncIterator[bytes], closing: AsyncExitStack) -> None:
        self._pieces = pieces
        self._closing = closing

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._pieces

    async def aclose(self) -> None:
        # A reader stops at the event that it wants. If the body ends there, the connection can be used again.
        async with self._closing:
            with anyio.move_on_after(_LINGER_SECONDS), suppress(GuardError):
                await anext(self._pieces, None)


def _is_read_as_events(request: httpx2.Request, response: Response) -> bool:
    """A client holds any other body in memory as a whole, whatever type the server gives it."""
    return (
        request.method in ("GET", "POST")
        and _EVENTS in request.headers.get("accept", "")
        and response.status == 200
        and response.headers.get("content-type", "").lower().startswith(_EVENTS)
    )


async def _pieces(response: Response, limit: int, has_events: bool) -> AsyncGenerator[bytes, None]:
    tail = b""
    with _as_transport_errors():
        async with aclosing(response.stream(limit)) as stream:
            async for piece in stream:
                if has_events:
                    if _END_OF_EVENT.search(tail + piece):
                        response.restart_count()
                    tail = (tail + piece[-2:])[-2:]
                yield piece


@contextmanager
def _as_transport_errors() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise GuardError(**deadline_error().fields()) from None
    except FetchError as error:
        raise GuardError(error.code, error.message, error.hint) from None
