"""What an OpenDocument shape holds, and how it looks (ODF 1.3, part 3, 10)."""

from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.markup import NOTHING, is_true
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


def text_holder(shape: Element) -> Element:
    """A frame's children are alternatives, of which the first is shown."""
    if shape.tag != "draw-frame":
        return shape
    return next((each for each in shape if each.tag in _IN_FRAMES), NOTHING)
