import logging
import sys
from contextlib import ExitStack

import pytest
import redis

import safefetch
from safefetch.transport.client.store import Store
from tests import programs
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


@pytest.fixture
def start_redis(tmp_path):
    with ExitStack() as stack:

        def start_redis(*settings):
            port = programs.free_port()
            command = [programs.find("redis-server", "valkey-server"), "--bind", "127.0.0.1"]
            command += ["--port", str(port), "--save", "", "--dir", tmp_path, *settings]
            server = programs.Program(command, port, f"redis://127.0.0.1:{port}")
            server.start()
            stack.callback(server.stop)
            return server

        yield start_redis


def cluster_node(bus):
    return "--cluster-enabled", "yes", "--cluster-port", str(bus), "--cluster-config-file", f"{bus}.conf"


@pytest.mark.anyio
async def test_a_cluster_is_shared_through_any_of_its_nodes(start_redis, caplog):
    buses = [programs.free_port() for _ in range(2)]
    nodes = [start_redis(*cluster_node(bus)) for bus in buses]
    with redis.from_url(nodes[0].url) as first, redis.from_url(nodes[1].url) as second:
        first.execute_command("CLUSTER", "ADDSLOTS", *range(8192))
        second.execute_command("CLUSTER", "ADDSLOTS", *range(8192, 16384))
        first.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[1].port, buses[1])
        assert eventually(lambda: all(n.cluster("INFO")["cluster_state"] == "ok" for n in (first, second)))
        one, other = (Store(node.url) for node in nodes)
        one.check()
        assert [await one.admit(key, 1, 100) for key in "abcdefgh"] == [0] * 8
        assert all([await other.admit(key, 1, 100) for key in "abcdefgh"])
        assert first.dbsize() and second.dbsize()
    await one.cache_storage(safefetch.Policy().cache).put("key", b"entry")
    assert await other.cache_storage(safefetch.Policy().cache).get("key") == b"entry"
    assert "store_unavailable" not in caplog.text
    assert "only database 0" in failure(Store(nodes[0].url + "/1").check).message
    await one.aclose()
    await other.aclose()


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("settings", "login", "reason"),
    [
        (lambda: cluster_node(programs.free_port()), "", "slots that no node serves"),
        (lambda: ("--replicaof", "127.0.0.1", str(programs.free_port())), "", "read-only replica"),
        (lambda: ("--requirepass", "right"), ":hunter2@", "password is wrong"),
        (lambda: ("--requirepass", "right"), "", "password is wrong or missing"),
        (lambda: ("--rename-command", "EVALSHA", "other"), "", "are disabled"),
        (lambda: ("--user", "default", "on", "nopass", "~*", "+@all", "-@scripting"), "", "not run scripts"),
        (lambda: ("--maxmemory", "1"), "", "out of memory"),
    ],
)
async def test_a_store_that_cannot_be_used_says_why(start_redis, caplog, settings, login, reason):
    url = start_redis(*settings()).url.replace("//", f"//{login}")
    error = failure(Store(url).check)
    assert reason in error.message
    store = Store(url)
    assert await store.admit("key", 1, 100) == 0
    await store.aclose()
    assert reason in caplog.text
    assert "hunter2" not in caplog.text + str(error)
