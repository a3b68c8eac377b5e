"""The routes. `Admission` stands in front of all of them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, cast

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from safefetch.agent.conversation import Conversation
from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence
from safefetch.fetching.fetcher import AsyncFetcher, AuditTarget
from safefetch.integrations.mcp import create_server, shared_conversation
from safefetch.policy.models import Policy
from safefetch.service.admission import Admission
from safefetch.service.api import FetchRequest, openapi
from safefetch.service.metrics import Metrics
from safefetch.service.responses import error_response, evidence_response
from safefetch.service.settings import Settings
from safefetch.service.slots import Slots
from safefetch.transport.client.store import Store


def create_app(
    policy: Policy, settings: Settings, *, store_url: str | None = None, audit_log: AuditTarget = None
) -> ASGIApp:
    store = Store(store_url)
    store.check()
    slots = Slots(settings.max_concurrent, settings.max_queued, max_wait=policy.limits.timeout)
    metrics = Metrics(slots)
    fetcher = _CountedFetcher(metrics, policy, store=store, audit_log=audit_log)
    mcp = _mcp_over_http(fetcher, settings)
    document = openapi(authenticated=bool(settings.tokens))

    async def fetch(request: Request) -> Response:
        try:
            wanted = FetchRequest.parse(await request.body())
            evidence = await fetcher.fetch(**wanted.model_dump(exclude={"list_links"}), same_page_links=False)
        except FetchError as error:
            return error_response(error)
        return await evidence_response(evidence, list_links=wanted.list_links)

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def describe(_: Request) -> Response:
        return JSONResponse(document)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        try:
            async with fetcher, mcp.run():
                yield
        finally:
            await store.aclose()

    app = Starlette(
        routes=[
            Route("/v1/fetch", fetch, methods=["POST"]),
            Route("/mcp", StreamableHTTPASGIApp(mcp)),
            Route("/healthz", health),
            Route("/metrics", metrics.scrape),
            Route("/openapi.json", describe),
        ],
        exception_handlers={HTTPException: _unknown_route, Exception: _internal_error},
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False
    return Admission(app, settings, store, slots, metrics)


def _mcp_over_http(fetcher: AsyncFetcher, settings: Settings) -> StreamableHTTPSessionManager:
    @cache  # bounded: only a configured token names a caller
    def conversation_of(caller: str) -> Conversation:
        return shared_conversation(fetcher.policy, private=settings.private, fetcher=fetcher)

    server = create_server(lambda ctx: conversation_of(cast(Request, ctx.request).state.caller))
    # No sessions and no streams: any replica can answer, and nothing holds up a drain.
    return StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=settings.max_request_bytes
    )


class _CountedFetcher(AsyncFetcher):
    """Counts here, so that fetches by either route are counted alike."""

    def __init__(self, metrics: Metrics, policy: Policy, *, store: Store, audit_log: AuditTarget) -> None:
        super().__init__(policy, store=store, audit_log=audit_log)
        self._metrics = metrics

    async def fetch(self, *arguments: Any, **options: Any) -> Evidence:
        try:
            evidence = await super().fetch(*arguments, **options)
        except FetchError as error:
            self._metrics.count_fetch(error.code)
            raise
        self._metrics.count_fetch("cached" if evidence.provenance.cached else "ok")
        return evidence


async def _unknown_route(_: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, HTTPException)
    error = FetchError("unknown_route", "There is no such path or method.", "See /openapi.json.")
    response = error_response(error, refusal.status_code)
    response.headers.update(refusal.headers or {})
    return response


async def _internal_error(_request: Request, _error: Exception) -> Response:
    return error_response(FetchError("internal_error", "The service failed.", "Its log has the cause."))
