"""Switch off the text of a PDF page that a reader cannot see.

The page is painted with its text and without. Text that changes no pixel is concealed, whatever the
means: a white fill, a shape on top, a clipping path, a layer that is off.
"""

from collections import defaultdict
from ctypes import c_size_t, c_uint
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from pypdfium2 import raw

from safefetch.extraction.formats.pdf.drawing import Box, Drawn, overlap, show, touches, within

_MIN_POINTS = 2.0
_MIN_CONTRAST = 16  # of 255, in any one channel
_MAX_PIXELS_A_SIDE = 2000
_MAX_LAYERS = 3
_SCAN_COVERAGE = 0.3
_LAST_LATIN = "\u024f"

_FILL, _STROKE = raw.FPDFPageObj_GetFillColor, raw.FPDFPageObj_GetStrokeColor
# By text rendering mode (ISO 32000, 9.3.6). Modes 3 and 7 paint nothing.
_INKS = {0: (_FILL,), 1: (_STROKE,), 2: (_FILL, _STROKE), 4: (_FILL,), 5: (_STROKE,), 6: (_FILL, _STROKE)}


class Concealed(NamedTuple):
    removed: int
    """Characters switched off, white space aside."""
    ocr: bool
    """The page is a scan with an invisible text layer."""
    overruns: bool
    """Some text crosses the page's edge. Only whole objects can be switched off, so the caller trims it."""


def remove_concealed(page: pdfium.PdfPage, objects: list[Drawn], *, strict: bool) -> Concealed:
    page_box = page.get_bbox()
    out_of_sight: list[Drawn] = []
    legible: list[Drawn] = []
    for text in (drawn for drawn in objects if drawn.kind == raw.FPDF_PAGEOBJ_TEXT):
        (legible if touches(text.box, page_box) and not _is_tiny(text) else out_of_sight).append(text)
    unpainted = _unpainted(page, objects, legible) if legible else []
    overruns = not all(within(text.box, page_box) for text in legible)
    if not (out_of_sight or unpainted):
        return Concealed(0, False, overruns)

    total = _count_characters(page)
    show(out_of_sight + unpainted, False)
    kept = _count_characters(page)
    is_scan = False
    if layer := _over_scan(unpainted, objects, page_box):
        show(layer, True)
        with_layer = _count_characters(page)
        # A scan may carry a stamp or a page number, but a page that is mostly real text is no scan.
        is_scan = with_layer > 2 * kept
        if is_scan and not strict:
            kept = with_layer
        else:
            show(layer, False)
    return Concealed(max(0, total - kept), is_scan, overruns)


def _is_tiny(text: Drawn) -> bool:
    # A Type 3 font has units of its own, so its size says nothing.
    return text.font_size() < _MIN_POINTS and not _is_type_3(text)


def _is_type_3(text: Drawn) -> bool:
    """PDFium has no call for this. Such a font counts as embedded, yet has no font program."""
    font, size = raw.FPDFTextObj_GetFont(text.handle), c_size_t()
    raw.FPDFFont_GetFontData(font, None, 0, size)
    return raw.FPDFFont_GetIsEmbedded(font) == 1 and not size.value


class _Canvas:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        self._left, bottom, right, self._top = page.get_bbox()
        self._scale = min(1.0, _MAX_PIXELS_A_SIDE / max(right - self._left, self._top - bottom, 1.0))

    def paint(self) -> NDArray[np.uint8]:
        """Rows of RGB pixels, without the page's rotation, which its coordinates ignore."""
        upright = -self._page.get_rotation() % 360
        bitmap = self._page.render(
            self._scale, upright, draw_annots=False, may_draw_forms=False, rev_byteorder=True
        )
        pixels: NDArray[np.uint8] = bitmap.to_numpy()
        return pixels

    def area(self, box: Box) -> tuple[slice, slice]:
        left, right = (box[0] - self._left) * self._scale, (box[2] - self._left) * self._scale
        top, bottom = (self._top - box[3]) * self._scale, (self._top - box[1]) * self._scale
        return slice(max(0, int(top)), max(0, int(bottom) + 2)), slice(
            max(0, int(left)), max(0, int(right) + 2)
        )


