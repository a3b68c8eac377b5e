"""The shapes of one slide, from the back to the front: what lies behind a text, and whether it is in view.

No text is laid out. Its place is estimated from its box and its size of type, and sampled at a few points.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from safefetch.extraction.formats.office.ink import Fill, extremes, is_opaque, painted
from safefetch.text.cancellation import checkpoint

_MOST_LAYERS = 24
_LETTER_WIDTH, _LINE_HEIGHT = 0.45, 1.15  # times the size of the type, and on the low side
_ACROSS, _DOWN = np.meshgrid((0.03, 0.25, 0.5, 0.75, 0.97), (0.3, 0.7))
_TEXT_INSET = 4.0


class Box(NamedTuple):
    """In points."""

    left: float
    top: float
    width: float
    height: float

    def contains(self, other: "Box", leeway: float) -> bool:
        left, top = other.left - self.left, other.top - self.top
        return min(left, top, self.width - left - other.width, self.height - top - other.height) >= -leeway

    def turned(self, degrees: float) -> "Box":
        """The box around this one, once it is turned about its centre."""
        cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
        width, height = self.width * cos + self.height * sin, self.width * sin + self.height * cos
        return Box(self.left + (self.width - width) / 2, self.top + (self.height - height) / 2, width, height)


@dataclass(eq=False)
class Layer:
    box: Box
    paint: Callable[[], Fill]
    """It is called only if text lies on the layer or under it, since it may decode a picture."""
    solid: float
    """The share of the box's width and height, about its centre, that the shape is sure to fill."""

    @cached_property
    def fill(self) -> Fill:
        return self.paint()


class Paragraph(NamedTuple):
    characters: int
    lines: int
    size: float
    alignment: float = 0.0
    """0 at the left, and 1 at the right."""


def text_places(
    box: Box, paragraphs: Sequence[Paragraph], anchor: float, *, wraps: bool, fits: bool
) -> list[Box]:
    """Where each paragraph lies. `anchor` is 0 at the top of the box, and 1 at its bottom."""
    inset = min(_TEXT_INSET, box.width / 4, box.height / 4)
    room = box.width - 2 * inset
    widths, heights = [], []
    for paragraph in paragraphs:
        width = paragraph.characters * paragraph.size * _LETTER_WIDTH / paragraph.lines
        wrapped = math.ceil(width / max(room, paragraph.size, 1)) if wraps else 1
        widths.append(min(width, room) if wraps else width)
        heights.append(max(wrapped, 1) * paragraph.lines * paragraph.size * _LINE_HEIGHT)
    scale = min(1.0, box.height / (sum(heights) or 1)) if fits else 1.0
    top = box.top + inset + (box.height - 2 * inset - sum(heights) * scale) * anchor
    places = []
    for paragraph, width, height in zip(paragraphs, widths, heights, strict=True):
        places.append(
            Box(box.left + inset + (room - width) * paragraph.alignment, top, width, height * scale)
        )
        top += height * scale
    return places


class Scene:
    def __init__(self, slide: Box, background: Callable[[], Fill], layers: Sequence[Layer]) -> None:
        self.slide, self._background, self.layers = slide, background, layers
        boxes = np.array([layer.box for layer in layers], float).reshape(-1, 4)
        self._halves = boxes[:, 2:] / 2
        self._centres = boxes[:, :2] + self._halves
        self._solid = np.array([layer.solid for layer in layers], float)

    def behind(self, place: Box, depth: int, *, with_own: bool = True) -> Fill:
        """What shows behind the parts of `place` that are in view, for text on the layer at `depth`.

        It is empty if all of the place is off the slide or covered. No text stands out against that.
        A table paints its cells itself, and so asks without its own layer.
        """
        checkpoint()
        spots = np.stack(
            (place.left + _ACROSS.ravel() * place.width, place.top + _DOWN.ravel() * place.height), 1
        )
        spots = spots[((spots >= 0) & (spots <= self.slide[2:])).all(1)]
        # 0 at a layer's centre, and 1 at the edge of its box.
        reach = (np.abs(spots[:, None] - self._centres) / np.maximum(self._halves, 1e-6)).max(2)
        if not with_own:
            reach[:, depth] = np.inf
        kinds = {
            (tuple(np.flatnonzero(row <= 1).tolist()), tuple(np.flatnonzero(row < self._solid).tolist()))
            for row in reach
        }
        return extremes(colour for near, within in kinds for colour in self._at(near, set(within), depth))

    def _at(self, near: Sequence[int], within: set[int], depth: int) -> Fill:
        if any(
            index > depth and is_opaque(self.layers[index].fill) for index in sorted(within)[-_MOST_LAYERS:]
        ):
            return ()
        under: list[int] = []
        for index in [index for index in near if index <= depth][: -_MOST_LAYERS - 1 : -1]:
            under.append(index)
            if (index in within or index == depth) and is_opaque(self.layers[index].fill):
                shown = self.layers[index].fill
                break
        else:
            shown = self._background()
        for index in reversed(under):
            covered = painted(self.layers[index].fill, shown)
            shown = covered if index in within or index == depth else extremes((*covered, *shown))
        return shown


def solid_share(shape: str, degrees: float) -> float:
    """How much of its box a shape with this name fills. Nothing is sure of one that is tilted."""
    if 1 < degrees % 90 < 89:
        return 0.0
    if shape in (
        "rect",
        "rectangle",
        "roundRect",
        "round-rectangle",
        "flowChartProcess",
        "ooxml-rect",
        "ooxml-roundRect",
    ):
        return 1.0
    return 0.7 if shape in ("ellipse", "circle", "ooxml-ellipse") else 0.0
