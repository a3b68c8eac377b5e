"""Where the shapes of an OpenDocument slide lie, and the paragraphs in them."""

import math
import re
from functools import partial
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.ink import Fill, faded
from safefetch.extraction.formats.office.markup import child, is_true, number, points, share, text_of
from safefetch.extraction.formats.office.opendocument.looks import size_of
from safefetch.extraction.formats.office.opendocument.shapes import graphic_of, text_holder
from safefetch.extraction.formats.office.opendocument.styles import Properties, Styles, overlaid
from safefetch.extraction.formats.office.scene import Box, Layer, Paragraph, solid_share, text_places

_TURN = re.compile(r"rotate\s*\(\s*(\S+?)\s*\)")
_SHIFT = re.compile(r"translate\s*\(\s*([^\s,]+)[\s,]+([^\s)]+)\s*\)")
_LONGEST_TRANSFORM = 200
_ANCHORS = {"middle": 0.5, "bottom": 1.0}
_ALIGNMENTS = {"center": 0.5, "end": 1.0, "right": 1.0}
_PARAGRAPHS = ("text-p", "text-h")


def layer_of(shape: Element, styles: Styles, *, can_cover: bool = True) -> Layer:
    left, top, width, height = (points(shape.get(f"svg-{name}")) for name in ("x", "y", "width", "height"))
    angle, shift = _angle(shape), _SHIFT.search(shape.get("draw-transform", "")[:_LONGEST_TRANSFORM])
    # The shape is turned about the origin, against the clock, and then shifted.
    x, y = left + width / 2, top + height / 2
    x, y = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    if shift:
        x, y = x + points(shift[1]), y + points(shift[2])
    box = Box(x - width / 2, y - height / 2, width, height).turned(math.degrees(angle))
    outline = "rect" if shape.tag == "draw-frame" else shape.tag.removeprefix("draw-")
    outline = child(shape, "draw-enhanced-geometry").get("draw-type", outline)
    solid = solid_share(outline, math.degrees(angle)) if can_cover else 0.0
    return Layer(box, partial(_fill, shape, styles), solid)


def block_places(shape: Element, box: Box, styles: Styles) -> dict[Element, Box]:
    """Where each of the shape's paragraphs and lists lies."""
    blocks = [each for each in text_holder(shape) if each.tag in (*_PARAGRAPHS, "text-list")]
    if _angle(shape):
        return dict.fromkeys(blocks, box)
    graphic, text = graphic_of(shape, styles)
    measures = [_measure(block, graphic, text, styles) for block in blocks]
    anchor = _ANCHORS.get(graphic.get("draw-textarea-vertical-align", ""), 0.0)
    fits = is_true(graphic.get("style-shrink-to-fit")) or graphic.get("draw-fit-to-size", "false") != "false"
    wraps = graphic.get("fo-wrap-option") != "no-wrap"
    return dict(zip(blocks, text_places(box, measures, anchor, wraps=wraps, fits=fits), strict=True))


def _measure(block: Element, graphic: Properties, text: Properties, styles: Styles) -> Paragraph:
    lines = [each for each in block.iter() if each.tag in _PARAGRAPHS] or [block]
    text = overlaid(text, styles.of(lines[0], "paragraph", "text"))
    text = overlaid(text, styles.of(child(lines[0], "text-span"), "text"))
    usual_side = 0.5 if graphic.get("draw-textarea-horizontal-align") == "center" else 0.0
    side = _ALIGNMENTS.get(styles.of(lines[0], "paragraph").get("fo-text-align", ""), usual_side)
    return Paragraph(len(text_of(block)), len(lines), size_of(text), side)


def _angle(shape: Element) -> float:
    turn = _TURN.search(shape.get("draw-transform", "")[:_LONGEST_TRANSFORM])
    return number(turn[1]) if turn else 0.0


def _fill(shape: Element, styles: Styles) -> Fill:
    graphic, holder = graphic_of(shape, styles)[0], text_holder(shape)
    if holder.tag == "draw-image":
        return faded(styles.picture(holder), share(graphic.get("draw-image-opacity")))
    return () if holder.tag in ("table-table", "draw-object") else styles.fill(graphic)
