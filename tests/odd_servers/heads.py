"""Odd status lines and header lines."""

from tests.odd_servers.case import VARIANT, Case
from tests.odd_servers.wire import HTML, LENGTH, OK, PAGE, Hangup, head, response

_COOKIES = [f"Set-Cookie: choice{number}=yes" for number in range(150)]
_LINKS = [f"Link: </{number}/{'a' * 4000}.css>; rel=preload" for number in range(50)]

CASES = [
    Case("Reason phrase that starts with a digit", "curl#7738", response(status="HTTP/1.1 200 200 OK")),
    Case("No reason phrase, nor a space for one", VARIANT, response(status="HTTP/1.1 200")),
    Case("`HTTP/2 200` as an HTTP/1 status line", VARIANT, response(status="HTTP/2 200 ")),
    Case("Status line in lower case", VARIANT, response(status="http/1.1 200 ok")),
    Case("Blank line before the status line", VARIANT, Hangup(b"\r\n" + response())),
    Case("`ICY 200 OK`", "curl#191", Hangup(response(status="ICY 200 OK"))),
    Case("No status line or headers (HTTP/0.9)", "curl#2420", Hangup(PAGE)),
    Case(
        "103 Early Hints first",
        "urllib3#3319",
        head("HTTP/1.1 103 Early Hints", "Link: </site.css>; rel=preload") + response(),
    ),
    Case("100 Continue, unasked", VARIANT, head("HTTP/1.1 100 Continue") + response()),
    Case("Space before a header's colon", "urllib3#1433", response("Access-Control-Max-Age : 60")),
    Case("Slash in a header's name", "httpx#1363", response("cache-result/index.php: miss")),
    Case("Space inside a header's name", "requests#6249", response("PHP Notice: no time zone is set")),
    Case("Non-ASCII header name", VARIANT, response("X-R\xc3\xa9gion: nord")),
    Case("Empty header name", VARIANT, response(": nosniff")),
    Case("Space before the first header", "curl#11605", response(" X-Frame-Options: DENY")),
    Case(
        "First header indented, its name in quotes",
        "urllib3#950",
        response(' "Content-Type": text/html', content_type=None),
    ),
    Case("Header line with no colon", "curl#11802", response("Server: one", OK, "Server: two")),
    Case("Folded header", "curl#19949", response("Vary: Accept-Encoding,", "\tAccept-Language")),
    Case("NUL in a header's value", "curl#8601", response("Server: kiosk\0")),
    Case("Bare CR in a header's value", "curl#21882", response("Server: kiosk\r2")),
    Case("Control byte in a header's value", VARIANT, response("Set-Cookie: visit=a\x01b")),
    Case("Latin-1 in a header's value", VARIANT, response('Content-Disposition: inline; filename="\xe9"')),
    Case("Header lines that end in LF alone", VARIANT, head(OK, HTML, LENGTH).replace(b"\r", b"") + PAGE),
    Case("150 headers", "requests#3097", response(*_COOKIES)),
    Case("One header of 90 kB", "httpcore#647", response("Content-Security-Policy: " + "a.test " * 12_850)),
    Case("200 kB of headers", "curl#11582", response(*_LINKS)),
]
