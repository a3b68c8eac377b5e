"""XML with short names: a known namespace becomes its usual prefix and a dash, as in `w-p`.

A name from any other namespace keeps its long form, so it matches nothing that a reader looks for.
"""

import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from safefetch.extraction.loops import checked

NOTHING = Element("")
"""Stands for a missing element. It has no attributes and no children."""

_OOXML = {
    "w": "wordprocessingml/main",
    "x": "spreadsheetml/main",
    "p": "presentationml/main",
    "a": "drawingml/main",
    "c": "drawingml/chart",
    "dgm": "drawingml/diagram",
    "pic": "drawingml/picture",
    "wp": "drawingml/wordprocessingDrawing",
    "xdr": "drawingml/spreadsheetDrawing",
    "m": "officeDocument/math",
    "r": "officeDocument/relationships",
    "rel": "package/relationships",
    "mc": "markup-compatibility",
}
_OPENDOCUMENT = {
    **{
        name: name
        for name in ("office", "text", "table", "style", "presentation", "meta", "manifest", "chart")
    },
    "draw": "drawing",
    "number": "datastyle",
    "fo": "xsl-fo-compatible",
    "svg": "svg-compatible",
    "smil": "smil-compatible",
}
_PREFIXES = {
    # The transitional and the strict edition of ECMA-376 have different namespaces.
    **{
        f"http://schemas.openxmlformats.org/{path.replace('/', '/2006/')}": name
        for name, path in _OOXML.items()
    },
    **{f"http://purl.oclc.org/ooxml/{path}": name for name, path in _OOXML.items()},
    **{f"urn:oasis:names:tc:opendocument:xmlns:{path}:1.0": name for name, path in _OPENDOCUMENT.items()},
    "http://schemas.openxmlformats.org/markup-compatibility/2006": "mc",
    "http://schemas.microsoft.com/office/word/2010/wordml": "w14",
    "http://schemas.microsoft.com/office/word/2010/wordprocessingShape": "wps",
    "http://schemas.microsoft.com/office/word/2010/wordprocessingGroup": "wpg",
    "http://schemas.microsoft.com/office/word/2010/wordprocessingCanvas": "wpc",
    "http://schemas.microsoft.com/office/drawing/2010/main": "a14",
    "urn:schemas-microsoft-com:vml": "v",
    "urn:oasis:names:tc:opendocument:xmlns:container": "ocf",
    "urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0": "loext",
    "http://www.w3.org/1999/xlink": "xlink",
    "http://www.w3.org/1998/Math/MathML": "math",
    "http://www.w3.org/2001/04/xmlenc#": "enc",
    "http://www.idpf.org/2007/opf": "opf",
    "http://purl.org/dc/elements/1.1/": "dc",
    "http://purl.org/dc/terms/": "dcterms",
}
_UNDERSTOOD = re.compile(r"(?:\s*(?:wps|wpg|wpc|wp14|w14|a14|p14|x14|v)\b)+\s*")
_LENGTH = re.compile(r"\s*([-+]?[0-9.]+(?:e[-+]?[0-9]+)?)\s*([a-z%]*)\s*", re.IGNORECASE)
_POINTS = {"pt": 1.0, "in": 72.0, "cm": 72 / 2.54, "mm": 72 / 25.4, "pc": 12.0, "pi": 12.0, "px": 0.75}
TWIP, EMU = 1 / 20, 1 / 12700
"""In points."""


class Names(dict[str, str]):
    def __missing__(self, name: str) -> str:
        namespace, _, local = name.lstrip("{").rpartition("}")
        # Without a namespace, `w-t` would pass for a short name.
        short = f"{_PREFIXES[namespace]}-{local}" if namespace in _PREFIXES else name.replace("-", "_")
        self[name] = short
        return short

    def shorten(self, root: Element) -> Element:
        for element in checked(root.iter()):
            # An element that a stream gave out has been through here, and has a short name already.
            if not isinstance(element.tag, _Short):
                element.tag = self._tag(element.tag)
                if element.attrib:
                    element.attrib = {self[name]: value for name, value in element.attrib.items()}
        return root

    def _tag(self, name: str) -> str:
        short = self[name]
        if not isinstance(short, _Short):
            short = self[name] = _Short(short)
        return short


class _Short(str):
    __slots__ = ()


def child(element: Element, *path: str) -> Element:
    for tag in path:
        found = element.find(tag)
        if found is None:
            return NOTHING
        element = found
    return element


def first_present(*elements: Element) -> Element:
    return next((element for element in elements if element is not NOTHING), NOTHING)


def children(element: Element) -> Iterator[Element]:
    """Where the file offers alternatives for older programs, those of the one that today's would take."""
    for each in checked(element):
        if each.tag != "mc-AlternateContent":
            yield each
            continue
        for branch in each:
            if branch.tag == "mc-Fallback" or _UNDERSTOOD.fullmatch(branch.get("Requires", "")):
                yield from children(branch)
                break


def text_of(element: Element, *tags: str) -> str:
    """All the text below, or that of the elements with these tags."""
    if not tags:
        return "".join(element.itertext())
    return "".join([each.text or "" for each in checked(element.iter()) if each.tag in tags])


def is_true(value: str | None) -> bool:
    return value is not None and value.strip() in ("1", "true", "on", "t")


def is_false(value: str | None) -> bool:
    return value is not None and value.strip() in ("0", "false", "off", "f")


def number(value: str | None, default: float = 0.0) -> float:
    try:
        parsed = float(value or "")
    except ValueError:
        return default
    return max(-1e12, min(parsed, 1e12)) if math.isfinite(parsed) else default


def integer(value: str | None, default: int = 0) -> int:
    return int(number(value, default))


def hexadecimal(value: str | None, default: int) -> int:
    try:
        return int((value or "")[:4], 16)
    except ValueError:
        return default


def points(value: str | None, unit: float = 1.0, default: float = 0.0) -> float:
    """A length such as `2cm`. A bare number counts in `unit`s."""
    length = _LENGTH.fullmatch(value or "")
    if not length or length[2] == "%":
        return default
    return number(length[1]) * _POINTS.get(length[2].lower(), unit)


def share(value: str | None, default: float = 1.0, whole: float = 100_000) -> float:
    """A percentage as a fraction. A bare number counts in parts of `whole`."""
    if value is None:
        return default
    value = value.strip()
    return (
        number(value[:-1], default * 100) / 100
        if value.endswith("%")
        else number(value, default * whole) / whole
    )
