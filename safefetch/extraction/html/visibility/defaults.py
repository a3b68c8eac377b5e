"""The styles that markup has by itself: the browser's own sheet, and presentational attributes."""

import re
from collections import defaultdict

from turbohtml import Element, Namespace

from safefetch.extraction.css.colours import legacy_colour
from safefetch.extraction.html.tree import ParsedTree
from safefetch.extraction.html.visibility.svg import magnification

_BY_TAG = {
    "small": "font-size:smaller",
    "sub": "font-size:smaller",
    "sup": "font-size:smaller",
    "mark": "color:marktext;background-color:mark",
    "button": "color:buttontext;background-color:buttonface;font-size:13px;text-indent:0",
    "select": "color:fieldtext;background-color:field;font-size:13px;text-indent:0",
    "textarea": "color:fieldtext;background-color:field;font-size:13px;text-indent:0;overflow:auto",
    "mphantom": "visibility:hidden",
    "rp": "display:none",
}
_SVG_ATTRIBUTES = ("display", "visibility", "opacity", "fill", "fill-opacity", "stroke", "color", "font-size")
_BACKED = frozenset({"body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "marquee"})
_SPECK = re.compile(r"\s*+0*[0-3](?:px)?\s*")
_STYLED = "[hidden],[popover],[bgcolor],[background],[mathcolor],[mathsize],dialog,font,body"


def default_styles(parsed: ParsedTree, drawings: list[Element]) -> dict[str, list[Element]]:
    """Elements by the declarations that they start with. Any rule of the page's outranks these."""
    tree, found = parsed.document, defaultdict(list)
    link_colour = "linktext"
    for element in tree.select(_STYLED):
        found[";".join(_from_attributes(element))].append(element)
        if element.tag == "body":
            link_colour = legacy_colour(element.attr("link") or "") or link_colour
    for element in tree.iter_elements(_BY_TAG):
        found[_BY_TAG[element.tag]].append(element)
    found[f"color:{link_colour}"] += tree.select("a[href]")
    if meta := tree.select_one('meta[name="color-scheme" i]'):
        found[_declaration("color-scheme", meta.attr("content"))].append(parsed.root)
    for image in tree.select("img:is([width],[height])"):
        # Only a speck, such as a tracking pixel, has a size that matters.
        sizes = [f"{side}:0" for side in ("width", "height") if _SPECK.fullmatch(image.attr(side) or "")]
        found[";".join(sizes)].append(image)
    for element in drawings:
        found[";".join(_from_svg_attributes(element))].append(element)
    return found


def _from_attributes(element: Element) -> list[str]:
    tag, attribute = element.tag, element.attr
    styles = []
    if tag == "dialog" or attribute("popover") is not None:
        styles.append("color:canvastext;background-color:canvas")
        if tag != "dialog" or attribute("open") is None:
            styles.append("display:none")
    if (hidden := attribute("hidden")) is not None:
        styles.append("content-visibility:hidden" if hidden.lower() == "until-found" else "display:none")
    if tag in _BACKED:
        styles.append(f"background-color:{legacy_colour(attribute('bgcolor') or '')}")
        if attribute("background"):
            styles.append("background-image:url(_)")
    if tag in ("font", "body"):
        styles.append(f"color:{legacy_colour(attribute('color' if tag == 'font' else 'text') or '')}")
    if tag == "font" and re.match(r"\s*[-+]?\d", attribute("size") or ""):
        styles.append("font-size:medium")  # Even the smallest of its seven sizes can be read.
    if element.namespace is Namespace.MATHML:
        styles += [
            _declaration("color", attribute("mathcolor")),
            _declaration("font-size", attribute("mathsize")),
        ]
    return styles


def _from_svg_attributes(element: Element) -> list[str]:
    styles = [_declaration(name, value) for name in _SVG_ATTRIBUTES if (value := element.attr(name))]
    if scale := re.search(r"(scale|matrix)\(([^()]*)\)", element.attr("transform") or ""):
        styles.append(
            _declaration("transform", f"{scale[1]}({','.join(scale[2].replace(',', ' ').split())})")
        )
    if element.tag in ("svg", "foreignObject"):
        styles += [
            "overflow:hidden",
            *(_declaration(name, element.attr(name)) for name in ("width", "height")),
        ]
    if element.tag == "svg":
        styles.append(f"zoom:{magnification(element):f}")
    return styles


def _declaration(name: str, value: str | None) -> str:
    """An attribute is one value: it cannot smuggle in a second declaration."""
    if value is None or re.search(r"""[;!{}"'\\]|/\*""", value) or value.count("(") != value.count(")"):
        return ""
    needs_unit = name in ("font-size", "width", "height") and re.fullmatch(r"[.\d]+", value.strip())
    return f"{name}:{value.strip()}{'px' if needs_unit else ''}"
