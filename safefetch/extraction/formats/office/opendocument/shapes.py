"""What an OpenDocument shape holds, and how it looks (ODF 1.3, part 3, 10)."""

from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.ink import SMALLEST_POINTS
from safefetch.extraction.formats.office.markup import NOTHING, child, is_true, points
from safefetch.extraction.formats.office.opendocument.looks import FARTHEST
from safefetch.extraction.formats.office.opendocument.styles import Properties, Styles

_IN_FRAMES = ("draw-text-box", "table-table", "draw-object", "draw-image")
_USUAL_FILL = {"draw-fill": "solid", "draw-fill-color": "#729fcf"}


def graphic_of(shape: Element, styles: Styles) -> tuple[Properties, Properties]:
    """The properties of the shape, and those that its text starts from."""
    family, name = "presentation", shape.get("presentation-style-name")
    if name is None:
        family, name = "graphic", shape.get("draw-style-name")
    usual = {} if shape.tag in ("draw-frame", "draw-line", "draw-connector") else _USUAL_FILL
    return usual | styles.properties(family, name, "graphic", True), styles.properties(
        family, name, "text", True
    )


def is_hidden(shape: Element) -> bool:
    return shape.get("draw-display") in ("none", "printer") or is_true(shape.get("presentation-placeholder"))


def is_flat(shape: Element, graphic: Properties) -> bool:
    grows = "fo-min-height" in child(shape, "draw-text-box").attrib or is_true(
        graphic.get("draw-auto-grow-height")
    )
    size = min(points(shape.get(name), default=100) for name in ("svg-width", "svg-height"))
    return size < SMALLEST_POINTS and not grows


def is_off_the_page(shape: Element) -> bool:
    return any(abs(points(shape.get(name))) > FARTHEST for name in ("svg-x", "svg-y"))


def text_holder(shape: Element) -> Element:
    """A frame's children are alternatives, of which the first is shown."""
    if shape.tag != "draw-frame":
        return shape
    return next((each for each in shape if each.tag in _IN_FRAMES), NOTHING)
