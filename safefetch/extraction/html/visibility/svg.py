"""Text in inline SVG: drawn only inside `<text>` or `<foreignObject>`, and only within the picture."""

import re

from turbohtml import Element

from safefetch.extraction.html.table import OTHER, TEXT, PageTable
from safefetch.text.cancellation import checkpoint

_GROUPS = frozenset({"svg", "g", "a", "switch"})
_SPANS = frozenset({"tspan", "textPath", "a"})
SHAPES = frozenset({"rect", "path", "circle", "ellipse", "polygon", "image", "use"})
_NUMBER = re.compile(r"[-+]?(?:\d*\.\d+|\d++)(?:e[-+]?\d++)?")
_MARGIN = 500.0
"""Text this far outside the picture is out of it, however it is anchored."""


def read_drawings(page: PageTable, body: int) -> tuple[list[int], list[int]]:
    """The rows that are drawn in the pictures that have text, and the rows in them that are not drawn."""
    drawn: list[int] = []
    undrawn: list[int] = []
    seen: set[int] = set()
    for picture_row in page.select("svg", body):
        picture = page.element[picture_row]
        if picture_row in seen or not picture.text.strip():
            continue
        left, top, width, height = [*_numbers(picture, "viewBox"), 0.0, 0.0, 0.0, 0.0][:4]
        width, height = width or _first(picture, "width") or 1280, height or _first(picture, "height") or 800
        draws_text = page.first("text,foreignObject", picture_row)
        pending = [(picture_row, -left, -top, False)]
        while pending:
            checkpoint()
            row, x, y, in_text = pending.pop()
            element = page.element[row]
            seen.add(row)
            if row == picture_row or draws_text:
                drawn.append(row)
            if element.tag == "foreignObject":
                continue
            if moved := re.fullmatch(r"\s*translate\(([^()]*)\)\s*", element.attr("transform") or ""):
                across, down, *_ = [*map(float, _NUMBER.findall(moved[1])), 0.0, 0.0]
                x, y = x + across, y + down
            elif element.attr("transform"):
                x = y = float("nan")  # After a turn or a change of scale, the position is unknown.
            in_text |= element.tag == "text"
            if in_text and _lies_outside(element, x, y, width, height):
                undrawn.append(row)
                continue
            chosen = False
            for child in page.children(row):
                if page.tag[child] == TEXT and not in_text:
                    undrawn.append(child)
                elif page.tag[child] not in (TEXT, OTHER, "style", "script"):
                    if not chosen and _is_drawn(page.element[child], in_text) and element.tag not in SHAPES:
                        pending.append((child, x, y, in_text))
                        chosen = element.tag == "switch"
                    else:
                        undrawn.append(child)
    return drawn, undrawn


def magnification(picture: Element) -> float:
    """Pixels to a unit of the picture's own."""
    box = _numbers(picture, "viewBox")
    return (_first(picture, "width") or 1280) / box[2] if len(box) == 4 and box[2] > 0 else 1.0


def _lies_outside(element: Element, x: float, y: float, width: float, height: float) -> bool:
    across = x + _first(element, "x") + _first(element, "dx")
    down = y + _first(element, "y") + _first(element, "dy")
    return (
        across < -_MARGIN or across > width + _MARGIN or down < -_MARGIN / 10 or down > height + _MARGIN / 10
    )


def _is_drawn(element: Element, in_text: bool) -> bool:
    language = element.attr("systemLanguage")
    if element.attr("requiredExtensions") is not None or (language is not None and "en" not in language):
        return False
    tag = element.tag
    return tag in _SPANS if in_text else tag in _GROUPS or tag in SHAPES or tag in ("text", "foreignObject")


def _numbers(element: Element, name: str) -> list[float]:
    value = element.attr(name) or ""
    return [] if "%" in value else list(map(float, _NUMBER.findall(value)))


def _first(element: Element, name: str) -> float:
    return next(iter(_numbers(element, name)), 0.0)
