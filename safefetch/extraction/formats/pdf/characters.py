"""The characters of a PDF page, as PDFium gives them and with its mistakes mended."""

import re
from collections.abc import Iterator, Mapping
from ctypes import addressof, byref, c_double, c_int, create_string_buffer
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from safefetch.extraction.formats.pdf.drawing import Box, touches

GlyphNames = Mapping[tuple[str, int], str]
"""The character for a font's name and one of its codes."""

_LINE = re.compile(r"[^\s](?:[^\r\n]*[^\s])?")
_RIGHT_TO_LEFT_WORD = re.compile(r"[\u05d0-\u05f2\u0620-\u065f\u066e-\u06d3\ufb1d-\ufdff\ufe70-\ufefc]{2,}")
_ALEF_THEN_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
_MAX_LINKS_A_PAGE = 500
_RUN_ON_GAP = 3  # times a character's height


class Characters:
    """`pieces[i]` is the output for PDFium's character `i`.

    A character is removed by emptying its piece, so the indices always agree with PDFium's.
    """

    def __init__(self, page: pdfium.PdfPage) -> None:
        self.page = page
        self._text_page = page.get_textpage()
        self.handle = self._text_page.raw
        self._rectangle = raw.FS_RECTF()
        codes = (
            raw.FPDFText_GetUnicode(self.handle, index) for index in range(self._text_page.count_chars())
        )
        self.pieces = [chr(code) if 0 < code <= 0x10FFFF else "\ufffd" for code in codes]
        self.unnamed = [
            index for index in range(len(self.pieces)) if raw.FPDFText_HasUnicodeMapError(self.handle, index)
        ]
        """The glyphs whose font does not say what they are. PDFium gives their codes as characters."""
        self._mend_right_to_left()

    def box(self, index: int) -> Box:
        area = self._rectangle
        raw.FPDFText_GetLooseCharBox(self.handle, index, area)
        return area.left, area.bottom, area.right, area.top

    def origin(self, index: int) -> tuple[float, float]:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self.handle, index, x, y)
        return x.value, y.value

    def text_object(self, index: int) -> Any:
        return raw.FPDFText_GetTextObject(self.handle, index)

    def name_glyphs(self, names: GlyphNames) -> None:
        fonts: dict[int, str] = {}
        still_unnamed = []
        for index in self.unnamed:
            if text := self.text_object(index):
                if (key := addressof(text.contents)) not in fonts:
                    fonts[key] = font_name(raw.FPDFTextObj_GetFont(text))
                if name := names.get((fonts[key], raw.FPDFText_GetUnicode(self.handle, index))):
                    self.pieces[index] = name
                    continue
            still_unnamed.append(index)
        self.unnamed = still_unnamed

    def remove_off_page(self, *, strict: bool) -> int:
        """Drop the characters beyond the page's edge, and return how many there were.

        A line that starts on the page and runs on past the edge is kept whole, unless `strict` is set.
        """
        page_box = self.page.get_bbox()
        removed = 0
        for line in _LINE.finditer("".join(self.pieces)):
            kept: Box | None = None
            for index in range(*line.span()):
                if self.pieces[index].isspace():
                    continue
                box = self.box(index)
                if touches(box, page_box) or (kept and not strict and touches(box, _around(kept))):
                    kept = box
                else:
                    self.pieces[index] = ""
                    removed += 1
        return removed

    def _mend_right_to_left(self) -> None:
        for word in _RIGHT_TO_LEFT_WORD.finditer("".join(self.pieces)):
            start, end = word.span()
            order = list(range(start, end))
            first, last = self.box(start), self.box(end - 1)
            # PDFium returns some Arabic words backwards. A word's first letter is the one on the right.
            if last[0] - first[0] > abs(last[1] - first[1]):
                order.reverse()
            letters = [self.pieces[index] for index in order]
            # It also turns round the two letters of the lam-alef ligature, which share one glyph's box.
            for pair in _ALEF_THEN_LAM.finditer("".join(letters)):
                at = pair.start()
                if self.box(order[at]) == self.box(order[at + 1]):
                    letters[at : at + 2] = pair[0][::-1]
            self.pieces[start:end] = letters

    def links(self) -> Iterator[tuple[str, int, int]]:
        """Each link's target, and the first and last character under it."""
        position, link, document = c_int(0), raw.FPDF_LINK(), self.page.pdf.raw
        for _ in range(_MAX_LINKS_A_PAGE):
            if not raw.FPDFLink_Enumerate(self.page.raw, byref(position), byref(link)):
                return
            action, area = raw.FPDFLink_GetAction(link), raw.FS_RECTF()
            size = raw.FPDFAction_GetURIPath(document, action, None, 0)
            if size <= 1 or not raw.FPDFLink_GetAnnotRect(link, area):
                continue
            target = create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, target, size)
            middle, reach = (area.top + area.bottom) / 2, abs(area.top - area.bottom)
            first, last = (
                raw.FPDFText_GetCharIndexAtPos(self.handle, x, middle, reach, reach)
                for x in (area.left + reach / 5, area.right - reach / 5)
            )
            if first >= 0 and last >= 0:
                yield target.value.decode(errors="replace"), min(first, last), max(first, last)


def font_name(font: Any) -> str:
    """Without the tag that marks a subset, as in `ABCDEF+Times`."""
    name = create_string_buffer(256)
    raw.FPDFFont_GetBaseFontName(font, name, len(name))
    return name.value.decode(errors="replace").rpartition("+")[2]


def _around(box: Box) -> Box:
    gap = (box[3] - box[1]) * _RUN_ON_GAP
    return box[0] - gap, box[1], box[2] + gap, box[3]
