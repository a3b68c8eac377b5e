"""The properties that can hide text or change its meaning: their grammars, and shorthands as longhands.

Grammars matter. A browser ignores the second half of `display: none; display: nonsense`, and so must we.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from safefetch.extraction.css.colours import colour
from safefetch.extraction.css.quantities import length, quantity, ratio
from safefetch.extraction.css.syntax import INVALID, call, fold, split, words
from safefetch.extraction.css.transforms import matrix

Declarations = dict[str, str]
Grammar = Callable[[str], bool]

KEYWORDS = frozenset({"inherit", "initial", "unset", "revert", "revert-layer"})
PENDING = "\0"
"""Starts a value that waits for its variables. The property as written, a colon and the value follow."""
SUBSTITUTION = re.compile(r"(?<![-\w])(var|env)\(", re.I)
SIDES = ("top", "right", "bottom", "left")
FONT_SIZES = {
    "xx-small": "9px",
    "x-small": "10px",
    "small": "13px",
    "medium": "16px",
    "large": "18px",
    "x-large": "24px",
    "xx-large": "32px",
    "xxx-large": "48px",
    "smaller": "83%",
    "larger": "120%",
    "math": "100%",
}


def _one_of(pattern: str) -> Grammar:
    return lambda value: re.fullmatch(pattern, value) is not None


def _length(keywords: str, *, signed: bool = True) -> Grammar:
    def accepts(value: str) -> bool:
        size = length(value)
        if size is None:
            return re.fullmatch(keywords, value) is not None
        return signed or value[0] != "-" or size == 0

    return accepts


def _is_colour(value: str) -> bool:
    return colour(value) is not None


def _is_ratio(value: str) -> bool:
    return ratio(value) is not None


def _none_or(accepts: Grammar, most: int = 99) -> Grammar:
    return lambda value: value == "none" or (len(words(value)) <= most and all(map(accepts, words(value))))


def _is_filter(value: str) -> bool:
    name, argument = call(value) or ("", "")
    if name in ("opacity", "brightness", "contrast", "invert", "grayscale", "saturate", "sepia"):
        return not argument or (_is_ratio(argument) and argument[0] != "-")
    return name in ("blur", "drop-shadow", "hue-rotate", "url")


def _is_image(value: str) -> bool:
    return value == "none" or bool(re.match(r"(url|paint|[-a-z]*(gradient|image-set|cross-fade))\(", value))


def _anything(value: str) -> bool:
    return True


_SIZE = _length(r"auto|none|stretch|-webkit-fill-available|(-webkit-)?(min|max|fit)-content", signed=False)
_BOXES = r"(content|padding|border|margin|fill|stroke|view)-box"
_GRAMMARS: dict[str, Grammar] = {
    "display": _one_of(
        r"none|contents|inline-(block|table|flex|grid)|-webkit-(inline-)?(box|flex)|ruby-text"
        r"|table-((row|header|footer|column)-group|row|cell|column|caption)"
        r"|(block|inline)( (flow|flow-root|table|flex|grid|ruby|math))?( list-item)?"
        r"|(flow|flow-root|table|flex|grid|ruby|math|list-item)( (block|inline))?"
    ),
    "visibility": _one_of("visible|hidden|collapse"),
    "content-visibility": _one_of("visible|hidden|auto"),
    "backface-visibility": _one_of("visible|hidden"),
    "transform-style": _one_of("flat|preserve-3d"),
    "position": _one_of("static|relative|absolute|fixed|sticky"),
    "float": _one_of("none|left|right|inline-start|inline-end"),
    "box-sizing": _one_of("content-box|border-box"),
    "contain": _none_or(_one_of("strict|content|size|inline-size|layout|style|paint")),
    "container-type": _one_of("normal|(size|inline-size|scroll-state)( [-a-z]+)?"),
    "text-security": _one_of("none|disc|circle|square"),
    "mix-blend-mode": _one_of(
        "normal|multiply|screen|overlay|darken|lighten|color(-dodge|-burn)?|(hard|soft)-light|difference"
        "|exclusion|hue|saturation|luminosity|plus-lighter"
    ),
    **dict.fromkeys(("overflow-x", "overflow-y"), _one_of("visible|hidden|clip|scroll|auto|overlay")),
    **dict.fromkeys(("opacity", "fill-opacity", "flex-grow"), _is_ratio),
    **dict.fromkeys(("color", "background-color", "text-fill-color", "text-stroke-color"), _is_colour),
    **dict.fromkeys(("fill", "stroke"), lambda value: _is_colour(value) or _is_image(value)),
    **dict.fromkeys(("background-image", "mask-image"), lambda value: all(map(_is_image, split(value, ",")))),
    "background-clip": lambda value: all(map(_one_of(f"text|{_BOXES}"), split(value, ","))),
    "font-size": _length("|".join(FONT_SIZES), signed=False),
    "font-size-adjust": lambda value: value == "none" or _is_ratio(value),
    "line-height": lambda value: _is_ratio(value) or _length("normal", signed=False)(value),
    "letter-spacing": _length("normal"),
    "text-stroke-width": _length("thin|medium|thick", signed=False),
    "text-indent": lambda value: all(map(_length("hanging|each-line"), words(value))),
    "zoom": lambda value: value == "normal" or (_is_ratio(value) and value[0] != "-"),
    "filter": _none_or(_is_filter),
    "transform": lambda value: matrix(value) is not None,
    "scale": _none_or(_is_ratio, 3),
    "translate": _none_or(_length(""), 3),
    "rotate": lambda value: value == "none" or any(quantity(w, "angle") is not None for w in words(value)),
    "clip": _one_of(r"auto|rect\(.*\)"),
    "clip-path": _none_or(
        _one_of(rf"{_BOXES}|(inset|circle|ellipse|polygon|path|rect|xywh|shape|url)\(.*\)"), 2
    ),
    "flex-basis": _SIZE,
    **{limit + axis: _SIZE for limit in ("", "min-", "max-") for axis in ("width", "height")},
    **{edge + side: _length("auto") for edge in ("", "margin-") for side in SIDES},
    **{f"padding-{side}": _length("", signed=False) for side in SIDES},
    # These cannot undo a concealment by being invalid in a way that their readers would miss.
    **dict.fromkeys(("text-shadow", "color-scheme", "mask-size", "background-size"), _anything),
    **dict.fromkeys(("grid-template-rows", "grid-template-columns", "transition"), _anything),
    **dict.fromkeys(("box-shadow", "border-image-slice", "animation-timeline"), _anything),
    "border-image-source": _is_image,
    # These hide nothing, but they change what text means.
    **dict.fromkeys(("text-decoration-line", "vertical-align", "white-space"), _anything),
    **{
        f"animation-{part}": _anything
        for part in ("name", "duration", "delay", "iteration-count", "direction", "fill-mode", "play-state")
    },
}


def _edges(*names: str) -> tuple[tuple[str, ...], Callable[[str], list[str] | None]]:
    """A shorthand of two or four values, where a missing one repeats its opposite."""

    def read(value: str) -> list[str] | None:
        parts = words(value)
        while len(parts) < len(names):
            parts.append(parts[max(0, len(parts) - 2)])
        return parts if len(parts) == len(names) else None

    return names, read


_LAYER_WORD = _length(
    rf"{_BOXES}|text|top|right|bottom|left|center|(no-)?repeat(-[xy])?|space|round|scroll|fixed|local"
    r"|cover|contain|auto|/|,|alpha|luminance|match-source|add|subtract|intersect|exclude|no-clip"
)


def _layers(value: str) -> list[str] | None:
    """The images, size, colour and clip of `background` or `mask`."""
    parts = words(value.replace(",", " , ").replace("/", " / "))
    images, colours = list(filter(_is_image, parts)), list(filter(_is_colour, parts))
    if len(colours) > 1 or not all(part in images or part in colours or _LAYER_WORD(part) for part in parts):
        return None
    size = " ".join(parts[parts.index("/") + 1 :][:2]) if "/" in parts else "auto"
    return [
        ",".join(images) or "none",
        size,
        *(colours or ["transparent"]),
        "text" if "text" in parts else "border-box",
    ]


def _font(value: str) -> list[str] | None:
    if re.fullmatch("caption|icon|menu|message-box|small-caption|status-bar", value):
        return ["13px", "normal"]
    parts = words(value.replace("/", " / ").replace('"', ' "'))
    for index, part in enumerate(parts):
        if _GRAMMARS["font-size"](part):
            rest = parts[index + 1 :]
            height, family = (rest[1:2], rest[2:]) if rest[:1] == ["/"] else (["normal"], rest)
            return [part, *height] if family else None
        if not re.fullmatch(
            r"normal|italic|oblique|small-caps|bold(er)?|lighter|[-a-z]*(condensed|expanded)|[-.\d]+(deg)?",
            part,
        ):
            break
    return None


def _stroke(value: str) -> list[str]:
    widths = [part for part in words(value) if not _is_colour(part)]
    return [" ".join(widths) or "0", next(filter(_is_colour, words(value)), "currentcolor")]


def _border_image(value: str) -> list[str]:
    parts = words(value.replace("fill/", "fill /"))
    return [next(filter(_is_image, parts), "none"), "fill" if "fill" in parts else "none"]


def _flex(value: str) -> list[str]:
    parts = words({"none": "0 0 auto", "auto": "1 1 auto"}.get(value, value))
    has_basis = len(parts) == 3 or quantity(parts[-1], "number") is None
    return [parts[0] if quantity(parts[0], "number") is not None else "1", parts[-1] if has_basis else "auto"]


_ANIMATION_WORDS = {
    "iteration-count": r"infinite|[.\d]+",
    "direction": "normal|reverse|alternate(-reverse)?",
    "fill-mode": "forwards|backwards|both",
    "play-state": "running|paused",
}
_ANIMATION_PARTS = ("name", "duration", "delay", *_ANIMATION_WORDS, "timeline")


def _animation(value: str) -> list[str]:
    animations = []
    for animation in split(value, ","):
        found: dict[str, str] = {}
        for word in words(animation):
            if quantity(word, "time") is not None:
                found["delay" if "duration" in found else "duration"] = word
            elif not re.fullmatch(r"linear|ease(-in)?(-out)?|step-(start|end)|none|.*\)", word):
                found[
                    next((p for p, known in _ANIMATION_WORDS.items() if re.fullmatch(known, word)), "name")
                ] = word
        animations.append(found)
    return [",".join(found.get(part, "none") for found in animations) for part in _ANIMATION_PARTS]


_SHORTHANDS: dict[str, tuple[tuple[str, ...], Callable[[str], list[str] | None]]] = {
    "all": (tuple(_GRAMMARS), lambda value: None),
    "animation": (tuple(f"animation-{part}" for part in _ANIMATION_PARTS), _animation),
    "border-image": (("border-image-source", "border-image-slice"), _border_image),
    "background": (("background-image", "background-size", "background-color", "background-clip"), _layers),
    "container": (("container-type",), lambda value: [value.partition("/")[2].strip() or "normal"]),
    "flex": (("flex-grow", "flex-basis"), _flex),
    "font": (("font-size", "line-height"), _font),
    "mask": (("mask-image", "mask-size"), _layers),
    "overflow": _edges("overflow-x", "overflow-y"),
    "text-stroke": (("text-stroke-width", "text-stroke-color"), _stroke),
}
# Logical properties, as in horizontal left-to-right text.
_ALIASES = {
    "transition-property": "transition",
    "text-decoration": "text-decoration-line",
    "overflow-inline": "overflow-x",
    "overflow-block": "overflow-y",
}
for _limit in ("", "min-", "max-"):
    _ALIASES |= {f"{_limit}inline-size": f"{_limit}width", f"{_limit}block-size": f"{_limit}height"}
for _box, _prefix in (("inset", ""), ("margin", "margin-"), ("padding", "padding-")):
    _SHORTHANDS[_box] = _edges(*(_prefix + side for side in SIDES))
    for _axis, _start, _end in (("inline", "left", "right"), ("block", "top", "bottom")):
        _SHORTHANDS[f"{_box}-{_axis}"] = _edges(_prefix + _start, _prefix + _end)
        _ALIASES |= {f"{_box}-{_axis}-start": _prefix + _start, f"{_box}-{_axis}-end": _prefix + _end}

_WEBKIT = re.compile(
    r"animation|mask|transform|transition|filter|opacity|clip-path|backface|background-[cs]|flex|box-"
)
_WEBKIT_ONLY = re.compile(r"text-(fill|stroke|security)")
PROPERTIES = (
    {name: name for name in (*_GRAMMARS, *_SHORTHANDS) if not _WEBKIT_ONLY.match(name)}
    | {f"-webkit-{n}": n for n in (*_GRAMMARS, *_SHORTHANDS) if _WEBKIT.match(n) or _WEBKIT_ONLY.match(n)}
    | {"-webkit-margin-start": "margin-left", "-webkit-margin-before": "margin-top"}
    | _ALIASES
)
"""Each name that Chromium accepts, and ours for it."""

_UNKNOWABLE = re.compile(r"(?<![-\w])(?:if|attr|--[-\w]++)\(", re.I)
_AT_WORST = {
    "display": "none",
    "visibility": "hidden",
    "opacity": "0",
    "font-size": "0",
    "color": "transparent",
}
"""`if()`, `attr()` and custom functions are not evaluated. Where one could hide text, it is taken to."""
_QUIRKY_LENGTHS = re.compile(
    r"font-size|text-indent|letter-spacing|(m..-)?(width|height)|(margin|padding).*|top|right|bottom|left"
)


def longhands(name: str) -> tuple[str, ...]:
    return _SHORTHANDS[name][0] if name in _SHORTHANDS else (name,)


@lru_cache(maxsize=4096)
def expand(name: str, value: str, quirks: bool = False) -> Declarations:
    """The longhands that one declaration sets: none if it is invalid. The result is shared."""
    value = fold(value)
    if "(" in value:
        if name in _AT_WORST and _UNKNOWABLE.search(value):
            return {name: _AT_WORST[name]}
        if SUBSTITUTION.search(value):
            return dict.fromkeys(longhands(name), f"{PENDING}{name}:{value}")
    value = value.lower()
    if value in KEYWORDS:
        return dict.fromkeys(longhands(name), value)
    if not value or "!" in value or INVALID in value:
        return {}
    # The Quirks Mode standard lets old pages leave out `px` and `#`.
    if quirks and _QUIRKY_LENGTHS.fullmatch(name):
        value = " ".join(word + "px" * bool(re.fullmatch(r"[-+.\d]+", word)) for word in words(value))
    elif quirks and name in ("color", "background-color") and re.fullmatch(r"([0-9a-f]{3}){1,2}", value):
        value = "#" + value
    if name not in _SHORTHANDS:
        return {name: value} if _GRAMMARS[name](value) else {}
    names, read = _SHORTHANDS[name]
    found = dict(zip(names, read(value) or (), strict=False))
    return found if all(_GRAMMARS[longhand](part) for longhand, part in found.items()) else {}


def is_supported(name: str, value: str) -> bool | None:
    """Whether Chromium accepts a declaration, or None for a property that is not followed here."""
    return bool(expand(PROPERTIES[name], value)) if name in PROPERTIES else None
