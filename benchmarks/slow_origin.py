"""Pages built to be slow, and the origin that serves them from a process of its own."""

import gzip
import json
from dataclasses import dataclass, field

from safefetch.testing import LocalSite

CREDENTIAL = "sesame-0123456789"
TEXT, HTML, JSON = "text/plain", "text/html; charset=utf-8", "application/json"
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"


@dataclass(frozen=True)
class Case:
    body: object
    """Makes the body."""
    content_type: str | None = HTML
    """None if the body is a whole response."""
    fragment: str = ""
    """If set, the server redirects to it."""
    arguments: dict = field(default_factory=dict)
    calls: int = 1
    quote: bool = False
    robots: object = None
    scrubbed: bool = False


def records():
    return json.dumps([{"id": n, "name": f"item {n:x}", "tags": ["red", "green"]} for n in range(145_000)])


QUERY = {"query": "which green item is last"}
REPORTED = {
    "accents": Case(lambda: "a" + "\u0301" * 60_000 + "\u0316" * 60_000, fragment=":~:text=zz"),
    "brackets": Case(
        lambda: "<table><tr><th>a<th>b<tr><td>c<td>d</table><code>" + "](\\)" * 100_000, fragment=":~:text=zz"
    ),
    "six queries": Case(records, JSON, arguments=QUERY, calls=6),
    "quote in fences": Case(lambda: "<pre>a</pre>" * 830_000, arguments={"mode": "full"}, quote=True),
    "quote in plain fences": Case(lambda: "```\n" * 2_490_000, TEXT, quote=True),
    "long base": Case(
        lambda: f"<base href=/{'x' * 2000}/>" + "".join(f"<a href={n}>link</a>" for n in range(13_400))
    ),
}
GENERATED = {
    "joiners": Case(lambda: "ا\u200d" * 1_990_000, TEXT),
    "tokens": Case(lambda: "[INST]" * 1_600_000, TEXT),
    "wide JSON": Case(lambda: "😀" + '"\\\n\t' * 2_400_000, TEXT),
    "many small": Case(lambda: "a\u200d" * 24_900, TEXT, calls=20),
    "URLs": Case(
        lambda: " ".join(f"https://a.b/{n:x}" for n in range(550_000)),
        TEXT,
        arguments={"max_length": 100_000},
    ),
    "headings": Case(
        lambda: "<h2>a</h2>" * 200_000, fragment="b", arguments={"mode": "full", "max_length": 5000}
    ),
    "links": Case(
        lambda: "".join(f"<a id=a{n}{'é' * 90} href=/{n}>{'語' * 90}</a> " for n in range(20_000)),
        arguments={"mode": "full"},
    ),
    "echoes": Case(lambda: f"{CREDENTIAL} " * 550_000, TEXT, scrubbed=True),
    "robots.txt": Case(lambda: "Text.", robots=lambda: "user-agent:*\n" + "allow:/*$*$$\n" * 39_000, calls=6),
    "one-byte chunks": Case(
        lambda: HEAD + b"Transfer-Encoding: chunked\r\n\r\n" + b"1\r\nx\r\n" * 1_500_000 + b"0\r\n\r\n", None
    ),
    "gzip members": Case(
        lambda: HEAD + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"x") * 400_000, None
    ),
    "interim responses": Case(lambda: b"HTTP/1.1 102 \r\n\r\n" * 500_000, None),
    "many headers": Case(lambda: HEAD + b"a:\n" * 30_000 + b"\r\n", None),
    "many trailers": Case(
        lambda: HEAD + b"Transfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n" + b"a:\n" * 30_000 + b"\r\n", None
    ),
    "spaces in a header": Case(
        lambda: HEAD + b"a:" + b" " * 90_000 + b"\0\r\nContent-Length: 1\r\n\r\nx", None
    ),
    "spaces in chunk lines": Case(
        lambda: HEAD + b"Transfer-Encoding: chunked\r\n\r\n0;" + b" " * 90_000 + b"\nx\r\n\r\n", None
    ),
    "error page": Case(
        lambda: b"HTTP/1.1 403 \r\nContent-Length: 20000\r\n\r\n" + b"verify you <title " * 1112,
        None,
        calls=20,
    ),
}
CASES = REPORTED | GENERATED


def run(pipe, name, timeout):
    """Sends a policy file, the slow URL and a small page's, and serves until the pipe says to stop."""
    case = CASES[name]
    body = case.body()
    body = body.encode() if isinstance(body, str) else body
    with LocalSite() as site, LocalSite("small.test") as small:
        if case.content_type:
            url = site.add("/page", body, content_type=case.content_type)
        else:
            url = site.route("/page", lambda request: request.write(body))
        if case.fragment:
            url = site.redirect("/start", f"/page#{case.fragment}")
        if case.robots:
            site.add("/robots.txt", case.robots(), content_type=TEXT)
        credentials = [{"origin": "https://elsewhere.test", "env": "SLOW_CREDENTIAL"}] * case.scrubbed
        limits = {"timeout": timeout, "retries": 0}
        policy = site.policy_file(small, limits=limits, credentials=credentials, cache={"enabled": False})
        pipe.send((str(policy), url, small.add("/", "<h1>Small</h1><p>A small page.")))
        pipe.recv()
