"""The properties that a paragraph or a run ends up with, through its styles (ECMA-376, 17.7)."""

from functools import cache
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.markup import NOTHING, child, integer, is_false, is_true
from safefetch.extraction.formats.office.package import damaged, too_deep

Properties = dict[str, Element]
"""The children of a `w-pPr`, `w-rPr` or `w-tcPr`, by their tags."""

_LONGEST_CHAIN = 100
_MOST_PROPERTIES = 200
_MERGED = ("w-ind", "w-spacing", "w-framePr")
"""These inherit attribute by attribute."""


def value(properties: Properties, tag: str, name: str = "w-val") -> str | None:
    return properties.get(tag, NOTHING).get(name)


def is_on(properties: Properties, tag: str) -> bool:
    return tag in properties and not is_false(value(properties, tag))


def overlaid(*layers: Properties | Element) -> Properties:
    """Later layers win."""
    result: Properties = {}
    for layer in layers:
        for element in layer.values() if isinstance(layer, dict) else layer:
            if element.tag in _MERGED and element.tag in result:
                element = Element(element.tag, result[element.tag].attrib | element.attrib)
            result[element.tag] = element
        if len(result) > _MOST_PROPERTIES:  # They are copied for each run, and the standard has far fewer.
            raise damaged()
    return result


class Styles:
    def __init__(self, root: Element) -> None:
        styles = root.findall("w-style")
        self._by_id = {style.get("w-styleId"): style for style in styles}
        self._usual = {
            style.get("w-type"): style.get("w-styleId") for style in styles if is_true(style.get("w-default"))
        }
        defaults = child(root, "w-docDefaults")
        self.run_defaults = overlaid(child(defaults, "w-rPrDefault", "w-rPr"))
        self.paragraph_defaults = overlaid(child(defaults, "w-pPrDefault", "w-pPr"))
        self.properties = cache(self._properties)

    def in_force(self, kind: str, named: Element) -> str | None:
        """The id of the style that `named` gives, or else of the usual one of its kind."""
        identifier = named.get("w-val")
        return identifier if identifier and identifier in self._by_id else self._usual.get(kind)

    def name(self, identifier: str | None) -> str:
        return child(self._by_id.get(identifier, NOTHING), "w-name").get("w-val", identifier or "").lower()

    def _properties(self, identifier: str | None, tag: str, region: str | None = None) -> Properties:
        """`region` picks a table style's properties for one part of the table, such as `firstRow`."""
        chain: list[Element] = []
        while identifier and (style := self._by_id.get(identifier)) is not None and style not in chain:
            if len(chain) == _LONGEST_CHAIN:
                raise too_deep()
            chain.append(style)
            identifier = child(style, "w-basedOn").get("w-val")
        chain.reverse()
        if region:
            chain = [
                each for x in chain for each in x.findall("w-tblStylePr") if each.get("w-type") == region
            ]
        return overlaid(*(child(style, tag) for style in chain))

    def heading_level(self, identifier: str | None, paragraph: Properties) -> int | None:
        kind, _, level = self.name(identifier).replace("heading", "heading ").partition(" ")
        if kind == "heading" and level.strip().isdecimal():
            return integer(level)
        if kind == "title" and not level:
            return 1
        outline = integer(value(paragraph, "w-outlineLvl"), 9)
        return outline + 1 if 0 <= outline < 9 else None
