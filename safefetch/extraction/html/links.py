"""A page's links: absolute, http(s) or mailto, and in a form that cannot break out of a link."""

import re
from functools import lru_cache
from urllib.parse import quote

from ada_url import join_url, normalize_url

from safefetch.extraction.html.limits import check_size
from safefetch.text.document import Link
from safefetch.text.neutralise import one_line

MAX_URL = 2048
MAX_LINKS = 20_000
MAX_LINK_TEXT = 200

# The authority has no userinfo: `https://bank.example@evil.example/` reads as another host than it is.
_ALLOWED = re.compile(r"https?://(?:[a-z0-9._-]++|\[[0-9a-f:]++\])(?::[0-9]++)?(?=/)|mailto:")
_UNSAFE = re.compile(r"[^A-Za-z0-9._~:/?#@!$&'*+,;=%()-]")
# Most links need neither parsing nor encoding: no port, punycode, dot segment or unusual character.
_PLAIN = re.compile(
    r"(https?://(?:[a-z0-9]++(?:-[a-z0-9]++)*+\.)++[a-z]++)?(?!//)(?=/)(?:/(?![.%])[-\w.~=&+,:%]*+)++"
    r"(?:[?#][-\w.~=&+,:%/]++)?",
    re.ASCII,
)
_BALANCED = re.compile(r"(?:[^()]++|\([^()]*+\))*+")


def absolute(reference: str, base: str | None) -> str | None:
    """`reference` as a browser resolves it, in any scheme, or None if it is invalid or too long."""
    try:
        url: str = join_url(base, reference) if base else normalize_url(reference)
    except ValueError:
        return None
    return url if len(url) <= MAX_URL else None


class Links:
    """Resolves the targets of one page, and lists those that were written."""

    def __init__(self, base: str | None) -> None:
        self._base = base
        root = _ALLOWED.match(absolute("/", base) or "")
        self._origin = root[0] if root else ""
        self.resolve = lru_cache(1024)(self._resolve)  # reference pages name the same targets many times
        self._characters = 0
        self._texts: dict[str, str] = {}

    def _resolve(self, reference: str | None) -> str | None:
        if reference and (plain := _PLAIN.fullmatch(reference)) and (plain[1] or self._origin):
            whole = reference if plain[1] else self._origin + reference
            return whole if len(whole) <= MAX_URL else None
        url = None if reference is None else absolute(reference, self._base)
        start = _ALLOWED.match(url) if url else None
        if not url or not start:
            return None
        rest = _UNSAFE.sub(lambda unsafe: quote(unsafe[0]), url[start.end() :])
        if ("(" in rest or ")" in rest) and not _BALANCED.fullmatch(rest):
            rest = rest.replace("(", "%28").replace(")", "%29")
        url = start[0] + rest
        return url if len(url) <= MAX_URL else None

    def record(self, url: str, text: str) -> None:
        self._characters += len(url)
        check_size(self._characters)
        if url not in self._texts and len(self._texts) < MAX_LINKS:
            self._texts[url] = one_line(text, MAX_LINK_TEXT)

    def written(self) -> tuple[Link, ...]:
        return tuple(Link(url, text) for url, text in self._texts.items())
