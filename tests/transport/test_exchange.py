import asyncio
import socket
import time

import psutil
import pytest

import safefetch
from tests.helpers import TEXT, drip, eventually, head, refusal

SMALL = {"max_bytes": 50_000, "retries": 0}


def sending(*parts):
    return lambda request: [request.write(part) for part in parts]


def test_the_cap_is_exact(site):
    policy = site.policy(limits=SMALL)
    assert len(safefetch.fetch(site.add("/", "x" * 50_000, content_type=TEXT), policy).content) == 50_000
    assert refusal(site.route("/", sending(head(), b"x" * 50_001)), policy).code == "too_large"


def test_a_declared_length_over_the_cap_is_refused_unread(site):
    url = site.route("/", sending(head("Content-Length: 50001")))
    assert refusal(url, site.policy(limits=SMALL)).code == "too_large"


def test_a_binary_is_refused_unread(site):
    url = site.route("/", sending(head("Content-Length: 9").replace(b"text/plain", b"video/mp4")))
    assert refusal(url, site.policy()).code == "unsupported_content"


@pytest.mark.parametrize(
    "parts",
    [
        [b"HTTP/1.1 103 Early\r\nLink: " + b"x" * 9000 + b"\r\n\r\n"] * 50 + [head("Content-Length: 0")],
        [head("Transfer-Encoding: chunked"), *[b"1;" + b"x" * 9000 + b"\r\na\r\n"] * 50, b"0\r\n\r\n"],
    ],
    ids=["interim responses", "chunk extensions"],
)
def test_bytes_outside_the_body_count(site, parts):
    assert refusal(site.route("/", sending(*parts)), site.policy(limits=SMALL)).code == "too_large"


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 102 \r\n\r\n" * 2000 + head("Content-Length: 0"),
        head(*["a:"] * 9000, "Content-Length: 0"),
        head("Transfer-Encoding: chunked") + b"1\r\nx\r\n0\r\n" + b"a:\r\n" * 15_000 + b"\r\n",
    ],
    ids=["interim responses", "headers", "trailers"],
)
def test_thousands_of_header_lines_are_refused_before_they_are_parsed(site, answer):
    assert "lines of headers" in refusal(site.route("/", sending(answer)), site.policy()).message


def test_the_lines_of_a_body_are_not_counted_as_headers(site):
    chunks = b"2\r\nx\n\r\n" * 20_000 + b"0\r\n\r\n"
    url = site.route(
        "/", sending(head(*[f"a: {n}" for n in range(1900)], "Transfer-Encoding: chunked") + chunks)
    )
    assert safefetch.fetch(url, site.policy()).content == "x\n" * 20_000


@pytest.mark.parametrize(
    "answer",
    [
        head("Content-Length: 100") + b"short",
        head("Transfer-Encoding: chunked") + b"5\r\nshort\r\n",
        head("Transfer-Encoding: chunked") + b"EVIL\r\n",
        head("Content-Length: 1", "Content-Length: 2") + b"ab",
        head("Content-Length: 1", status=206) + b"a",
        head(status=304),
        head("Content-Length: 0", status=302),
        head("Location: /a", "Location: /b", status=302),
        head("Upgrade: EVIL", status=101),
        b"EVIL not http\r\n\r\n",
    ],
)
def test_a_cut_off_or_malformed_response_is_an_error_in_our_own_words(site, answer):
    error = refusal(site.route("/", sending(answer)), site.policy(limits=SMALL))
    assert error.code == "bad_response"
    assert "EVIL" not in str(error.model_dump())


def test_a_reset_ends_no_body(site):
    url = site.route("/", lambda request: (request.write(head() + b"part"), time.sleep(0.2), request.reset()))
    assert refusal(url, site.policy(limits=SMALL)).code == "bad_response"


def test_a_body_that_nothing_delimits_is_flagged_and_not_cached(site):
    url = site.route("/", sending(head("Cache-Control: max-age=60"), b"all of it?"))
    with safefetch.Fetcher(site.policy()) as fetcher:
        assert [warning.code for warning in fetcher.fetch(url).warnings] == ["end_unconfirmed"]
        assert not fetcher.fetch(url).provenance.cached


def test_a_drip_ends_at_the_deadline(site):
    error = refusal(site.route("/", drip), site.policy(limits={"timeout": 0.5}))
    assert (error.kind, error.code) == ("timeout", "deadline_exceeded")


def test_a_redirect_body_is_not_read(site):
    site.add("/end", "hello", content_type=TEXT)
    answer = head("Location: /end", "Content-Length: 99999999999", status=302)
    url = site.route("/", lambda request: (request.write(answer), time.sleep(30)))
    assert safefetch.fetch(url, site.policy(limits={"timeout": 10})).content == "hello"
    assert connections_to(site.port) == []


def test_a_slow_error_page_keeps_its_status(site):
    url = site.route("/", lambda request: (request.write(head(status=404)), time.sleep(30)))
    assert refusal(url, site.policy(limits={"timeout": 10})).http_status == 404


def test_requests_are_plain_gets_on_one_connection_with_no_cookies(site):
    url = site.add("/", "hello", content_type=TEXT, headers={"set-cookie": "id=1"})
    with safefetch.Fetcher(site.policy(network={"user_agent": "Reader/2"})) as fetcher:
        fetcher.fetch(url)
        fetcher.fetch(url)
    assert site.connections == 1
    assert {(r.method, r.headers["user-agent"], r.headers["cookie"]) for r in site.requests} == {
        ("GET", "Reader/2", None)
    }


def test_a_connection_closed_as_we_reuse_it_costs_no_attempt(site):
    answers = iter([lambda request: None, lambda request: request.respond("hello", 200, TEXT)])
    url = site.route("/", lambda request: next(answers)(request))
    assert safefetch.fetch(url, site.policy(limits=SMALL)).content == "hello"


def test_an_unasked_second_response_is_never_the_next_answer(site):
    def twice(request):
        request.respond(
            "one" + (head("Content-Length: 6") + b"forged").decode(), 200, TEXT, {"content-length": "3"}
        )

    with safefetch.Fetcher(site.policy()) as fetcher:
        assert fetcher.fetch(site.route("/one", twice)).content == "one"
        assert fetcher.fetch(site.add("/two", "two", content_type=TEXT)).content == "two"


def connections_to(port):
    return [c for c in psutil.Process().net_connections("tcp") if c.raddr and c.raddr.port == port]


@pytest.mark.anyio
@pytest.mark.parametrize("stage", ["handshake", "body"])
async def test_cancelling_leaks_no_socket_or_task(site, stage):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        if stage == "handshake":
            site.port = mute.getsockname()[1]
        url = site.route("/", drip)
        tasks = asyncio.all_tasks()
        async with safefetch.AsyncFetcher(site.policy(politeness={"robots": "ignore"})) as fetcher:
            call = asyncio.create_task(fetcher.fetch(url))
            assert await asyncio.to_thread(eventually, lambda: connections_to(site.port))
            await asyncio.sleep(0.2)
            call.cancel()
            await asyncio.wait([call])
            assert call.cancelled()
            assert connections_to(site.port) == []
            assert asyncio.all_tasks() <= tasks


def test_closing_closes_idle_connections(site):
    safefetch.fetch(site.add("/", "hello", content_type=TEXT), site.policy())
    assert connections_to(site.port) == []
