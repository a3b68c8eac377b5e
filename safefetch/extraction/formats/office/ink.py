"""Whether text of some colour and size can be read on what lies behind it. The thresholds are HTML's."""

import re
from collections.abc import Iterable
from functools import lru_cache

from safefetch.extraction.css.colours import BLACK, WHITE, Colour, distance, luma, over
from safefetch.extraction.html.visibility.paint import FAINT

Fill = tuple[Colour, ...]
"""The colours that a surface shows somewhere. A gradient or a picture has several, and no fill has none."""

PAPER: Fill = (WHITE,)
UNKNOWN: Fill = ((0.0, 0.0, 0.0, 0.9), (1.0, 1.0, 1.0, 0.9))
"""Any text can be read on it, and it hides nothing."""
EITHER: Fill = (BLACK, WHITE)
"""The ink of text whose program chooses a colour that stands out."""
SMALLEST_POINTS = 3.4
_NARROWEST = 0.2
_CRUSHED = -0.4  # times the size of the type, at which letters pile up
_OPAQUE = 0.95
_HEX = re.compile(r"\s*#?(?:[0-9a-f]{2})?([0-9a-f]{6})\s*", re.IGNORECASE)


def from_hex(value: str | None) -> Fill:
    """Excel puts an alpha channel first, and ignores it."""
    digits = _HEX.fullmatch(value or "")
    if not digits:
        return ()
    red, green, blue = (channel / 255 for channel in bytes.fromhex(digits[1]))
    return ((red, green, blue, 1.0),)


def extremes(colours: Iterable[Colour]) -> Fill:
    """The darkest and the lightest, which stand for the rest."""
    ordered = sorted(colours, key=luma)
    return tuple(dict.fromkeys(ordered[:1] + ordered[-1:]))


@lru_cache(maxsize=1024)
def painted(fill: Fill, behind: Fill) -> Fill:
    return extremes(over(top, bottom) for top in fill for bottom in behind) if fill else behind


def faded(fill: Fill, opacity: float) -> Fill:
    return tuple((red, green, blue, alpha * max(0.0, min(opacity, 1.0))) for red, green, blue, alpha in fill)


def is_opaque(fill: Fill) -> bool:
    return bool(fill) and all(colour[3] >= _OPAQUE for colour in fill)


@lru_cache(maxsize=1024)
def stands_out(ink: Fill, behind: Fill) -> bool:
    return any(distance(over(top, bottom), bottom) >= FAINT for top in ink for bottom in behind)


def is_squeezed(width: float, spacing: float, size: float) -> bool:
    """`width` is a share of the letters' own, and `spacing` is the points that are added between them."""
    return width < _NARROWEST or spacing <= _CRUSHED * size


def is_legible(ink: Fill, behind: Fill, size: float) -> bool:
    return size >= SMALLEST_POINTS and stands_out(ink, behind)
