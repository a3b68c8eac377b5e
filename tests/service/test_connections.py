"""Callers that idle, send slowly or never read. Timeouts are shortened, or made too long to matter."""

import json
import logging
import select
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse

import httpx
import pytest

from safefetch.service import connection, unread
from safefetch.service.tokens import Tokens

ANN, BOB = "a" * 20, "b" * 20
TOKENS = Tokens(f"ann:{ANN},bob:{BOB}")
AS_ANN, AS_BOB = ({"authorization": f"Bearer {token}"} for token in (ANN, BOB))
HEALTH = b"GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n"
NO_TOKEN = b"POST /v1/fetch HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n"


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(service, sent=b""):
            caller = stack.enter_context(socket.socket())
            caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            caller.settimeout(20)
            caller.connect(("127.0.0.1", service.base_url.port))
            caller.sendall(sent)
            return caller

        yield connect


@pytest.fixture
def page(site):
    return site.add("/", "text", content_type="text/plain")


@pytest.fixture
def large(site):
    """Its reply is larger than the kernel's buffers by either route."""
    return site.add("/large", "海の波。" * 100_000, content_type="text/plain; charset=utf-8")


def request_for(url, path="/v1/fetch"):
    body = {"url": url}
    if path == "/mcp":
        call = {"name": "fetch", "arguments": {"url": url, "max_length": 100_000}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    return (
        f"POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {ANN}\r\n"
        "content-type: application/json\r\naccept: application/json\r\n"
        f"content-length: {len(json.dumps(body))}\r\n\r\n{json.dumps(body)}"
    ).encode()


def response_to(caller):
    response = HTTPResponse(caller)
    response.begin()
    return response


def is_reset(caller):
    return caller.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) != 0


@pytest.mark.parametrize("blank", [b" " * 3000, b"\r\n " * 1000], ids=["spaces", "folds"])
def test_a_long_blank_in_a_header_is_dropped_before_it_is_parsed(start, connect, blank):
    with pytest.raises(ConnectionError):
        response_to(connect(start(), HEALTH[:-2] + b"x:" + blank + b"\0\r\n\r\n"))


def test_a_long_blank_in_a_body_and_a_large_header_are_read(start, page):
    headers = {"content-type": "application/json", "cookie": "a" * 30_000}
    assert (
        start().post("/v1/fetch", content=" " * 9000 + json.dumps({"url": page}), headers=headers).is_success
    )


def test_a_connection_that_sends_nothing_is_dropped(start, connect, monkeypatch):
    monkeypatch.setattr(connection, "HEADER_SECONDS", 0.1)
    assert connect(start()).recv(1) == b""


@pytest.mark.parametrize(
    "sent",
    [HEALTH[:-2] + b"x: ", HEALTH + HEALTH[:-2] + b"x: ", NO_TOKEN % 60_000],
    ids=["first headers", "kept-alive headers", "the body of a refused request"],
)
def test_a_drip_of_bytes_does_not_keep_a_connection(start, connect, monkeypatch, sent):
    monkeypatch.setattr(connection, "HEADER_SECONDS", 0.2)
    caller = connect(start(tokens=TOKENS), sent)
    with pytest.raises(ConnectionError):
        for _ in range(1000):
            caller.sendall(b"x")
            time.sleep(0.01)


def test_the_header_timeout_spares_a_slow_fetch(start, connect, held, monkeypatch):
    monkeypatch.setattr(connection, "HEADER_SECONDS", 0.5)
    service = start()
    caller = connect(service, HEALTH + request_for(held.url))
    assert response_to(caller).read() == b'{"status":"ok"}'
    assert connect(service).recv(1) == b""
    held.set()
    assert json.load(response_to(caller))["content"] == "at last"


@pytest.mark.parametrize("path", ["/v1/fetch", "/mcp"])
def test_a_caller_that_never_reads_is_dropped(start, connect, large, monkeypatch, wait_until, caplog, path):
    monkeypatch.setattr(connection, "WRITE_SECONDS", 0.2)
    service = start(tokens=TOKENS, max_unread_bytes=1)
    caller = connect(service, request_for(large, path))
    wait_until(lambda: is_reset(caller))
    assert service.fetch(large, headers=AS_ANN).status_code == 200
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize("request_", [HEALTH, NO_TOKEN % 0], ids=["health", "401"])
def test_unread_replies_to_pipelined_requests_end_it_too(start, connect, monkeypatch, wait_until, request_):
    monkeypatch.setattr(connection, "WRITE_SECONDS", 0.2)
    monkeypatch.setattr(connection, "_MAX_PIPELINED_BYTES", 10**6)
    caller = connect(start(tokens=TOKENS), request_ * 3000)
    wait_until(lambda: is_reset(caller))


def test_pipelined_requests_cannot_pile_up(start, connect, page, monkeypatch):
    monkeypatch.setattr(connection, "WRITE_SECONDS", 60)
    with pytest.raises(ConnectionError):
        connect(start()).sendall(request_for(page) * 100_000)


def test_a_reader_that_takes_much_at_once_may_then_pause(start, connect, large, monkeypatch):
    monkeypatch.setattr(connection, "WRITE_SECONDS", 0.5)
    response = response_to(connect(start(), request_for(large)))
    body = response.read(800_000)
    time.sleep(0.8)
    assert json.loads(body + response.read())["content"] == "海の波。" * 100_000


