"""The pipeline: check the URL, get it through the guard, extract what a reader sees, label it."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError, deadline_error
from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.model import Evidence, Provenance
from safefetch.extraction import bot_walls, dispatch, media
from safefetch.extraction.options import Options
from safefetch.fetching.arguments import extraction_options
from safefetch.fetching.batch import DEFAULT_CONCURRENCY, Batch
from safefetch.fetching.bridge import work_on_text
from safefetch.policy.credentials import Scrubber, scrubber_for
from safefetch.policy.domains import site_of
from safefetch.policy.models import Policy, PolicySource
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import check_url, shown_url
from safefetch.text.document import Document, Link, Mode, Notice, revised
from safefetch.transport.call import FetchCall
from safefetch.transport.chain import Chain, OnRedirect
from safefetch.transport.client.get import Client, Wanted
from safefetch.transport.client.store import Store
from safefetch.transport.reply import Reply
from safefetch.workers.pool import shared_pool

AuditTarget = AuditLog | str | os.PathLike[str] | None

_UPGRADED = Notice("upgraded_to_https", "An http:// URL was fetched as https:// instead.")
_UNCONFIRMED = Notice(
    "end_unconfirmed", "The server gave no length and did not close TLS properly, so the end may be missing."
)


class AsyncFetcher:
    """Fetches under one policy, sharing connections, robots.txt, pacing and a cache. Needs asyncio."""

    def __init__(
        self, policy: PolicySource = None, *, store: Store | str | None = None, audit_log: AuditTarget = None
    ) -> None:
        """`store` is a redis:// URL shared with other replicas. `audit_log` is a file to append to."""
        self.policy = Policy.load(policy)
        self._own_store = not isinstance(store, Store)
        self._store = store if isinstance(store, Store) else Store(store)
        self.audit_log = audit_log if isinstance(audit_log, AuditLog | None) else AuditLog(audit_log)
        self._client = Client(self.policy, self._store)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        self._client.close()
        if self._own_store:
            await self._store.aclose()

    async def fetch(
        self,
        url: str,
        mode: Mode = "main",
        query: str | None = None,
        selector: str | None = None,
        start_index: int = 0,
        max_length: int | None = None,
        *,
        cache: bool = True,
        on_redirect: OnRedirect | None = None,
    ) -> Evidence:
        """Return the page as evidence, or raise `FetchError`.

        `cache=False` asks the server even if a fresh copy is stored. `on_redirect` sees each later hop
        before any DNS look-up, and stops the fetch by raising `FetchError`.
        """
        limits = self.policy.limits
        call = FetchCall(limits.timeout, self.audit_log)
        try:
            options = extraction_options(self.policy, mode, selector)
            ExcerptRequest(query, start_index, max_length)
            start = check_url(url, self.policy)
            call.note("url_allowed", url=loggable_url(start.url))
            chain = Chain(
                start, self.policy, call, max_redirects=limits.max_redirects, on_redirect=on_redirect
            )
            try:
                async with asyncio.timeout(call.remaining):
                    reply, document = await self._read(chain, options, cache)
                    label = partial(self._label, document, reply, chain)
                    whole = await work_on_text(label, len(document.markdown))
                    view = partial(
                        whole.view,
                        query=query,
                        start_index=start_index,
                        max_length=max_length,
                        fragment=chain.target.fragment,
                    )
                    evidence = await work_on_text(view, whole.total_length)
            except TimeoutError:
                raise deadline_error(call.attempts) from None
        except FetchError as error:
            error.url = shown_url(url, self.policy)
            event = "fetch_denied" if error.kind == "denied" else "fetch_failed"
            call.note(event, url=loggable_url(error.url or ""), code=error.code, attempts=error.attempts)
            raise
        call.note(
            "fetch_completed",
            evidence_id=evidence.id,
            address=reply.address,
            http_status=reply.status,
            bytes=len(reply.body),
            sha256=reply.sha256,
            cached=reply.cached,
        )
        return evidence

    async def fetch_many(
        self, urls: Iterable[str], *, concurrency: int = DEFAULT_CONCURRENCY, **arguments: Any
    ) -> AsyncGenerator[Evidence | FetchError]:
        """Yield a result for each URL, in order, holding only a few. `arguments` are those of `fetch`."""
        batch = Batch(urls, lambda url: self.fetch(url, **arguments), self.policy, concurrency)
        started: deque[asyncio.Task[Evidence | FetchError]] = deque()
        try:
            for url in urls:
                started.append(asyncio.create_task(batch.run(url)))
                while started and (started[0].done() or len(started) >= batch.window):
                    yield await started.popleft()
            while started:
                yield await started.popleft()
        finally:
            for task in started:
                task.cancel()
            await asyncio.gather(*started, return_exceptions=True)

    async def _read(self, chain: Chain, options: Options, use_cache: bool) -> tuple[Reply, Document]:
        wanted = Wanted(
            media.accept_header(options.mode, options.selector), media.refuse_unreadable, _spot_wall
        )
        if self.policy.extraction.isolate:
            shared_pool().warm()
        while True:
            reply = await self._client.get(chain, wanted, use_cache=use_cache)
            page = replace(options, content_type=reply.headers.get("content-type", ""), url=chain.target.url)
            try:
                document = await self._extract(reply.body, page)
            except FetchError as error:
                error.http_status = reply.status
                raise
            if document.refresh is None:
                return reply, document
            chain.follow(document.refresh, reply)

    async def _extract(self, body: bytes, options: Options) -> Document:
        if not dispatch.needs_worker(body, options):
            return await work_on_text(partial(dispatch.extract, body, options), len(body))
        if self.policy.extraction.isolate:
            return await shared_pool().extract(body, options)
        return await asyncio.to_thread(dispatch.extract, body, options)

    def _label(self, document: Document, reply: Reply, chain: Chain) -> Evidence:
        if scrubber := scrubber_for(self.policy):
            document = _scrubbed(document, scrubber)
        start, final = chain.hops[0], chain.target
        proxied = reply.address is None and self.policy.network.proxy_resolves
        provenance = Provenance(
            url=f"{start.url}#{start.fragment}" if start.fragment else start.url,
            final_url=final.url,
            redirects=tuple(hop.url for hop in chain.hops[1:]),
            site=site_of(final),
            address=reply.address,
            address_checked_by="proxy" if proxied else "guard",
            http_status=reply.status,
            content_type=reply.headers.get("content-type", ""),
            fetched_at=datetime.fromtimestamp(reply.fetched_at, UTC),
            bytes=len(reply.body),
            sha256=reply.sha256,
            certificate_sha256=reply.certificate_sha256,
            cached=reply.cached,
        )
        warnings = [_UPGRADED] if any(hop.upgraded for hop in chain.hops) else []
        if reply.end_unconfirmed:
            warnings.append(_UNCONFIRMED)
        return Evidence.from_document(document, provenance, warnings)


def _spot_wall(status: int, body: bytes, headers: Mapping[str, str]) -> None:
    if status in (403, 429, 503) and bot_walls.is_challenge(body, headers):
        error = bot_walls.challenge_error()
        error.http_status = status
        raise error


def _scrubbed(document: Document, scrubber: Scrubber) -> Document:
    """The body was scrubbed as bytes, but entities, tags or a charset can hide a credential until now."""
    scrub = scrubber.text
    return revised(
        document,
        markdown=scrub(document.markdown),
        title=document.title and scrub(document.title),
        author=document.author and scrub(document.author),
        date=document.date and scrub(document.date),
        language=document.language and scrub(document.language),
        links=tuple(Link(scrub(link.url), scrub(link.text)) for link in document.links),
    )
