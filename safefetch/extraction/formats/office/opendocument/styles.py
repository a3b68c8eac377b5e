"""The properties that an OpenDocument style has, with those that it inherits (ODF 1.3, part 3, 16)."""

from functools import cache
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.ink import UNKNOWN, Fill, extremes, faded, from_hex
from safefetch.extraction.formats.office.markup import NOTHING, child, points, share
from safefetch.extraction.formats.office.package import resolve, too_deep
from safefetch.extraction.formats.office.reading import Reading

Properties = dict[str, str]

_LONGEST_CHAIN = 100


class Styles:
    def __init__(self, reading: Reading, shared: Element, automatic: Element) -> None:
        """`shared` is the root of `styles.xml`. `automatic` holds the styles of the one part that is read."""
        self._reading = reading
        elements = [*child(shared, "office-styles"), *automatic]
        self._styles = {
            (x.get("style-family"), x.get("style-name")): x for x in elements if x.tag == "style-style"
        }
        self._defaults = {x.get("style-family"): x for x in elements if x.tag == "style-default-style"}
        self._others = {
            x.get("style-name") or x.get("draw-name"): x for x in elements if x.tag != "style-style"
        }
        self.format_words = {
            (x.text or "").strip() for style in elements for x in style.findall("number-text")
        }
        """What number formats show in a figure's place or beside it."""
        self.properties = cache(self._properties)

    def of(self, element: Element, family: str, kind: str | None = None) -> Properties:
        """The properties of the element's own style. Their `kind` is the family's, unless it is given."""
        name = (
            element.get("text-style-name")
            or element.get("table-style-name")
            or element.get("draw-style-name")
        )
        return self.properties(family, name, kind or family)

    def page_layout(self, master: Element) -> Properties:
        return child(self.other(master.get("style-page-layout-name")), "style-page-layout-properties").attrib

    def other(self, name: str | None) -> Element:
        """A list style, a data style, a gradient or a picture."""
        return self._others.get(name, NOTHING) if name else NOTHING

    def chain(self, family: str, name: str | None) -> list[Element]:
        """The style and its ancestors, the nearest first."""
        chain: list[Element] = []
        while name and (style := self._styles.get((family, name))) is not None and style not in chain:
            if len(chain) == _LONGEST_CHAIN:
                raise too_deep()
            chain.append(style)
            name = style.get("style-parent-style-name")
        return chain

    def setting(self, family: str, name: str | None, attribute: str) -> str | None:
        return next(filter(None, (style.get(attribute) for style in self.chain(family, name))), None)

    def _properties(
        self, family: str, name: str | None, kind: str, with_defaults: bool = False
    ) -> Properties:
        """`kind` is `text`, `paragraph`, `graphic`, `table-cell` and so on."""
        defaults = [self._defaults.get(family, NOTHING)] if with_defaults else []
        result: Properties = {}
        for style in [*defaults, *reversed(self.chain(family, name))]:
            for prefix in ("style", "loext"):
                result = overlaid(result, child(style, f"{prefix}-{kind}-properties").attrib)
        return result

    def fill(self, properties: Properties) -> Fill:
        """That of a shape, a page, a cell or a paragraph."""
        match properties.get("draw-fill"):
            case "solid" | "hatch":
                fill = from_hex(properties.get("draw-fill-color")) or UNKNOWN
            case "gradient":
                gradient = self.other(properties.get("draw-fill-gradient-name"))
                fill = (
                    extremes(
                        x for end in ("start", "end") for x in from_hex(gradient.get(f"draw-{end}-color"))
                    )
                    or UNKNOWN
                )
            case "bitmap":
                fill = self.picture(self.other(properties.get("draw-fill-image-name")))
            case "none" if "draw-fill-color" in properties:
                return ()
            case _:
                opacity = 1 - share(properties.get("style-background-transparency"), 0)
                return faded(from_hex(properties.get("fo-background-color")), opacity)
        return faded(
            fill, 0.5 if properties.get("draw-opacity-name") else share(properties.get("draw-opacity"))
        )

    def picture(self, image: Element) -> Fill:
        return self._reading.pictures.fill(resolve(image.get("xlink-href", ""), ""))


def overlaid(outer: Properties, inner: Properties) -> Properties:
    if not inner:
        return outer
    result = outer | inner
    if "fo-color" in inner and "style-use-window-font-color" not in inner:
        result.pop("style-use-window-font-color", None)
    # LibreOffice writes an opacity of 0 with its automatic colour, so an opacity belongs to its own colour.
    if "fo-color" in inner and "loext-opacity" not in inner:
        result.pop("loext-opacity", None)
    if inner.get("fo-font-size", "").endswith("%") and "fo-font-size" in outer:
        size, times = outer["fo-font-size"], share(inner["fo-font-size"])
        result["fo-font-size"] = (
            f"{share(size) * times:%}" if size.endswith("%") else f"{points(size) * times}pt"
        )
    return result
