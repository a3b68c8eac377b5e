"""The pipeline: check the URL, get it through the guard, read it, label it, and cut the part asked for."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError, deadline_error
from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.model import Evidence
from safefetch.fetching.arguments import extraction_options
from safefetch.fetching.batch import DEFAULT_CONCURRENCY, Batch
from safefetch.fetching.crawl.settings import (
    MAX_DEPTH,
    MAX_PAGES,
    MAX_SECONDS,
    MAX_TOTAL_BYTES,
    CrawlSettings,
)
from safefetch.fetching.kept_page import kept_pages
from safefetch.fetching.labelling import labelled
from safefetch.fetching.offload import run_job, view_of
from safefetch.fetching.reading import PageReading
from safefetch.fetching.second_reading import SecondReading, may_defer_outside
from safefetch.fetching.stray_punctuation import explain_missing_page
from safefetch.policy.models import Policy, PolicySource
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import check_url, shown_url
from safefetch.text.document import Mode
from safefetch.transport.call import FetchCall
from safefetch.transport.chain import Chain, OnRedirect
from safefetch.transport.client.get import Client
from safefetch.transport.client.robots_rules import RobotsFile
from safefetch.transport.client.store import Store
from safefetch.workers.jobs import RobotsJob

AuditTarget = AuditLog | str | os.PathLike[str] | None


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
        if self.policy.rendering.when != "never":
            from safefetch.fetching.rendered_page import release_browsers

            await release_browsers(self._client)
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
        links: bool = True,
        same_page_links: bool = True,
    ) -> Evidence:
        """Return the page as evidence, or raise `FetchError`.

        `cache=False` asks the server even if a fresh copy is stored. `on_redirect` sees each later hop
        before any DNS look-up, and stops the fetch by raising `FetchError`. It also sees each stylesheet's
        hops, which have `is_resource` set. Raising for one of those only leaves that sheet unread.
        The same goes for a rendered page's requests. Before its scripts run, the callback sees the page once
        more, with `is_rendered` set.

        `links=False` leaves out all link targets, and changes no index. `same_page_links=False` writes the
        page without its links to itself, as the tool, the command line and the service do.
        """
        limits = self.policy.limits
        call = FetchCall(limits.timeout, self.audit_log)
        counts: dict[str, int] = {}
        try:
            options = extraction_options(self.policy, mode, selector)
            wanted = ExcerptRequest(query, start_index, max_length, links=links)
            kept = kept_pages()
            options = replace(
                options,
                outside=kept is not None or wanted.may_leave_main or not may_defer_outside(self.policy),
                same_page_links=kept is None and same_page_links,
            )
            start = check_url(url, self.policy)
            call.note("url_allowed", url=loggable_url(start.url))
            chain = Chain(
                start, self.policy, call, max_redirects=limits.max_redirects, on_redirect=on_redirect
            )
            reading = PageReading(self._client, self.policy, chain, use_cache=cache)
            try:
                async with asyncio.timeout(call.remaining):
                    reply, document, job = await reading.run(options)
                    is_written = document.is_whole or options.outside
                    source = SecondReading(job, self.policy) if job and not is_written else None
                    whole = await labelled(document, reply, chain, self.policy, source, rendered=job is None)
                    if kept is not None and (page := reading.kept(job)):
                        kept[whole.id] = page
                    is_route = job is None and chain.target.fragment.startswith(("/", "!"))
                    wanted = replace(wanted, fragment=None if is_route else chain.target.fragment)
                    evidence = await view_of(whole, wanted, isolate=self._isolate)
            except TimeoutError:
                raise deadline_error(call.attempts) from None
            except FetchError as error:
                explain_missing_page(error, start)
                raise
            finally:
                counts = reading.counts
        except FetchError as error:
            error.url = shown_url(url, self.policy)
            event = "fetch_denied" if error.kind == "denied" else "fetch_failed"
            call.note(
                event, url=loggable_url(error.url or ""), code=error.code, attempts=error.attempts, **counts
            )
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
            **counts,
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

    def crawl(
        self,
        url: str,
        max_pages: int = MAX_PAGES,
        *,
        max_depth: int = MAX_DEPTH,
        max_total_bytes: int = MAX_TOTAL_BYTES,
        max_seconds: float = MAX_SECONDS,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        mode: Mode = "main",
    ) -> AsyncGenerator[Evidence | FetchError]:
        """Yield each page of the site under `url` once, as it is read, and each failure as a value.

        `include` and `exclude` are patterns such as `/docs/*`. Closing the generator ends all its work.
        """
        from safefetch.fetching.crawl.crawler import crawl_results

        settings = CrawlSettings(
            url, max_pages, max_depth, max_total_bytes, max_seconds, include, exclude, mode
        )
        return crawl_results(self._client, self.policy, self.audit_log, settings)


async def _ask_robots(file: RobotsFile, url: str, *, isolate: bool) -> bool:
    return await run_job(RobotsJob(file, url), isolate=isolate)
