import gzip
import threading

import httpx2
import pytest

from safefetch import FetchError, Policy
from safefetch.fetching.streaming_transport import StreamingTransport

pytestmark = pytest.mark.anyio


def client_for(site, *others):
    policy = site.policy(*others, limits={"max_bytes": 10_000})
    return httpx2.AsyncClient(transport=StreamingTransport(site.url(), policy), follow_redirects=True)


def stream(site, content_type, *pieces, status=200):
    def answer(request):
        request.write(f"HTTP/1.1 {status} \r\ncontent-type: {content_type}\r\n\r\n".encode())
        for piece in pieces:
            request.write(piece)

    return site.route("/", answer)


async def test_a_piece_arrives_before_the_body_ends(site):
    seen = threading.Event()

    def answer(request):
        request.write(b"HTTP/1.1 200 \r\ntransfer-encoding: chunked\r\n\r\n5\r\nfirst\r\n")
        if seen.wait(30):
            request.write(b"4\r\nlast\r\n0\r\n\r\n")

    async with client_for(site) as client, client.stream("GET", site.route("/", answer)) as response:
        assert [seen.set() or piece async for piece in response.aiter_bytes()] == [b"first", b"last"]


async def test_a_reader_that_stops_at_the_last_event_keeps_its_connection(site):
    def answer(request):
        request.respond(b"", headers={"content-length": None, "transfer-encoding": "chunked"})
        request.write(b"9\r\ndata: a\n\n\r\n0\r\n\r\n")

    async with client_for(site) as client:
        for _ in range(3):
            async with client.stream("GET", site.route("/", answer)) as response:
                pieces = response.aiter_bytes()
                assert await anext(pieces) == b"data: a\n\n"
    assert site.connections == 1


async def test_the_cap_holds_for_each_event(site):
    events = [b"data: " + b"x" * 5000 + b"\r\n\r", b"\n"] * 40
    async with client_for(site) as client:
        client.headers["accept"] = "text/event-stream"
        assert (await client.get(stream(site, "text/event-stream", *events))).content == b"".join(events)
        for content_type, pieces in [
            ("application/json", events),
            ("text/event-stream", [b"data: x\n"] * 2000),
        ]:
            with pytest.raises(httpx2.TransportError, match="too_large"):
                await client.get(stream(site, content_type, *pieces))


@pytest.mark.parametrize(
    ("method", "accept", "status"),
    [("POST", "*/*", 200), ("DELETE", "text/event-stream", 200), ("GET", "text/event-stream", 307)],
)
async def test_a_body_that_is_read_whole_cannot_pass_as_events(site, method, accept, status):
    url = stream(site, "text/event-stream", *[b"data: " + b"x" * 3000 + b"\n\n"] * 10, status=status)
    async with client_for(site) as client:
        with pytest.raises(httpx2.TransportError, match="too_large"):
            await client.request(method, url, headers={"accept": accept})


async def test_a_compressed_body_is_refused(site):
    url = site.add("/", gzip.compress(b"x" * 1_000_000), headers={"content-encoding": "gzip"})
    async with client_for(site) as client:
        with pytest.raises(FetchError, match="compressed"):
            await client.get(url)
    assert site.requests[0].headers["accept-encoding"] == "identity"


async def test_no_redirect_leaves_the_origin(site, other_site):
    async with client_for(site, other_site) as client:
        assert (await client.get(site.redirect("/old", site.add("/new", "here")))).text == "here"
        with pytest.raises(FetchError, match="another origin"):
            await client.get(site.redirect("/away", other_site.add("/", "there")))
    assert other_site.connections == 0


async def test_a_name_that_resolves_to_a_private_address_is_not_dialled(site):
    policy = Policy().replace(network={"resolve": {site.host: ["127.0.0.1"]}, "ports": [site.port]})
    async with httpx2.AsyncClient(transport=StreamingTransport(site.url(), policy)) as client:
        with pytest.raises(FetchError, match="private_address"):
            await client.get(site.url())
    assert site.connections == 0
