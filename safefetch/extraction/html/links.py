"""A page's links: absolute, http(s) or mailto, and in a form that cannot break out of a link."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

from ada_url import join_url, normalize_url

from safefetch.extraction.html.table import PageTable
from safefetch.extraction.loops import checked
from safefetch.text.document import MAX_LINKS, Link
from safefetch.text.neutralise import one_line

MAX_URL = 2048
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


def links_in(table: PageTable) -> Iterator[tuple[str, str]]:
    """The reference and the text of each link in a table."""
    for row in checked(table.select("a")):
        if (reference := table.attr(row, "href")) is not None:
            yield reference, table.text_of(row)


class Links:
    """Resolves the targets of one page, and lists those that were written.

    A long base is copied into every relative link, so a small page could become a huge one. Once the
    targets written have come to `room` characters, further links are written as their text alone.
    """

    def __init__(self, base: str | None, room: int) -> None:
        self.omitted = 0
        self._room = self._room_left = room
        self._base = base
        root = _ALLOWED.match(absolute("/", base) or "")
        self._origin = root[0] if root else ""
        self._resolved = lru_cache(1024)(self._resolve)  # reference pages name the same targets many times
        self._texts: dict[str, str] = {}

    def resolve(self, reference: str | None) -> str | None:
        """The target to write. None if there is none, if it is unsafe, or if there is no room left."""
        url = self._resolved(reference)
        if url and len(url) > self._room_left:
            self.omitted += 1
            return None
        self._room_left -= len(url or "")
        return url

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
        if url not in self._texts and len(self._texts) < MAX_LINKS:
            self._texts[url] = one_line(text, MAX_LINK_TEXT)

    def written(self) -> tuple[Link, ...]:
        return tuple(Link(url, text) for url, text in self._texts.items())

    def listed(self, anchors: Iterable[tuple[str, str]]) -> tuple[Link, ...]:
        """The links of these references and texts, each once, within the same limits as those written."""
        texts: dict[str, str] = {}
        room = self._room
        for reference, text in anchors:
            if (url := self._resolved(reference)) and url not in texts:
                room -= len(url)
                if room < 0 or len(texts) == MAX_LINKS:
                    break
                texts[url] = self._texts.get(url) or one_line(text, MAX_LINK_TEXT)
        return tuple(map(Link, texts, texts.values()))
