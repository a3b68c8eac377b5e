"""An EPUB: the chapters of its spine, each read as a web page is, under the book's own stylesheets."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.markup import child
from safefetch.extraction.formats.office.package import Package, damaged, encrypted, resolve
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.xhtml import read_xhtml
from safefetch.extraction.options import Options
from safefetch.extraction.resources import (
    MAX_ROUNDS,
    NO_URL,
    Resource,
    Resources,
    ResourcesNeeded,
    handed_sheet,
)
from safefetch.text.document import Document

_CHAPTER_TYPES = ("application/xhtml+xml", "text/html")
_REFERENCE = re.compile(rb"""<!--.*?(?:-->|\Z)|\b(?:href|src)\s*=\s*["']([^"'#<>]+)""", re.DOTALL)
_NAMESPACED_ATTRIBUTE = re.compile(rb"\[\s*+(?!xml\|)[\w*-]++\|(?!=)")
_PAGE = urlsplit(NO_URL)


def read_epub(reading: Reading) -> Document:
    package = reading.package
    container = package.xml("META-INF/container.xml")
    name = child(container, "ocf-rootfiles", "ocf-rootfile").get("full_path", "")
    book = package.xml(name)
    if book.tag != "opf-package":
        raise damaged()
    items = {item.get("id"): item for item in child(book, "opf-manifest")}
    spine = {
        resolve(item.get("href", ""), name): reference.get("linear") != "no"
        for reference in child(book, "opf-spine")
        if (item := items.get(reference.get("idref"))) is not None
        and item.get("media_type") in _CHAPTER_TYPES
    }
    if len(spine) < len({reference.get("idref") for reference in child(book, "opf-spine")}):
        reading.warn_of_unread("Its spine has an item that is not a page of text")
    # The file also lists fonts that are only obfuscated.
    locked = package.xml("META-INF/encryption.xml").iter("enc-CipherReference")
    if any(resolve(each.get("URI", ""), "") in spine for each in locked):
        raise encrypted()

    contents = [resolve(item.get("href", ""), name) for item in items.values() if _is_contents(item)]
    ways_in = [*contents, *(chapter for chapter, is_linear in spine.items() if is_linear)]
    linked = set() if all(spine.values()) else _linked_from(package, ways_in)
    sheets: dict[str, dict[str, Resource | None]] = defaultdict(dict)
    for chapter, is_linear in spine.items():
        document = _read_chapter(package, chapter, reading.options, sheets[posixpath.dirname(chapter)])
        # Turning the pages never reaches a chapter that is not linear. Only a link does.
        if is_linear or (chapter in linked and not reading.strict):
            reading.spend(len(document.markdown))
            reading.parts.append(document)
        else:
            reading.hidden.add(document.text)
    return reading.document(child(book, "opf-metadata"))


def _is_contents(item: Element) -> bool:
    return "nav" in item.get("properties", "").split() or item.get("media_type") == "application/x-dtbncx+xml"


def _linked_from(package: Package, names: list[str]) -> set[str]:
    return {
        resolve(reference.decode(errors="replace"), name)
        for name in names
        if name in package
        for reference in _REFERENCE.findall(package.read(name))
        if reference
    }


def _read_chapter(
    package: Package, name: str, options: Options, sheets: dict[str, Resource | None]
) -> Document:
    """`sheets` holds those that other chapters in the same folder have needed."""
    source = package.read(name)
    options = replace(
        options,
        content_type="application/xhtml+xml",
        url=None,
        mode="html" if options.mode == "html" else "full",
        refresh="",
        linked_styles=True,
    )
    for _ in range(MAX_ROUNDS):
        resources = Resources(sheets, True, options.resources.deadline)
        try:
            return read_xhtml(source, replace(options, resources=resources), is_page=False)
        except ResourcesNeeded as asked:
            sheets |= {need.url: _sheet(package, need.url, name) for need in asked.needs}
    resources = Resources(sheets, False, options.resources.deadline)
    return read_xhtml(source, replace(options, resources=resources), is_page=False)


def _sheet(package: Package, url: str, chapter: str) -> Resource | None:
    """A chapter has no URL, so its references start from `NO_URL`. A sheet on the web stays unread."""
    wanted = urlsplit(url)
    if wanted.netloc != _PAGE.netloc:
        return None
    is_relative = wanted.path.startswith("/_/")
    name = resolve(posixpath.relpath(wanted.path, _PAGE.path) if is_relative else wanted.path, chapter)
    css = package.read(name) if name in package else b""
    # Our selectors know no namespaces. This is the name that `read_xhtml` gives to such an attribute.
    return handed_sheet(url, _NAMESPACED_ATTRIBUTE.sub(b"[data-xml-", css))
