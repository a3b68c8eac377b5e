"""The shapes in a Word document, in DrawingML or in the older VML: their text boxes, and their fills."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

from safefetch.extraction.css.colours import colour
from safefetch.extraction.formats.office.ink import PAPER, SMALLEST_POINTS, UNKNOWN, Fill, faded
from safefetch.extraction.formats.office.markup import (
    EMU,
    child,
    children,
    is_false,
    is_true,
    number,
    points,
    share,
)
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.scene import Box
from safefetch.extraction.formats.office.word.looks import Looks

_GROUPS = ("wpg-wgp", "wpg-grpSp", "wpc-wpc")
_VML_SHAPES = ("v-shape", "v-rect", "v-roundrect", "v-oval", "v-group")
_PIXEL = 0.75  # points
_SMALLEST_BACKDROP = 1500  # square points, which is about one short line of text


class Position(NamedTuple):
    origin: tuple[str | None, str | None]
    """What the box is measured from, across and down."""
    box: Box
    height: float
    """A shape lies in front of those with a lower one."""
    overlays_text: bool


@dataclass(frozen=True)
class Frame:
    """Where a drawing stands."""

    is_shown: bool
    is_behind_text: bool
    can_back_text: bool
    """It floats, and is large enough for text to lie on it."""
    position: Position | None
    """None unless it floats at a given offset."""


@dataclass(frozen=True)
class Drawn:
    element: Element
    frame: Frame
    is_shown: bool
    is_in_group: bool = False

    @property
    def content(self) -> Element:
        """A text box's paragraphs."""
        holder = "wps-txbx" if self.element.tag == "wps-wsp" else "v-textbox"
        return child(self.element, holder, "w-txbxContent")

    def fill(self, part: Part, looks: Looks, reading: Reading) -> Fill:
        element, theme = self.element, looks.theme
        if element.tag == "pic-pic":
            return theme.fill(element, part) or UNKNOWN
        if element.tag == "wps-wsp":
            return theme.shape_fill(child(element, "wps-spPr"), child(element, "wps-style"), part) or ()
        details = child(element, "v-fill")
        if picture := child(element, "v-imagedata").get("r-id") or details.get("r-id"):
            return reading.pictures.fill(part.by_id(picture).name)
        if element.tag not in _VML_SHAPES or is_false(element.get("filled")) or is_false(details.get("on")):
            return ()
        names = (element.get("fillcolor", "white"), details.get("color2", ""))
        fill = tuple(named for name in names if (named := colour(name.partition(" ")[0].lower()))) or PAPER
        opacity = details.get("opacity", "1")
        return faded(fill, number(opacity[:-1]) / 65536 if opacity.endswith("f") else share(opacity, whole=1))


def drawn_in(holder: Element, looks: Looks) -> Iterator[Drawn]:
    """The shapes, pictures and graphics of a `w-drawing`, `w-pict` or `w-object`."""
    for element in children(holder):
        if element.tag in ("wp-inline", "wp-anchor"):
            data, frame = child(element, "a-graphic", "a-graphicData"), _frame(element, looks)
            yield Drawn(data, frame, frame.is_shown)
            yield from _members(data, frame, frame.is_shown)
        elif element.tag in _VML_SHAPES:
            frame = _vml_frame(element, looks)
            yield from _vml_members(element, frame, frame.is_shown, False)


def _frame(anchor: Element, looks: Looks) -> Frame:
    width, height = (points(child(anchor, "wp-extent").get(name), EMU, 100) for name in ("cx", "cy"))
    across, down = child(anchor, "wp-positionH"), child(anchor, "wp-positionV")
    offsets = [child(axis, "wp-posOffset").text for axis in (across, down)]
    box = Box(points(offsets[0], EMU), points(offsets[1], EMU), width, height)
    data = child(anchor, "a-graphic", "a-graphicData")
    grows = next(data.iter("a-spAutoFit"), None) is not None
    is_shown = not is_true(child(anchor, "wp-docPr").get("hidden")) and _is_in_view(box, looks, grows)
    floats = anchor.tag == "wp-anchor" or any(each.tag in _GROUPS for each in data)
    origin, overlays = (across.get("relativeFrom"), down.get("relativeFrom")), anchor.find("wp-wrapNone")
    position = Position(origin, box, number(anchor.get("relativeHeight")), overlays is not None)
    can_back_text = floats and width * height >= _SMALLEST_BACKDROP
    return Frame(
        is_shown, is_true(anchor.get("behindDoc")), can_back_text, position if all(offsets) else None
    )


def _vml_frame(shape: Element, looks: Looks) -> Frame:
    style = _style_of(shape)
    width, height = (points(style.get(name), _PIXEL, 100) for name in ("width", "height"))
    left, top = (
        points(style.get(f"margin-{x}"), _PIXEL) + points(style.get(x), _PIXEL) for x in ("left", "top")
    )
    box, depth = Box(left, top, width, height), number(style.get("z-index"))
    grows = "mso-fit-shape-to-text:t" in child(shape, "v-textbox").get("style", "")
    floats = style.get("position") == "absolute"
    across, down = (style.get(f"mso-position-{axis}-relative", "text") for axis in ("horizontal", "vertical"))
    origin = across.replace("text", "column"), down.replace("text", "paragraph")
    is_placed = floats and all(
        style.get(f"mso-position-{x}", "absolute") == "absolute" for x in ("horizontal", "vertical")
    )
    position = Position(
        origin, box, depth, not any(each.tag.endswith("}wrap") and each.get("type") for each in shape)
    )
    can_back_text = floats and width * height >= _SMALLEST_BACKDROP
    return Frame(_is_in_view(box, looks, grows), depth < 0, can_back_text, position if is_placed else None)


def _members(group: Element, frame: Frame, is_shown: bool) -> Iterator[Drawn]:
    for element in children(group):
        is_hidden = any(is_true(each.get("hidden")) for each in element if each.tag.endswith("cNvPr"))
        if element.tag in _GROUPS:
            yield from _members(element, frame, is_shown and not is_hidden)
        elif element.tag in ("wps-wsp", "pic-pic"):
            yield Drawn(element, frame, is_shown and not is_hidden, group.tag in _GROUPS)


def _vml_members(element: Element, frame: Frame, is_shown: bool, is_in_group: bool) -> Iterator[Drawn]:
    style = _style_of(element)
    is_shown = is_shown and style.get("visibility") != "hidden" and style.get("display") != "none"
    if element.tag != "v-group":
        yield Drawn(element, frame, is_shown, is_in_group)
        return
    for member in children(element):
        if member.tag in _VML_SHAPES:
            yield from _vml_members(member, frame, is_shown, True)


def _style_of(element: Element) -> dict[str, str]:
    declarations = (each.partition(":") for each in element.get("style", "").lower().split(";"))
    return {name.strip(): setting.strip() for name, _, setting in declarations}


def _is_in_view(box: Box, looks: Looks, grows: bool) -> bool:
    """An offset counts from somewhere on the page, so one of more than a page leads off it."""
    has_room = grows or min(box.width, box.height) >= SMALLEST_POINTS
    return has_room and abs(box.left) < looks.page[0] and abs(box.top) < looks.page[1]


def drawings_under(element: Element) -> Iterator[Element]:
    return (each for each in element.iter() if each.tag in ("w-drawing", "w-pict"))
