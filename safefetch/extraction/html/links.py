"""A page's links: absolute, http(s) or mailto, and in a form that cannot break out of a link."""

import re
from functools import lru_cache, partial
from itertools import repeat
from urllib.parse import quote

from ada_url import join_url, normalize_url
from turbohtml import Element

from safefetch.extraction.html.elements import BLOCKS, BOXES, UNWRITTEN, alt_text
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.extraction.loops import checked
from safefetch.text.document import MAX_LINKS, Link
from safefetch.text.neutralise import one_line

MAX_URL = 2048
MAX_LINK_TEXT = 200
_LABEL_ROWS, _LABEL_CHARACTERS = 200, 1000
_SET_APART = BLOCKS | BOXES | {"br", "img"}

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
    """Resolves the targets of one page, and lists those that were written.

    A long base is copied into every relative link, so a small page could become a huge one. Once the
    targets written have come to `room` characters, further links are written as their text alone.
    """

    def __init__(self, base: str | None, room: int) -> None:
        self.omitted = 0
        self._room = self._room_left = room
        root = _ALLOWED.match(absolute("/", base) or "")
        # Each target is resolved for the list and again for the content, and often many times in each.
        self._resolved = lru_cache(4096)(partial(_resolve, base, root[0] if root else ""))
        self._listed: dict[str, Link] = {}
        self._written: dict[str, Link] = {}

    def resolve(self, reference: str | None) -> str | None:
        """The target to write. None if there is none, if it is unsafe, or if there is no room left."""
        url = self._resolved(reference)
        if url and len(url) > self._room_left:
            self.omitted += 1
            return None
        self._room_left -= len(url or "")
        return url

    def record(self, url: str, text: str) -> None:
        if url not in self._written and len(self._written) < MAX_LINKS:
            known = self._listed.get(url)
            self._written[url] = (
                known if known and known.text == text else Link(url, one_line(text, MAX_LINK_TEXT))
            )

    def written(self) -> tuple[Link, ...]:
        return tuple(self._written.values())

    def listed(self, table: PageTable) -> tuple[Link, ...]:
        """All the links that show in a table, each once, within the same limits as those written."""
        rows = table.select("a")
        references = list(map(Element.attr, table.elements[rows].tolist(), repeat("href")))
        links: dict[str, Link] = {}
        room = self._room
        for row, url in checked(zip(rows, map(self._resolved, references), strict=True)):
            if not url or ((known := links.get(url)) and known.text):
                continue
            if (label := _label_of(table, row)) is not None:
                room -= 0 if known else len(url)
                if room < 0 or (len(links) == MAX_LINKS and not known):
                    break
                links[url] = Link(url, label)
        self._listed = links
        return tuple(links.values())


def _resolve(base: str | None, origin: str, reference: str | None) -> str | None:
    if reference and (plain := _PLAIN.fullmatch(reference)) and (plain[1] or origin):
        whole = reference if plain[1] else origin + reference
        return whole if len(whole) <= MAX_URL else None
    url = None if reference is None else absolute(reference, base)
    start = _ALLOWED.match(url) if url else None
    if not url or not start:
        return None
    rest = _UNSAFE.sub(lambda unsafe: quote(unsafe[0]), url[start.end() :])
    if ("(" in rest or ")" in rest) and not _BALANCED.fullmatch(rest):
        rest = rest.replace("(", "%28").replace(")", "%29")
    url = start[0] + rest
    return url if len(url) <= MAX_URL else None


def _label_of(table: PageTable, link: int) -> str | None:
    """A link's words, or else its picture's. None if it has neither, so that there is nothing to click.

    Links can nest, so only the start of each is read.
    """
    tags, texts = table.tag, table.text
    if table.end[link] == link + 2 and tags[link + 1] == TEXT:
        return one_line(texts[link + 1], MAX_LINK_TEXT) or None
    words, alt, has_picture = "", "", False
    row, stop = link + 1, min(table.end[link], link + _LABEL_ROWS)
    while row < stop and len(words) < _LABEL_CHARACTERS:
        tag = tags[row]
        if tag == TEXT:
            words += texts[row][:_LABEL_CHARACTERS] if not texts[row].isspace() else " "
        elif tag in _SET_APART:
            words += " "
            has_picture |= tag in ("img", "svg")
            alt = alt or (alt_text(table.element[row]) if tag == "img" else "")
        row = table.end[row] if tag in UNWRITTEN else row + 1
    return one_line(words, MAX_LINK_TEXT) or (alt if has_picture else None)
