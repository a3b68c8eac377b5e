"""Where a page's headings, paragraphs, list items and table cells lie, and in what order. liteparse says.

This is the only file that uses liteparse, and none of its words are passed on. It reads the file for itself,
concealed text included, so they only help to tell which region one of our words belongs to.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from liteparse import LiteParse
from liteparse.types import AnnotationRect, LayoutBlock, ParsedPage

from safefetch.extraction.formats.pdf.characters import GlyphNames
from safefetch.extraction.formats.pdf.drawing import Box

_NOT_LETTERS = re.compile(r"[\W_]+")
NOWHERE = (0.0, 0.0, -1.0, -1.0)


@dataclass(eq=False)
class Region:
    kind: str
    """`heading`, `list_item`, `table` or `cell`. Anything else is running text."""
    box: Box
    """Left, top, right and bottom, as the page is shown."""
    letters: str = ""
    depth: int = 0
    rows: list[list["Region"]] = field(default_factory=list)

    @property
    def has_box(self) -> bool:
        return self.box != NOWHERE

    @property
    def has_filled_cells(self) -> bool:
        return any(cell.letters for row in self.rows for cell in row)


def letters_of(text: str) -> str:
    """What is left to compare when spacing, punctuation and case may differ."""
    return _NOT_LETTERS.sub("", text).casefold()


def find_regions(body: bytes, pages: Mapping[int, int]) -> dict[int, list[Region]]:
    """Each page's regions in reading order, by its number from 1. A page that fails is left out.

    `pages` gives the degrees, clockwise, by which each is to be turned back first.
    """
    turns = [(number, degrees) for number, degrees in pages.items() if degrees]
    return {
        page.page_num: [_region(block) for block in page.blocks or () if block.kind not in ("rule", "figure")]
        for page in _parse(body, pages, extract_blocks=True, page_orientation_corrections=turns)
    }


def find_glyph_names(body: bytes, page_number: int) -> GlyphNames:
    """What the page's glyphs are, which liteparse can learn from a font program that PDFium does not ask."""
    names: dict[tuple[str, int], str] = {}
    for page in _parse(body, [page_number], extract_text_metadata=True):
        for item in page.text_items:
            if len(item.char_codes) - len(item.text) in (0, 1):
                font = (item.font_name or "").rpartition("+")[2]
                names |= {
                    (font, code): letter for code, letter in zip(item.char_codes, item.text, strict=False)
                }
    # Where it learns nothing, it gives the codes back as characters.
    learned = {font for (font, code), letter in names.items() if ord(letter) != code}
    return {key: letter for key, letter in names.items() if key[0] in learned}


def _parse(body: bytes, pages: Iterable[int], **wanted: Any) -> list[ParsedPage]:
    parser = LiteParse(
        ocr_enabled=False,
        output_format="markdown",
        target_pages=",".join(map(str, pages)),
        keep_headers_footers=True,
        preserve_very_small_text=True,
        continue_on_page_error=True,
        extract_links=False,
        image_mode="off",
        quiet=True,
        **wanted,
    )
    try:
        # Given bytes that do not start as a PDF does, liteparse would look for a converter program.
        return list(parser.parse(body[body.index(b"%PDF-") :]).pages)
    except BaseException as error:
        # A panic in Rust is no `Exception`, and its class cannot be imported.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            return []
        raise


def _region(block: LayoutBlock) -> Region:
    rows = [
        [Region("cell", _box(cell.bbox), letters_of(cell.text)) for cell in row]
        for row in filter(None, [block.header, *(block.rows or ())])
    ]
    text = (block.marker or "") + (block.text or "".join(block.lines or ()))
    letters = letters_of(text) + "".join([cell.letters for row in rows for cell in row])
    return Region(block.kind, _box(block.bbox), letters, block.level or 0, rows)


def _box(area: AnnotationRect | None) -> Box:
    return (area.x, area.y, area.x + area.width, area.y + area.height) if area else NOWHERE
