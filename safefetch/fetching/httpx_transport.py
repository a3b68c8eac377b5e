"""httpx transports that put a service's own requests, of any method, through the guard.

They apply the URL and address rules, the byte caps and the deadline to each request. Redirects, retries,
cookies and credentials stay the client's business. docs/library.md lists what bypasses a transport.

httpx2 is a fork of httpx with the same interface, but its clients accept only their own classes. So each
response and error is built from the library that the request came from.
"""

import asyncio
import sys
from typing import Any

import httpx

from safefetch.audit.events import emit
from safefetch.errors import FetchError, deadline_error
from safefetch.fetching import bridge
from safefetch.policy.models import Policy, PolicySource
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import Target, check_redirect, check_url, is_internal, parse_url, shown_url
from safefetch.transport.client.per_loop import PerLoop
from safefetch.transport.exchange import REDIRECTS, exchange

# The client may not set these. With its own Host, it could reach another site that shares an allowed site's
# address.
_OUR_REQUEST_HEADERS = (b"host", b"content-length", b"transfer-encoding", b"upgrade")
_STALE_RESPONSE_HEADERS = (b"content-encoding", b"content-length", b"transfer-encoding")


class GuardError(FetchError, httpx.TransportError):
    """A refusal or a failure that both `except FetchError` and `except httpx.TransportError` catch."""

    _request: httpx.Request | None = None


class GuardTimeout(GuardError, httpx.TimeoutException):
    pass


def _library_of(request: httpx.Request) -> Any:
    return httpx if isinstance(request, httpx.Request) else sys.modules["httpx2"]


def _error_class(request: httpx.Request, error: FetchError) -> Any:
    if _library_of(request) is httpx:
        return GuardTimeout if error.kind == "timeout" else GuardError
    from safefetch.fetching import httpx2_errors

    return httpx2_errors.GuardTimeout if error.kind == "timeout" else httpx2_errors.GuardError


async def headers_and_content(request: Any) -> tuple[list[tuple[bytes, bytes]], bytes]:
    """What may be sent of an httpx or httpx2 request."""
    if request.method == "CONNECT":
        raise FetchError("invalid_arguments", "A guarded request cannot be CONNECT.", "Use another method.")
    content = await request.aread()
    headers = [pair for pair in request.headers.raw if pair[0].lower() not in _OUR_REQUEST_HEADERS]
    if content or "content-length" in request.headers:
        headers.append((b"Content-Length", str(len(content)).encode()))
    return headers, content


class AsyncGuardedTransport(httpx.AsyncBaseTransport):
    """`httpx.AsyncClient(transport=AsyncGuardedTransport(policy))`. Needs asyncio."""

    def __init__(self, policy: PolicySource = None) -> None:
        # Refuse http:// instead of upgrading it, so that a request never goes to a URL other than its own.
        self._policy = Policy.load(policy).replace(network={"upgrade_http": False})
        self._loops = PerLoop(self._policy)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        shown = shown_url(str(request.url), self._policy)
        try:
            try:
                target = check_url(str(request.url), self._policy, for_transport=True)
                async with asyncio.timeout(self._policy.limits.timeout) as deadline:
                    response = await self._send(request, target)
            except TimeoutError:
                late = deadline_error()
                if not deadline.expired():
                    late.hint = "Try again, or raise the httpx client's own `timeout`."
                raise late from None
        except FetchError as error:
            emit("request_failed", method=request.method, url=loggable_url(shown or ""), code=error.code)
            failure = _error_class(request, error)(**{**error.fields(), "url": shown})
            failure.request = request
            raise failure from None
        emit("request_completed", method=request.method, url=loggable_url(target.url))
        return response

    async def aclose(self) -> None:
        self._loops.close()

    async def _send(self, request: httpx.Request, target: Target) -> httpx.Response:
        headers, content = await headers_and_content(request)
        pool, timeouts = self._loops.current().pool, request.extensions.get("timeout")
        async with (
            pool.slot(target.host),
            exchange(pool, target, headers, request.method, content, timeouts) as response,
        ):
            body = b""
            if response.status in REDIRECTS and "location" in response.headers:
                await response.skip()
            else:
                body = await response.read(self._policy.limits.max_bytes)
        headers = response.raw_headers
        if request.method != "HEAD" and (not body or "content-encoding" in response.headers):
            headers = [pair for pair in headers if pair[0].lower() not in _STALE_RESPONSE_HEADERS]
        library = _library_of(request)
        answer: httpx.Response = library.Response(
            response.status, headers=headers, stream=library.ByteStream(body)
        )
        if answer.has_redirect_location and not is_internal(target, response.address, self._policy):
            self._refuse_inward_redirect(request, target, answer)
        return answer

    def _refuse_inward_redirect(self, request: httpx.Request, source: Target, answer: httpx.Response) -> None:
        """Refuse a redirect from a public site to a private host that the policy admits.

        The check must run now: if the client follows the redirect, the next request will look like one that
        the client chose itself. Location is read from the same response object that httpx will use, because
        httpx picks one charset for all headers and we must see the URL that it will see.
        """
        library = _library_of(request)
        try:
            url = library.URL(answer.headers["location"])
            if url.scheme and not url.host:
                url = url.copy_with(host=request.url.host)
            destination = parse_url(str(request.url.join(url) if url.is_relative_url else url))
        except FetchError:  # If the client follows this URL, `check_url` will refuse it then.
            return
        except (library.InvalidURL, ValueError):
            raise FetchError(
                "bad_response", "The redirect's URL is not valid.", "The site is at fault."
            ) from None
        if self._policy.private_host(destination):
            check_redirect(destination.url, source, self._policy, from_inside=False)


class GuardedTransport(httpx.BaseTransport):
    """`httpx.Client(transport=GuardedTransport(policy))`."""

    def __init__(self, policy: PolicySource = None) -> None:
        self._transport = AsyncGuardedTransport(policy)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        # Read the body in this thread, because the caller's iterator could block the shared event loop.
        request.read()
        return bridge.run(self._transport.handle_async_request(request))

    def close(self) -> None:
        bridge.run(self._transport.aclose())
