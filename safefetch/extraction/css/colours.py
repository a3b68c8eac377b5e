"""Every way to write a colour, as sRGB, and how far apart two colours look."""

import colorsys
import math
import re
from functools import lru_cache

from tinycss2.color4 import parse_color

from safefetch.extraction.css.quantities import quantity, ratio
from safefetch.extraction.css.syntax import call, split, words

Colour = tuple[float, float, float, float]
"""Red, green, blue and alpha, each from 0 to 1."""

BLACK: Colour = (0.0, 0.0, 0.0, 1.0)
WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
TRANSPARENT: Colour = (0.0, 0.0, 0.0, 0.0)

_LUMA = (0.3, 0.59, 0.11)
# The colour under light and under dark `color-scheme`.
_SYSTEM = {
    name: pair
    for names, pair in {
        "canvas window background appworkspace menu scrollbar infobackground activecaption inactivecaption": (
            "#fff",
            "#121212",
        ),
        "canvastext windowtext menutext infotext captiontext fieldtext buttontext buttonborder activeborder"
        " inactiveborder windowframe threeddarkshadow threedhighlight threedlightshadow threedshadow": (
            "#000",
            "#fff",
        ),
        "field": ("#fff", "#3b3b3b"),
        "buttonface buttonhighlight buttonshadow threedface": ("#efefef", "#6b6b6b"),
        "linktext visitedtext activetext -webkit-link": ("#00e", "#9e9eff"),
        "highlight selecteditem accentcolor": ("#1967d2", "#99c8ff"),
        "highlighttext selecteditemtext accentcolortext": ("#fff", "#3b3b3b"),
        "graytext inactivecaptiontext": ("gray", "gray"),
        "mark": ("yellow", "yellow"),
        "marktext": ("#000", "#000"),
    }.items()
    for name in names.split()
}
_LINEAR_FROM_XYZ = {
    "xyz-d65": ((3.2410, -1.5374, -0.4986), (-0.9692, 1.8760, 0.0416), (0.0556, -0.2040, 1.0570)),
    "xyz-d50": ((3.1341, -1.6174, -0.4907), (-0.9788, 1.9162, 0.0334), (0.0720, -0.2290, 1.4054)),
}
_XYZ_FOR = {"lab": "xyz-d50", "lch": "xyz-d50", "oklab": "xyz-d65", "oklch": "xyz-d65", "xyz": "xyz-d65"}
_FUNCTIONS = {"rgb", "rgba", "hsl", "hsla", "hwb", "lab", "lch", "oklab", "oklch", "color"}
_HEX = re.compile(r"#(?:[0-9a-f]{3}){1,2}")
_RGB = re.compile(r"rgba?\( ?([0-9]{1,3}), ?([0-9]{1,3}), ?([0-9]{1,3})(?:, ?([01]|0?\.[0-9]{1,9}))? ?\)")
_CHANNEL = re.compile(r"(?<![-\w.#])(?:alpha|[rgbhslwac])(?![-\w(])")


@lru_cache(maxsize=4096)
def colour(text: str, current: Colour = BLACK, dark: bool = False) -> Colour | None:
    """The colour that a lower-case value names, or None if it names none."""
    if text == "currentcolor":
        return current
    if text in _SYSTEM:
        return colour(_SYSTEM[text][dark])
    if _HEX.fullmatch(text):  # Most colours are these, and tinycss2 takes fifty times as long over one.
        red, green, blue = bytes.fromhex(
            text[1:] if len(text) == 7 else "".join(digit * 2 for digit in text[1:])
        )
        return red / 255, green / 255, blue / 255, 1.0
    if rgb := _RGB.fullmatch(text):
        return (
            clamp(int(rgb[1]) / 255),
            clamp(int(rgb[2]) / 255),
            clamp(int(rgb[3]) / 255),
            float(rgb[4] or 1),
        )
    function = call(text)
    if function is None:
        return _parse(text) if re.fullmatch(r"#?[a-z0-9]+", text) else None
    name, arguments = function
    if name == "light-dark":
        choices = split(arguments, ",")
        return colour(choices[dark], current, dark) if len(choices) == 2 else None
    if name == "color-mix":
        return _mix(split(arguments, ","), current, dark)
    if name not in _FUNCTIONS:
        return None
    parts = words(arguments.replace(",", " , ").replace("/", " / "))
    if parts[:1] == ["from"] and len(parts) > 2:
        origin = colour(parts[1], current, dark)
        if origin is None:
            return None
        channels = _channels(name, origin)
        parts = parts[2:] if "/" in parts else [*parts[2:], "/", "alpha"]
        parts = [_CHANNEL.sub(lambda match: f"{channels.get(match[0], 0):f}", part) for part in parts]
    return _parse(f"{name}({' '.join(map(_calculated, parts))})")


