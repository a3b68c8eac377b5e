"""`@media`, `@supports` and `@container` conditions, for a desktop browser in light mode with scripts on."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

from safefetch.extraction.css.budget import check_length
from safefetch.extraction.css.properties import is_supported
from safefetch.extraction.css.quantities import SCREEN_HEIGHT, SCREEN_WIDTH, quantity
from safefetch.extraction.css.selectors import is_valid
from safefetch.extraction.css.syntax import call, fold, split, words

Test = Callable[[str, str], bool | None]
"""Judges one function or bracketed feature. None means unknown, which `not` leaves unknown."""

_DISCRETE = {
    "orientation": "landscape",
    "hover": "hover",
    "any-hover": "hover",
    "pointer": "fine",
    "any-pointer": "fine",
    "prefers-color-scheme": "light",
    "prefers-contrast": "no-preference",
    "prefers-reduced-motion": "no-preference",
    "prefers-reduced-transparency": "no-preference",
    "forced-colors": "none",
    "scripting": "enabled",
    "update": "fast",
    "display-mode": "browser",
    "color-gamut": "srgb",
    "dynamic-range": "standard",
    "device-posture": "continuous",
    "overflow-block": "scroll",
    "overflow-inline": "scroll",
}
_RANGES = {
    "height": (SCREEN_HEIGHT, "length"),
    "block-size": (SCREEN_HEIGHT, "length"),
    "aspect-ratio": (SCREEN_WIDTH / SCREEN_HEIGHT, "number"),
    "resolution": (1.0, "resolution"),
    "color": (8.0, "number"),
    **dict.fromkeys(("pixel-ratio", "transform-3d", "horizontal-viewport-segments"), (1.0, "number")),
    **dict.fromkeys(("color-index", "monochrome", "grid"), (0.0, "number")),
}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_FEATURE = re.compile(r"(?:-webkit-)?(min-|max-)?(?:device-)?([a-z][-a-z0-9]*)")
_MEDIA_TYPE = re.compile(r"(?:(only|not) )?([-a-z]+)(?: and (.+))?")
# The first word of every family of properties that Chromium has.
_PROPERTY_FAMILY = re.compile(
    r"--|(-webkit-(?!touch-callout|overflow-scrolling|hyphens|backdrop))?(accent|align|anchor|animation|appearance"
    r"|aspect|backdrop|background|border|box|break|caption|caret|clear|clip|color|columns?|contain|container"
    r"|content|corner|counter|cursor|direction|empty|field|fill|flex|font|forced|gap|grid|hyphens|image|initial"
    r"|interpolate|isolation|justify|line|list|mask|math|object|offset|order|orphans|outline|overflow|overscroll"
    r"|page|paint|perspective|place|pointer|position|print|quotes|resize|row|ruby|scroll|scrollbar|shape|stroke"
    r"|tab|table|tap|text|touch|transform|transition|unicode|user|vertical|view|white|widows|will|word|writing|z)\b"
)


def _condition(text: str, test: Test) -> bool | None:
    parts = words(text)
    if len(parts) == 2 and parts[0] == "not":
        result = _condition(parts[1], test)
        return None if result is None else not result
    if len(parts) == 1:
        function = call(parts[0])
        if function is None:
            return None
        name, inside = function
        return (
            _condition(inside, test)
            if not name and re.match(r"\(|not |[-a-z]+\(", inside)
            else test(name, inside)
        )
    joiners = set(parts[1::2])
    if len(parts) % 2 == 0 or joiners not in ({"and"}, {"or"}):
        return None
    results = {_condition(part, test) for part in parts[::2]}
    decisive = joiners == {"or"}
    return decisive if decisive in results else None if None in results else not decisive


def _feature(text: str, width: float) -> bool | None:
    ranges = _RANGES | dict.fromkeys(("width", "inline-size"), (width, "length"))
    name, colon, wanted = (part.strip() for part in text.partition(":"))
    if name in _DISCRETE:
        return _DISCRETE[name] == wanted if colon else _DISCRETE[name] not in ("none", "no-preference")
    if feature := _FEATURE.fullmatch(name):
        sign = {"min-": ">=", "max-": "<=", None: "="}[feature[1]]
        terms = [feature[2], sign, wanted] if colon else [feature[2], ">", "0"]
    else:
        terms = [term.strip().removeprefix("device-") for term in re.split(r"([<>]=?|=)", text)]
    name = next((term for term in terms if term in ranges), "")
    if not name or len(terms) not in (3, 5):
        return None
    actual, kind = ranges[name]
    values = [
        actual if term == name else quantity(f"calc({term})" if "/" in term else term, kind)
        for term in terms[::2]
    ]
    known = [value for value in values if value is not None]
    if known != values:
        return None
    return all(_COMPARISONS[sign](a, b) for a, sign, b in zip(known, terms[1::2], known[1:], strict=False))


def _media_feature(function: str, text: str) -> bool | None:
    return None if function else _feature(text, SCREEN_WIDTH)


def _media_query(query: str) -> bool:
    typed = _MEDIA_TYPE.fullmatch(query)
    if typed is None:
        return bool(_condition(query, _media_feature))
    result = typed[2] in ("all", "screen") and (not typed[3] or _condition(typed[3], _media_feature))
    return result is (typed[1] != "not")


def media_matches(queries: str) -> bool:
    check_length(len(queries))
    return _media_matches(queries)


@lru_cache(maxsize=512)
def _media_matches(queries: str) -> bool:
    queries = fold(queries).lower()
    return not queries or any(map(_media_query, split(queries, ",")))


def _supported(function: str, text: str) -> bool:
    if function:
        return is_valid(text) if function == "selector" else function in ("font-tech", "font-format")
    name, colon, value = (part.strip() for part in text.partition(":"))
    known = is_supported(name, value)
    if known is not None:
        return known
    return bool(colon and _PROPERTY_FAMILY.match(name) and not re.match("-(moz|ms|o|apple)-", value))


def supports(condition: str) -> bool:
    check_length(len(condition))
    return bool(_condition(fold(condition).lower(), _supported))


def container_matches(query: str, width: float | None, variable: Callable[[str], str | None]) -> bool:
    """Judge a query against the nearest container, whatever its name. `width` is None if there is none."""

    def test(function: str, text: str) -> bool | None:
        if function == "style":
            name, colon, wanted = (part.strip() for part in text.partition(":"))
            return variable(name) == wanted if colon else variable(name) is not None
        return None if function or width is None else _feature(text.lower(), width)

    return bool(_condition(re.sub(r"^(?!not )[-\w]+ ", "", query), test))
