"""What all the readers of one file share."""

import re
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from safefetch.errors import FetchError
from safefetch.extraction.formats.joining import check_length, joined
from safefetch.extraction.formats.office.markup import child
from safefetch.extraction.formats.office.package import Package, resolve
from safefetch.extraction.formats.office.pictures import Pictures
from safefetch.extraction.formats.rendered import read_rendered
from safefetch.extraction.options import Options
from safefetch.text.document import Document, Notice
from safefetch.text.hidden import Hidden

MAX_SHAPES, MAX_SHAPES_IN_ALL = 5000, 200_000
_DAY = re.compile(r"\s*([12][0-9]{3}(?:-[0-9]{2}-[0-9]{2})?)")


class Reading:
    def __init__(self, package: Package, options: Options) -> None:
        self.package, self.options, self.strict = package, options, options.strict
        self.hidden = Hidden()
        self.pictures = Pictures(package)
        self.graphics: dict[str | None, str] = {}
        """The HTML of each chart and diagram, by its part's name."""
        self.parts: list[Document] = []
        self.cells = self.unworked_formulas = self._shapes = 0
        self._characters = 0
        self._warnings: list[Notice] = []

    def spend(self, characters: int) -> None:
        """Count text that is about to be written. A file can name one long string a million times."""
        self._characters += characters
        check_length(self._characters, self.options)

    def count_shapes(self, count: int) -> None:
        """Count those of one slide or sheet. A master's count again on each slide that shows them."""
        self._shapes += count
        if count > MAX_SHAPES:
            raise FetchError("too_large", f"A slide or a sheet has more than {MAX_SHAPES:,} shapes.")
        if self._shapes > MAX_SHAPES_IN_ALL:
            raise FetchError("too_large", f"The file shows more than {MAX_SHAPES_IN_ALL:,} shapes.")

    def warn_of_unread(self, reason: str) -> None:
        self._warnings.append(Notice("part_unread", f"{reason}, and that part was not read."))

    def write(self, html: str) -> None:
        if html:
            self.parts.append(read_rendered(html, self.options))

    def document(self, properties: Element) -> Document:
        """`properties` holds the file's Dublin Core elements."""
        title, author, language = (
            child(properties, f"dc-{name}").text for name in ("title", "creator", "language")
        )
        dates = (
            child(properties, tag).text or "" for tag in ("dcterms-created", "meta-creation-date", "dc-date")
        )
        date = next((day[1] for day in map(_DAY.match, dates) if day), None)
        warnings = [*self.hidden.notices(), *self._warnings]
        if count := self.unworked_formulas:
            message = f"Cells that are blank because their formulas have no stored result: {count}."
            warnings.append(Notice("formulas_not_computed", message))
        return joined(
            self.parts, self.options, warnings, title=title, author=author, date=date, language=language
        )


class _Relationship(NamedTuple):
    kind: str
    target: str
    is_external: bool


class Part:
    """A part of a Word, Excel or PowerPoint file, with the parts and URLs that it refers to."""

    def __init__(self, package: Package, name: str | None, known: "dict[str, Part] | None" = None) -> None:
        self.package, self.name = package, name
        self._known = {} if known is None else known

    @cached_property
    def root(self) -> Element:
        return self.package.xml(self.name)

    @cached_property
    def _relationships(self) -> dict[str | None, _Relationship]:
        if self.name is None:
            return {}
        folder, _, name = self.name.rpartition("/")
        return {
            each.get("Id", ""): _Relationship(
                each.get("Type", "").rpartition("/")[2],
                each.get("Target", ""),
                each.get("TargetMode") == "External",
            )
            for each in self.package.xml(f"{folder}/_rels/{name}.rels").findall("rel-Relationship")
        }

    def url(self, identifier: str | None) -> str | None:
        found = self._relationships.get(identifier)
        return found.target if found and found.is_external else None

    def by_id(self, identifier: str | None) -> "Part":
        """A part that is missing, or lies outside the file, has no name and an empty root."""
        found = self._relationships.get(identifier)
        if self.name is None or not found or found.is_external:
            return Part(self.package, None)
        name = resolve(found.target, self.name)
        if name not in self.package:
            return Part(self.package, None)
        return self._known.setdefault(name, Part(self.package, name, self._known))

    def all_of_kind(self, *kinds: str) -> "list[Part]":
        return [
            self.by_id(identifier) for identifier, found in self._relationships.items() if found.kind in kinds
        ]

    def of_kind(self, kind: str) -> "Part":
        return next(iter(self.all_of_kind(kind)), Part(self.package, None))
