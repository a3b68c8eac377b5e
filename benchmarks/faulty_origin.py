"""The soak's origin, in a process of its own: good pages among every kind of bad answer."""

import gzip
import socket
import time
from contextlib import suppress

from safefetch.testing import LocalSite

BOMB = gzip.compress(bytes(50_000_000))
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"
FILLER = "<p>The quick brown fox jumps over the lazy dog, again and again.</p>" * 30


def token(request):
    return request.path.partition("?")[2]


def drip(request):
    request.write(HEAD + b"Content-Length: 100\r\n\r\n")
    for _ in range(100):
        request.write(b"x")
        time.sleep(0.1)


def run(pipe, timeout):
    """Sends its URLs and a policy file; at the end, how many connections the forbidden server got."""
    with (
        LocalSite() as site,
        LocalSite("wrong.test") as wrong,
        socket.create_server(("127.0.0.1", 0)) as forbidden,
    ):
        wrong.host = "bad-tls.test"  # no longer the name on its certificate
        port = forbidden.getsockname()[1]
        handlers = {
            "text": lambda r: r.respond(f"token {token(r)} end", 200, "text/plain"),
            "cached": lambda r: r.respond(
                f"token {token(r)} end", 200, "text/plain", {"cache-control": "max-age=9"}
            ),
            "html": lambda r: r.respond(f"<main><h1>token {token(r)} end</h1>{FILLER}</main>"),
            "moved": lambda r: r.respond("", 302, headers={"location": f"/text?{token(r)}"}),
            "loop": lambda r: r.respond("", 302, headers={"location": r.path}),
            "inward": lambda r: r.respond("", 302, headers={"location": f"https://forbidden.test:{port}/"}),
            "bomb": lambda r: r.respond(BOMB, 200, "text/plain", {"content-encoding": "gzip"}),
            "reset": lambda r: (r.write(HEAD + b"Content-Length: 99\r\n\r\npart"), r.reset()),
            "framing": lambda r: r.write(HEAD + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n"),
            "busy": lambda r: r.respond("", 503),
            "drip": drip,
        }
        urls = {name: site.route(f"/{name}", handler) for name, handler in handlers.items()}
        urls |= {"tls": wrong.url(), "forbidden": f"https://127.0.0.1:{port}/"}
        policy = site.policy_file(
            wrong,
            network={"ports": [port], "resolve": {"forbidden.test": ["127.0.0.1"]}},
            limits={"timeout": timeout, "max_bytes": 1_000_000, "retries": 1},
            politeness={"connections_per_host": 16},
            cache={"max_bytes": 200_000},
        )
        pipe.send((urls, policy))
        while not pipe.poll(1):
            site.requests.clear()
        forbidden.setblocking(False)
        connections = 0
        with suppress(BlockingIOError):
            while forbidden.accept():
                connections += 1
        pipe.send(connections)
