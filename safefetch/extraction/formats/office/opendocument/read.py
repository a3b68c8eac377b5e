"""An OpenDocument file: finds out which kind it is, and reads a text itself."""

import re
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.ink import PAPER, painted
from safefetch.extraction.formats.office.markup import NOTHING, child, is_false, text_of
from safefetch.extraction.formats.office.opendocument.blocks import Blocks
from safefetch.extraction.formats.office.opendocument.looks import Surroundings
from safefetch.extraction.formats.office.opendocument.presentation import read_presentation
from safefetch.extraction.formats.office.opendocument.spreadsheet import STREAMED, Spreadsheet
from safefetch.extraction.formats.office.opendocument.styles import Styles
from safefetch.extraction.formats.office.package import damaged, encrypted
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.table import unsupported
from safefetch.text.document import Document

_CONTENT, _MANIFEST = "content.xml", "META-INF/manifest.xml"
_KIND = re.compile(rb"application/vnd\.oasis\.opendocument\.(text|spreadsheet|presentation|graphics)")


def read_opendocument(reading: Reading) -> Document:
    package = reading.package
    # Older programs wrote a manifest that is not well formed, so it is searched and not parsed.
    manifest, kind = (package.read(name) if name in package else b"" for name in (_MANIFEST, "mimetype"))
    if b"encryption-data" in manifest:
        raise encrypted()
    if not (named := _KIND.search(kind or manifest)):
        raise unsupported()
    if _CONTENT not in package:
        raise damaged()
    shared = package.xml("styles.xml")
    if named[1] == b"spreadsheet":
        _read_spreadsheet(reading, shared)
    else:
        root = package.xml(_CONTENT)
        styles = Styles(reading, shared, child(root, "office-automatic-styles"))
        body = next(iter(child(root, "office-body")), NOTHING)
        if body.tag == "office-text":
            _read_text(
                body, Blocks(reading, styles, child(shared, "office-styles", "text-outline-style")), shared
            )
        elif body.tag in ("office-presentation", "office-drawing"):
            read_presentation(body, Blocks(reading, styles), shared)
        else:
            raise unsupported()
    return reading.document(child(package.xml("meta.xml"), "office-meta"))


def _read_spreadsheet(reading: Reading, shared: Element) -> None:
    spreadsheet = None
    for element in map(
        reading.package.shortened, reading.package.stream(_CONTENT, [*STREAMED, "office-automatic-styles"])
    ):
        if element.tag == "office-automatic-styles":
            if spreadsheet:  # Styles that come late would hide cells that have been read.
                raise damaged()
            spreadsheet = Spreadsheet(Blocks(reading, Styles(reading, shared, element)))
        elif element.tag in STREAMED:
            spreadsheet = spreadsheet or Spreadsheet(Blocks(reading, Styles(reading, shared, NOTHING)))
            spreadsheet.take(element)


def _read_text(body: Element, blocks: Blocks, shared: Element) -> None:
    reading = blocks.reading
    margins = Blocks(reading, Styles(reading, shared, child(shared, "office-automatic-styles")))
    masters = {each.get("style-name"): each for each in child(shared, "office-master-styles")}
    styles = {
        (each.tag == "table-table", each.get("text-style-name") or each.get("table-style-name"))
        for each in body.iter()
    }
    used = {
        blocks.styles.setting("table" if is_table else "paragraph", name, "style-master-page-name")
        for is_table, name in styles
    }
    used |= {"Standard" if "Standard" in masters else next(iter(masters), None)}
    used |= {masters[name].get("style-next-style-name") for name in used if name in masters}
    pages = [page for name, page in masters.items() if name in used]

    layouts = (
        child(margins.styles.other(page.get("style-page-layout-name")), "style-page-layout-properties")
        for page in pages
    )
    papers = {colour for layout in layouts for colour in painted(margins.styles.fill(layout.attrib), PAPER)}
    around = Surroundings(tuple(sorted(papers)) or PAPER)
    html = blocks.html(body, around)
    running: dict[str, None] = {}
    for page in masters.values():
        for margin in page:
            if (
                page in pages
                and margin.tag.startswith(("style-header", "style-footer"))
                and not is_false(margin.get("style-display"))
            ):
                running[margins.html(margin, around)] = None
            else:
                reading.hidden.add(text_of(margin))
    closing = blocks.notes_html(around) + "".join(running)
    reading.write(html + (f"<hr>{closing}" if closing else ""))
