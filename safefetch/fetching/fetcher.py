"""The pipeline: check the URL, get it through the guard, read it, label it, and cut the part asked for."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError, deadline_error
from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.model import Evidence
from safefetch.extraction import bot_walls
from safefetch.extraction.formats.table import accept_header, declared_format
from safefetch.extraction.options import Options
from safefetch.fetching.arguments import extraction_options
from safefetch.fetching.batch import DEFAULT_CONCURRENCY, Batch
from safefetch.fetching.labelling import labelled
from safefetch.fetching.offload import run_job, view_of
from safefetch.fetching.second_reading import SecondReading, may_defer_outside
from safefetch.fetching.stray_punctuation import explain_missing_page
from safefetch.fetching.subrequests import Subrequests
from safefetch.policy.models import Policy, PolicySource
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import check_url, shown_url
from safefetch.text.document import Document, Mode
from safefetch.transport.call import FetchCall
from safefetch.transport.chain import Chain, OnRedirect
from safefetch.transport.client.get import Client, Wanted
from safefetch.transport.client.robots_rules import RobotsFile
from safefetch.transport.client.store import Store
from safefetch.transport.reply import Reply
from safefetch.workers.jobs import ExtractJob, RobotsJob
from safefetch.workers.pool import shared_pool

AuditTarget = AuditLog | str | os.PathLike[str] | None
_WALL_STATUSES = (403, 405, 429, 503)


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
        self._isolate = self.policy.extraction.isolate
        self._client = Client(self.policy, self._store, partial(_ask_robots, isolate=self._isolate))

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
        before any DNS look-up, and stops the fetch by raising `FetchError`. It also sees each stylesheet's
        hops, which have `is_resource` set. Raising for one of those only leaves that sheet unread.
        """
        limits = self.policy.limits
        call = FetchCall(limits.timeout, self.audit_log)
        try:
            options = extraction_options(self.policy, mode, selector)
            wanted = ExcerptRequest(query, start_index, max_length)
            options = replace(options, outside=wanted.may_leave_main or not may_defer_outside(self.policy))
            start = check_url(url, self.policy)
            call.note("url_allowed", url=loggable_url(start.url))
            chain = Chain(
                start, self.policy, call, max_redirects=limits.max_redirects, on_redirect=on_redirect
            )
            try:
                async with asyncio.timeout(call.remaining):
                    reply, document, job = await self._read(chain, options, cache)
                    source = None if document.is_whole or options.outside else SecondReading(job, self.policy)
                    whole = await labelled(document, reply, chain, self.policy, source)
                    wanted = replace(wanted, fragment=chain.target.fragment)
                    evidence = await view_of(whole, wanted, isolate=self._isolate)
            except TimeoutError:
                raise deadline_error(call.attempts) from None
            except FetchError as error:
                explain_missing_page(error, start)
                raise
        except FetchError as error:
            error.url = shown_url(url, self.policy)
            event = "fetch_denied" if error.kind == "denied" else "fetch_failed"
            call.note(event, url=loggable_url(error.url or ""), code=error.code, attempts=error.attempts)
            await call.recorded()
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
        await call.recorded()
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

    async def _read(
        self, chain: Chain, options: Options, use_cache: bool
    ) -> tuple[Reply, Document, ExtractJob]:
        """Download the page and extract it.

        A reader has no network access, so it may answer with URLs that it needs instead of a document. A
        resource, such as a stylesheet, is fetched and the reader runs again. A URL that replaces the page, as
        in a refresh, is followed like a redirect.
        """
        accept = accept_header(options.mode, options.selector)
        wanted = Wanted(
            accept, self.policy.limits.max_bytes, check_headers=_check_headers, explain=_spot_wall
        )
        if self._isolate:
            shared_pool().warm()
        alone = False
        while True:
            reply = await self._client.get(chain, wanted, use_cache=use_cache, alone=alone)
            content_type, refresh = (reply.headers.get(name, "") for name in ("content-type", "refresh"))
            page = replace(options, content_type=content_type, refresh=refresh, url=chain.target.url)
            subrequests = Subrequests(self._client, self.policy, chain, reply, use_cache=use_cache)
            while True:
                job = ExtractJob(reply.body, replace(page, resources=subrequests.resources))
                try:
                    answer = await run_job(job, isolate=self._isolate)
                except FetchError as error:
                    error.http_status = reply.status
                    raise
                if isinstance(answer, Document):
                    return reply, answer, job
                if answer[0].replaces_page:
                    break
                await subrequests.get(answer)
            if not (alone := reply.lacks_its_cookies):
                chain.follow(answer[0].url, reply)


async def _ask_robots(file: RobotsFile, url: str, *, isolate: bool) -> bool:
    return await run_job(RobotsJob(file, url), isolate=isolate)


def _check_headers(status: int, headers: Mapping[str, str]) -> None:
    _spot_wall(status, b"", headers)  # AWS WAF sends its challenge with status 202.
    declared_format(headers.get("content-type", ""))


def _spot_wall(status: int, body: bytes, headers: Mapping[str, str]) -> None:
    if bot_walls.is_challenge(body if status in _WALL_STATUSES else b"", headers):
        error = bot_walls.challenge_error()
        error.http_status = status
        raise error
