"""Reads a few pages of a PDF at a time: what is visible on each, and how it is laid out."""

import re
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from safefetch.extraction.formats.flow import BULLET, Flow, TableCell, code_block, table
from safefetch.extraction.formats.pdf.blocks import Block, find_blocks, monospace_is_code
from safefetch.extraction.formats.pdf.bookmarks import Bookmark, with_bookmarked_headings
from safefetch.extraction.formats.pdf.characters import Characters
from safefetch.extraction.formats.pdf.drawing import FARTHEST, drawn_objects, upright_rotation
from safefetch.extraction.formats.pdf.layout import find_glyph_names, find_regions
from safefetch.extraction.formats.pdf.lines import code, plain_text, prose, tallest
from safefetch.extraction.formats.pdf.replacements import undo_replacements
from safefetch.extraction.formats.pdf.visibility import remove_concealed
from safefetch.extraction.formats.pdf.words import Word, read_words
from safefetch.text.cancellation import checkpoint
from safefetch.text.neutralise import neutralise

_TEXT_ANNOTATIONS = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT)
_MOST_UNNAMED = 0.1
_LAYOUT_COST = 8
"""How many times as long as reading their words it may take to lay pages out, as for a dense table."""
_MOST_CONCEALED = 10_000  # characters
_BULLET = re.compile(r"[-–—*·•‣⁃∙■-◿❖➢✓\ue000-\uf8ff]")
_NUMBER = re.compile(r"[0-9]{1,3}\.")
_PAGE_MARKER = re.compile(r"\W*page\W*\d+\W*", re.IGNORECASE)


class Title(NamedTuple):
    """A heading. Its level depends on the size of the type in the rest of the file."""

    html: str
    size: float
    bookmark: int | None


@dataclass
class Page:
    number: int
    parts: list[str | Title] = field(default_factory=list)
    """Its headings, and the HTML between them."""
    sizes: Counter[int] = field(default_factory=Counter)
    """How many words it has in each size of type."""
    turned: int = 0
    """The degrees, clockwise, by which most of its text is shown turned."""
    removed: int = 0
    is_scan: bool = False
    has_vast_text: bool = False
    may_be_garbled: bool = False

    @property
    def can_be_laid_out(self) -> bool:
        """The layout takes memory by the width of the text, and time by its length, concealed or not."""
        return not self.has_vast_text and self.removed <= _MOST_CONCEALED


class PageReader:
    def __init__(
        self, pdf: pdfium.PdfDocument, body: bytes, bookmarks: list[Bookmark], *, strict: bool
    ) -> None:
        self._pdf, self._body, self._strict = pdf, body, strict
        self._bookmarks: dict[int, list[Bookmark]] = defaultdict(list)
        for bookmark in bookmarks:
            self._bookmarks[bookmark.page].append(bookmark)

    def read(self, numbers: range, stop: float) -> list[Page]:
        """The first of these pages, and as many of the others as can be finished by the time `stop`."""
        started = monotonic()
        seen: list[tuple[Page, list[Word]]] = []
        for number in numbers:
            checkpoint()
            # The layout of all the pages comes afterwards, in one call that cannot be stopped.
            if seen and monotonic() + (monotonic() - started) * _LAYOUT_COST >= stop:
                break
            page = Page(number)
            seen.append((page, self._visible_words(page)))
        laid_out = {page.number: page.turned for page, words in seen if words and page.can_be_laid_out}
        regions = find_regions(self._body, laid_out) if laid_out else {}
        marks_code = monospace_is_code([word for _, words in seen for word in words])
        for page, words in seen:
            blocks = find_blocks(words, regions.get(page.number, []), marks_code=marks_code)
            page.parts = _written(with_bookmarked_headings(blocks, self._bookmarks[page.number]), marks_code)
            page.sizes.update(round(word.size) for word in words)
        return [page for page, _ in seen]

    def _visible_words(self, page: Page) -> list[Word]:
        loaded = _load(self._pdf, page.number - 1)
        if loaded is None:
            return []
        with closing(loaded):
            objects = list(drawn_objects(loaded))
            texts = (drawn for drawn in objects if drawn.kind == raw.FPDF_PAGEOBJ_TEXT)
            page.has_vast_text = any(max(map(abs, text.box)) >= FARTHEST for text in texts)
            replaced = undo_replacements(loaded, objects)
            concealed = remove_concealed(loaded, objects, strict=self._strict)
            page.removed, page.is_scan = replaced + concealed.removed, concealed.ocr
            # PDFium and the layout both put text in order by how the page is shown.
            upright = upright_rotation(objects)
            page.turned = (loaded.get_rotation() - upright) % 360
            loaded.set_rotation(upright)
            characters = Characters(loaded)
            most_unnamed = _MOST_UNNAMED * len(characters.pieces)
            if len(characters.unnamed) > most_unnamed:
                characters.name_glyphs(
                    find_glyph_names(self._body, page.number) if page.can_be_laid_out else {}
                )
                page.may_be_garbled = len(characters.unnamed) > most_unnamed
            if concealed.overruns:
                page.removed += characters.remove_off_page(strict=self._strict)
            return read_words(characters)


def _load(pdf: pdfium.PdfDocument, index: int) -> pdfium.PdfPage | None:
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


def _written(blocks: list[Block], marks_code: bool) -> list[str | Title]:
    parts: list[str | Title] = []
    flow = Flow()
    for block in blocks:
        checkpoint()
        lines = block.lines
        # A page's own "Page 9" must not pass for our marker.
        if block.kind == "heading" and not _PAGE_MARKER.fullmatch(neutralise(plain_text(lines))):
            parts += (
                flow.html(),
                Title(prose(lines, marks_code=False), tallest(lines[0]).size, block.bookmark),
            )
            flow = Flow()
        elif block.kind == "table":
            rows = ([TableCell(prose(cell, marks_code=marks_code)) for cell in row] for row in block.rows)
            flow.add(table(rows))
        elif block.kind == "code":
            flow.add(code_block(code(lines)))
        elif (label := _label(block)) is not None:
            flow.item(
                block.depth,
                label,
                prose([lines[0][1:], *lines[1:]], marks_code=marks_code, keeps_breaks=True),
            )
        else:
            flow.paragraph(prose(lines, marks_code=marks_code, keeps_breaks=True))
    return [part for part in [*parts, flow.html()] if part]


def _label(block: Block) -> str | None:
    """A list item's first word, if Markdown has a marker for it."""
    first, *others = block.lines[0]
    if block.kind != "list_item" or not others:
        return None
    return BULLET if _BULLET.fullmatch(first.text) else first.text if _NUMBER.fullmatch(first.text) else None
