"""Whether a browser would apply a response as a stylesheet, and the text that it would read."""

import hashlib
import re
from base64 import b64decode, b64encode
from urllib.parse import unquote_to_bytes, urlsplit

import webencodings

from safefetch.extraction.charsets import charset_of
from safefetch.extraction.resources import Resource

_CHARSET_RULE = re.compile(rb'@charset "([^";]{1,100})";')
_DIGEST = re.compile(r"(?<!\S)(sha256|sha384|sha512)-([-+/\w]++)", re.A)
_MEDIA_TYPE = re.compile(r"(?:^|,)\s*+([^\s,;/]++/[^\s,;]++)")
_NO_TYPE = ("*/*", "application/x-unknown-content-type")
_URL_SAFE = str.maketrans("-_", "+/")


def origin_of(url: str) -> tuple[str, str]:
    return urlsplit(url)[:2]


def embedded(url: str, page_url: str) -> Resource:
    """What a `data:` URL holds. It needs no request, and counts as coming from the page."""
    head, _, payload = url.removeprefix("data:").partition("#")[0].partition(",")
    body = unquote_to_bytes(payload)
    if head.lower().endswith("base64"):
        try:
            body = b64decode(body + b"==")
        except ValueError:
            body = b""
    return Resource(page_url, head.partition(";")[0].strip() or "text/plain", body)


def is_applied(sheet: Resource, *, is_foreign: bool, is_opaque: bool, quirks: bool) -> bool:
    """Judge the type and the headers, as Fetch and HTML do. An error status never gets this far."""
    kind, kept_to = _media_type(sheet), sheet.headers.get("cross-origin-resource-policy", "").strip()
    if is_opaque and (kept_to == "same-origin" or (kept_to == "same-site" and sheet.is_cross_site)):
        return False
    if sheet.headers.get("x-content-type-options", "").partition(",")[0].strip().lower() == "nosniff":
        return kind == "text/css"
    return kind in ("text/css", "") or (quirks and not is_foreign)


def _media_type(sheet: Resource) -> str:
    """A header that was sent twice is a list, and its last real type counts (Fetch, 3.5)."""
    kinds = _MEDIA_TYPE.findall(sheet.content_type.lower())
    return next((kind for kind in reversed(kinds) if kind not in _NO_TYPE), "")


def is_shared_with(sheet: Resource, page_url: str, crossorigin: str) -> bool:
    """The CORS check, which a link with `crossorigin` must pass."""
    allowed = sheet.headers.get("access-control-allow-origin", "").strip()
    return allowed == "://".join(origin_of(page_url)) or (
        allowed == "*" and crossorigin.lower() != "use-credentials"
    )


def has_integrity(sheet: Resource, integrity: str, *, is_opaque: bool) -> bool:
    """Subresource Integrity: one digest of the strongest kind must match, and the page may read the body."""
    digests = _DIGEST.findall(integrity)
    if not digests:
        return True
    strongest = max(digests)[0]
    actual = b64encode(hashlib.new(strongest, sheet.body).digest()).decode().rstrip("=")
    return not is_opaque and any(digest.translate(_URL_SAFE) == actual for _, digest in digests)


def decoded(sheet: Resource, fallback: str) -> tuple[str, str]:
    """The text and its encoding, by CSS Syntax 3.2: the byte order mark, the header, then `@charset`."""
    rule = _CHARSET_RULE.match(sheet.body)
    named = rule and webencodings.lookup(rule[1].decode("latin-1"))
    declared = named and ("utf-8" if named.name.startswith("utf-16") else named.name)
    text, encoding = webencodings.decode(sheet.body, charset_of(sheet.content_type) or declared or fallback)
    return text, encoding.name
