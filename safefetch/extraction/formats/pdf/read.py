"""A PDF as a document: as many of its pages as there is time for, each under a marker."""

import re
import threading
from contextlib import closing
from time import monotonic

import pypdfium2 as pdfium
from pypdfium2 import raw

from safefetch.errors import FetchError
from safefetch.extraction.formats.pdf.bookmarks import read_bookmarks
from safefetch.extraction.formats.pdf.pages import Page, PageReader
from safefetch.extraction.formats.pdf.writing import write_pages
from safefetch.extraction.options import Options
from safefetch.text.document import Document, Notice, revised

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents
_DATE = re.compile(r"(?:D:)?([12]\d{3})(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", re.ASCII)
_PLACEHOLDERS = frozenset(["untitled", "anonymous", "(anonymous)", "unknown"])
_COUNTED = {
    "hidden_text_removed": "Characters removed because a reader cannot see them",
    "ocr_text": "Scanned pages read from an invisible, unchecked text layer",
    "pages_without_text": "Pages that are blank, scanned or damaged, and gave no text",
    "text_garbled": "Pages that may be gibberish, because a font does not say which letters it draws",
}
_BATCH = 16
_READING_SHARE = 0.65
"""Of the time that is left. The rest is for writing the pages, and for a query."""


def read_pdf(body: bytes, options: Options) -> Document:
    with _PDFIUM, closing(_open(body)) as pdf:
        total = len(pdf)
        if total > options.limits.pages:
            raise FetchError("too_large", f"The PDF has more than {options.limits.pages:,} pages.")
        bookmarks = read_bookmarks(pdf)
        pages = _read_pages(PageReader(pdf, body, bookmarks, strict=options.strict), total, options)
        title, author, created = (_metadata(pdf, key) for key in ("Title", "Author", "CreationDate"))
    if len(pages) == total and not any(page.parts for page in pages):
        hint = "If it is a scan, it needs OCR."
        if any(page.is_scan for page in pages):
            hint = "It is a scan with an invisible text layer, which `strict_visibility` drops."
        raise FetchError("no_text", "The PDF has no text that a reader can see.", hint)
    day = _DATE.match(created or "")
    document = write_pages(
        pages, bookmarks, options, title=title, author=author, date=day and "-".join(day.groups())
    )
    return revised(
        document, pages=total, warnings=(*_warnings(pages, total, options.strict), *document.warnings)
    )


def _open(body: bytes) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise FetchError(
                "password_required", "The PDF is protected by a password.", "Look for an unprotected copy."
            ) from None
        raise FetchError("extraction_failed", "The PDF is damaged or incomplete.") from None
    pdf.init_forms()
    return pdf


def _read_pages(reader: PageReader, total: int, options: Options) -> list[Page]:
    """All the pages if there is time. Otherwise those from the one that was asked for, as far as it lasts."""
    started = monotonic()
    stop = started + (options.resources.deadline - started) * _READING_SHARE
    first = options.first_page if options.first_page <= total else 1
    room = options.limits.characters

    def read(start: int, end: int) -> list[Page]:
        nonlocal room
        pages: list[Page] = []
        began = monotonic()
        while start + len(pages) <= end and (
            not pages or monotonic() + (monotonic() - began) / len(pages) < stop
        ):
            number = start + len(pages)
            # A page's layout depends a little on its batch, so every reading has the same batches.
            last = min(number + _BATCH - 1 - (number - 1) % _BATCH, end)
            batch = reader.read(range(number, last + 1), stop)
            room -= sum(
                len(part if isinstance(part, str) else part.html) for page in batch for part in page.parts
            )
            if room < 0:
                most = options.limits.characters
                raise FetchError("too_large", f"The PDF has more than {most:,} characters of text.")
            pages += batch
        return pages

    later = read(first, total)
    # The earlier pages are read up to the end of a batch, as they would be from the first page on.
    border = min(first + (1 - first) % _BATCH, total + 1)
    seconds_for_earlier = (monotonic() - started) / len(later) * border
    if first > 1 and later[-1].number == total and monotonic() + seconds_for_earlier < stop:
        earlier = read(1, border - 1)
        if len(earlier) == border - 1:
            return earlier + later[border - first :]
    return later


def _warnings(pages: list[Page], total: int, strict: bool) -> list[Notice]:
    counts = {
        "hidden_text_removed": sum(page.removed for page in pages),
        "ocr_text": 0 if strict else sum(page.is_scan for page in pages),
        "pages_without_text": sum(not page.parts for page in pages),
        "text_garbled": sum(page.may_be_garbled for page in pages),
    }
    warnings = [Notice(code, f"{_COUNTED[code]}: {count}.") for code, count in counts.items() if count]
    if len(pages) == total:
        return warnings
    first, last = pages[0].number, pages[-1].number
    extent = f"There was time for only pages {first} to {last} of {total}, and a query searches only those."
    if first > 1:
        extent += " Keep the URL's fragment when you pass a start_index."
    way_on = (
        f"To read on, fetch the URL with #page={last + 1}" if last < total else "For the start, use #page=1"
    )
    return [Notice("pages_omitted", f"{extent} {way_on}."), *warnings]


def _metadata(pdf: pdfium.PdfDocument, key: str) -> str | None:
    try:
        value: str = pdf.get_metadata_value(key)
    except UnicodeError:
        return None
    return None if value.strip().lower() in _PLACEHOLDERS else value