def _calculated(part: str) -> str:
    if "(" not in part:
        return part
    value = quantity(part, "number", 100.0)
    return "?" if value is None else f"{value:f}{'%' * ('%' in part)}"


def _channels(function: str, origin: Colour) -> dict[str, float]:
    """The keywords of a relative colour. The Lab family gets the lightness alone, as a grey."""
    red, green, blue, alpha = origin
    if function.startswith("rgb") or function == "color":
        top = 1 if function == "color" else 255
        return {"r": red * top, "g": green * top, "b": blue * top, "alpha": alpha}
    hue, light, saturation = colorsys.rgb_to_hls(red, green, blue)
    if function.startswith("h"):
        whiteness, blackness = min(origin[:3]) * 100, 100 - max(origin[:3]) * 100
        return {
            "h": hue * 360,
            "s": saturation * 100,
            "l": light * 100,
            "w": whiteness,
            "b": blackness,
            "alpha": alpha,
        }
    return {"l": light if function.startswith("ok") else light * 100, "alpha": alpha}


def _parse(text: str) -> Colour | None:
    try:
        parsed = parse_color(text)
        if parsed is None:
            return None
        parsed = parsed.to(
            "srgb" if parsed.space in ("hsl", "hwb") else _XYZ_FOR.get(parsed.space, parsed.space)
        )
        channels = list(parsed.coordinates)
    except (ValueError, ArithmeticError, AttributeError):  # tinycss2 on `color()` and on huge numbers
        return None
    if parsed.space in _LINEAR_FROM_XYZ:
        channels = [
            sum(a * b for a, b in zip(row, channels, strict=True)) for row in _LINEAR_FROM_XYZ[parsed.space]
        ]
    if parsed.space in _LINEAR_FROM_XYZ or parsed.space == "srgb-linear":
        channels = [12.92 * c if c <= 0.0031308 else 1.055 * c ** (1 / 2.4) - 0.055 for c in channels]
    # The wide-gamut RGB spaces are read as sRGB: they agree on greys, and nearly so elsewhere.
    red, green, blue = map(clamp, channels)
    return red, green, blue, clamp(parsed.alpha)


def _mix(arguments: list[str], current: Colour, dark: bool) -> Colour | None:
    """`color-mix()`, in sRGB whatever space it asks for."""
    colours: list[Colour] = []
    shares: list[float | None] = []
    for argument in arguments[arguments[0].startswith("in ") :]:
        parts = words(argument)
        colours += [found for part in parts if (found := colour(part, current, dark))]
        shares.append(next((share for part in parts if (share := ratio(part)) is not None), None))
    if len(colours) != 2 or len(shares) != 2:
        return None
    first = shares[0] if shares[0] is not None else 0.5 if shares[1] is None else 1 - shares[1]
    second = shares[1] if shares[1] is not None else 1 - first
    one, other = first * colours[0][3], second * colours[1][3]
    if min(one, other) < 0 or one + other == 0:
        return TRANSPARENT
    red, green, blue, _ = ((a * one + b * other) / (one + other) for a, b in zip(*colours, strict=True))
    return red, green, blue, (one + other) / max(first + second, 1)


def legacy_colour(text: str) -> str:
    """The CSS for a `color` or `bgcolor` attribute, by HTML's rules for a legacy colour value."""
    text = text.strip().lower()[:128]
    if text in ("", "transparent"):
        return ""
    if re.fullmatch(r"#[0-9a-f]{3}|[a-z]+", text) and text != "currentcolor" and _parse(text):
        return text
    digits = re.sub(r"[^0-9a-f]", "0", text.removeprefix("#"))
    size = max(1, math.ceil(len(digits) / 3))
    parts = [digits.ljust(size * 3, "0")[start : start + size][-8:] for start in (0, size, size * 2)]
    while len(parts[0]) > 2 and all(part[0] == "0" for part in parts):
        parts = [part[1:] for part in parts]
    return "#" + "".join(part[:2].rjust(2, "0") for part in parts)


def clamp(value: float) -> float:
    return max(0.0, min(value, 1.0))


def luma(colour: Colour) -> float:
    return colour[0] * _LUMA[0] + colour[1] * _LUMA[1] + colour[2] * _LUMA[2]


def over(top: Colour, bottom: Colour) -> Colour:
    """One colour painted on another, opaque one."""
    alpha = top[3]
    if alpha == 1:
        return top
    red, green, blue, _ = (a * alpha + b * (1 - alpha) for a, b in zip(top, bottom, strict=True))
    return red, green, blue, 1.0


def distance(one: Colour, other: Colour) -> float:
    """0 for the same colour and 1 for black on white. Unlike a WCAG ratio, it tells red from green."""
    return math.sqrt(sum(weight * (a - b) ** 2 for weight, a, b in zip(_LUMA, one, other, strict=False)))
