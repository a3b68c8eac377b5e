"""Tells a drawn tick from a drawn cross, for icons that have no name.

Points are taken along the drawing's lines, and scaled into a unit square. They are a tick or a cross if all
of them lie near that figure's strokes, and no part of those strokes is bare. This holds alike for a stroked
line and for the outline of a filled one.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from safefetch.extraction.html.table import Numbers

TICK, CROSS = "✓", "✗"
LONGEST_PATH = 2000

_FIGURES = {
    TICK: ((0.03 + 0.55j, 0.35 + 0.95j), (0.35 + 0.95j, 0.97 + 0.05j)),
    CROSS: ((0.03 + 0.03j, 0.97 + 0.97j), (0.97 + 0.03j, 0.03 + 0.97j)),
}
"""Each stroke's ends. A point is a complex number, and its imaginary part grows downwards."""
_NEAR = 0.2
_STEPS = np.linspace(0, 1, 9)
_COMMAND = re.compile(r"([MLHVCSQTAZ])([^MLHVCSQTAZ]*)", re.IGNORECASE)
_NUMBER = r"[\s,]*+([-+]?(?:[0-9]{1,9}+(?:\.[0-9]*+)?+|\.[0-9]++)(?:e-[0-9]++)?)"
_FLAG = r"[\s,]*+[01]"
_ARGUMENTS = {
    command: re.compile(_NUMBER * count)
    for commands, count in (("HV", 1), ("MLT", 2), ("SQ", 4), ("C", 6))
    for command in commands
} | {"A": re.compile(_NUMBER * 3 + _FLAG * 2 + _NUMBER * 2)}


def figure_of(path: str) -> str:
    """`TICK`, `CROSS` or nothing, for the `d` of an SVG path."""
    parts = _parts(path)
    if not 0 < len(parts) <= 4:
        return ""
    # The figure may stand in a ring or a box, whose one or two outlines are the largest parts.
    parts.sort(key=_size)
    for count in range(len(parts), max(len(parts) - 3, 0), -1):
        points = np.concatenate(parts[:count])
        if all(_surrounds(frame, points) for frame in parts[count:]) and (figure := _figure(points)):
            return figure
    return ""


def _parts(path: str) -> list[Numbers]:
    """Points along each subpath. A curve counts as a straight line to its end."""
    corners: list[list[complex]] = []
    at = 0j
    for command, text in _COMMAND.findall(path):
        kind = command.upper()
        if kind == "Z":
            if corners:
                corners[-1].append(at := corners[-1][0])
            continue
        position = 0
        while found := _ARGUMENTS[kind].match(text, position):
            origin, last = at if command.islower() else 0j, float(found.groups()[-1])
            if kind == "H":
                at = complex(origin.real + last, at.imag)
            elif kind == "V":
                at = complex(at.real, origin.imag + last)
            else:
                at = origin + complex(float(found.groups()[-2]), last)
            if not corners or (kind == "M" and not position):
                corners.append([])
            corners[-1].append(at)
            position = found.end()
    return [_along(list(pairwise(part))) for part in corners if len(part) > 1]


def _along(strokes: Sequence[tuple[complex, complex]]) -> Numbers:
    ends = np.array(strokes)
    points: Numbers = (ends[:, :1] + (ends[:, 1:] - ends[:, :1]) * _STEPS).ravel()
    return points


def _size(points: Numbers) -> float:
    return float(max(np.ptp(points.real), np.ptp(points.imag)))


def _surrounds(frame: Numbers, points: Numbers) -> bool:
    """A ring of two arcs counts as one straight line, so only sizes and middles are compared."""
    size = _size(frame)
    return size > _size(points) > size / 4 and abs(_middle(frame) - _middle(points)) < size / 8


def _middle(points: Numbers) -> complex:
    return complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2


def _figure(points: Numbers) -> str:
    width, height = np.ptp(points.real), np.ptp(points.imag)
    if not 0.8 * height < width < 1.9 * height:
        return ""
    scaled = (points.real - points.real.min()) / width + 1j * (points.imag - points.imag.min()) / height
    for figure, strokes in _FIGURES.items():
        distances = np.abs(scaled[:, None] - _along(strokes))
        if max(distances.min(axis=0).max(), distances.min(axis=1).max()) < _NEAR:
            return figure
    return ""
