"""One slide: its title, and what else the audience sees on it."""

from collections.abc import Callable
from functools import cache, partial
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.graphics import graphic_html
from safefetch.extraction.formats.office.ink import PAPER, UNKNOWN, Fill, painted
from safefetch.extraction.formats.office.markup import (
    EMU,
    NOTHING,
    child,
    first_present,
    is_false,
    is_true,
    points,
    share,
    text_of,
)
from safefetch.extraction.formats.office.powerpoint.shapes import Shape, Template, names_of, shapes_of
from safefetch.extraction.formats.office.powerpoint.tables import SlideTable
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.scene import Box, Layer, Paragraph, Scene, solid_share, text_places
from safefetch.extraction.formats.office.shape_text import ShapeText, first_value
from safefetch.extraction.formats.office.theme import Theme

_MASTER_STYLES = {"title": "p-titleStyle", "body": "p-bodyStyle"}
_ANCHORS = {"ctr": 0.5, "b": 1.0}
_THINNEST_BAND = 8.0  # points, for a line that text can lie on
_NOWHERE = Box(0, 0, 0, 0)


class Deck:
    """What the slides share."""

    def __init__(self, main: Part, reading: Reading) -> None:
        self.reading = reading
        size = child(main.root, "p-sldSz")
        self.box = Box(0, 0, points(size.get("cx"), EMU, 720), points(size.get("cy"), EMU, 540))
        self.text_style = child(main.root, "p-defaultTextStyle")
        self.table_styles = {style.get("styleId"): style for style in main.of_kind("tableStyles").root}
        self.template = cache(Template)
        self.written: set[Shape] = set()
        """A template's own text is written once, on the first slide that shows it."""