def _unpainted(page: pdfium.PdfPage, objects: list[Drawn], texts: list[Drawn]) -> list[Drawn]:
    """Those of `texts` that leave no mark on the page."""
    if not any(raw.FPDFTextObj_GetTextRenderMode(text.handle) in _INKS for text in texts):
        # All the text is in an invisible mode, as on most scans. Skip painting, which is slow for a scan.
        return texts
    canvas = _Canvas(page)
    all_text = [drawn for drawn in objects if drawn.kind == raw.FPDF_PAGEOBJ_TEXT]
    show(all_text, False)
    backdrop = canvas.paint()

    unpainted: list[Drawn] = []
    blank_but_uncovered: list[Drawn] = []
    for (covers, _, _), layer in _layers(canvas, backdrop.shape[:2], objects, texts).items():
        show(layer, True)
        painted = canvas.paint()
        show(layer, False)
        ink = np.maximum(painted, backdrop) - np.minimum(painted, backdrop) >= _MIN_CONTRAST
        for text in layer:
            area = canvas.area(text.box)
            if not _stands_out(text, backdrop[area]):
                unpainted.append(text)
            elif not np.count_nonzero(ink[area]):
                (unpainted if covers else blank_but_uncovered).append(text)
    show(all_text, True)
    return unpainted + _despite_having_glyphs(page, blank_but_uncovered)


def _layers(
    canvas: _Canvas, shape: tuple[int, ...], objects: list[Drawn], texts: list[Drawn]
) -> dict[tuple[int, bool, bool], list[Drawn]]:
    """Split `texts` into groups that are painted separately.

    If all were painted at once, hidden text could pass for visible by lying in the same place as visible
    text. Texts are grouped by how many shapes cover them, by whether they are marked content (as optional
    layers are), and by whether they are clipped.
    """
    wanted = set(map(id, texts))
    covers = np.zeros(shape, np.uint32)
    layers = defaultdict(list)
    for drawn in reversed(objects):
        if drawn.kind != raw.FPDF_PAGEOBJ_TEXT:
            covers[canvas.area(drawn.box)] += 1
        elif id(drawn) in wanted:
            above = covers[canvas.area(drawn.box)]
            rows, columns = above.shape
            depth = min(above.item(rows // 2, columns // 2), _MAX_LAYERS) if above.size else 0
            marked = raw.FPDFPageObj_CountMarks(drawn.handle) > 0
            clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(drawn.handle)) > 0
            layers[depth, marked, clipped].append(drawn)
    return layers


def _stands_out(text: Drawn, behind: NDArray[np.uint8]) -> bool:
    """Whether the text's colour differs from what is behind it, anywhere in its box."""
    if not behind.size:
        return False
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint()
    for get_colour in _INKS.get(raw.FPDFTextObj_GetTextRenderMode(text.handle), ()):
        if not get_colour(text.handle, red, green, blue, alpha):
            return True  # It has no plain colour to compare, so the caller's pixel test decides.
        colour = (red.value, green.value, blue.value)
        needed = _MIN_CONTRAST * 255 / max(alpha.value, 1)
        # One pixel settles nearly every case, at a fraction of the cost.
        if abs(behind.item(0) - colour[0]) >= needed or np.abs(behind - np.array(colour)).max() >= needed:
            return True
    return False


def _despite_having_glyphs(page: pdfium.PdfPage, blank: list[Drawn]) -> list[Drawn]:
    """Those of the `blank` texts that are really concealed.

    Mostly non-Latin text in a font that is not embedded is left out. It may have painted nothing only because
    this computer lacks the font, and a reader who has the font would see it.
    """
    if not blank:
        return []
    text_page = page.get_textpage()

    def may_lack_glyphs(text: Drawn) -> bool:
        if raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(text.handle)):
            return False
        characters = pdfium.PdfObject(text.handle, page=page, textpage=text_page).extract()
        return sum(character > _LAST_LATIN for character in characters) * 2 > len(characters.strip())

    concealed = [text for text in blank if not may_lack_glyphs(text)]
    text_page.close()
    return concealed


def _over_scan(unpainted: list[Drawn], objects: list[Drawn], page_box: Box) -> list[Drawn]:
    """The text that lies where images are, if they cover enough of the page to be a scan of it."""
    images = [drawn.box for drawn in objects if drawn.kind == raw.FPDF_PAGEOBJ_IMAGE]
    if sum(overlap(box, page_box) for box in images) <= _SCAN_COVERAGE * overlap(page_box, page_box):
        return []
    lefts, bottoms, rights, tops = zip(*images, strict=True)
    scan = (min(lefts), min(bottoms), max(rights), max(tops))
    return [text for text in unpainted if touches(text.box, scan)]


def _count_characters(page: pdfium.PdfPage) -> int:
    text_page = page.get_textpage()
    count = sum(map(len, text_page.get_text_range().split()))
    text_page.close()
    return count
