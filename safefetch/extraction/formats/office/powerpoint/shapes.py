"""The shapes of a slide, its layout and its master, in the order in which they are drawn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.markup import (
    EMU,
    NOTHING,
    child,
    children,
    first_present,
    is_true,
    number,
    points,
)
from safefetch.extraction.formats.office.reading import Part
from safefetch.extraction.formats.office.scene import Box

_SHAPES = ("p-sp", "p-pic", "p-graphicFrame", "p-cxnSp")
_ON_THE_MASTER = {
    "ctrTitle": "title",
    "title": "title",
    "dt": "dt",
    "ftr": "ftr",
    "sldNum": "sldNum",
    "hdr": "hdr",
}


class Placement(NamedTuple):
    """From a group's own coordinates to the slide's. A scale is negative in a flipped group."""

    left: float = 0.0
    top: float = 0.0
    across: float = 1.0
    down: float = 1.0
    is_exact: bool = True
    """False in a group that is turned. Its shapes may be anywhere in `group`."""
    group: Box | None = None

    def of(self, box: Box) -> Box:
        if not self.is_exact and self.group:
            return self.group
        left, top = self.left + box.left * self.across, self.top + box.top * self.down
        width, height = box.width * self.across, box.height * self.down
        return Box(min(left, left + width), min(top, top + height), abs(width), abs(height))


@dataclass(eq=False)
class Shape:
    element: Element
    part: Part
    placement: Placement
    is_hidden: bool
    inherited: tuple[Element, ...] = ()
    """The placeholders on the layout and on the master that this one fills."""

    @property
    def chain(self) -> tuple[Element, ...]:
        return self.element, *self.inherited

    @property
    def role(self) -> str | None:
        """`title`, `body`, `dt` and so on, as on the master. None unless it is a placeholder."""
        placeholder = placeholder_of(self.element)
        return None if placeholder is NOTHING else _ON_THE_MASTER.get(placeholder.get("type", ""), "body")

    @property
    def transform(self) -> Element:
        found = (
            each
            for shape in self.chain
            for each in (child(shape, "p-spPr", "a-xfrm"), child(shape, "p-xfrm"))
        )
        return first_present(*found)

    @property
    def degrees(self) -> float:
        return number(self.transform.get("rot")) / 60_000

    @property
    def box(self) -> Box | None:
        if self.transform is NOTHING:
            return None
        return self.placement.of(_box(self.transform, "a-off", "a-ext").turned(self.degrees))


def shapes_of(part: Part) -> list[Shape]:
    return list(_within(child(part.root, "p-cSld", "p-spTree"), part, Placement(), False))


def _within(group: Element, part: Part, placement: Placement, is_hidden: bool) -> Iterator[Shape]:
    for element in children(group):
        hides = is_hidden or is_true(names_of(element).get("hidden"))
        if element.tag == "p-grpSp":
            yield from _within(
                element, part, _inside(child(element, "p-grpSpPr", "a-xfrm"), placement), hides
            )
        elif element.tag in _SHAPES:
            yield Shape(element, part, placement, hides)


def _inside(transform: Element, outer: Placement) -> Placement:
    if transform is NOTHING or not outer.is_exact:
        return outer
    box, own = outer.of(_box(transform, "a-off", "a-ext")), _box(transform, "a-chOff", "a-chExt")
    degrees = number(transform.get("rot")) / 60_000
    if degrees % 360:
        return Placement(is_exact=False, group=box.turned(degrees))
    across = min(box.width / own.width, 1e6) if own.width else abs(outer.across)
    down = min(box.height / own.height, 1e6) if own.height else abs(outer.down)
    left, top = box.left, box.top
    if is_true(transform.get("flipH")) != (outer.across < 0):
        left, across = left + box.width, -across
    if is_true(transform.get("flipV")) != (outer.down < 0):
        top, down = top + box.height, -down
    return Placement(left - own.left * across, top - own.top * down, across, down)


def _box(transform: Element, offset: str, extent: str) -> Box:
    left, top = (points(child(transform, offset).get(name), EMU) for name in ("x", "y"))
    width, height = (abs(points(child(transform, extent).get(name), EMU)) for name in ("cx", "cy"))
    return Box(left, top, width, height)


def names_of(shape: Element) -> Element:
    return child(shape[0], "p-cNvPr") if len(shape) else NOTHING


def placeholder_of(shape: Element) -> Element:
    return child(shape[0], "p-nvPr", "p-ph") if len(shape) else NOTHING


class Template:
    """A layout or a master."""

    def __init__(self, part: Part) -> None:
        shapes = shapes_of(part)
        self.decorations = [shape for shape in shapes if shape.role is None]
        self._by_role = {shape.role: shape for shape in reversed(shapes) if shape.role}
        self._by_index = {placeholder_of(shape.element).get("idx"): shape for shape in shapes if shape.role}

    def with_role(self, role: str | None) -> Shape | None:
        return self._by_role.get(role or "")

    def filled_by(self, shape: Shape) -> Shape | None:
        index = placeholder_of(shape.element).get("idx")
        return self._by_index.get(index) if index in self._by_index and index else self.with_role(shape.role)
