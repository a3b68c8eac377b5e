"""Odd ways to send a client somewhere else."""

from urllib.parse import parse_qs, urlsplit

from tests.odd_servers.case import USER_REPORT, VARIANT, Answer, Case, Refusal
from tests.odd_servers.wire import FORBIDDEN, Request, redirect, response

_TO_PAGE = {"/page": response()}


def _page_if_query(name: str, value: str) -> Answer:
    return lambda request: (
        response() if parse_qs(urlsplit(request.target).query) == {name: [value]} else FORBIDDEN
    )


def _page_if_cookie(otherwise: bytes) -> Answer:
    return lambda request: response() if "visit=1" in request.headers.get("cookie", "") else otherwise


def _signed(length: int) -> Case:
    start = "/page?signature="
    signature = ("0123456789abcdef" * length)[: length - len(start)]
    routes = {"/page": _page_if_query("signature", signature)}
    return Case(
        f"Signed `Location` of {length:,} characters", USER_REPORT, redirect(start + signature), routes
    )


def _resolve_identifier(request: Request) -> bytes:
    """Like doi.org, it takes a caller who ranks any type above HTML to want the metadata."""
    ranks = {}
    for choice in request.headers.get("accept", "*/*").replace(" ", "").split(","):
        media_type, _, quality = choice.partition(";q=")
        ranks[media_type] = float(quality or 1)
    html = ranks.get("text/html", ranks.get("*/*", 0))
    return redirect("/metadata" if max(ranks.values()) > html else "/page")


def _log_in(request: Request) -> bytes:
    cookie = "Set-Cookie: visit=1; Domain=site.test; Path=/; Secure; HttpOnly"
    return redirect(f"https://www.site.test:{request.port}/page", cookie)


CASES = [
    Case("Space in a `Location`'s path", "curl#4445", redirect("/north pier"), {"/north%20pier": response()}),
    Case(
        "Space in a `Location`'s query",
        "curl#4831",
        redirect("/page?scope=boats piers"),
        {"/page": _page_if_query("scope", "boats piers")},
    ),
    Case("Raw UTF-8 in a `Location`", "requests#2653", redirect("/\xc3\xaele"), {"/%C3%AEle": response()}),
    Case("Raw Latin-1 in a `Location`", "requests#4926", redirect("/\xeele"), {"/%EEle": response()}),
    Case("Tabs in a `Location`", "curl#12147", redirect("/\t\tpage"), _TO_PAGE),
    Case(
        "Three slashes in a `Location`",
        "curl#12147",
        lambda request: redirect(f"https:///www.site.test:{request.port}/page"),
        _TO_PAGE,
    ),
    Case(
        "`Location` with a port and no host",
        "httpx#771",
        lambda request: redirect(f"https://:{request.port}/page"),
        _TO_PAGE,
    ),
    Case("The same `Location` twice", "curl#19130", redirect("/page", "Location: /page"), _TO_PAGE),
    Case(
        "Two different `Location`s",
        "curl#19130",
        redirect("/page", "Location: /other"),
        _TO_PAGE,
        refused=Refusal("bad_response", "It is a sign of an injected header. Current curl refuses it too."),
    ),
    Case(
        "302 with a page and no `Location`",
        VARIANT,
        response(status="HTTP/1.1 302 Found"),
        refused=Refusal(
            "bad_response", "The server says that the page is elsewhere, so this body is not it."
        ),
    ),
    Case("300 with a `Location`", VARIANT, redirect("/page", status=300), _TO_PAGE),
    Case(
        "303, 307 and 308, with relative paths",
        VARIANT,
        redirect("a/b", status=303),
        {"/a/b": redirect("c", status=307), "/a/c": redirect("../page", status=308), **_TO_PAGE},
    ),
    Case(
        "Eight redirects",
        VARIANT,
        redirect("/1"),
        {f"/{hop}": redirect(f"/{hop + 1}") for hop in range(1, 8)} | {"/8": response()},
        refused=Refusal(
            "too_many_redirects", "`limits.max_redirects` is 5 unless it is raised, as the hint says."
        ),
    ),
    Case(
        "Redirect to `http://`, where HTTPS also works",
        VARIANT,
        lambda request: redirect(f"http://www.site.test:{request.port}/page"),
        _TO_PAGE,
    ),
    Case(
        "Redirect to `http://`, where only that works",
        VARIANT,
        lambda request: redirect(f"http://www.site.test:{request.plaintext_port}/page"),
        _TO_PAGE,
        refused=Refusal(
            "tls_error", "Plaintext is never sent, since anyone on the path could write the page."
        ),
    ),
    Case(
        "Redirect sets a cookie that a later hop needs",
        USER_REPORT,
        redirect("/check", "Set-Cookie: visit=1; Path=/; Secure"),
        {"/check": redirect("/page"), "/page": _page_if_cookie(FORBIDDEN)},
    ),
    Case(
        "Redirect to itself until its cookie comes back",
        VARIANT,
        _page_if_cookie(redirect("/", "Set-Cookie: visit=1")),
    ),
    Case(
        "A sibling host sets the cookie for the domain",
        VARIANT,
        lambda request: redirect(f"https://login.site.test:{request.port}/login"),
        {"/login": _log_in, "/page": _page_if_cookie(FORBIDDEN)},
    ),
    Case(
        "Resolver that negotiates, like doi.org",
        USER_REPORT,
        _resolve_identifier,
        {
            "/metadata": response(body=b'{"year": 2021}', content_type="Content-Type: application/json"),
            **_TO_PAGE,
        },
    ),
    Case(
        "`Refresh` header",
        USER_REPORT,
        response("Refresh: 0; url=/page", body=b"<p>This timetable has moved.</p>"),
        _TO_PAGE,
    ),
    _signed(2_500),
    _signed(8_000),
]
