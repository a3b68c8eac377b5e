"""Reads the URLs from a sitemap, as sitemaps.org defines it: XML, an index of others, or one URL a line.

Any of them may be gzipped. A file that is cut off or too long gives the URLs that came before that point.
"""

import re
import zlib

from safefetch.extraction.charsets import decode_xml
from safefetch.extraction.formats.xml_syntax import parse_into, without_asides
from safefetch.extraction.html.links import absolute
from safefetch.text.cancellation import checkpoint
from safefetch.text.onward import Listing

MAX_URLS = 50_000
"""The protocol's limit for one file."""
_URL_LINE = re.compile(r"^[ \t]*+(https?://\S++)[ \t\r]*+$", re.IGNORECASE | re.MULTILINE)
_PAGE, _SITEMAP = ["urlset", "url", "loc"], ["sitemapindex", "sitemap", "loc"]


def read_sitemap(body: bytes, url: str, max_bytes: int) -> Listing:
    """`max_bytes` is the most that a gzip file is inflated to."""
    if body.startswith(b"\x1f\x8b"):
        body = _inflated(body, max_bytes)
    source = decode_xml(body, "" if body.startswith(b"<?xml") else "; charset=utf-8").lstrip()
    if not source.startswith("<"):
        return Listing(_resolved(_URL_LINE.findall(source), url))
    locations = _Locations()
    parse_into(locations, without_asides(source)[0])
    return Listing(_resolved(locations.pages, url), _resolved(locations.sitemaps, url))


def _inflated(body: bytes, max_bytes: int) -> bytes:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        inner = inflater.decompress(body, max_bytes)
    except zlib.error:
        return b""
    # Half of a URL is another URL, so a cut falls back to the end of a line or a tag.
    return inner if inflater.eof else inner[: max(inner.rfind(b"\n"), inner.rfind(b">")) + 1]


def _resolved(references: list[str], base: str) -> tuple[str, ...]:
    urls = (absolute(reference, base) for reference in references[:MAX_URLS] if reference)
    return tuple(dict.fromkeys(url for url in urls if url and url.startswith(("https://", "http://"))))


class _Locations:
    """Collects each `<loc>` of a page or a sitemap. Those of images and videos lie deeper."""

    def __init__(self) -> None:
        self.pages: list[str] = []
        self.sitemaps: list[str] = []
        self._open: list[str] = []
        self._text: list[str] = []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        checkpoint()
        self._open.append(name.rpartition(":")[2].lower())
        self._text.clear()

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, name: str) -> None:
        if self._open in (_PAGE, _SITEMAP):
            (self.pages if self._open == _PAGE else self.sitemaps).append("".join(self._text).strip())
        self._open.pop()
