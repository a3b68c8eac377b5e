"""Whether a reader would see OpenDocument text that has certain properties."""

from dataclasses import dataclass, field

from safefetch.extraction.formats.office.ink import (
    EITHER,
    PAPER,
    SMALLEST_POINTS,
    Fill,
    faded,
    from_hex,
    is_legible,
    is_squeezed,
    painted,
)
from safefetch.extraction.formats.office.markup import is_true, points, share
from safefetch.extraction.formats.office.opendocument.styles import Properties
from safefetch.extraction.formats.office.spans import is_monospace, tags_for

FARTHEST = 850.0
"""In points. An offset of more than this leads off an A4 page, whichever way it is turned."""
_DEFAULT_SIZE = 12.0
SWITCHED_OFF = {"text-display": "none"}


@dataclass(frozen=True)
class Surroundings:
    """What a paragraph takes from where it stands."""

    behind: Fill = PAPER
    text: Properties = field(default_factory=dict)
    is_in_drawing: bool = False
    """On a slide or a sheet, text does not take the defaults of paragraphs."""


def size_of(text: Properties) -> float:
    size = text.get("fo-font-size", "")
    return _DEFAULT_SIZE * share(size) if size.endswith("%") else points(size, default=_DEFAULT_SIZE)


def font_of(text: Properties) -> str:
    return text.get("style-font-name") or text.get("fo-font-family", "")


def is_switched_off(text: Properties) -> bool:
    """A condition is a formula, which is not worked out. Its text is taken to be hidden."""
    return text.get("text-display") in ("none", "condition")


def shows(text: Properties, behind: Fill) -> bool:
    # A position such as `super 58%` also scales the type.
    scale = share(text.get("style-text-position", "").partition(" ")[2] or None)
    size = size_of(text) * min(scale, 1)
    if is_switched_off(text) or is_squeezed(
        share(text.get("style-text-scale")), points(text.get("fo-letter-spacing")), size
    ):
        return False
    named = () if is_true(text.get("style-use-window-font-color")) else from_hex(text.get("fo-color"))
    ink = faded(named, share(text.get("loext-opacity"))) or EITHER
    return is_legible(ink, painted(from_hex(text.get("fo-background-color")), behind), size)


def has_room(paragraph: Properties) -> bool:
    is_flat = 0 < points(paragraph.get("fo-line-height")) < SMALLEST_POINTS
    return not is_flat and abs(points(paragraph.get("fo-margin-left"))) < FARTHEST


def tags_of(text: Properties) -> tuple[str, ...]:
    position = text.get("style-text-position", "").partition(" ")[0]
    raised = {"super": 1.0, "sub": -1.0}.get(position) or share(position or None, 0)
    return tags_for(
        code=is_monospace(font_of(text)),
        sup=raised > 0,
        sub=raised < 0,
        b=text.get("fo-font-weight") in ("bold", "600", "700", "800", "900"),
        i=text.get("fo-font-style") in ("italic", "oblique"),
        s=text.get("style-text-line-through-style", "none") != "none",
    )
