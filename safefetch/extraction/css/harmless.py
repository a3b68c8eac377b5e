"""Tells which declarations could hide text. Most cannot, and that is what makes the cascade affordable.

A style is called ordinary if it gives dark text of a usual size on a light ground, well inside the view. A
declaration is called harmless if it keeps an ordinary style ordinary. So an element with an ordinary parent
and only harmless declarations is legible, and its style need not be computed unless a descendant's is.
Whatever is not listed here as harmless is assumed to be able to hide text.
"""

from collections.abc import Callable
from functools import lru_cache

from safefetch.extraction.css.colours import Colour, colour, luma
from safefetch.extraction.css.properties import FONT_SIZES, SIDES
from safefetch.extraction.css.quantities import SCREEN_WIDTH, length, ratio
from safefetch.extraction.css.syntax import words

SLIVER = 3.0
"""No letter can be read through an opening this many pixels across."""
_DARK, _LIGHT = 0.6, 0.8
SMALL_FONT, SMALL_ROOT_FONT, LARGE_FONT = 6.0, 9.5, 100.0
SHIFT_ACROSS, SHIFT_DOWN = 100.0, 300.0

_NEUTRAL = frozenset({"none", "auto", "normal", "visible", "inherit", "unset", "initial"})
ALWAYS_HARMLESS = frozenset(
    words(
        "position float box-sizing flex-grow flex-basis transition container-type transform-style"
        " line-height min-width min-height background-size background-clip mask-size fill fill-opacity"
        " stroke text-shadow text-stroke-width text-stroke-color animation-duration animation-delay"
        " animation-iteration-count animation-direction animation-fill-mode animation-play-state"
        " margin-bottom padding-right padding-bottom animation-timeline border-image-source"
        " text-decoration-line vertical-align white-space"
    )
)
"""These hide text only together with a declaration that is not harmless, on the element or on an ancestor."""


def is_dark(ink: Colour | None) -> bool:
    return ink is not None and ink[3] >= 0.8 and luma(ink) <= _DARK


def is_light(ground: Colour | None) -> bool:
    return ground is not None and (ground[3] == 0 or luma(ground) >= _LIGHT)


def _is_legible_size(value: str) -> bool:
    value = FONT_SIZES.get(value, value)
    sizes = [
        length(value, em, em, rem) or 0.0
        for em, rem in ((SMALL_FONT, SMALL_ROOT_FONT), (LARGE_FONT, LARGE_FONT))
    ]
    return SMALL_FONT <= sizes[0] <= LARGE_FONT and sizes[1] >= sizes[0]


def _has_room(value: str) -> bool:
    size = length(value, SCREEN_WIDTH)
    return size is None or size > SLIVER


def _shifts_less_than(most: float) -> Callable[[str], bool]:
    return lambda value: 0 <= (length(value, SCREEN_WIDTH) or 0.0) < most


_TESTS: dict[str, Callable[[str], bool]] = {
    "color": lambda value: value == "currentcolor" or is_dark(colour(value)),
    "background-color": lambda value: is_light(colour(value)),
    "background-image": lambda value: "gradient" not in value,
    "border-image-slice": lambda value: "fill" not in value,
    "box-shadow": lambda value: "inset" not in value,
    "opacity": lambda value: (ratio(value) or 0.0) >= 1,
    "font-size": _is_legible_size,
    "letter-spacing": lambda value: (length(value) or 0.0) >= -0.5,
    **dict.fromkeys(("width", "height", "max-width", "max-height"), _has_room),
    "text-indent": lambda value: length(value) == 0,
    **dict.fromkeys(
        ("grid-template-rows", "grid-template-columns"), lambda value: value not in ("0", "0fr", "0px")
    ),
    **{
        edge + side: _shifts_less_than(SHIFT_ACROSS if side in ("left", "right") else SHIFT_DOWN)
        for edge in ("", "margin-", "padding-")
        for side in SIDES
        if edge + side not in ALWAYS_HARMLESS
    },
}


@lru_cache(maxsize=4096)
def is_harmless(name: str, value: str) -> bool:
    if name == "display":
        return not value.startswith(("none", "table-column", "revert"))
    if name.startswith("overflow") and value == "auto":
        return False
    return value in _NEUTRAL or value.startswith("revert") or (name in _TESTS and _TESTS[name](value))
