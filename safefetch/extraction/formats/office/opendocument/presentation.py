"""An OpenDocument presentation: each slide that is shown, with its speaker's notes."""

import math
import re
from collections.abc import Iterator
from functools import cache, partial
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.ink import PAPER, Fill, faded, painted
from safefetch.extraction.formats.office.markup import (
    NOTHING,
    child,
    is_false,
    is_true,
    number,
    points,
    share,
    text_of,
)
from safefetch.extraction.formats.office.opendocument.blocks import Blocks
from safefetch.extraction.formats.office.opendocument.looks import Surroundings, size_of
from safefetch.extraction.formats.office.opendocument.shapes import graphic_of, is_hidden, text_holder
from safefetch.extraction.formats.office.opendocument.styles import Styles, overlaid
from safefetch.extraction.formats.office.scene import Box, Layer, Paragraph, Scene, solid_share, text_places
from safefetch.extraction.formats.office.slides import check_slides, slide_html
from safefetch.extraction.formats.office.spans import html_of

_TURN = re.compile(r"rotate\s*\(\s*(\S+?)\s*\)")
_SHIFT = re.compile(r"translate\s*\(\s*([^\s,]+)[\s,]+([^\s)]+)\s*\)")
_ANCHORS = {"middle": 0.5, "bottom": 1.0}
_ALIGNMENTS = {"center": 0.5, "end": 1.0, "right": 1.0}


def read_presentation(body: Element, blocks: Blocks, shared: Element) -> None:
    pages = body.findall("draw-page")
    check_slides(len(pages))
    deck, written = _Deck(blocks, shared), []
    for count, page in enumerate(pages, 1):
        if (
            blocks.styles.properties("drawing-page", page.get("draw-style-name"), "drawing-page").get(
                "presentation-visibility"
            )
            == "hidden"
        ):
            blocks.reading.hidden.add(text_of(page))
        else:
            written.append(slide_html(count, *deck.slide(page), deck.notes(page)))
    blocks.reading.write("".join(written))


