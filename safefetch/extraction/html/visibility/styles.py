"""Computes from an element's declarations and its parent's style whether its text can be read.

A style has four parts: variables, type, paint and the frame that the content lies in. Elements with the same
declarations and the same parent style share one computed style, so a long list costs as much as one item.
"""

from typing import NamedTuple

from safefetch.extraction.css.budget import PYTHON_STEP
from safefetch.extraction.css.properties import Declarations
from safefetch.extraction.css.variables import Variables
from safefetch.extraction.css.winners import CascadeEntries, resolve
from safefetch.extraction.html.visibility.can_hide import is_ordinary
from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.facts import PageFacts
from safefetch.extraction.html.visibility.geometry import Box, Frame, has_layout, has_no_area
from safefetch.extraction.html.visibility.paint import (
    FAINT,
    PAINT_PROPERTIES,
    Paint,
    is_camouflaged,
    is_inkless,
    repaint,
)
from safefetch.extraction.html.visibility.typography import TYPE_PROPERTIES, Type, retype

_SURVIVES_OPENING = ("color", "background-", "font-", "text-", "letter-", "zoom")
"""A click or a script shows a box. It does not recolour or resize the text in it."""


class Style(NamedTuple):
    """What the children of an element inherit from it."""

    variables: Variables
    type: Type = Type()
    paint: Paint = Paint()
    frame: Frame = Frame()
    illegible: str = ""
    """Why the element's own text cannot be read. A descendant can undo each of these reasons."""
    ordinary: bool = True


class Computed(NamedTuple):
    style: Style
    declared: Declarations
    gone: str
    """Why nothing inside the element can be seen, whatever its descendants declare."""
    suspect: Box | None
    """The element's box, if whether it is in view depends on how much text it holds."""


class Styles:
    def __init__(self, facts: PageFacts, cascade: Cascade, *, trust_pictures: bool) -> None:
        self._table, self._cascade, self._budget = facts.table, cascade, facts.budget
        self._unsure, self._trust_pictures = facts.has_unread_styles, trust_pictures
        self._shared: dict[tuple[int, CascadeEntries, str, bool, bool], Computed] = {}
        self._distinct: dict[Style, Style] = {}
        initial = Style(Variables(cascade.sheets.registered, facts.budget))
        self.known: dict[int, Computed] = {-1: Computed(initial, {}, "", None)}
        """The styles computed so far, by row. The parent of the first row is -1."""

    def of(self, row: int) -> Computed:
        """The style of any element of the page, worked out from its nearest known ancestor's."""
        unknown = []
        while row not in self.known:
            unknown.append(row)
            row = self._table.parent[row]
        computed = self.known[row]
        for descendant in reversed(unknown):
            computed = self.known[descendant] = (
                computed if computed.gone else self.compute(descendant, computed.style)
            )
        return computed

    def compute(self, row: int, parent: Style, opened: bool = False) -> Computed:
        """`opened` gives the style as it will be once a click or a script has shown the element."""
        element = self._table.element[row]
        entries = self._cascade.entries(element)
        may_be_restyled = self._unsure and bool(entries and (element.attr("class") or element.attr("id")))
        key = (id(parent), entries, self._table.tag[row] if entries else "", opened, may_be_restyled)
        computed = self._shared.get(key)
        if computed is None:
            computed = self._shared[key] = self._compute(parent, *key[1:])
        return computed

    def _compute(
        self, parent: Style, entries: CascadeEntries, tag: str, opened: bool, may_be_restyled: bool
    ) -> Computed:
        keyframes = self._cascade.sheets.keyframes
        declared, variables = resolve(
            entries, parent.variables, parent.frame.container, keyframes, self._budget
        )
        self._budget.spend(PYTHON_STEP * (100 + sum(map(len, declared.values()))))
        if declared.get("display") in ("none", "table-column", "table-column-group") and not opened:
            return Computed(parent, declared, "not displayed", None)
        if opened:
            declared = {name: value for name, value in declared.items() if name.startswith(_SURVIVES_OPENING)}
        font, paint, frame = parent[1:4]
        if not TYPE_PROPERTIES.isdisjoint(declared):
            font = retype(font, declared, tag == "html")
        if has_no_area(declared):  # Text that overflows such a box is not on its background.
            declared = {name: value for name, value in declared.items() if not name.startswith("background")}
        if not PAINT_PROPERTIES.isdisjoint(declared):
            paint = repaint(paint, declared, tag == "html")
        if tag in ("svg", "foreignObject"):
            paint = paint._replace(in_svg=tag == "svg")
        gone, suspect = "transparent" if paint.opacity < FAINT else "", None
        if has_layout(declared):
            box = Box(
                tag, declared, frame, font.size, font.root_size, font.flat, self._unsure, may_be_restyled
            )
            frame, suspect = box.inner(), box if box.is_suspect() else None
            if declared.get("content-visibility") == "hidden" and not box.inline:
                gone = "not displayed"
            elif frame.scale < 0.01:
                gone = gone or "clipped"
        if (variables, font, paint, frame) == parent[:4]:
            return Computed(parent, declared, gone, suspect)
        ordinary = is_ordinary(font, paint, frame)
        style = Style(
            variables, font, paint, frame, "" if ordinary else self._illegible(font, paint, frame), ordinary
        )
        return Computed(self._distinct.setdefault(style, style), declared, gone, suspect)

    def _illegible(self, font: Type, paint: Paint, frame: Frame) -> str:
        if not font.visible:
            return "invisible"
        if frame.spilled:
            return "clipped"
        if frame.indented_away:
            return "indented"
        if font.is_shrunk(frame.scale):
            return "shrunk"
        if is_inkless(paint):
            return "inkless"
        return (
            "camouflaged" if not (paint.pictured and self._trust_pictures) and is_camouflaged(paint) else ""
        )
