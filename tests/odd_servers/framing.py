"""Odd ways to say where a body ends."""

import gzip

from tests.odd_servers.case import VARIANT, Case, Refusal
from tests.odd_servers.wire import HALVES, HTML, LENGTH, OK, PAGE, Hangup, chunks, head, redirect, response

_CHUNKED = "Transfer-Encoding: chunked"
_CHUNKS = chunks(*HALVES, b"")


def _framed(*fields: str, body: bytes = PAGE) -> bytes:
    return head(OK, HTML, *fields) + body


CASES = [
    Case("`Transfer-Encoding: chunked` twice", "httpx#1862", _framed(_CHUNKED, _CHUNKED, body=_CHUNKS)),
    Case(
        "`Transfer-Encoding: chunked, chunked`",
        "curl#13461",
        _framed("Transfer-Encoding: chunked, chunked", body=_CHUNKS),
    ),
    Case(
        "`Transfer-Encoding: identity, chunked`",
        "curl#16956",
        Hangup(_framed("Transfer-Encoding: identity, chunked", body=_CHUNKS)),
    ),
    Case(
        "`Transfer-Encoding: gzip, chunked`",
        "curl#16956",
        Hangup(_framed("Transfer-Encoding: gzip, chunked", body=chunks(gzip.compress(PAGE), b""))),
        refused=Refusal(
            "bad_response", "A transfer coding that was not asked for is refused, as in current curl."
        ),
    ),
    Case("`Transfer-Encoding: identity`", VARIANT, Hangup(response("Transfer-Encoding: identity"))),
    Case(
        "Chunks and a `Content-Length`", "urllib3#949", _framed("Content-Length: 5", _CHUNKED, body=_CHUNKS)
    ),
    Case(
        "Spaces after a chunk's size",
        "h11#133",
        _framed(_CHUNKED, body=chunks(*HALVES, b"", after_size=b"  ")),
    ),
    Case(
        "Chunk extensions and a trailer",
        VARIANT,
        _framed(_CHUNKED, body=chunks(*HALVES, after_size=b";part=yes") + head("0", "Server-Timing: db")),
    ),
    Case(
        "Chunks that end in LF alone",
        VARIANT,
        Hangup(_framed(_CHUNKED, body=chunks(*HALVES, b"", newline=b"\n"))),
    ),
    Case("No last chunk", "httpx#1927", Hangup(_framed(_CHUNKED, body=chunks(*HALVES)))),
    Case("The same `Content-Length` twice", VARIANT, _framed(LENGTH, LENGTH)),
    Case(
        "Two different `Content-Length`s",
        "curl#18921",
        _framed("Content-Length: 5", LENGTH),
        refused=Refusal(
            "bad_response", "A whole body could not be told from a cut one. Current curl refuses it too."
        ),
    ),
    Case(
        "Letters after the `Content-Length`",
        "curl#18921",
        _framed(f"{LENGTH}bytes"),
        refused=Refusal(
            "bad_response", "A whole body could not be told from a cut one. Current curl refuses it too."
        ),
    ),
    Case("Negative `Content-Length`", "curl#2212", Hangup(_framed("Content-Length: -1"))),
    Case("`Content-Length: 0` and a body", "curl#14231", Hangup(_framed("Content-Length: 0"))),
    Case(
        "`Content-Length` from before compression",
        "httpx#643",
        Hangup(_framed(LENGTH, "Content-Encoding: gzip", body=gzip.compress(PAGE))),
    ),
    Case("More bytes than the `Content-Length`", "curl#5440", response() + b"<!-- 12 ms -->"),
    Case("HTTP/1.0, ended by closing", VARIANT, Hangup(head("HTTP/1.0 200 OK", HTML) + PAGE)),
    Case(
        "Ended by closing, with no TLS `close_notify`",
        "curl#13389",
        Hangup(head("HTTP/1.0 200 OK", HTML) + PAGE, close_notify=False),
    ),
    Case(
        "Kept-alive connection closed as it is reused",
        "httpx#3515",
        redirect("/page"),
        {"/page": lambda request: Hangup() if request.reused else response()},
    ),
]
