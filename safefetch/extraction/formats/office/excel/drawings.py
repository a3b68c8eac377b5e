"""What floats over a sheet: text boxes and charts, and shapes that cover cells (ECMA-376, 20.5)."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.excel.ranges import Area
from safefetch.extraction.formats.office.graphics import graphic_html
from safefetch.extraction.formats.office.ink import PAPER, SMALLEST_POINTS, Fill, is_opaque, painted
from safefetch.extraction.formats.office.markup import (
    EMU,
    NOTHING,
    child,
    children,
    integer,
    is_true,
    points,
    text_of,
)
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.scene import solid_share
from safefetch.extraction.formats.office.shape_text import ShapeText, everywhere
from safefetch.extraction.formats.office.theme import Theme


class Drawing:
    def __init__(self, part: Part, theme: Theme, reading: Reading) -> None:
        self._part, self._theme, self._reading = part, theme, reading
        self._anchors = list(children(part.root))

    def covered(self) -> Iterator[Area]:
        """The cells that lie wholly under an opaque rectangle or picture."""
        for anchor in self._anchors:
            if child(anchor, "xdr-to") is NOTHING:
                continue
            (top, down), (left, across), (bottom, _), (right, _) = _corners(anchor)
            area = Area(top + 1 + (down > 0), left + 1 + (across > 0), bottom, right)
            for shape in children(anchor):
                outline = child(shape, "xdr-spPr", "a-prstGeom").get("prst", "")
                is_solid = (
                    solid_share(outline, integer(child(shape, "xdr-spPr", "a-xfrm").get("rot")) / 60_000) == 1
                )
                if is_solid and not _is_hidden(shape) and is_opaque(self._fill(shape)):
                    yield area

    def html(self) -> str:
        flow = Flow()
        for anchor in self._anchors:
            if _has_room(anchor):
                self._write(anchor, flow)
            else:
                self._reading.hidden.add(text_of(anchor, "a-t"))
        return flow.html()

    def _write(self, group: Element, flow: Flow) -> None:
        for shape in children(group):
            if _is_hidden(shape):
                self._reading.hidden.add(text_of(shape, "a-t"))
            elif shape.tag == "xdr-grpSp":
                self._write(shape, flow)
            elif shape.tag == "xdr-graphicFrame":
                flow.add(graphic_html(child(shape, "a-graphic", "a-graphicData"), self._part, self._reading))
            elif shape.tag == "xdr-sp":
                ink = self._theme.colour(child(shape, "xdr-style", "a-fontRef")) or self._theme.named("tx1")
                text = ShapeText(self._reading, self._part, self._theme, child(shape, "xdr-txBody"), (), ink)
                text.write(flow, everywhere(painted(self._fill(shape), PAPER)))

    def _fill(self, shape: Element) -> Fill:
        fill = self._theme.fill(shape if shape.tag == "xdr-pic" else child(shape, "xdr-spPr"), self._part)
        return (
            fill if fill is not None else self._theme.referenced(child(shape, "xdr-style", "a-fillRef")) or ()
        )


def _is_hidden(shape: Element) -> bool:
    return len(shape) > 0 and is_true(child(shape[0], "xdr-cNvPr").get("hidden"))


def _corners(anchor: Element) -> list[tuple[int, float]]:
    """The top, left, bottom and right, each as a row or column from 0, and the points into it."""
    return [
        (
            integer(child(anchor, end, f"xdr-{axis}").text),
            points(child(anchor, end, f"xdr-{axis}Off").text, EMU),
        )
        for end in ("xdr-from", "xdr-to")
        for axis in ("row", "col")
    ]


def _has_room(anchor: Element) -> bool:
    if child(anchor, "xdr-to") is NOTHING:
        size = [points(child(anchor, "xdr-ext").get(name), EMU, 100) for name in ("cx", "cy")]
        # A chart that has a sheet to itself fills it, whatever its size says.
        return anchor.tag == "xdr-absoluteAnchor" or min(size) >= SMALLEST_POINTS
    top, left, bottom, right = _corners(anchor)
    return all(end > (start[0], start[1] + SMALLEST_POINTS) for start, end in ((top, bottom), (left, right)))