def test_replies_that_wait_for_room_leave_slots_for_others(start, connect, page, large, monkeypatch):
    monkeypatch.setattr(connection, "WRITE_SECONDS", 60)
    monkeypatch.setattr(unread, "PATIENCE_SECONDS", 60)
    service = start(tokens=TOKENS, max_concurrent=2, max_unread_bytes=1)
    assert response_to(connect(service, request_for(large))).status == 200
    (refused,), _, _ = select.select([connect(service, request_for(large)) for _ in range(2)], [], [], 15)
    assert response_to(refused).status == 429
    assert service.fetch(page, headers=AS_BOB).status_code == 200


def test_a_caller_that_has_stopped_reading_gives_way_at_the_cap(start, connect, page, large, monkeypatch):
    monkeypatch.setattr(connection, "WRITE_SECONDS", 60)
    monkeypatch.setattr(connection, "_STALLED_SECONDS", 0)
    service = start(tokens=TOKENS, max_connections=1)
    assert response_to(connect(service, request_for(large))).status == 200
    assert service.fetch(page, headers=AS_BOB).status_code == 200


def test_a_slow_reader_gets_its_page(start, connect, large, monkeypatch):
    monkeypatch.setattr(connection, "WRITE_SECONDS", 1)
    response, body = response_to(connect(start(), request_for(large))), b""
    while piece := response.read(65_536):  # In all, these pauses are longer than the timeout.
        body += piece
        time.sleep(0.08)
    assert json.loads(body)["content"] == "海の波。" * 100_000


@pytest.mark.parametrize("path", ["/v1/fetch", "/mcp"])
def test_unread_replies_count_against_their_caller_alone(start, connect, page, large, monkeypatch, path):
    monkeypatch.setattr(connection, "WRITE_SECONDS", 60)
    monkeypatch.setattr(unread, "PATIENCE_SECONDS", 0.05)
    service = start(tokens=TOKENS, max_concurrent=1, max_unread_bytes=400_000)
    waiting = response_to(connect(service, request_for(large, path)))
    refused = response_to(connect(service, request_for(large, path)))
    assert (waiting.status, refused.status) == (200, 429)
    assert "--max-unread-bytes" in json.load(refused)["error"]["hint"]
    assert service.fetch(large, headers=AS_BOB).status_code == 200
    assert service.fetch(page, headers=AS_ANN).status_code == 200
    waiting.read()
    monkeypatch.undo()
    assert service.fetch(large, headers=AS_ANN).status_code == 200


def test_a_caller_that_reads_may_ask_for_more_than_its_allowance_at_once(start, large, monkeypatch):
    monkeypatch.setattr(unread, "PATIENCE_SECONDS", 20)
    service = start(max_unread_bytes=1)
    with ThreadPoolExecutor(6) as pool:
        assert [response.status_code for response in pool.map(service.fetch, [large] * 6)] == [200] * 6


@pytest.mark.parametrize(
    "sent", [b"", HEALTH.replace(b"healthz", b"openapi.json") * 100], ids=["idle", "busy"]
)
def test_callers_with_no_token_give_way_at_the_cap(
    site, start, connect, page, held, monkeypatch, wait_until, sent
):
    monkeypatch.setattr(connection, "HEADER_SECONDS", 60)
    monkeypatch.setattr(connection, "WRITE_SECONDS", 60)
    service = start(tokens=TOKENS, max_connections=3)
    working = connect(service, request_for(held.url))
    wait_until(lambda: site.hits("/held"))
    oldest, *_ = [connect(service, sent) for _ in range(4)]
    assert service.fetch(page, headers=AS_BOB).status_code == 200
    assert is_reset(oldest) if sent else oldest.recv(1) == b""
    held.set()
    assert response_to(working).status == 200


def test_known_callers_past_the_cap_wait_their_turn(site, start, connect, page, held, wait_until):
    service = start(max_connections=1)
    first = connect(service, request_for(held.url))
    wait_until(lambda: site.hits("/held"))
    second = connect(service, request_for(page))
    second.settimeout(0.4)
    with pytest.raises(TimeoutError):
        second.recv(1)
    second.settimeout(20)
    held.set()
    assert [response_to(caller).status for caller in (first, second)] == [200, 200]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on descriptors")
def test_floods_leave_descriptors_for_a_fetch_and_little_in_the_log(site, connect):
    code = (
        "import resource, sys; from safefetch.cli import main;"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)); sys.exit(main())"
    )
    command = [sys.executable, "-c", code, "serve", "--port", "0", "--policy", site.policy_file()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            with httpx.Client(base_url=process.stderr.readline().split()[-1], timeout=30) as service:
                # The second fault comes after its request has been answered, which makes uvicorn raise.
                for _ in range(40):
                    with connect(service, b"\x00\r\n\r\n") as caller:
                        assert response_to(caller).status == 400
                    with connect(service, HEALTH[:-2] + b"transfer-encoding: chunked\r\n\r\n") as caller:
                        response_to(caller).read()
                        caller.sendall(b"not a chunk\r\n")
                for _ in range(130):
                    connect(service)
                response = service.post("/v1/fetch", json={"url": site.add("/", "<p>Served.</p>")})
            assert response.json()["content"].strip() == "Served."
            process.terminate()
            assert (process.communicate(timeout=30)[1], process.returncode) == ("", 0)
        finally:
            process.kill()
