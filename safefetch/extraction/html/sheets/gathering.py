"""Follows a page's links and imports, and lists its stylesheets in the order of the cascade."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import webencodings
from turbohtml import Document, Element

from safefetch.errors import FetchError
from safefetch.extraction.css.budget import check_nesting
from safefetch.extraction.css.imports import Import, opening_rules
from safefetch.extraction.html.head import base_url
from safefetch.extraction.html.links import absolute
from safefetch.extraction.html.sheets import responses
from safefetch.extraction.html.sheets.owners import sheet_owners
from safefetch.extraction.html.sheets.responses import origin_of
from safefetch.extraction.html.tree import is_quirks_mode
from safefetch.extraction.options import Options
from safefetch.extraction.resources import NO_URL, Need, Resource, Resources

_MAX_LINKED_CHARACTERS = 12_000_000
_SHEET_COST = 20_000
"""A sheet counts each time that it is imported, and as at least this long. Imports can multiply."""
_FONT_SERVICES = ("fonts.googleapis.com", "fonts.bunny.net", "use.typekit.net", "p.typekit.net")
"""Their sheets only define fonts, so they are not worth a connection."""


class FoundSheet(NamedTuple):
    css: str
    owner: Element
    """The `<style>` or `<link>` element."""
    layer: tuple[str, ...] = ()
    """The layers that imports put it in, outermost first. An anonymous one's name starts with a space."""
    chain: tuple[str, ...] = ()
    """The URLs that led to it. There are none if its text is in the page."""


@dataclass
class FoundSheets:
    sheets: list[FoundSheet] = field(default_factory=list)
    unread: int = 0
    """How many more a browser may be applying."""
    deadline: float = math.inf
    """When the call ends, by `time.monotonic`."""

    def without_linked(self) -> "FoundSheets":
        own = [sheet for sheet in self.sheets if not sheet.chain]
        linked = {sheet.chain[-1] for sheet in self.sheets if sheet.chain}
        return replace(self, sheets=own, unread=self.unread + len(linked))


def find_sheets(tree: Document, options: Options) -> FoundSheets:
    """Raises `ResourcesNeeded`, for all that are known to be missing, if the job may ask."""
    resources = options.resources if options.linked_styles else Resources()
    gatherer = _Gatherer(tree, options.url or NO_URL, resources)
    for owner, is_sure in sheet_owners(tree.root) if tree.root else ():
        if is_sure:
            gatherer.add_owner(owner)
        else:
            gatherer.unusable[owner.attr("href") or ""] = None
    resources.require(*map(Need, gatherer.unread))
    return FoundSheets(gatherer.sheets, len(gatherer.unread | gatherer.unusable), resources.deadline)


class _Place(NamedTuple):
    """Where a sheet's imports start from."""

    base: str
    encoding: str
    depth: int = 0


class _Gatherer:
    def __init__(self, tree: Document, url: str, resources: Resources) -> None:
        self.sheets: list[FoundSheet] = []
        self.unread: dict[str, None] = {}
        """The URLs that have no answer, in order."""
        self.unusable: dict[str, None] = {}
        """The URLs that asking would not help with."""
        self._url, self._answers = absolute(url, None) or NO_URL, resources.answers
        self._page = _Place(base_url(tree, self._url) or self._url, tree.encoding or "utf-8")
        self._quirks = tree.root is not None and is_quirks_mode(tree.root)
        self._room = _MAX_LINKED_CHARACTERS

    def add_owner(self, owner: Element) -> None:
        if owner.tag == "style":
            self._add(FoundSheet(owner.text, owner), self._page)
            return
        named = webencodings.lookup(owner.attr("charset") or "")
        place = self._page._replace(encoding=named.name) if named else self._page
        self._follow(owner.attr("href") or "", FoundSheet("", owner), place, owner)

    def _add(self, sheet: FoundSheet, place: _Place) -> None:
        """Add a sheet, after those that it imports."""
        check_nesting(place.depth)
        for rule in opening_rules(sheet.css):
            if rule is None:  # We cannot tell which elements its selectors mean.
                self.unusable[sheet.chain[-1] if sheet.chain else ""] = None
                return
            if isinstance(rule, Import):
                anonymous = [f" {id(sheet.owner)} {len(self.sheets)}"]
                names = [] if rule.layer is None else rule.layer.split(".") if rule.layer else anonymous
                inner = sheet._replace(layer=(*sheet.layer, *names))
                check_nesting(len(inner.layer))
                self._follow(rule.reference, inner, place._replace(depth=place.depth + 1), None)
            else:
                self.sheets.append(sheet._replace(css=rule))
        self.sheets.append(sheet)

    def _follow(self, reference: str, sheet: FoundSheet, place: _Place, link: Element | None) -> None:
        """Fill in `sheet` from a link or an import, if a browser would."""
        reference = reference.strip(" \t\r\n\f")
        if reference[:5].lower() == "data:":
            url, resource = "", responses.embedded(f"data:{reference[5:]}", self._url)
        else:
            url = ((reference and absolute(reference, place.base)) or "").partition("#")[0]
            if reference and not url:  # A browser takes longer URLs than we do.
                self.unusable[reference] = None
            # A caller may name a sheet as the page does. An import's reference starts from elsewhere.
            if (
                not url
                or url in sheet.chain
                or (answer := self._answer(url, url if sheet.chain else reference)) is None
            ):
                return
            sheet, resource = sheet._replace(chain=(*sheet.chain, url)), answer
        if not sheet.chain:
            self._read(resource, sheet, place, link)
            return
        self._room -= max(len(resource.body), _SHEET_COST)
        try:
            if self._room >= 0:
                self._read(resource, sheet, place, link)
                return
        except FetchError as error:
            if error.code != "too_large":
                raise
        self.unusable[sheet.chain[-1]] = None

    def _answer(self, url: str, reference: str) -> Resource | None:
        scheme, host = origin_of(url)
        resource = self._answers.get(url) or self._answers.get(reference)
        # The page's own scheme is `file` if it was saved.
        if (
            resource is None
            and scheme in ("http", "https", origin_of(self._url)[0])
            and host not in _FONT_SERVICES
        ):
            # On a secure page a browser blocks an http:// sheet, or upgrades it if a header says so.
            is_mixed = scheme == "http" and self._url.startswith("https:")
            (self.unusable if is_mixed else self.unread)[url] = None
        return resource

    def _read(self, resource: Resource, sheet: FoundSheet, place: _Place, link: Element | None) -> None:
        is_foreign = not resource.is_handed and origin_of(resource.final_url) != origin_of(self._url)
        crossorigin = link.attr("crossorigin") if link is not None else None
        is_opaque = is_foreign and crossorigin is None
        integrity = (link.attr("integrity") if link is not None else None) or ""
        if (
            is_foreign
            and crossorigin is not None
            and not responses.is_shared_with(resource, self._url, crossorigin)
        ):
            # Some servers allow it only when the request names its origin, and ours does not.
            self.unusable[resource.final_url] = None
        elif not responses.has_integrity(resource, integrity, is_opaque=is_opaque):
            if resource.is_handed:  # The caller's copy is not the one that a browser gets.
                self.unusable[resource.final_url] = None
        elif responses.is_applied(resource, is_foreign=is_foreign, is_opaque=is_opaque, quirks=self._quirks):
            css, encoding = responses.decoded(resource, place.encoding)
            self._add(sheet._replace(css=css), _Place(resource.final_url, encoding, place.depth))
