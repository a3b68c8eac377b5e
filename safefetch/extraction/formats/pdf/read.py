"""A PDF as a document: its visible text, under a heading for each page."""

import re
import threading
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from safefetch.errors import FetchError
from safefetch.extraction.formats.pdf.text import PageText, mend_hyphenation
from safefetch.extraction.formats.pdf.visibility import remove_concealed
from safefetch.extraction.formats.rendered import read_rendered
from safefetch.extraction.options import FormatLimits, Options
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Document, Notice, revised

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents
_DATE = re.compile(r"(?:D:)?([12]\d{3})(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", re.ASCII)
_PLACEHOLDERS = frozenset(["untitled", "anonymous", "(anonymous)", "unknown"])
_TEXT_ANNOTATIONS = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT)


def read_pdf(body: bytes, options: Options) -> Document:
    with _PDFIUM, closing(_open(body)) as pdf:
        sections, warnings = _read_pages(pdf, options.limits, strict=options.strict)
        title, author, created = (_metadata(pdf, key) for key in ("Title", "Author", "CreationDate"))
    day = _DATE.match(created or "")
    html = mend_hyphenation("".join(sections))
    document = read_rendered(html, options, title=title, author=author, date=day and "-".join(day.groups()))
    return revised(document, warnings=(*warnings, *document.warnings))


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


def _read_pages(
    pdf: pdfium.PdfDocument, limits: FormatLimits, *, strict: bool
) -> tuple[list[str], list[Notice]]:
    if len(pdf) > limits.pages:
        raise FetchError("too_large", f"The PDF has more than {limits.pages:,} pages.")
    sections = []
    length = removed = scanned = blank = 0
    for index in range(len(pdf)):
        checkpoint()
        html = ""
        if page := _load_page(pdf, index):
            with closing(page):
                concealed = remove_concealed(page, strict=strict)
                text = PageText(page)
                removed += concealed.removed
                if concealed.overruns:
                    removed += text.remove_off_page(strict=strict)
                scanned += concealed.ocr
                html = text.html()
        blank += not html
        length += len(html)
        if length > limits.characters:
            raise FetchError("too_large", f"The PDF has more than {limits.characters:,} characters of text.")
        # The id is the fragment that PDF viewers use (RFC 8118).
        sections.append(f'<h2 id="page={index + 1}">Page {index + 1}</h2>{html}')

    if blank == len(pdf):
        hint = "If it is a scan, it needs OCR."
        if scanned:
            hint = "It is a scan with an invisible text layer, which `strict_visibility` drops."
        raise FetchError("no_text", "The PDF has no text that a reader can see.", hint)
    counted = (
        (removed, "hidden_text_removed", "Characters removed because a reader cannot see them"),
        (0 if strict else scanned, "ocr_text", "Scanned pages read from an invisible, unchecked text layer"),
        (blank, "pages_without_text", "Pages that are blank, scanned or damaged, and gave no text"),
    )
    return sections, [Notice(code, f"{what}: {count}.") for count, code, what in counted if count]


def _load_page(pdf: pdfium.PdfDocument, index: int) -> pdfium.PdfPage | None:
    """Load a page, with its form fields and text boxes flattened into ordinary text. None if damaged."""
    try:
        page = pdf[index]
    except pdfium.PdfiumError:
        return None
    annotations = [raw.FPDFPage_GetAnnot(page, n) for n in range(raw.FPDFPage_GetAnnotCount(page))]
    has_text = any(raw.FPDFAnnot_GetSubtype(annotation) in _TEXT_ANNOTATIONS for annotation in annotations)
    for annotation in annotations:
        if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_NOVIEW:
            # Flattening ignores the NoView flag, and would turn such an annotation into visible text.
            raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
        raw.FPDFPage_CloseAnnot(annotation)
    if has_text:
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        page.close()
        page = pdf[index]
    return page


def _metadata(pdf: pdfium.PdfDocument, key: str) -> str | None:
    try:
        value: str = pdf.get_metadata_value(key)
    except UnicodeError:
        return None
    return None if value.strip().lower() in _PLACEHOLDERS else value
