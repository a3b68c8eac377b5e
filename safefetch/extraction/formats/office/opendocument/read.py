"""An OpenDocument file: finds out which kind it is."""

import re

from safefetch.extraction.formats.office.markup import NOTHING, child
from safefetch.extraction.formats.office.opendocument.blocks import Blocks
from safefetch.extraction.formats.office.opendocument.presentation import read_presentation
from safefetch.extraction.formats.office.opendocument.spreadsheet import read_spreadsheet
from safefetch.extraction.formats.office.opendocument.styles import Styles
from safefetch.extraction.formats.office.opendocument.text import read_text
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
        read_spreadsheet(_CONTENT, reading, shared)
    else:
        root = package.xml(_CONTENT)
        styles = Styles(reading, shared, child(root, "office-automatic-styles"))
        body = next(iter(child(root, "office-body")), NOTHING)
        if body.tag == "office-text":
            outline = child(shared, "office-styles", "text-outline-style")
            read_text(body, Blocks(reading, styles, outline), shared)
        elif body.tag in ("office-presentation", "office-drawing"):
            read_presentation(body, Blocks(reading, styles), shared)
        else:
            raise unsupported()
    return reading.document(child(package.xml("meta.xml"), "office-meta"))
