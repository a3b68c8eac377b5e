"""Whether a reader of a Word document would see a run or a paragraph that has certain properties."""

from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from safefetch.extraction.css.colours import BLACK, colour
from safefetch.extraction.formats.office.ink import (
    EITHER,
    SMALLEST_POINTS,
    Fill,
    faded,
    from_hex,
    is_squeezed,
    painted,
    stands_out,
)
from safefetch.extraction.formats.office.markup import (
    NOTHING,
    TWIP,
    child,
    hexadecimal,
    number,
    points,
    share,
)
from safefetch.extraction.formats.office.reading import Part
from safefetch.extraction.formats.office.theme import Theme, lightened
from safefetch.extraction.formats.office.word.styles import Properties, is_on, value

_THEME_NAMES = {
    "background1": "bg1",
    "text1": "tx1",
    "background2": "bg2",
    "text2": "tx2",
    "hyperlink": "hlink",
}
_THEME_NAMES |= {
    "light1": "lt1",
    "dark1": "dk1",
    "light2": "lt2",
    "dark2": "dk2",
    "followedHyperlink": "folHlink",
}
_DEFAULT_SIZE = 10.0


@dataclass(frozen=True)
class Surroundings:
    """What a paragraph takes from where it stands."""

    part: Part
    behind: Fill
    floating: Callable[[bool], Fill]
    """The colours of shapes that may lie behind text on this page: behind a text box's, or the body's."""
    table_look: Properties = field(default_factory=dict)
    is_in_shape: bool = False
    automatic_ink: Fill = EITHER


class Looks:
    def __init__(self, theme: Theme, page: tuple[float, float], margin: float) -> None:
        """`page` is the largest width and height of any page, and `margin` the widest on the left."""
        self.theme, self.page, self._margin = theme, page, margin
        self.line_width = page[0] - 2 * margin

    def shows(self, run: Properties, around: Surroundings) -> bool:
        size = size_of(run)
        if (
            is_on(run, "w-vanish")
            or size < SMALLEST_POINTS
            or is_squeezed(share(value(run, "w-w"), whole=100), points(value(run, "w-spacing"), TWIP), size)
            or abs(points(value(run, "w-position"), 0.5)) > self.page[1]
        ):
            return False
        highlight = colour((value(run, "w-highlight") or "none").lower().replace("darkyellow", "olive"))
        own = (highlight,) if highlight else self.shading(run)
        # Word turns automatic text white on dark shading, but not on a dark highlight.
        inks = self._inks(run, around.part) or [(BLACK,) if highlight else around.automatic_ink]
        if all(stands_out(ink, painted(own, around.behind)) for ink in inks):
            return True
        return not own and all(stands_out(ink, around.floating(around.is_in_shape)) for ink in inks)

    def has_room(self, paragraph: Properties) -> bool:
        """False if its lines are clipped to nothing, or it lies off the page."""
        is_exact = value(paragraph, "w-spacing", "w-lineRule") == "exact"
        if is_exact and 0 < points(value(paragraph, "w-spacing", "w-line"), TWIP) < SMALLEST_POINTS:
            return False
        indent, frame = paragraph.get("w-ind", NOTHING), paragraph.get("w-framePr", NOTHING)
        left = points(indent.get("w-left") or indent.get("w-start"), TWIP)
        right = points(indent.get("w-right") or indent.get("w-end"), TWIP)
        if frame.get("w-hRule") == "exact" and 0 < points(frame.get("w-h"), TWIP) < SMALLEST_POINTS:
            return False
        x, y = (points(frame.get(name), TWIP) for name in ("w-x", "w-y"))
        return max(left, right, -left - self._margin, abs(x)) < self.page[0] and abs(y) < self.page[1]

    def shading(self, properties: Properties) -> Fill:
        shading = properties.get("w-shd", NOTHING)
        pattern = shading.get("w-val", "clear")
        if pattern == "nil":
            return ()
        themed = self._themed(shading, "w-themeFill", "w-themeFillTint", "w-themeFillShade")
        fill = themed or from_hex(shading.get("w-fill"))
        density = number(pattern[3:5]) / 100 if pattern.startswith("pct") else float(pattern == "solid")
        dots = faded(from_hex(shading.get("w-color")) or (BLACK,), density) if density else ()
        return painted(dots, fill) if fill else dots

    def _inks(self, run: Properties, part: Part) -> list[Fill]:
        """Programs differ in which of several colours they use, so the text must be legible in each."""
        named = run.get("w-color", NOTHING)
        inks = [
            from_hex(named.get("w-val")),
            self._themed(named, "w-themeColor", "w-themeTint", "w-themeShade"),
        ]
        outline = self.theme.outline(run.get("w14-textOutline", NOTHING), part)
        inks = [ink + outline for ink in inks if ink]
        if (effect := self.theme.fill(run.get("w14-textFill", NOTHING), part)) is not None:
            inks.append(effect + outline)
        return inks

    def _themed(self, element: Element, name: str, tint: str, shade: str) -> Fill:
        if not (role := element.get(name)) or role == "none":
            return ()
        lighter, darker = (1 - hexadecimal(element.get(each), 0xFF) / 0xFF for each in (tint, shade))
        return lightened(self.theme.named(_THEME_NAMES.get(role, role)), lighter - darker)


def size_of(run: Properties) -> float:
    is_complex_script = is_on(run, "w-rtl") or is_on(run, "w-cs")
    return points(value(run, "w-szCs" if is_complex_script else "w-sz"), 0.5, _DEFAULT_SIZE)


def page_of(sections: list[Element]) -> tuple[tuple[float, float], float]:
    """The arguments of `Looks`, from the document's sections."""
    sizes = [child(section, "w-pgSz") for section in sections] or [NOTHING]
    width, height = (max(points(size.get(name), TWIP, 842) for size in sizes) for name in ("w-w", "w-h"))
    margins = (points(child(section, "w-pgMar").get("w-left"), TWIP) for section in sections)
    return (width, height), max(margins, default=0)
