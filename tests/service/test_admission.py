import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from safefetch.errors import FetchError
from safefetch.service import admission
from safefetch.service.slots import Slots
from safefetch.service.tokens import Tokens

ANN, BOB = "a" * 20, "b" * 20
TOKENS = Tokens(f"ann:{ANN},bob:{BOB}")
ROUTES = [
    ("POST", "/v1/fetch"),
    ("POST", "/mcp"),
    ("GET", "/metrics"),
    ("GET", "/healthz"),
    ("GET", "/openapi.json"),
]


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def send_raw(service, path, body, length=None, headers=""):
    connection = socket.create_connection(("127.0.0.1", service.base_url.port), timeout=20)
    head = (
        f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length or len(body)}\r\n{headers}\r\n"
    )
    connection.sendall((head + body).encode())
    return connection


@pytest.fixture
def page(site):
    return site.add("/", "text", content_type="text/plain")


def test_tokens_guard_all_but_the_probes(site, start, page):
    service = start(tokens=TOKENS)
    for headers in ({}, bearer("c" * 20), bearer(ANN[:-1]), bearer("ann"), {"authorization": f"Basic {ANN}"}):
        statuses = [
            service.request(*route, json={"url": page}, headers=headers).status_code for route in ROUTES
        ]
        assert statuses == [401, 401, 401, 200, 200]
    assert service.fetch(page).headers["www-authenticate"] == "Bearer"
    assert service.fetch(page, headers={"authorization": b"Bearer \xff"}).status_code == 401
    assert site.connections == 0
    assert service.fetch(page, headers={"authorization": f"bearer  {BOB}"}).status_code == 200


def test_token_lists_as_people_write_them():
    tokens = Tokens(f"# callers\r\n\r\n ann : {ANN} # hers\r\n{BOB}==, ann:{'c' * 16},\r\n")
    assert tokens.identify(f"Bearer {ANN}") == tokens.identify(f"Bearer {'c' * 16}") == "ann"
    assert tokens.identify(f"Bearer {BOB}==").startswith("token-")


@pytest.mark.parametrize("text", ["ann:hunter2", f"{ANN} hunter2", f"ann:{ANN}hunter2,bob:{ANN}hunter2"])
def test_a_bad_token_is_refused_and_not_repeated(text):
    with pytest.raises(FetchError, match=r"Token \d") as refusal:
        Tokens(text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("tokens", [Tokens(), TOKENS])
def test_host_and_origin_are_checked_on_every_route(site, start, page, tokens):
    service = start(
        tokens=tokens, allowed_hosts=["Fetch.corp.test"], allowed_origins=["https://app.corp.test/"]
    )
    refused = [
        *(({"host": host}, 421) for host in ("evil.test", "localhost.evil.test", "evil.test@localhost", "")),
        *(({"origin": origin}, 403) for origin in ("https://evil.test", "null", "http://127.0.0.1:1")),
    ]
    for headers, status in refused:
        responses = [
            service.request(*route, json={"url": page}, headers=headers | bearer(ANN)) for route in ROUTES
        ]
        assert {response.status_code for response in responses} == {status}
    assert site.connections == 0
    for headers in (
        {"host": "fetch.corp.test:443"},
        {"host": "LOCALHOST:1"},
        {"host": "[::1]:8000"},
        {"origin": "https://app.corp.test"},
        {"origin": str(service.base_url)},
    ):
        assert service.fetch(page, headers=headers | bearer(ANN)).status_code == 200


def test_each_caller_has_its_own_rate_limit(start, page):
    service = start(tokens=TOKENS, requests_per_minute=2)
    responses = [service.fetch(page, headers=bearer(token)) for token in (ANN, ANN, ANN, BOB)]
    assert [response.status_code for response in responses] == [200, 200, 429, 200]
    assert 1 <= int(responses[2].headers["retry-after"]) <= 60
    assert service.post("/mcp", json={}, headers=bearer(ANN)).status_code == 429


def test_replicas_share_caller_limits_and_outlive_the_store(start, page, redis_server, caplog):
    one, two = (start(store_url=redis_server.url, requests_per_minute=2) for _ in range(2))
    assert [replica.fetch(page).status_code for replica in (one, two, one, two)] == [200, 200, 429, 429]
    redis_server.stop()
    assert [one.fetch(page).status_code for _ in range(3)] == [200, 200, 429]
    assert any(r.levelname == "WARNING" and "store_unavailable" in r.getMessage() for r in caplog.records)


@pytest.mark.parametrize("path", ["/v1/fetch", "/mcp"])
def test_request_size_is_capped_declared_or_not(start, path):
    service = start(max_request_bytes=100)
    assert service.post(path, content=iter([b" " * 60] * 2)).json()["error"]["code"] == "request_too_large"
    with send_raw(service, path, "", length=10**12) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_that_never_ends_is_dropped(start, monkeypatch):
    monkeypatch.setattr(admission, "BODY_SECONDS", 0.05)
    with send_raw(start(), "/v1/fetch", "{", length=50) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_a_full_queue_sheds_and_probes_still_answer(start, page, held, wait_until):
    service = start(max_concurrent=1, max_queued=1)
    with ThreadPoolExecutor() as pool:
        taken = [pool.submit(service.fetch, held.url) for _ in range(2)]
        wait_until(lambda: service.metric("safefetch_queued") == 1)
        shed = service.fetch(page)
        assert service.get("/healthz").status_code == 200
        held.set()
    assert (shed.status_code, shed.headers["retry-after"]) == (503, "1")
    assert shed.json()["error"]["retryable"]
    assert [future.result().json()["content"] for future in taken] == ["at last"] * 2


def test_a_caller_that_does_not_read_a_large_answer_holds_no_slot(site, start, page):
    service = start(max_concurrent=1)
    body = json.dumps({"url": site.add("/large", '"' * 9_000_000, content_type="text/plain")})
    with send_raw(service, "/v1/fetch", body, headers="content-type: application/json\r\n") as caller:
        assert caller.recv(12) == b"HTTP/1.1 200"
        assert service.fetch(page).status_code == 200


@pytest.mark.parametrize("path", ["/v1/fetch", "/mcp"])
def test_a_caller_that_hangs_up_frees_its_slot(site, start, page, held, wait_until, path):
    service = start(
        site.policy(limits={"timeout": 60}, politeness={"connections_per_host": 1}), max_concurrent=1
    )
    body = {"url": held.url}
    if path == "/mcp":
        body = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "fetch", "arguments": body},
        }
    headers = "content-type: application/json\r\naccept: application/json\r\n"
    with send_raw(service, path, json.dumps(body), headers=headers):
        wait_until(lambda: site.hits("/held"))
        with send_raw(service, path, json.dumps(body), headers=headers):
            wait_until(lambda: service.metric("safefetch_queued") == 1)
        wait_until(lambda: service.metric("safefetch_queued") == 0)
    # This needs the one slot and the one connection, so the abandoned fetch has really stopped.
    assert service.fetch(page).status_code == 200
    assert service.metric(f'safefetch_requests_total{{route="{path}",status="499"}}') == 2


@pytest.mark.anyio
async def test_a_request_that_waits_too_long_is_shed():
    slots = Slots(max_running=1, max_queued=1, max_wait=0.01)
    async with slots.hold():
        with pytest.raises(FetchError, match="overloaded"):
            await slots.hold().__aenter__()
    assert (slots.running, slots.queued) == (0, 0)
