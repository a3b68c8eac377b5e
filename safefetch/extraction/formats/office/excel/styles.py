"""How a workbook's cells look: their number formats, fonts and fills (ECMA-376, 18.8)."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from xml.etree.ElementTree import Element

from safefetch.extraction.css.colours import BLACK, WHITE, colour
from safefetch.extraction.formats.office.ink import (
    PAPER,
    Fill,
    extremes,
    faded,
    from_hex,
    is_legible,
    painted,
)
from safefetch.extraction.formats.office.markup import NOTHING, child, children, integer, number
from safefetch.extraction.formats.office.numbers.formats import BUILT_IN, NumberFormat, number_format
from safefetch.extraction.formats.office.theme import Theme, lightened

_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_PALETTE = (
    "000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF "
    * 2
    + "800000 008000 000080 808000 800080 008080 C0C0C0 808080 9999FF 993366 FFFFCC CCFFFF "
    "660066 FF8080 0066CC CCCCFF 000080 FF00FF FFFF00 00FFFF 800080 800000 008080 0000FF "
    "00CCFF CCFFFF CCFFCC FFFF99 99CCFF FF99CC CC99FF FFCC99 3366FF 33CCCC 99CC00 FFCC00 "
    "FF9900 FF6600 666699 969696 003366 339966 003300 333300 993300 993366 333399 333333"
).split()
_SYSTEM_BACKGROUND = 65
_FIRST_NUMBERED_COLOUR = 7
_DEFAULT_SIZE = 11.0


@dataclass(frozen=True)
class CellLook:
    format: NumberFormat
    ink: Fill
    fill: Fill
    size: float

    @cached_property
    def is_legible(self) -> bool:
        return is_legible(self.ink, painted(self.fill, PAPER), self.size)


class Styles:
    def __init__(self, root: Element, theme: Theme) -> None:
        self._theme = theme
        self._codes = BUILT_IN | {
            integer(x.get("numFmtId")): x.get("formatCode", "") for x in child(root, "x-numFmts")
        }
        self._fonts, self._fills, self._cells, self._changes = (
            list(children(child(root, tag))) for tag in ("x-fonts", "x-fills", "x-cellXfs", "x-dxfs")
        )
        own = [each.get("rgb", "") for each in child(root, "x-colors", "x-indexedColors")]
        self._palette = own + _PALETTE[len(own) :]
        self.look, self.changed = cache(self._look), cache(self._changed)

    def _look(self, index: str | None) -> CellLook:
        style = _at(self._cells, index)
        plain = CellLook(
            number_format(self._codes.get(integer(style.get("numFmtId")), "")), (BLACK,), (), _DEFAULT_SIZE
        )
        fill = self._fill(_at(self._fills, style.get("fillId")), is_change=False)
        return replace(self.with_font(plain, _at(self._fonts, style.get("fontId"))), fill=fill)

    def with_font(self, look: CellLook, font: Element) -> CellLook:
        ink = self._colour(child(font, "x-color")) or look.ink
        return replace(look, ink=ink, size=number(child(font, "x-sz").get("val"), look.size))

    def _changed(self, look: CellLook, index: str | None) -> CellLook:
        """The look under a conditional format's changes."""
        change = _at(self._changes, index)
        if (code := child(change, "x-numFmt").get("formatCode")) is not None:
            look = replace(look, format=number_format(code))
        fill = self._fill(child(change, "x-fill"), is_change=True) or look.fill
        return replace(self.with_font(look, child(change, "x-font")), fill=fill)

    def with_named_ink(self, look: CellLook, name: str) -> CellLook:
        """`name` is a number format's, such as `white` or `color2`."""
        if name.startswith("color"):
            return replace(look, ink=self._indexed(integer(name[5:]) + _FIRST_NUMBERED_COLOUR))
        return replace(look, ink=(colour(name) or BLACK,))

    def _fill(self, fill: Element, *, is_change: bool) -> Fill:
        if stops := child(fill, "x-gradientFill").findall("x-stop"):
            return extremes(each for stop in stops for each in self._colour(child(stop, "x-color")))
        pattern = child(fill, "x-patternFill")
        front, back = (self._colour(child(pattern, tag)) for tag in ("x-fgColor", "x-bgColor"))
        kind = pattern.get("patternType", "solid" if is_change else "none")
        if kind == "solid":  # A conditional format gives its one colour as the background.
            return (back or front) if is_change else front
        density = 0.75 if kind.startswith("dark") else 0.5 if kind.startswith("medium") else 0.15
        return () if kind == "none" else painted(faded(front or (BLACK,), density), back or PAPER)

    def _colour(self, element: Element) -> Fill:
        if (place := element.get("theme")) is not None:
            base = self._theme.named(_THEME_ORDER[integer(place) % len(_THEME_ORDER)])
        elif (index := element.get("indexed")) is not None:
            base = self._indexed(integer(index))
        else:
            base = from_hex(element.get("rgb"))
        return lightened(base, max(-1.0, min(number(element.get("tint")), 1.0)))

    def _indexed(self, index: int) -> Fill:
        if 0 <= index < min(len(self._palette), len(_PALETTE)):
            return from_hex(self._palette[index])
        return (WHITE if index == _SYSTEM_BACKGROUND else BLACK,)


def _at(elements: list[Element], index: str | None) -> Element:
    place = integer(index)
    return elements[place] if 0 <= place < len(elements) else NOTHING