class _Deck:
    def __init__(self, blocks: Blocks, shared: Element) -> None:
        self._blocks, self._styles, self._reading = blocks, blocks.styles, blocks.reading
        masters = child(shared, "office-master-styles")
        self._master_styles = Styles(blocks.reading, shared, child(shared, "office-automatic-styles"))
        self._masters = {each.get("style-name"): each for each in masters.findall("style-master-page")}
        self._hidden_layers = {x.get("draw-name") for x in child(masters, "draw-layer-set") if is_hidden(x)}

    def slide(self, page: Element) -> tuple[str, str]:
        """The HTML of its title, and of the rest."""
        master = self._masters.get(page.get("draw-master-page-name"), NOTHING)
        layout = child(
            self._master_styles.other(master.get("style-page-layout-name")), "style-page-layout-properties"
        )
        area = Box(
            0,
            0,
            points(layout.get("fo-page-width"), default=794),
            points(layout.get("fo-page-height"), default=595),
        )
        own = self._styles.properties("drawing-page", page.get("draw-style-name"), "drawing-page")
        inherited = self._master_styles.properties(
            "drawing-page", master.get("draw-style-name"), "drawing-page"
        )
        decorations = (
            []
            if is_false(own.get("presentation-background-objects-visible"))
            else self._shapes(master, counts=False)
        )
        layers = [
            _layer(x, self._master_styles, set()) for x in decorations if not x.get("presentation-class")
        ]
        animated = (
            set() if self._reading.strict else {x.get("smil-targetElement") for x in page.iter()} - {None}
        )
        shapes, first = list(self._shapes(page, counts=True)), len(layers)
        layers += (_layer(shape, self._styles, animated) for shape in shapes)
        scene = Scene(
            area,
            cache(lambda: painted(self._styles.fill(own) or self._master_styles.fill(inherited), PAPER)),
            layers,
        )

        title, flow = "", Flow()
        for depth, shape in enumerate(shapes, first):
            if shape.get("presentation-class") == "page-number" or not (
                text_of(shape).strip() or text_holder(shape).tag == "draw-object"
            ):
                continue
            text = graphic_of(shape, self._styles)[1]
            places = self._places(shape, area if shape.get("svg-width") is None else layers[depth].box)
            if not places:
                behind = scene.behind(layers[depth].box, depth)
                self._blocks.shape_content(shape, flow, Surroundings(behind, text, True))
            is_title = shape.get("presentation-class") == "title" and not title
            for block, place in places.items():
                around = Surroundings(scene.behind(place, depth), text, True)
                if is_title and block.tag != "text-list":
                    title += f"{html_of(self._blocks.line(block, around).spans)} "
                else:
                    self._blocks.block(block, flow, around)
            flow.add(" ")  # The next shape's items are another list.
        return title, flow.html().strip()

    def notes(self, page: Element) -> str:
        flow = Flow()
        for shape in self._shapes(child(page, "presentation-notes"), counts=True):
            if shape.get("presentation-class") == "notes":
                self._blocks.shape_content(shape, flow, Surroundings(is_in_drawing=True))
            elif not shape.get("presentation-class"):
                self._reading.hidden.add(text_of(shape))
        return flow.html()

    def _shapes(self, parent: Element, *, counts: bool) -> Iterator[Element]:
        for element in parent:
            if (
                not element.tag.startswith("draw-")
                or is_hidden(element)
                or element.get("draw-layer") in self._hidden_layers
            ):
                if counts and element.tag != "presentation-notes":
                    self._reading.hidden.add(text_of(element))
            elif element.tag in ("draw-g", "draw-a"):
                yield from self._shapes(element, counts=counts)
            else:
                yield element

    def _places(self, shape: Element, box: Box) -> dict[Element, Box]:
        """Where each of its paragraphs and lists lies."""
        blocks = [each for each in text_holder(shape) if each.tag in ("text-p", "text-h", "text-list")]
        if _TURN.search(shape.get("draw-transform", "")):
            return dict.fromkeys(blocks, box)
        (graphic, text), measures = graphic_of(shape, self._styles), []
        for block in blocks:
            lines = [each for each in block.iter() if each.tag in ("text-p", "text-h")] or [block]
            name, span = lines[0].get("text-style-name"), child(lines[0], "text-span").get("text-style-name")
            look = overlaid(
                overlaid(text, self._styles.properties("paragraph", name, "text")),
                self._styles.properties("text", span, "text"),
            )
            aligned = self._styles.properties("paragraph", name, "paragraph").get("fo-text-align")
            side = _ALIGNMENTS.get(
                aligned or "", 0.5 if graphic.get("draw-textarea-horizontal-align") == "center" else 0.0
            )
            measures.append(Paragraph(len(text_of(block)), len(lines), size_of(look), side))
        anchor = _ANCHORS.get(graphic.get("draw-textarea-vertical-align", ""), 0.0)
        fits = is_true(graphic.get("style-shrink-to-fit")) or not is_false(
            graphic.get("draw-fit-to-size", "false")
        )
        wraps = graphic.get("fo-wrap-option") != "no-wrap"
        return dict(zip(blocks, text_places(box, measures, anchor, wraps=wraps, fits=fits), strict=True))


def _layer(shape: Element, styles: Styles, animated: set[str | None]) -> Layer:
    left, top, width, height = (points(shape.get(f"svg-{name}")) for name in ("x", "y", "width", "height"))
    transform = shape.get("draw-transform", "")[:200]
    turn, shift = _TURN.search(transform), _SHIFT.search(transform)
    angle = number(turn[1]) if turn else 0.0
    # The shape is turned about the origin, against the clock, and then shifted.
    x, y = left + width / 2, top + height / 2
    x, y = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    if shift:
        x, y = x + points(shift[1]), y + points(shift[2])
    box = Box(x - width / 2, y - height / 2, width, height).turned(math.degrees(angle))
    outline = child(shape, "draw-enhanced-geometry").get("draw-type") or shape.tag[5:].replace(
        "frame", "rect"
    )
    solid = 0.0 if shape.get("draw-id") in animated else solid_share(outline, math.degrees(angle))
    return Layer(box, partial(_fill, shape, styles), solid)


def _fill(shape: Element, styles: Styles) -> Fill:
    graphic, holder = graphic_of(shape, styles)[0], text_holder(shape)
    if holder.tag == "draw-image":
        return faded(styles.picture(holder), share(graphic.get("draw-image-opacity")))
    return styles.fill(graphic) if holder.tag not in ("table-table", "draw-object") else ()
