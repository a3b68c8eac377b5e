"""The sample page, and the bytes that requests and answers are made of."""

from dataclasses import dataclass

MARKER = "The last ferry leaves the north pier at a quarter past nine."
PAGE = (
    "<!doctype html><html><head><title>Harbour ferries</title></head><body><h1>Harbour ferries</h1>"
    "<p>Boats cross to the island every half hour from spring until the end of October.</p>"
    f"<p>{MARKER}</p></body></html>"
).encode()
# The cut is inside the marker, so a client that loses a half or leaves framing between them fails.
HALVES = PAGE.partition(b"north")[0], b"".join(PAGE.partition(b"north")[1:])

OK = "HTTP/1.1 200 OK"
HTML = "Content-Type: text/html; charset=utf-8"
LENGTH = f"Content-Length: {len(PAGE)}"


@dataclass(frozen=True)
class Request:
    target: str
    headers: dict[str, str]
    port: int
    plaintext_port: int
    reused: bool
    """Whether an earlier request came on the same connection."""


@dataclass(frozen=True)
class Hangup:
    """Bytes after which the server closes. It stays open after any other answer."""

    data: bytes = b""
    close_notify: bool = True


def head(*lines: str) -> bytes:
    """Each character stands for one byte, so that a case can send any."""
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def response(*fields: str, body: bytes = PAGE, status: str = OK, content_type: str | None = HTML) -> bytes:
    typed = [content_type] if content_type else []
    return head(status, *fields, *typed, f"Content-Length: {len(body)}") + body


def redirect(location: str, *fields: str, status: int = 302) -> bytes:
    return response(f"Location: {location}", *fields, body=b"", status=f"HTTP/1.1 {status} Moved")


def chunks(*pieces: bytes, after_size: bytes = b"", newline: bytes = b"\r\n") -> bytes:
    """An empty last piece ends the body."""
    return b"".join(b"%x" % len(piece) + after_size + newline + piece + newline for piece in pieces)


NOT_FOUND = response(body=b"Not found", status="HTTP/1.1 404 Not Found")
FORBIDDEN = response(body=b"Forbidden", status="HTTP/1.1 403 Forbidden")
