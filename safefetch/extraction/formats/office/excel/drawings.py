"""What floats over a sheet: text boxes and charts, and shapes that cover cells (ECMA-376, 20.5)."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.excel.ranges import Area
from safefetch.extraction.formats.office.excel.rulers import Ruler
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

_ENDS = ("xdr-from", "xdr-to")


class Drawing:
    def __init__(self, part: Part, theme: Theme, reading: Reading) -> None:
        self._part, self._theme, self._reading = part, theme, reading
        self._anchors = list(children(part.root))

    def covered(self, heights: Ruler, widths: Ruler) -> Iterator[Area]:
        """The cells that lie wholly under an opaque rectangle or picture."""
        for anchor in self._anchors:
            if any(map(self._is_solid, children(anchor))):
                top, bottom = heights.within(*_extent(anchor, heights, "row", "y"))
                left, right = widths.within(*_extent(anchor, widths, "col", "x"))
                yield Area(top, left, bottom, right)

    def _is_solid(self, shape: Element) -> bool:
        properties = child(shape, "xdr-spPr")
        is_square = solid_share(child(properties, "a-prstGeom").get("prst", ""), 0) == 1
        is_turned = integer(child(properties, "a-xfrm").get("rot"))
        return is_square and not (is_turned or _is_hidden(shape)) and is_opaque(self._fill(shape))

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
        properties = shape if shape.tag == "xdr-pic" else child(shape, "xdr-spPr")
        return self._theme.shape_fill(properties, child(shape, "xdr-style"), self._part) or ()


def _is_hidden(shape: Element) -> bool:
    return len(shape) > 0 and is_true(child(shape[0], "xdr-cNvPr").get("hidden"))


def _corner(anchor: Element, end: str, axis: str) -> tuple[int, float]:
    """How many rows or columns come before it, and how many points it lies into the next."""
    corner = child(anchor, end)
    return integer(child(corner, f"xdr-{axis}").text), points(child(corner, f"xdr-{axis}Off").text, EMU)


def _extent(anchor: Element, ruler: Ruler, axis: str, coordinate: str) -> tuple[float, float]:
    """Where it starts and ends along one axis, in points from the sheet's corner."""
    start, end = (ruler.edge_after(count) + into for count, into in (_corner(anchor, x, axis) for x in _ENDS))
    start += points(child(anchor, "xdr-pos").get(coordinate), EMU)
    size = child(anchor, "xdr-ext")
    return start, end if size is NOTHING else start + points(size.get(f"c{coordinate}"), EMU)


def _has_room(anchor: Element) -> bool:
    if child(anchor, "xdr-to") is NOTHING:
        size = [points(child(anchor, "xdr-ext").get(name), EMU, 100) for name in ("cx", "cy")]
        # A chart that has a sheet to itself fills it, whatever its size says.
        return min(size) >= SMALLEST_POINTS or anchor.find("xdr-graphicFrame") is not None
    corners = ([_corner(anchor, end, axis) for end in _ENDS] for axis in ("row", "col"))
    return all(end > (start[0], start[1] + SMALLEST_POINTS) for start, end in corners)
