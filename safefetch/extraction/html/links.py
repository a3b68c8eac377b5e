"""A page's links: absolute, http(s) or mailto, and in a form that cannot break out of a link."""

import re
from collections.abc import Callable
from itertools import repeat
from urllib.parse import quote, unquote

from ada_url import join_url, normalize_url
from turbohtml import Element

from safefetch.extraction.html.anchors import anchor_names
from safefetch.extraction.html.elements import BLOCKS, BOXES, UNWRITTEN, alt_text
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.extraction.loops import checked
from safefetch.text.document import MAX_LINKS, Link
from safefetch.text.neutralise import one_line

MAX_URL = 2048
MAX_LINK_TEXT = 200
_LABEL_ROWS, _LABEL_CHARACTERS = 200, 1000
_REMEMBERED_TARGETS = 4096
_SET_APART = BLOCKS | BOXES | {"br", "img"}

# The authority has no userinfo: `https://bank.example@evil.example/` reads as another host than it is.
_ALLOWED = re.compile(r"https?://(?:[a-z0-9._-]++|\[[0-9a-f:]++\])(?::[0-9]++)?(?=/)|mailto:")
_UNSAFE = re.compile(r"[^A-Za-z0-9._~:/?#@!$&'*+,;=%()-]")
# Most links need neither parsing nor encoding: no port, punycode, dot segment or unusual character.
_ORDINARY = "-A-Za-z0-9_.~=&+,%@"
_PLAIN = re.compile(
    r"(?:(?P<host>https?://(?:[a-z0-9]++(?:-[a-z0-9]++)*+\.)++[a-z]++)(?=/)|(?P<root>)(?=/(?!/))"
    rf"|(?P<page>)(?=#)|(?P<folder>[A-Za-z0-9_][{_ORDINARY}]*+))"
    rf"(?:/(?![.%])[{_ORDINARY}:]*+)*+(?:\?[{_ORDINARY}:/]++)?(?:#[{_ORDINARY}:/]*+)?"
)
_NEVER_WRITTEN = ("javascript:", "tel:")
_BALANCED = re.compile(r"(?:[^()]++|\([^()]*+\))*+")


def absolute(reference: str, base: str | None) -> str | None:
    """`reference` as a browser resolves it, in any scheme, or None if it is invalid or too long."""
    try:
        url: str = join_url(base, reference) if base else normalize_url(reference)
    except ValueError:
        return None
    return url if len(url) <= MAX_URL else None


def same_page_test(url: str | None, rendered: PageTable | None) -> Callable[[str], bool]:
    """A test of whether a target leads to the page at `url`. `rendered` is its table, if a browser drew it.

    Scripts can show another page for each fragment, so there only a fragment that names an element counts.
    """
    page = safe_target(url and url.partition("#")[0], None)
    if rendered is None:
        return lambda target: target.partition("#")[0] == page
    named = rendered.elements[rendered.select("[id], a[name]")].tolist()
    places = {f"{page}#{name}" for element in checked(named) for name in anchor_names(element)}

    def names_an_element(target: str) -> bool:
        address, sign, fragment = target.partition("#")
        return target in places or address + sign + unquote(fragment) in places

    return names_an_element


class Links:
    """Resolves the targets of one page, and lists those that were written.

    A long base is copied into every relative link, so a small page could become a huge one. Once the
    targets written have come to `room` characters, further links are written as their text alone.
    """

    def __init__(self, base: str | None, room: int, is_unwanted: Callable[[str], bool] | None = None) -> None:
        self.omitted = 0
        self._room = self._room_left = room
        # Each target is resolved for the list and again for the content, and often many times in each.
        self._resolved = _Targets(base, is_unwanted)
        self._listed: dict[str, Link] = {}
        self._written: dict[str, Link] = {}

    def resolve(self, reference: str | None) -> str | None:
        """The target to write. None if there is none, if it is unsafe, or if there is no room left."""
        url = self._resolved[reference]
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
        references = map(Element.attr, table.elements[rows].tolist(), repeat("href"))
        links: dict[str, Link] = {}
        room = self._room
        for row, url in checked(zip(rows, map(self._resolved.__getitem__, references), strict=True)):
            if not url or ((known := links.get(url)) and known.text):
                continue
            if (label := _label_of(table, row)) is not None:
                room -= 0 if known else len(url)
                if room < 0 or (len(links) == MAX_LINKS and not known):
                    break
                links[url] = Link(url, label)
        self._listed = links
        return tuple(links.values())


class _Targets(dict[str | None, str | None]):
    """`safe_target` of each reference, worked out when it is first asked for."""

    def __init__(self, base: str | None, is_unwanted: Callable[[str], bool] | None = None) -> None:
        self._base = base
        self._is_unwanted = is_unwanted
        # What goes before each kind of plain reference. A kind that this base cannot resolve is left out.
        self._prefixes: dict[str | None, str] = {"host": ""}
        for kind, reference in (("root", "/"), ("folder", "a"), ("page", "#")):
            if (url := safe_target(reference, base)) and url.startswith("http"):
                self._prefixes[kind] = url[:-1]

    def __missing__(self, reference: str | None) -> str | None:
        if reference and (plain := _PLAIN.fullmatch(reference)) and plain.lastgroup in self._prefixes:
            whole = self._prefixes[plain.lastgroup] + reference
            url = whole if len(whole) <= MAX_URL else None
        else:
            url = safe_target(reference, self._base)
        if url and self._is_unwanted and self._is_unwanted(url):
            url = None
        if len(self) < _REMEMBERED_TARGETS:
            self[reference] = url
        return url


def safe_target(reference: str | None, base: str | None) -> str | None:
    """`reference` as an absolute http(s) or mailto URL that cannot break out of a link, or else None."""
    if reference is None or reference.startswith(_NEVER_WRITTEN):
        return None
    url = absolute(reference, base)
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
    row, stop = link + 1, table.end[link]
    if stop == row + 1 and tags[row] == TEXT:
        return one_line(texts[row], MAX_LINK_TEXT) or None
    words, pictures, stop = "", [], min(stop, link + _LABEL_ROWS)
    while row < stop and len(words) < _LABEL_CHARACTERS:
        tag = tags[row]
        if tag == TEXT:
            words += texts[row][:_LABEL_CHARACTERS] if not texts[row].isspace() else " "
        elif tag in _SET_APART:
            words += " "
            if tag in ("img", "svg"):
                pictures.append(row)
        row = table.end[row] if tag in UNWRITTEN else row + 1
    if (label := one_line(words, MAX_LINK_TEXT)) or not pictures:
        return label or None
    return next(filter(None, (alt_text(table.element[row]) for row in pictures if tags[row] == "img")), "")
