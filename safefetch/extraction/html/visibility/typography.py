"""The inherited properties that decide whether letters are drawn, and how large."""

from typing import NamedTuple

from safefetch.extraction.css.properties import FONT_SIZES, Declarations
from safefetch.extraction.css.quantities import DEFAULT_FONT, length, ratio

_SMALLEST = 4.5  # px
_CRUSHED = -0.4  # em of letter spacing, at which letters pile up on each other
TYPE_PROPERTIES = frozenset(
    {"visibility", "font-size", "font-size-adjust", "zoom", "letter-spacing", "line-height", "text-security"}
)


class Type(NamedTuple):
    visible: bool = True
    size: float = DEFAULT_FONT
    root_size: float = DEFAULT_FONT
    adjust: float = 1.0
    zoom: float = 1.0
    spacing: float = 0.0
    flat: bool = False
    """Its lines have no height."""
    masked: bool = False

    def is_shrunk(self, scale: float) -> bool:
        too_small = self.size * self.adjust * self.zoom * scale < _SMALLEST
        return too_small or self.masked or self.spacing <= _CRUSHED * self.size


def retype(font: Type, declared: Declarations, is_root: bool) -> Type:
    visible, size, root_size, adjust, zoom, spacing, flat, masked = font
    if value := declared.get("visibility"):
        visible = value == "visible"
    if value := declared.get("font-size"):
        size = max(0.0, length(FONT_SIZES.get(value, value), size, size, root_size) or 0.0)
    if value := declared.get("font-size-adjust"):
        adjust = 1.0 if value == "none" else 2 * (ratio(value) or 0.0)  # An x is about half an em high.
    if value := declared.get("zoom"):
        zoom *= ratio(value) or 1.0  # Browsers read `zoom: 0` as 1.
    if value := declared.get("letter-spacing"):
        spacing = length(value, size, size, root_size) or 0.0
    if value := declared.get("line-height"):
        flat = (ratio(value) or length(value, size, size, root_size)) == 0
    if value := declared.get("text-security"):
        masked = value != "none"
    return Type(visible, size, size if is_root else root_size, adjust, zoom, spacing, flat, masked)
