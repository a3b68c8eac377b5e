"""Which format a response is in, from its Content-Type and its first bytes. Imports no parser."""

import re
from typing import Literal

import webencodings

from safefetch.errors import FetchError
from safefetch.text.document import Mode

Format = Literal["html", "markdown", "xml", "pdf", "text"]

# The first match wins. A type that matches none of these, nor _BINARY_TYPE, is judged by its bytes.
_DECLARED: tuple[tuple[Format, re.Pattern[str]], ...] = (
    ("html", re.compile(r"text/html|application/xhtml\+xml")),
    ("markdown", re.compile(r"(text|application)/(x-)?(markdown|mdx?)")),
    ("xml", re.compile(r"(text|application)/(.+\+)?xml")),
    ("pdf", re.compile(r"application/(x-)?pdf")),
    ("text", re.compile(r"text/.+|application/(.*(json|yaml|toml)|(x-)?javascript)")),
)
_BINARY_TYPE = re.compile(
    r"(image|audio|video|font|model)/.+"
    r"|application/(x-)?("
    r".*(zip2?|compress(ed)?|archive|package|executable|diskimage|-image|protobuf|msgpack|cbor|sqlite3?)"
    r"|g?tar|xz|zstd|lzma|rar|rpm|deb|wasm|ogg|mp4|msword|msi|msdownload|msdos-program|font-.+|java-vm"
    r"|postscript|shockwave-flash|bittorrent|parquet|hdf5?"
    r"|vnd\.(ms-.+|openxmlformats-.+|oasis\.opendocument\..+|rar|apache\.parquet))"
)
_CHARSET = re.compile(r"""; *charset *= *["']?([^\s;,"']+)""", re.IGNORECASE)

_HEAD_BYTES = 1024
_BINARY_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"PK\3\4", b"\x1f\x8b", b"\x7fELF")
# The MIME Sniffing Standard's binary data bytes, less the backspace of terminal logs.
_CONTROL = re.compile(r"[\x00-\x07\x0b\x0e-\x1a\x1c-\x1f]")
_MAX_STRAY_CONTROLS = 32  # compressed data has about 100 in _HEAD_BYTES
_FIRST_TAG = re.compile(r"(?:\s|<\?[^>]*>|<!--.*?-->|<!doctype[^>]*>)*+<([\w:-]+)", re.I | re.S)
FEED_ROOTS = frozenset(["rss", "feed", "rdf:rdf", "urlset", "sitemapindex"])
_HTML_TAG = re.compile(
    r"<(!doctype html|!--|(html|head|body|meta|link|title|script|style|iframe|main|article|section|div|span"
    r"|table|font|h[1-6]|[uo]l|br|[abp])[\s/>])",
    re.IGNORECASE,
)


def accept_header(mode: Mode, selector: str | None) -> str:
    """Markdown first, unless the caller wants the page's own markup."""
    others = "application/xhtml+xml;q=0.9, */*;q=0.8"
    if mode in ("html", "raw") or selector:
        return f"text/html, {others}"
    return f"text/markdown, text/html;q=0.9, {others}"


def refuse_unreadable(content_type: str) -> None:
    """Raise `unsupported_content` if the header alone shows that the body is not worth downloading."""
    _declared_format(content_type)


def charset_of(content_type: str) -> str | None:
    """The header's charset under its Encoding Standard name, or None if it is missing or bogus."""
    label = _CHARSET.search(content_type)
    encoding = label and webencodings.lookup(label[1])
    return encoding.name if encoding else None


def decode(body: bytes, content_type: str) -> str:
    """A byte order mark outranks the header's charset, and UTF-8 is the default."""
    text: str = webencodings.decode(body, charset_of(content_type) or "utf-8")[0]
    return text


def format_of(body: bytes, content_type: str) -> Format:
    """The format to read `body` as. Raises `unsupported_content` for a binary, however it is labelled."""
    declared = _declared_format(content_type)
    head = body[:_HEAD_BYTES]
    if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-") or (declared == "pdf" and b"%PDF-" in head):
        return "pdf"

    start = decode(head, content_type).lstrip()
    stray_controls = _MAX_STRAY_CONTROLS if declared else 0
    if head.startswith(_BINARY_SIGNATURES) or len(_CONTROL.findall(start)) > stray_controls:
        raise _unsupported()
    if declared in ("text", "markdown"):
        return declared

    root = root_tag(start)
    if root in FEED_ROOTS:
        return "xml"
    # XHTML under an XML type is shown as a page, so it can conceal text as a page does.
    if declared == "html" or root == "html":
        return "html"
    if declared == "xml" or start.startswith("<?xml"):
        return "xml"
    if _HTML_TAG.match(start):
        return "html"
    return "pdf" if declared == "pdf" else "text"


def root_tag(markup: str) -> str:
    """The first element's name in lower case, or "" if anything but a prologue comes before it."""
    tag = _FIRST_TAG.match(markup)
    return tag[1].lower() if tag else ""


def _declared_format(content_type: str) -> Format | None:
    essence = content_type[:255].partition(";")[0].partition(",")[0].strip().lower()
    for name, pattern in _DECLARED:
        if pattern.fullmatch(essence):
            return name
    if _BINARY_TYPE.fullmatch(essence):
        raise _unsupported()
    return None


def _unsupported() -> FetchError:
    return FetchError(
        "unsupported_content",
        "The content is an image, an archive or another binary format.",
        "HTML, Markdown, PDF, XML, JSON and plain text can be read. Look for a version in one of those.",
    )
