"""The blocking API: a thin bridge to `AsyncFetcher`."""

from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, Self

from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence
from safefetch.fetching import bridge
from safefetch.fetching.batch import DEFAULT_CONCURRENCY, Batch
from safefetch.fetching.crawl.settings import MAX_DEPTH, MAX_PAGES, MAX_SECONDS, MAX_TOTAL_BYTES
from safefetch.fetching.fetcher import AsyncFetcher, AuditTarget
from safefetch.policy.models import PolicySource
from safefetch.text.document import Mode
from safefetch.transport.chain import OnRedirect
from safefetch.transport.client.store import Store


class Fetcher:
    """`AsyncFetcher` without `await`. Safe from many threads, inside an event loop and after a fork."""

    def __init__(
        self, policy: PolicySource = None, *, store: Store | str | None = None, audit_log: AuditTarget = None
    ) -> None:
        self.asynchronous = AsyncFetcher(policy, store=store, audit_log=audit_log)
        self.policy = self.asynchronous.policy

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        bridge.run(self.asynchronous.aclose())

    def fetch(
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
        """Return the page as evidence, or raise `FetchError`. See `AsyncFetcher.fetch`."""
        return bridge.run(
            self.asynchronous.fetch(
                url,
                mode,
                query,
                selector,
                start_index,
                max_length,
                cache=cache,
                on_redirect=on_redirect,
                links=links,
                same_page_links=same_page_links,
            )
        )

    def fetch_many(
        self, urls: Iterable[str], *, concurrency: int = DEFAULT_CONCURRENCY, **arguments: Any
    ) -> Generator[Evidence | FetchError]:
        """Yield a result for each URL, in order, holding only a few. `arguments` are those of `fetch`."""
        batch = Batch(urls, lambda url: self.asynchronous.fetch(url, **arguments), self.policy, concurrency)
        started: deque[Future[Evidence | FetchError]] = deque()
        try:
            for url in urls:  # read in the caller's thread, since it may block
                started.append(bridge.submit(batch.run(url)))
                while started and (started[0].done() or len(started) >= batch.window):
                    yield _first_result(started)
            while started:
                yield _first_result(started)
        finally:
            for future in started:
                future.cancel()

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
    ) -> Generator[Evidence | FetchError]:
        """Yield each page of the site under `url` once. See `AsyncFetcher.crawl`."""
        return bridge.iterate(
            self.asynchronous.crawl(
                url,
                max_pages,
                max_depth=max_depth,
                max_total_bytes=max_total_bytes,
                max_seconds=max_seconds,
                include=include,
                exclude=exclude,
                mode=mode,
            )
        )


def _first_result(started: deque[Future[Evidence | FetchError]]) -> Evidence | FetchError:
    # It stays in `started` while we wait, so that `fetch_many` cancels it too after Ctrl-C.
    result = started[0].result()
    started.popleft()
    return result
