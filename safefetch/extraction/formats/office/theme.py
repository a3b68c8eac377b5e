"""Colours and fills as DrawingML writes them (ECMA-376, 20.1). Word, Excel and PowerPoint all use it."""

import colorsys
from xml.etree.ElementTree import Element

from safefetch.extraction.css.colours import Colour, clamp, colour
from safefetch.extraction.formats.office.ink import UNKNOWN, Fill, extremes, faded, from_hex
from safefetch.extraction.formats.office.markup import NOTHING, child, integer, number, share
from safefetch.extraction.formats.office.reading import Part, Reading

_USUAL_ROLES = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_WITHOUT_THEME = {"lt1": "FFFFFF", "dk1": "000000", "window": "FFFFFF", "windowText": "000000"}
_FIRST_BACKGROUND = 1001
_MOST_STOPS = 16


class Theme:
    def __init__(self, reading: Reading, part: Part, roles: Element = NOTHING) -> None:
        """`roles` says which of the theme's colours are the background and the text."""
        self._reading, self._part = reading, part
        self._roles = _USUAL_ROLES | roles.attrib
        elements = child(part.root, "a-themeElements")
        self._formats = child(elements, "a-fmtScheme")
        self._scheme: dict[str, Fill] = {}
        self._scheme = {each.tag[2:]: self.colour(each) for each in child(elements, "a-clrScheme")}

    def named(self, name: str) -> Fill:
        name = self._roles.get(name, name)
        return self._scheme.get(name) or from_hex(_WITHOUT_THEME.get(name)) or UNKNOWN

    def colour(self, holder: Element, placeholder: Fill = UNKNOWN) -> Fill:
        """The colour that is this element's child. Word's text effects have a namespace of their own."""
        for element in holder:
            if base := self._base(element, placeholder):
                return tuple(_adjusted(each, element) for each in base)
        return ()

    def fill(self, properties: Element, part: Part, placeholder: Fill = UNKNOWN) -> Fill | None:
        """The fill that is this element's child. None if it has none to say, so that one is inherited."""
        for element in properties:
            if (fill := self._fill(element, part, placeholder)) is not None:
                return fill
        return None

    def shape_fill(self, properties: Element, style: Element, part: Part) -> Fill | None:
        """A shape's own fill, or else the one that its style names."""
        own = self.fill(properties, part)
        return self.referenced(child(style, "a-fillRef")) if own is None else own

    def outline(self, line: Element, part: Part) -> Fill:
        """The colour of the line round a text's letters, if it has any width."""
        width = line.get("w") or line.get("w14-w")
        return () if width and not number(width) else self.fill(line, part) or ()

    def referenced(self, reference: Element) -> Fill | None:
        """One of the theme's own fills, in the colour that the reference gives."""
        if reference is NOTHING:
            return None
        index = integer(reference.get("idx"))
        styles = child(self._formats, "a-bgFillStyleLst" if index >= _FIRST_BACKGROUND else "a-fillStyleLst")
        place = index % (_FIRST_BACKGROUND - 1) - 1
        if place < 0:
            return ()
        own = self.colour(reference) or UNKNOWN
        return self._fill(styles[place], self._part, own) if place < len(styles) else own

    def _fill(self, element: Element, part: Part, placeholder: Fill) -> Fill | None:
        match _local(element):
            case "noFill":
                return ()
            case "solidFill":
                return self.colour(element, placeholder) or UNKNOWN
            case "gradFill" | "pattFill":
                stops = [each for each in element.iter() if _local(each) in ("gs", "fgClr", "bgClr")]
                return (
                    extremes(x for stop in stops[:_MOST_STOPS] for x in self.colour(stop, placeholder))
                    or UNKNOWN
                )
            case "blipFill":
                picture = child(element, "a-blip")
                # An effect such as a duotone or a colour made clear changes what the picture shows.
                if any(
                    each.tag not in ("a-alphaModFix", "a-extLst") and (len(each) or each.attrib)
                    for each in picture
                ):
                    return UNKNOWN
                fill = self._reading.pictures.fill(part.by_id(picture.get("r-embed")).name)
                return faded(fill, share(child(picture, "a-alphaModFix").get("amt")))
            case "grpFill":
                return UNKNOWN
        return None

    def _base(self, element: Element, placeholder: Fill) -> Fill:
        value = _value(element) or ""
        match _local(element):
            case "srgbClr":
                return from_hex(value)
            case "schemeClr":
                return placeholder if value == "phClr" else self.named(value)
            case "sysClr":
                return from_hex(_WITHOUT_THEME.get(value) or element.get("lastClr")) or UNKNOWN
            case "prstClr":
                named = colour(
                    value.replace("dk", "dark").replace("lt", "light", value.startswith("lt")).lower()
                )
                return (named,) if named else UNKNOWN
            case "scrgbClr":
                red, green, blue = (clamp(share(element.get(name), 0)) ** (1 / 2.2) for name in "rgb")
                return ((red, green, blue, 1.0),)
            case "hslClr":
                hue = number(element.get("hue")) / 21_600_000
                lightness, saturation = (clamp(share(element.get(name), 0)) for name in ("lum", "sat"))
                return ((*colorsys.hls_to_rgb(hue, lightness, saturation), 1.0),)
        return ()


def lightened(fill: Fill, tint: float) -> Fill:
    """Towards white at 1, and towards black at -1."""
    return tuple(_with_lightness(each, 1 - abs(tint), max(tint, 0)) for each in fill) if tint else fill


def _with_lightness(original: Colour, times: float, plus: float) -> Colour:
    hue, lightness, saturation = colorsys.rgb_to_hls(*original[:3])
    return (*colorsys.hls_to_rgb(hue, clamp(lightness * times + plus), clamp(saturation)), original[3])


def _adjusted(shown: Colour, element: Element) -> Colour:
    for change in element:
        amount = share(_value(change))
        red, green, blue, alpha = shown
        match _local(change):
            case "lumMod" | "shade":
                shown = _with_lightness(shown, amount, 0)
            case "lumOff":
                shown = _with_lightness(shown, 1, amount)
            case "lum":
                shown = _with_lightness(shown, 0, amount)
            case "tint":
                shown = _with_lightness(shown, amount, 1 - amount)
            case "inv":
                shown = 1 - red, 1 - green, 1 - blue, alpha
            case "alpha":  # Word's is the transparency.
                shown = red, green, blue, clamp(amount if change.tag == "a-alpha" else 1 - amount)
            case "alphaMod":
                shown = red, green, blue, clamp(alpha * amount)
            case "alphaOff":
                shown = red, green, blue, clamp(alpha + amount)
    return shown


def _local(element: Element) -> str:
    return element.tag.partition("-")[2]


def _value(element: Element) -> str | None:
    return element.get("val") or element.get("w14-val")
