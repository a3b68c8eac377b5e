"""The shapes in a Word document, in DrawingML or in the older VML: their text boxes, and their fills."""

from collections.abc import Iterator
from dataclasses import dataclass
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
from safefetch.extraction.formats.office.word.looks import Looks

_GROUPS = ("wpg-wgp", "wpg-grpSp", "wpc-wpc")
_VML_SHAPES = ("v-shape", "v-rect", "v-roundrect", "v-oval", "v-group")
_SMALLEST_BACKDROP = 1500  # square points, which is about one short line of text


@dataclass(frozen=True)
class Frame:
    """Where a drawing stands."""

    is_shown: bool
    is_behind_text: bool
    can_back_text: bool
    """It floats, and is large enough for text to lie on it."""


@dataclass(frozen=True)
class Drawn:
    element: Element
    frame: Frame
    is_shown: bool

    @property
    def content(self) -> Element:
        """A text box's paragraphs."""
        return child(
            self.element, "wps-txbx" if self.element.tag == "wps-wsp" else "v-textbox", "w-txbxContent"
        )

    def fill(self, part: Part, looks: Looks, reading: Reading) -> Fill:
        element, theme = self.element, looks.theme
        if element.tag == "pic-pic":
            return theme.fill(element, part) or UNKNOWN
        if element.tag == "wps-wsp":
            own = theme.fill(child(element, "wps-spPr"), part)
            return (
                own if own is not None else theme.referenced(child(element, "wps-style", "a-fillRef")) or ()
            )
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
            size = [points(child(element, "wp-extent").get(name), EMU, 100) for name in ("cx", "cy")]
            offsets = [
                points(child(element, tag, "wp-posOffset").text, EMU)
                for tag in ("wp-positionH", "wp-positionV")
            ]
            data = child(element, "a-graphic", "a-graphicData")
            grows = any(True for _ in data.iter("a-spAutoFit"))
            is_shown = not is_true(child(element, "wp-docPr").get("hidden")) and _is_in_view(
                size, offsets, looks, grows
            )
            floats = element.tag == "wp-anchor" or any(each.tag in _GROUPS for each in data)
            frame = Frame(
                is_shown,
                is_true(element.get("behindDoc")),
                floats and size[0] * size[1] >= _SMALLEST_BACKDROP,
            )
            yield Drawn(data, frame, is_shown)
            yield from _members(data, frame, is_shown)
        elif element.tag in _VML_SHAPES:
            style = _style_of(element)
            size = [points(style.get(name), 0.75, 100) for name in ("width", "height")]
            offsets = [
                points(style.get(f"margin-{side}"), 0.75) + points(style.get(side), 0.75)
                for side in ("left", "top")
            ]
            grows = "mso-fit-shape-to-text:t" in child(element, "v-textbox").get("style", "")
            floats = style.get("position") == "absolute" and size[0] * size[1] >= _SMALLEST_BACKDROP
            frame = Frame(_is_in_view(size, offsets, looks, grows), number(style.get("z-index")) < 0, floats)
            yield from _vml_members(element, frame, frame.is_shown)


def _members(group: Element, frame: Frame, is_shown: bool) -> Iterator[Drawn]:
    for element in children(group):
        shows = is_shown and not any(
            is_true(each.get("hidden")) for each in element if each.tag.endswith("cNvPr")
        )
        if element.tag in _GROUPS:
            yield from _members(element, frame, shows)
        elif element.tag in ("wps-wsp", "pic-pic"):
            yield Drawn(element, frame, shows)


def _vml_members(element: Element, frame: Frame, is_shown: bool) -> Iterator[Drawn]:
    style = _style_of(element)
    is_shown = is_shown and style.get("visibility") != "hidden" and style.get("display") != "none"
    if element.tag != "v-group":
        yield Drawn(element, frame, is_shown)
        return
    for member in children(element):
        if member.tag in _VML_SHAPES:
            yield from _vml_members(member, frame, is_shown)


def _style_of(element: Element) -> dict[str, str]:
    declarations = (each.partition(":") for each in element.get("style", "").lower().split(";"))
    return {name.strip(): setting.strip() for name, _, setting in declarations}


def _is_in_view(size: list[float], offsets: list[float], looks: Looks, grows: bool) -> bool:
    """An offset counts from somewhere on the page, so one of more than a page leads off it."""
    has_room = grows or min(size) >= SMALLEST_POINTS
    return has_room and all(abs(offset) < side for offset, side in zip(offsets, looks.page, strict=True))


def drawings_under(element: Element) -> Iterator[Element]:
    return (each for each in element.iter() if each.tag in ("w-drawing", "w-pict"))
