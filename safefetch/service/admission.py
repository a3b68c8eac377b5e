"""The one way into the service. Every request passes these steps, cheapest first:

1. Host and Origin.
2. The bearer token, which names the caller.
3. That caller's rate limit.
4. The body, bounded in size and time.
5. A slot among the running requests, which is given back as soon as the caller hangs up.
6. Room among the caller's unread replies. The reply is then sent, and no longer holds the slot.

/healthz and /openapi.json stop after step 1, and /metrics after step 2. If a health check were
rate-limited or queued, a busy replica would look dead.
"""

import asyncio
import time
from contextlib import AsyncExitStack, suppress

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from safefetch.errors import FetchError
from safefetch.service.headers import HeaderRules
from safefetch.service.metrics import Metrics
from safefetch.service.responses import error_response
from safefetch.service.settings import Settings
from safefetch.service.slots import Slots
from safefetch.service.unread import UnreadReplies
from safefetch.transport.client.store import Store

BODY_SECONDS = 10.0
_PUBLIC = ("/healthz", "/openapi.json")
_ROUTES = (*_PUBLIC, "/metrics", "/v1/fetch", "/mcp")
_CALLER_LEFT = 499  # nginx's status for it; seen only in metrics


class Admission:
    def __init__(
        self, app: ASGIApp, settings: Settings, store: Store, slots: Slots, metrics: Metrics
    ) -> None:
        self._app = app
        self._settings = settings
        self._header_rules = HeaderRules(settings)
        self._store = store
        self._slots = slots
        self._unread = UnreadReplies(settings.max_unread_bytes, max_waiting=settings.max_concurrent // 2)
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        # Starlette would redirect a trailing slash, and behind a TLS proxy its Location would say http://.
        scope["path"] = scope["path"].rstrip("/") or "/"
        started, reply = time.perf_counter(), _TrackedSend(send)
        try:
            await self._admit(Request(scope, receive), reply)
        except FetchError as error:
            await error_response(error)(scope, receive, reply)
        except ClientDisconnect:
            pass
        finally:
            route = scope["path"] if scope["path"] in _ROUTES else "other"
            self._metrics.count_request(route, reply.status, time.perf_counter() - started)

    async def _admit(self, request: Request, reply: "_TrackedSend") -> None:
        scope = request.scope
        self._header_rules.check(request.headers, local_address=scope["server"][0])
        if scope["path"] in _PUBLIC:
            return await self._app(scope, request.receive, reply)

        request.state.caller = caller = self._settings.tokens.identify(
            request.headers.get("authorization", "")
        )
        if scope["path"] == "/metrics":
            return await self._app(scope, request.receive, reply)

        await self._check_rate(caller)
        body = await self._read_body(request)
        work = asyncio.create_task(self._run_in_slot(scope, caller, body, reply))
        watcher = asyncio.create_task(_cancel_on_disconnect(work, request.receive, reply))
        try:
            await asyncio.wait([work])
        finally:
            watcher.cancel()
            work.cancel()
        with suppress(asyncio.CancelledError):
            return work.result()
        raise ClientDisconnect

    async def _check_rate(self, caller: str) -> None:
        limit = self._settings.requests_per_minute
        if wait := await self._store.admit(f"caller:{caller}", limit, 60):
            raise FetchError(
                "rate_limited",
                f"This caller is over its limit of {limit} requests a minute.",
                "Wait, or ask the operator to raise --rate-limit.",
                retry_after=round(wait, 3),
            )

    async def _read_body(self, request: Request) -> bytes:
        limit, body = self._settings.max_request_bytes, bytearray()
        too_large = FetchError("request_too_large", f"The request body is over {limit} bytes.", "Send less.")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        raise too_large
        except TimeoutError:
            raise FetchError(
                "invalid_arguments",
                f"The request body took over {BODY_SECONDS:g} s to arrive.",
                "Send it at once.",
            ) from None
        return bytes(body)

    async def _run_in_slot(self, scope: Scope, caller: str, body: bytes, send: Send) -> None:
        messages: asyncio.Queue[Message] = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": body})
        refused = False

        async def send_outside_slot(message: Message) -> None:
            nonlocal refused
            # A stream has no length, and keeps its slot.
            if size := int(Headers(raw=message.get("headers", [])).get("content-length", 0)):
                try:
                    await unread.enter_async_context(self._unread.hold(caller, size))
                except FetchError as error:  # If it were raised from here, the app would log it as a fault.
                    refused = True
                    await slot.aclose()
                    await error_response(error)(scope, messages.get, send)
                else:
                    await slot.aclose()
            if not refused:
                await send(message)
                if message.get("more_body"):
                    self._unread.note_reading(caller)

        async with AsyncExitStack() as unread, AsyncExitStack() as slot:
            await slot.enter_async_context(self._slots.hold())
            await self._app(scope, messages.get, send_outside_slot)


class _TrackedSend:
    """An ASGI `send` that remembers how far the response has got."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self.status = _CALLER_LEFT
        self.complete = False

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
        elif not message.get("more_body"):
            self.complete = True
        await self._send(message)


async def _cancel_on_disconnect(work: asyncio.Task[None], receive: Receive, reply: _TrackedSend) -> None:
    # Once the body is read, the only ASGI message left is `http.disconnect`. It arrives when the caller
    # hangs up, but also when the response has been sent.
    await receive()
    if not reply.complete:
        work.cancel()
