"""Tells which declarations could hide text. Most cannot, and that is what makes the cascade affordable.

A style is called ordinary if it gives dark text of a usual size on a light ground, well inside the view. A
declaration is called harmless if it keeps an ordinary style ordinary. So an element with an ordinary parent
and only harmless declarations is legible, and its style need not be computed unless a descendant's is.
Whatever is not listed here as harmless is assumed to be able to hide text.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

from safefetch.extraction.css.budget import MAX_LENGTH
from safefetch.extraction.css.colours import Colour, colour, luma
from safefetch.extraction.css.properties import (
    FONT_SIZES,
    PENDING,
    SIDES,
    SUBSTITUTION,
    Declarations,
    expand,
)
from safefetch.extraction.css.quantities import SCREEN_WIDTH, length, ratio
from safefetch.extraction.css.syntax import closing, words
from safefetch.extraction.html.visibility.clipping import SLIVER
from safefetch.extraction.html.visibility.geometry import Frame
from safefetch.extraction.html.visibility.paint import Paint
from safefetch.extraction.html.visibility.typography import Type

_DARK, _LIGHT = 0.6, 0.8
_SMALL_FONT, _SMALL_ROOT_FONT, _LARGE_FONT = 6.0, 9.5, 100.0
_SHIFT_ACROSS, _SHIFT_DOWN = 100.0, 300.0
_MOST_SUBSTITUTIONS = 24

_NEUTRAL = frozenset({"none", "auto", "normal", "visible", "inherit", "unset", "initial"})
_ALWAYS = frozenset(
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


def _is_dark(ink: Colour | None) -> bool:
    return ink is not None and ink[3] >= 0.8 and luma(ink) <= _DARK


def _is_light(ground: Colour | None) -> bool:
    return ground is not None and (ground[3] == 0 or luma(ground) >= _LIGHT)


def _is_legible_size(value: str) -> bool:
    value = FONT_SIZES.get(value, value)
    sizes = [
        length(value, em, em, rem) or 0.0
        for em, rem in ((_SMALL_FONT, _SMALL_ROOT_FONT), (_LARGE_FONT, _LARGE_FONT))
    ]
    return _SMALL_FONT <= sizes[0] <= _LARGE_FONT and sizes[1] >= sizes[0]


def _has_room(value: str) -> bool:
    size = length(value, SCREEN_WIDTH)
    return size is None or size > SLIVER


def _shifts_less_than(most: float) -> Callable[[str], bool]:
    return lambda value: 0 <= (length(value, SCREEN_WIDTH) or 0.0) < most


_TESTS: dict[str, Callable[[str], bool]] = {
    "color": lambda value: value == "currentcolor" or _is_dark(colour(value)),
    "background-color": lambda value: _is_light(colour(value)),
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
        edge + side: _shifts_less_than(_SHIFT_ACROSS if side in ("left", "right") else _SHIFT_DOWN)
        for edge in ("", "margin-", "padding-")
        for side in SIDES
        if edge + side not in _ALWAYS
    },
}


@lru_cache(maxsize=4096)
def _is_harmless(name: str, value: str) -> bool:
    if name == "display":
        return not value.startswith(("none", "table-column", "revert"))
    if name.startswith("overflow") and value == "auto":
        return False
    return value in _NEUTRAL or value.startswith("revert") or (name in _TESTS and _TESTS[name](value))


class HidingTest:
    """Judges declarations on one page, whose variables may take any value that the page gives them."""

    def __init__(self) -> None:
        self._values: dict[str, set[str]] = defaultdict(set)
        self._judged: dict[str, bool] = {}

    def define(self, custom: Declarations) -> None:
        """Note values of custom properties. All must be known before the first judgement."""
        for name, value in custom.items():
            self._values[name].add(value)

    def can_hide(self, declared: Declarations) -> bool:
        for name, value in declared.items():
            if name in _ALWAYS:
                continue
            if value[:1] != PENDING:
                if not _is_harmless(name, value):
                    return True
                continue
            if value not in self._judged:
                self._judged[value] = self._could_hide_with_variables(value)
            if self._judged[value]:
                return True
        return False

    def _could_hide_with_variables(self, pending: str) -> bool:
        written, _, text = pending[1:].partition(":")
        texts = [text]
        for _ in range(_MOST_SUBSTITUTIONS):
            text = texts.pop()
            if len(text) > MAX_LENGTH:
                return True
            if match := SUBSTITUTION.search(text):
                end = closing(text, match.end())
                variable, comma, fallback = text[match.end() : end].partition(",")
                values = self._values.get(variable.strip(), ())
                if len(values) > _MOST_SUBSTITUTIONS or match[1].lower() == "env":
                    return True
                texts += [
                    f"{text[: match.start()]} {value} {text[end + 1 :]}"
                    for value in (*values, *[fallback] * len(comma))
                ]
            elif self.can_hide(expand(written, text)):
                return True
            if not texts:
                return False
        return True


def is_ordinary(font: Type, paint: Paint, frame: Frame) -> bool:
    """Dark text of a usual size on a light ground, well inside the view."""
    return (
        font.visible
        and not font.masked
        and _SMALL_FONT <= font.size <= _LARGE_FONT
        and _SMALL_ROOT_FONT <= font.root_size <= _LARGE_FONT
        and font.adjust * font.zoom * frame.scale >= 0.9
        and font.spacing >= -1
        and _is_dark(paint.text)
        and all(map(_is_light, paint.backdrop))
        and paint.opacity >= 0.9
        and not (paint.tones or paint.dark or paint.in_svg)
        and (paint.blend, paint.text_fill) == ("normal", "currentcolor")
        and not (frame.spilled or frame.squeezes or frame.indent)
        and 0 <= frame.x <= frame.right - 3 * _SHIFT_ACROSS
        and 0 <= frame.y <= frame.bottom - 2 * _SHIFT_DOWN
    )
