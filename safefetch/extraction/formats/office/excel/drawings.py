"""What floats over a sheet: text boxes and charts, and shapes that cover cells (ECMA-376, 20.5)."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.excel.ranges import Area
from safefetch.extraction.formats.office.excel.rulers import Ruler
from safefetch.extraction.formats.office.excel.worksheet import Worksheet
from safefetch.extraction.formats.office.graphics import graphic_html
from safefetch.extraction.formats.office.ink import PAPER, SMALLEST_POINTS, UNKNOWN, Fill, extremes, is_opaque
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
from safefetch.extraction.formats.office.scene import Box, Layer, Scene, solid_share
from safefetch.extraction.formats.office.shape_text import ShapeText, everywhere
from safefetch.extraction.formats.office.theme import Theme

_SHAPES = ("xdr-sp", "xdr-pic", "xdr-graphicFrame")
_SHEET = Box(0, 0, 1e9, 1e9)
_MOST_ROWS_BEHIND = 100


class _Shape(NamedTuple):
    element: Element
    layer: Layer


class Drawing:
    def __init__(self, part: Part, sheet: Worksheet, theme: Theme, reading: Reading) -> None:
        self._part, self._sheet, self._theme, self._reading = part, sheet, theme, reading
        self._shapes = [
            shape for anchor in children(part.root) for shape in self._within(anchor, self._box(anchor))
        ]
        reading.count_shapes(len(self._shapes))
        self._scene = Scene(_SHEET, lambda: PAPER, [shape.layer for shape in self._shapes])

    def covered(self) -> Iterator[Area]:
        """The cells that lie wholly under an opaque rectangle or picture."""
        for _, layer in self._shapes:
            if layer.solid == 1 and is_opaque(layer.fill):
                top, bottom = self._sheet.heights.within(layer.box.top, layer.box.height)
                left, right = self._sheet.widths.within(layer.box.left, layer.box.width)
                yield Area(top, left, bottom, right)

    def html(self) -> str:
        flow, reading = Flow(), self._reading
        for depth, (shape, layer) in enumerate(self._shapes):
            is_flat = min(layer.box.width, layer.box.height) < SMALLEST_POINTS
            if shape.tag == "xdr-graphicFrame":
                # A chart that has a sheet to itself fills it, whatever its size says.
                if is_flat or self._scene.behind(layer.box, depth):
                    flow.add(graphic_html(child(shape, "a-graphic", "a-graphicData"), self._part, reading))
            elif text_of(shape, "a-t").strip():
                ink = self._theme.colour(child(shape, "xdr-style", "a-fontRef")) or self._theme.named("tx1")
                text = ShapeText(reading, self._part, self._theme, child(shape, "xdr-txBody"), (), ink)
                text.write(flow, everywhere(() if is_flat else self._behind(layer, depth)))
                flow.end_lists()
        return flow.html()

    def _behind(self, layer: Layer, depth: int) -> Fill:
        """Through a shape that is clear show the fills of its rows' cells too."""
        behind = self._scene.behind(layer.box, depth)
        if not behind or is_opaque(layer.fill):
            return behind
        first, last = self._sheet.heights.within(layer.box.top, layer.box.height)
        rows = range(first - 1, last + 2)[:_MOST_ROWS_BEHIND]
        return extremes([*behind, *(colour for row in rows for colour in self._sheet.fills.get(row, ()))])

    def _within(self, holder: Element, box: Box) -> Iterator[_Shape]:
        """A group's members may be anywhere in its box."""
        for element in children(holder):
            if len(element) and is_true(child(element[0], "xdr-cNvPr").get("hidden")):
                self._reading.hidden.add(text_of(element, "a-t"))
            elif element.tag == "xdr-grpSp":
                yield from self._within(element, box)
            elif element.tag in _SHAPES:
                properties = child(element, "xdr-spPr")
                is_exact = holder.tag != "xdr-grpSp" and not integer(child(properties, "a-xfrm").get("rot"))
                solid = solid_share(child(properties, "a-prstGeom").get("prst", ""), 0) if is_exact else 0.0
                yield _Shape(element, Layer(box, partial(self._fill, element), solid))

    def _fill(self, shape: Element) -> Fill:
        if shape.tag == "xdr-graphicFrame":
            return () if self._reading.strict else UNKNOWN
        properties = shape if shape.tag == "xdr-pic" else child(shape, "xdr-spPr")
        return self._theme.shape_fill(properties, child(shape, "xdr-style"), self._part) or ()

    def _box(self, anchor: Element) -> Box:
        left, width = _extent(anchor, self._sheet.widths, "col", "x")
        top, height = _extent(anchor, self._sheet.heights, "row", "y")
        return Box(left, top, width, height)


def _extent(anchor: Element, ruler: Ruler, axis: str, coordinate: str) -> tuple[float, float]:
    """Its start and its length along one axis, in points from the sheet's corner."""

    def distance(end: str) -> float:
        before, into = (child(anchor, end, f"xdr-{axis}{suffix}").text for suffix in ("", "Off"))
        return ruler.edge_after(integer(before)) + points(into, EMU)

    start, size = (
        distance("xdr-from") + points(child(anchor, "xdr-pos").get(coordinate), EMU),
        child(anchor, "xdr-ext"),
    )
    return start, max(
        distance("xdr-to") - start if size is NOTHING else points(size.get(f"c{coordinate}"), EMU), 0
    )
