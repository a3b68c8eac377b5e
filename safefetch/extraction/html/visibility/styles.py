"""Computed styles. Elements with the same declarations and the same parent style share one."""

from typing import NamedTuple

from safefetch.extraction.html.visibility.cascade import Blocks, Cascade
from safefetch.extraction.html.visibility.geometry import Box, Frame, has_layout
from safefetch.extraction.html.visibility.limits import PYTHON_STEP, Budget
from safefetch.extraction.html.visibility.paint import (
    FAINT,
    PAINT_PROPERTIES,
    Paint,
    is_camouflaged,
    is_inkless,
    repaint,
)
from safefetch.extraction.html.visibility.properties import FONT_SIZES, Declarations
from safefetch.extraction.html.visibility.quantities import DEFAULT_FONT, length, ratio
from safefetch.extraction.html.visibility.variables import Variables

SMALLEST_FONT = 4.5  # px
_CRUSHED = -0.4  # em of letter spacing, at which letters pile up on each other
_TYPE_PROPERTIES = frozenset(
    {"visibility", "font-size", "font-size-adjust", "zoom", "letter-spacing", "line-height", "text-security"}
)
_SURVIVES_OPENING = ("color", "background-", "font-", "text-", "letter-", "zoom")
"""A click or a script shows a box. It does not recolour or resize the text in it."""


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


class Style(NamedTuple):
    """What an element hands down."""

    variables: Variables
    type: Type = Type()
    paint: Paint = Paint()
    frame: Frame = Frame()
    illegible: str = ""
    """Why the element's own text cannot be read. A descendant can undo each of these reasons."""


class Computed(NamedTuple):
    style: Style
    declared: Declarations
    gone: str
    """Why nothing inside the element can be seen, whatever its descendants declare."""
    suspect: Box | None
    """A box whose fate depends on how much text it holds."""


class Styles:
    def __init__(self, cascade: Cascade, budget: Budget, *, unsure: bool, trust_pictures: bool) -> None:
        self._cascade, self._budget = cascade, budget
        self._unsure, self._trust_pictures = unsure, trust_pictures
        self._computed: dict[tuple[int, Blocks, str, bool], Computed] = {}
        self._distinct: dict[Style, Style] = {}
        self.initial = Style(Variables(cascade.sheets.registered, budget))

    def compute(self, parent: Style, blocks: Blocks, tag: str, opened: bool = False) -> Computed:
        """`opened` gives the style as it will be once a click or a script has shown the element."""
        key = (id(parent), blocks, tag, opened)
        computed = self._computed.get(key)
        if computed is None:
            computed = self._computed[key] = self._compute(parent, blocks, tag, opened)
        return computed

    def _compute(self, parent: Style, blocks: Blocks, tag: str, opened: bool) -> Computed:
        declared, variables = self._cascade.resolve(blocks, parent.variables, parent.frame.container)
        self._budget.spend(PYTHON_STEP * (100 + sum(map(len, declared.values()))))
        if declared.get("display") in ("none", "table-column", "table-column-group") and not opened:
            return Computed(parent, declared, "not displayed", None)
        if opened:
            declared = {name: value for name, value in declared.items() if name.startswith(_SURVIVES_OPENING)}
        _, font, paint, frame, _ = parent
        if not _TYPE_PROPERTIES.isdisjoint(declared):
            font = _retype(font, declared, tag == "html")
        if not PAINT_PROPERTIES.isdisjoint(declared):
            paint = repaint(paint, declared, tag == "html")
        if tag in ("svg", "foreignObject"):
            paint = paint._replace(in_svg=tag == "svg")
        gone, suspect = "transparent" if paint.opacity < FAINT else "", None
        if has_layout(declared):
            box = Box(tag, declared, frame, font.size, font.root_size, font.flat, self._unsure)
            frame, suspect = box.inner(), box if box.is_suspect() else None
            if declared.get("content-visibility") == "hidden" and not box.inline:
                gone = "not displayed"
            elif frame.scale < 0.01:
                gone = gone or "clipped"
        if (variables, font, paint, frame) == parent[:4]:
            return Computed(parent, declared, gone, suspect)
        style = Style(variables, font, paint, frame, self._illegible(font, paint, frame))
        return Computed(self._distinct.setdefault(style, style), declared, gone, suspect)

    def _illegible(self, font: Type, paint: Paint, frame: Frame) -> str:
        if not font.visible:
            return "invisible"
        if frame.spilled:
            return "clipped"
        if frame.indented_away:
            return "indented"
        size = font.size * font.adjust * font.zoom * frame.scale
        if size < SMALLEST_FONT or font.masked or font.spacing <= _CRUSHED * font.size:
            return "shrunk"
        if is_inkless(paint):
            return "inkless"
        return (
            "camouflaged" if not (paint.pictured and self._trust_pictures) and is_camouflaged(paint) else ""
        )


def _retype(font: Type, declared: Declarations, is_root: bool) -> Type:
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
