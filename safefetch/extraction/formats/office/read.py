"""Tells the kinds of zipped document apart by what they hold, and refuses their older binary forms."""

from safefetch.errors import FetchError
from safefetch.extraction.formats.office.epub import read_epub
from safefetch.extraction.formats.office.excel.workbook import read_workbook
from safefetch.extraction.formats.office.opendocument.read import read_opendocument
from safefetch.extraction.formats.office.package import Package, damaged, encrypted, too_deep
from safefetch.extraction.formats.office.powerpoint.deck import read_deck
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.word.document import read_word
from safefetch.extraction.formats.table import HEAD_BYTES, OFFICE, declared_format, unsupported
from safefetch.extraction.options import Options
from safefetch.text.document import Document

_READERS = {"w-document": read_word, "x-workbook": read_workbook, "p-presentation": read_deck}
_FIRST_NAMES = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"word/", b"xl/", b"ppt/", b"mimetype")


def read_office(body: bytes, options: Options) -> Document:
    # Without its directory, which comes last, only its first part shows that a zip was a document.
    is_claimed = declared_format(options.content_type) is OFFICE or body[30:HEAD_BYTES].startswith(
        _FIRST_NAMES
    )
    try:
        package = Package(body)
    except FetchError:
        if is_claimed:
            raise
        raise unsupported() from None
    try:
        return _read(Reading(package, options), is_claimed)
    except RecursionError:
        raise too_deep() from None


def _read(reading: Reading, is_claimed: bool) -> Document:
    package = reading.package
    if "_rels/.rels" in package:
        root = Part(package, "")
        main = root.of_kind("officeDocument")
        if main.name is None and is_claimed:
            raise damaged()
        if not (main.name or "").endswith(".xml") or main.root.tag not in _READERS:
            raise unsupported()
        _READERS[main.root.tag](main, reading)
        return reading.document(root.of_kind("core-properties").root)
    if "META-INF/container.xml" in package:
        return read_epub(reading)
    if "META-INF/manifest.xml" in package or ("mimetype" in package and "content.xml" in package):
        return read_opendocument(reading)
    raise damaged() if declared_format(reading.options.content_type) is OFFICE else unsupported()


def refuse_compound_file(body: bytes, options: Options) -> Document:
    """Office wraps an encrypted document in the container that `.doc`, `.xls` and `.ppt` files use too."""
    if "EncryptedPackage".encode("utf-16-le") in body:
        raise encrypted()
    raise FetchError(
        "unsupported_content",
        "The file is in a binary format, such as that of Office before 2007.",
        "Look for a version in .docx, .xlsx, .pptx or PDF.",
    )
