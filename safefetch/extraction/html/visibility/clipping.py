"""Whether `clip` or `clip-path` leaves any of a box in view."""

import re
from itertools import pairwise

from safefetch.extraction.css.harmless import SLIVER
from safefetch.extraction.css.quantities import length
from safefetch.extraction.css.syntax import call, split, words

_PATH_NUMBER = re.compile(r"-?(?:\d*\.\d+|\d++)")


def is_clipped_away(value: str, width: float, height: float, em: float) -> bool:
    for name, arguments in filter(None, map(call, words(value))):
        bounds = _bounds(name, arguments, width, height, em)
        if bounds is not None:
            left, top, right, bottom = bounds
            return min(min(right, width) - max(left, 0), min(bottom, height) - max(top, 0)) <= SLIVER
    return False


def _bounds(
    name: str, arguments: str, width: float, height: float, em: float
) -> tuple[float, float, float, float] | None:
    """The left, top, right and bottom of a shape, or None if they cannot be told."""

    def sizes(parts: list[str], *bases: float) -> list[float | None]:
        return [length(part, base, em) for part, base in zip(parts, bases, strict=False)]

    if name == "polygon":
        points = [sizes(words(point), width, height) for point in split(arguments, ",")]
        return _outline([(point[0] or 0, point[1] or 0) for point in points if len(point) == 2])
    if name == "path":
        # Only a path that goes nowhere is judged.
        numbers = {float(number) for number in _PATH_NUMBER.findall(re.sub(r"\\\w+ ", " ", arguments))}
        return (0, 0, 0, 0) if max(numbers, default=0) - min(numbers, default=0) <= SLIVER else None
    shape, _, centre = f" {arguments.partition(' round ')[0]}".partition(" at ")
    parts = words(shape.replace(",", " "))
    if name in ("circle", "ellipse") and parts:
        across, down = sizes((parts * 2)[:2], width, width if name == "circle" else height)
        x, y = sizes([*words(centre), "50%", "50%"], width, height)
        if across is None or down is None:
            return None
        x, y = width / 2 if x is None else x, height / 2 if y is None else y
        return x - across, y - down, x + across, y + down
    if name == "xywh" and len(parts) == 4:
        left, top, across, down = (size or 0 for size in sizes(parts, width, height, width, height))
        return left, top, left + across, top + down
    while name == "inset" and 0 < len(parts) < 4:
        parts.append(parts[max(0, len(parts) - 2)])
    if name not in ("inset", "rect") or len(parts) != 4:
        return None
    upper, end, lower, start = sizes(parts, height, width, height, width)
    if name == "inset":
        return start or 0, upper or 0, width - (end or 0), height - (lower or 0)
    return start or 0, upper or 0, width if end is None else end, height if lower is None else lower


def _outline(points: list[tuple[float, float]]) -> tuple[float, float, float, float] | None:
    if not points:
        return None
    # Triangles fanned from one corner: with no area among them, the polygon is a line.
    x0, y0 = points[0]
    area = sum(abs((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)) for (x1, y1), (x2, y2) in pairwise(points))
    xs, ys = zip(*points, strict=True)
    return (min(xs), min(ys), max(xs), max(ys)) if area > SLIVER**2 else (0, 0, 0, 0)
