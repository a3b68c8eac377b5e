"""Numbers, lengths, angles and times, with `calc()` and the other maths functions."""

import math
import re
from collections.abc import Callable
from functools import lru_cache

from safefetch.extraction.css.budget import check_nesting

SCREEN_WIDTH = 1280.0
SCREEN_HEIGHT = 800.0
DEFAULT_FONT = 16.0

_HUGE = 2.0**25  # Where browsers clamp infinity.
_SCREEN = {"w": 12.8, "i": 12.8, "max": 12.8, "h": 8.0, "b": 8.0, "min": 8.0}
_UNITS = {
    "length": {"px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "cm": 37.8, "mm": 3.78, "q": 0.945}
    | {kind + axis: size for kind in ("v", "sv", "lv", "dv", "cq") for axis, size in _SCREEN.items()},
    "angle": {"deg": 1.0, "grad": 0.9, "rad": 180 / math.pi, "turn": 360.0},
    "time": {"s": 1.0, "ms": 0.001},
    "resolution": {"dppx": 1.0, "x": 1.0, "dpi": 1 / 96, "dpcm": 2.54 / 96},
    "number": {},
}
_FONT_UNITS = {"em": 1.0, "ex": 0.5, "ch": 0.5, "cap": 0.7, "ic": 1.0, "lh": 1.2}
_CONSTANTS = {"pi": math.pi, "e": math.e, "infinity": math.inf, "-infinity": -math.inf, "nan": math.nan}
_SAME_UNIT: dict[str, Callable[..., float]] = {
    "": lambda x: x,
    "calc": lambda x: x,
    "-webkit-calc": lambda x: x,
    "min": lambda *xs: min(xs),
    "max": lambda *xs: max(xs),
    "clamp": lambda low, x, high: max(low, min(x, high)),
    "abs": abs,
    "hypot": math.hypot,
    "mod": lambda x, y: x % y,
    "rem": math.fmod,
    "round": lambda x, step=1: math.floor(x / step + 0.5) * step,
    "round-up": lambda x, step=1: math.ceil(x / step) * step,
    "round-down": lambda x, step=1: math.floor(x / step) * step,
    "round-to-zero": lambda x, step=1: math.trunc(x / step) * step,
}
_NO_UNIT: dict[str, Callable[..., float]] = {
    "sign": lambda x: (x > 0) - (x < 0),
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "sqrt", "pow", "exp", "log")},
}
_NUMBER = re.compile(r"([-+]?(?:[0-9]*\.[0-9]+|[0-9]++)(?:e[-+]?[0-9]++)?)([a-z]*+|%)")
_TOKEN = re.compile(r"[-+]?[0-9.]++(?:e[-+]?[0-9]++)?[a-z%]*+|[-a-z]*+\(|-?[a-z]++|(?<= )[-+] |[^ ]")
_PIXELS = re.compile(r"0|(-?[0-9]{1,6})px")
_ROUNDING = re.compile(r"round\( ?(?:nearest|(up|down|to-zero)) ?,")

Quantity = tuple[float, int]
"""A value, and the power of its unit: 0 for a plain number, 1 for a length."""


class _Calculation:
    """Recursive descent over one expression. Whatever CSS rejects raises ValueError."""

    def __init__(self, text: str, kind: str, percent: float | None, em: float, rem: float) -> None:
        if "round(" in text:
            text = _ROUNDING.sub(lambda match: f"round-{match[1]}(" if match[1] else "round(", text)
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._kind, self._percent, self._em, self._rem = kind, percent, em, rem

    def result(self) -> Quantity:
        value = self._term(0)
        if self._tokens != [""]:
            raise ValueError
        return value

    def _sum(self, depth: int) -> Quantity:
        value, power = self._product(depth)
        while self._tokens[-1] in ("+ ", "- "):
            sign = 1 if self._tokens.pop() == "+ " else -1
            other, other_power = self._product(depth)
            if other_power != power:
                raise ValueError
            value += sign * other
        return value, power

    def _product(self, depth: int) -> Quantity:
        value, power = self._term(depth)
        while self._tokens[-1] in ("*", "/"):
            dividing = self._tokens.pop() == "/"
            other, other_power = self._term(depth)
            value *= (1 / other if other else math.inf) if dividing else other
            power += -other_power if dividing else other_power
        return value, power

    def _term(self, depth: int) -> Quantity:
        token = self._tokens.pop()
        if token.endswith("(") and (depth or token != "("):
            return self._function(token[:-1], depth + 1)
        if depth and token in _CONSTANTS:
            return _CONSTANTS[token], 0
        match = _NUMBER.fullmatch(token)
        if match is None:
            raise ValueError
        value, unit = float(match[1]), match[2]
        if not unit:
            return value, 0
        if unit == "%" and self._percent is not None:
            return value * self._percent / 100, int(self._kind != "number")
        if unit in _UNITS[self._kind]:
            return value * _UNITS[self._kind][unit], 1
        if depth and unit in _UNITS["angle"]:
            return math.radians(value * _UNITS["angle"][unit]), 0
        if (depth or self._kind == "length") and unit.removeprefix("r") in _FONT_UNITS:
            return value * _FONT_UNITS[unit.removeprefix("r")] * (
                self._rem if unit[0] == "r" else self._em
            ), 1
        if depth and unit in _UNITS["length"]:
            return value * _UNITS["length"][unit], 1
        raise ValueError

    def _function(self, name: str, depth: int) -> Quantity:
        check_nesting(depth)
        arguments = [self._sum(depth)]
        while (token := self._tokens.pop()) == ",":
            arguments.append(self._sum(depth))
        values, powers = zip(*arguments, strict=True)
        if token != ")" or len(set(powers)) > 1:
            raise ValueError
        if name in _NO_UNIT:
            return _NO_UNIT[name](*values), 0
        return _SAME_UNIT[name](*values), powers[0]


@lru_cache(maxsize=4096)
def quantity(
    text: str, kind: str, percent: float | None = None, em: float = DEFAULT_FONT, rem: float = DEFAULT_FONT
) -> float | None:
    """The value in px, degrees, seconds or dppx, or None if it is not of this kind.

    `percent` is what 100% stands for, where percentages are allowed.
    """
    if kind == "length" and (pixels := _PIXELS.fullmatch(text)):
        return float(pixels[1] or 0)
    try:
        value, power = _Calculation(text, kind, percent, em, rem).result()
    except (ValueError, LookupError, TypeError, ArithmeticError):
        return None
    bare_zero = value == 0 and "(" not in text and kind in ("length", "angle")
    if power != (kind != "number") and not bare_zero:
        return None
    return 0.0 if math.isnan(value) else max(-_HUGE, min(value, _HUGE))


def length(
    text: str, percent: float = 100.0, em: float = DEFAULT_FONT, rem: float = DEFAULT_FONT
) -> float | None:
    return quantity(text, "length", percent, em, rem)


def ratio(text: str) -> float | None:
    """A number, or a percentage of one."""
    return quantity(text, "number", 1.0)
