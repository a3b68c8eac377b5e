"""Computes from an element's declarations and its parent's style whether its text can be read.

A style has four parts: variables, type, paint and the frame that the content lies in. Elements with the same
declarations and the same parent style share one computed style, so a long list costs as much as one item.
"""

from functools import lru_cache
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
_LONGEST_REMEMBERED = 1500
_Look = tuple[Type, Paint, Frame, str, bool]
"""A `Style` without its variables. The pages of a site have the same few, so they are remembered."""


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
        self._has_long_values = False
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
        size = sum(map(len, declared.values()))
        self._budget.spend(PYTHON_STEP * (100 + size))
        if declared.get("display") in ("none", "table-column", "table-column-group") and not opened:
            return Computed(parent, declared, "not displayed", None)
        if opened:
            declared = {name: value for name, value in declared.items() if name.startswith(_SURVIVES_OPENING)}
        if has_no_area(declared):  # Text that overflows such a box is not on its background.
            declared = {name: value for name, value in declared.items() if not name.startswith("background")}
        self._has_long_values |= size > _LONGEST_REMEMBERED  # Descendants may inherit them.
        look, gone, suspect = (_look_of if self._has_long_values else _remembered_look_of)(
            parent[1:], tuple(declared.items()), tag, self._unsure, may_be_restyled, self._trust_pictures
        )
        style = Style(variables, *look)
        return Computed(self._distinct.setdefault(style, style), declared, gone, suspect)


def _look_of(
    inherited: _Look,
    winners: tuple[tuple[str, str], ...],
    tag: str,
    unsure: bool,
    may_be_restyled: bool,
    trust_pictures: bool,
) -> tuple[_Look, str, Box | None]:
    """An element's look, and the `gone` and `suspect` of `Computed`. It depends on no page."""
    declared = dict(winners)
    font, paint, frame = inherited[:3]
    if not TYPE_PROPERTIES.isdisjoint(declared):
        font = retype(font, declared, tag == "html")
    if not PAINT_PROPERTIES.isdisjoint(declared):
        paint = repaint(paint, declared, tag == "html")
    if tag in ("svg", "foreignObject"):
        paint = paint._replace(in_svg=tag == "svg")
    gone, suspect = "transparent" if paint.opacity < FAINT else "", None
    if has_layout(declared):
        box = Box(tag, declared, frame, font.size, font.root_size, font.flat, unsure, may_be_restyled)
        frame, suspect = box.inner(), box if box.is_suspect() else None
        if declared.get("content-visibility") == "hidden" and not box.inline:
            gone = "not displayed"
        elif frame.scale < 0.01:
            gone = gone or "clipped"
    if (font, paint, frame) == inherited[:3]:
        return inherited, gone, suspect
    ordinary = is_ordinary(font, paint, frame)
    illegible = "" if ordinary else _illegible(font, paint, frame, trust_pictures)
    return (font, paint, frame, illegible, ordinary), gone, suspect


_remembered_look_of = lru_cache(maxsize=2048)(_look_of)


def _illegible(font: Type, paint: Paint, frame: Frame, trust_pictures: bool) -> str:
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
    return "camouflaged" if not (paint.pictured and trust_pictures) and is_camouflaged(paint) else ""
