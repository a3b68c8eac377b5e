"""What a PDF page draws, in painting order and in page coordinates."""

from collections.abc import Iterator
from ctypes import c_float
from math import atan2, degrees, hypot, isfinite, isnan
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

Box = tuple[float, float, float, float]
"""Left, bottom, right, top."""
FARTHEST = 1e6
"""In points. No page is a tenth as large, and no box reaches further."""
_SAMPLED = 100


class Drawn(NamedTuple):
    handle: Any
    kind: int
    box: Box
    transform: pdfium.PdfMatrix | None
    """The matrix from the enclosing form XObject's coordinates to the page's. None outside a form."""

    def matrix(self) -> Any:
        own = raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(self.handle, own)
        return pdfium.PdfMatrix.from_raw(own).multiply(self.transform) if self.transform else own

    def font_size(self) -> float:
        """In points on the page, along whichever axis is squeezed most."""
        size, m = c_float(), self.matrix()
        raw.FPDFTextObj_GetFontSize(self.handle, size)
        longest = max(hypot(m.a, m.b), hypot(m.c, m.d))
        return abs(size.value * float(m.a * m.d - m.b * m.c)) / longest if longest else 0.0


def drawn_objects(page: pdfium.PdfPage) -> Iterator[Drawn]:
    """Yield every object on the page, including those in form XObjects at any depth.

    `page.get_objects` is not used because it has a depth limit, below which a file could hide text.
    """
    left, bottom, right, top = c_float(), c_float(), c_float(), c_float()
    stack: list[tuple[Any, pdfium.PdfMatrix | None]] = [
        (raw.FPDFPage_GetObject(page.raw, index), None)
        for index in reversed(range(raw.FPDFPage_CountObjects(page.raw)))
    ]
    while stack:
        handle, transform = stack.pop()
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            matrix = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(handle, matrix)
            inner = pdfium.PdfMatrix.from_raw(matrix).multiply(transform or pdfium.PdfMatrix())
            children = reversed(range(raw.FPDFFormObj_CountObjects(handle)))
            stack.extend((raw.FPDFFormObj_GetObject(handle, index), inner) for index in children)
        elif raw.FPDFPageObj_GetBounds(handle, left, bottom, right, top):
            box = (left.value, bottom.value, right.value, top.value)
            yield Drawn(handle, kind, _bounded(transform.on_rect(*box) if transform else box), transform)


def _bounded(box: Box) -> Box:
    if abs(box[0]) + abs(box[1]) + abs(box[2]) + abs(box[3]) < FARTHEST:
        return box
    left, bottom, right, top = (
        FARTHEST if isnan(edge) else max(-FARTHEST, min(edge, FARTHEST)) for edge in box
    )
    return left, bottom, right, top


def upright_rotation(objects: list[Drawn]) -> int:
    """The rotation of the page, in degrees, at which most of its text is the right way up."""
    texts = [drawn for drawn in objects if drawn.kind == raw.FPDF_PAGEOBJ_TEXT]
    areas = dict.fromkeys((0, 90, 180, 270), 0.0)
    for text in texts[:: len(texts) // _SAMPLED + 1]:
        matrix = text.matrix()
        if isfinite(angle := degrees(atan2(matrix.b, matrix.a))):
            areas[round(angle / 90) % 4 * 90] += overlap(text.box, text.box)
    return max(areas, key=areas.__getitem__)


def show(objects: list[Drawn], shown: bool) -> None:
    """An object that is switched off is neither painted nor extracted."""
    for drawn in objects:
        raw.FPDFPageObj_SetIsActive(drawn.handle, shown)


def overlap(a: Box, b: Box) -> float:
    return max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))


def within(a: Box, b: Box) -> bool:
    return b[0] <= a[0] and b[1] <= a[1] and a[2] <= b[2] and a[3] <= b[3]


def touches(a: Box, b: Box) -> bool:
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