class Slide:
    def __init__(self, part: Part, deck: Deck) -> None:
        self._part, self._deck, self._reading = part, deck, deck.reading
        self._layout = part.of_kind("slideLayout")
        self._master = self._layout.of_kind("slideMaster")
        overrides = [child(each.root, "p-clrMapOvr", "a-overrideClrMapping") for each in (part, self._layout)]
        roles = first_present(*overrides, child(self._master.root, "p-clrMap"))
        self.theme = Theme(deck.reading, self._master.of_kind("theme"), roles)
        self._animated = {target.get("spid") for target in child(part.root, "p-timing").iter("p-spTgt")}
        self._shapes = self._drawn_shapes()
        deck.reading.count_shapes(len(self._shapes))
        self._scene = Scene(deck.box, cache(self._background), [self._layer(shape) for shape in self._shapes])

    def read(self) -> tuple[str, str]:
        """The HTML of its title, and of the rest."""
        title, flow = "", Flow()
        # The slide's own shapes come before those of its templates.
        for depth, shape in sorted(enumerate(self._shapes), key=lambda each: each[1].part is not self._part):
            if shape in self._deck.written or shape.role == "sldNum":
                continue
            if shape.part is not self._part:
                self._deck.written.add(shape)
            if shape.is_hidden:
                self._reading.hidden.add(text_of(shape.element, "a-t"))
            elif shape.element.tag == "p-graphicFrame":
                flow.add(self._graphic(shape, depth))
            elif text_of(shape.element, "a-t", "m-t").strip():
                text, behind = self._text(shape, depth)
                if shape.role == "title" and not title:
                    title = " ".join(html for _, html in text.lines(behind))
                else:
                    text.write(flow, behind)
                    flow.end_lists()
        return title, flow.html()

    def _drawn_shapes(self) -> list[Shape]:
        layout, master = self._deck.template(self._layout), self._deck.template(self._master)
        own = shapes_of(self._part)
        for shape in own:
            if shape.role:
                on_layout = layout.filled_by(shape)
                on_master = master.with_role((on_layout or shape).role)
                shape.inherited = tuple(each.element for each in (on_layout, on_master) if each)
        if is_false(self._part.root.get("showMasterSp")):
            return own
        shows_master = not is_false(self._layout.root.get("showMasterSp"))
        return [*(master.decorations if shows_master else ()), *layout.decorations, *own]

    def _background(self) -> Fill:
        for part in (self._part, self._layout, self._master):
            background = child(part.root, "p-cSld", "p-bg")
            fill = self.theme.fill(child(background, "p-bgPr"), part)
            if fill is not None or (fill := self.theme.referenced(child(background, "p-bgRef"))) is not None:
                return painted(fill, PAPER)
        return painted(self.theme.named("bg1"), PAPER)

    def _layer(self, shape: Shape) -> Layer:
        if shape.is_hidden:
            return Layer(_NOWHERE, lambda: (), 0)
        outlines = (each for x in shape.chain for each in child(x, "p-spPr") if each.tag.endswith("Geom"))
        solid = solid_share(next((each.get("prst", "") for each in outlines), "rect"), shape.degrees)
        # An animated shape is there for only part of the time.
        comes_and_goes = names_of(shape.element).get("id") in self._animated and shape.part is self._part
        if not shape.placement.is_exact or (comes_and_goes and not self._reading.strict):
            solid = 0
        box = shape.box or _NOWHERE
        if shape.element.tag == "p-cxnSp":
            width = points(child(shape.element, "p-spPr", "a-ln").get("w"), EMU)
            is_band = width >= _THINNEST_BAND
            box = (
                Box(box.left - width / 2, box.top - width / 2, box.width + width, box.height + width)
                if is_band
                else _NOWHERE
            )
        return Layer(box, partial(self._fill, shape), 0 if shape.element.tag == "p-cxnSp" else solid)

    def _fill(self, shape: Shape) -> Fill:
        if shape.element.tag == "p-pic":
            return self.theme.fill(shape.element, shape.part) or UNKNOWN
        if table := self._table(shape):
            return table.fill()
        if shape.element.tag == "p-graphicFrame":  # A label may lie on a chart's bar.
            return () if self._reading.strict else UNKNOWN
        if shape.element.tag == "p-cxnSp":
            line = self.theme.fill(child(shape.element, "p-spPr", "a-ln"), shape.part)
            return self.theme.colour(child(shape.element, "p-style", "a-lnRef")) if line is None else line
        if is_true(shape.element.get("useBgFill")):
            return self._background()
        if shape.role and not text_of(shape.element, "a-t").strip():  # An empty placeholder is not shown.
            return ()
        for element, part in zip(shape.chain, (shape.part, self._layout, self._master), strict=False):
            fill = self.theme.shape_fill(child(element, "p-spPr"), child(element, "p-style"), part)
            if fill is not None:
                return fill
        return ()

    def _text(self, shape: Shape, depth: int) -> tuple[ShapeText, Callable[[int], Fill]]:
        """The shape's text, and what lies behind each of its paragraphs."""
        frames = [child(element, "p-txBody", "a-bodyPr") for element in shape.chain]
        fit = first_present(
            *(each for frame in frames for each in frame if each.tag.lower().endswith("autofit"))
        )
        styles = [child(element, "p-txBody", "a-lstStyle") for element in shape.inherited]
        own_ink = self.theme.colour(child(shape.element, "p-style", "a-fontRef"))
        if shape.role:
            by_role = _MASTER_STYLES.get(shape.role, "p-otherStyle")
            styles.append(child(self._master.root, "p-txStyles", by_role))
        elif not own_ink:
            styles.append(self._deck.text_style)
        body, ink, scale = (
            child(shape.element, "p-txBody"),
            own_ink or self.theme.named("tx1"),
            share(fit.get("fontScale")),
        )
        text = ShapeText(self._reading, shape.part, self.theme, body, styles, ink, scale, bool(own_ink))
        places = self._places(shape, frames, text.measures(), fits=fit.tag == "a-normAutofit")
        return text, lambda index: self._scene.behind(places[index], depth)

    def _places(
        self, shape: Shape, frames: list[Element], paragraphs: list[Paragraph], *, fits: bool
    ) -> list[Box]:
        is_level = not shape.degrees % 360 and first_value(frames, "vert") in (None, "horz")
        has_one_column = first_value(frames, "numCol") in (None, "1")
        if not (shape.box and is_level and has_one_column and shape.placement.is_exact):
            return [shape.box or self._deck.box] * len(paragraphs)
        anchor = _ANCHORS.get(first_value(frames, "anchor") or "", 0.0)
        wraps = first_value(frames, "wrap") != "none"
        return text_places(_inset(shape.box, frames), paragraphs, anchor, wraps=wraps, fits=fits)

    def _table(self, shape: Shape) -> SlideTable | None:
        table = child(shape.element, "a-graphic", "a-graphicData", "a-tbl")
        if table is NOTHING:
            return None
        return SlideTable(table, self._reading, shape.part, self.theme, self._deck.table_styles)

    def _graphic(self, shape: Shape, depth: int) -> str:
        data = child(shape.element, "a-graphic", "a-graphicData")
        box, behind = shape.box or self._deck.box, partial(self._scene.behind, depth=depth, with_own=False)
        if table := self._table(shape):
            return table.html(box, behind)
        return graphic_html(data, shape.part, self._reading) if behind(box) else ""


def _inset(box: Box, frames: list[Element]) -> Box:
    """Margins can carry a text far out of its box."""
    left, top, right, bottom = (points(first_value(frames, f"{side}Ins"), EMU) for side in "ltrb")
    width, height = max(box.width - left - right, 0), max(box.height - top - bottom, 0)
    return Box(box.left + left, box.top + top, width, height)
