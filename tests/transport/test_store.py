import logging
import sys

import pytest

import safefetch
from safefetch.transport.client.store import Store
from tests.helpers import TEXT, eventually, failure


@pytest.mark.anyio
@pytest.mark.parametrize("shared", [False, True])
async def test_no_window_holds_more_than_its_limit(request, shared):
    store = Store(request.getfixturevalue("redis_server").url if shared else None)
    waits = [await store.book("a", 2, 100, patience=250) for _ in range(8)]
    assert waits == pytest.approx([0, 0, 100, 100, 200, 200, 300, 300], abs=10)
    assert await store.admit("b", 1, 100) == 0
    assert await store.admit("b", 1, 100) == pytest.approx(100, abs=10)
    await store.aclose()


def test_replicas_share_the_cache_and_the_pace(site, redis_server):
    url = site.add("/", "hello", content_type=TEXT, headers={"cache-control": "max-age=60"})
    policy = site.policy(politeness={"requests_per_second": 0.01, "robots": "ignore"})
    with (
        safefetch.Fetcher(policy, store=redis_server.url) as one,
        safefetch.Fetcher(policy, store=redis_server.url.replace("redis", "valkey")) as other,
    ):
        one.fetch(url)
        assert other.fetch(url).provenance.cached
        assert failure(other.fetch, url + "?new").code == "rate_limited"


def test_fetching_outlives_the_store_and_recovers(site, redis_server, caplog):
    url = site.add("/", "hello", content_type=TEXT, headers={"cache-control": "max-age=60"})
    with safefetch.Fetcher(
        site.policy(politeness={"requests_per_second": 50}), store=redis_server.url
    ) as fetcher:
        fetcher.fetch(url)
        redis_server.stop()
        assert [fetcher.fetch(url).content for _ in range(3)] == ["hello"] * 3
        assert failure(fetcher.fetch, "https://127.0.0.2/").code == "private_address"
        warnings = [record.message for record in caplog.records if record.levelno == logging.WARNING]
        assert len(warnings) == 1 and "store_unavailable" in warnings[0]
        redis_server.start()
        assert eventually(lambda: fetcher.fetch(url).provenance.cached)


def test_a_bad_url_or_a_missing_extra_is_explained(monkeypatch):
    assert "redis://" in failure(Store, "localhost:6379").hint
    monkeypatch.setitem(sys.modules, "redis", None)
    assert 'pip install ".[redis]"' in failure(Store, "redis://127.0.0.1").hint
