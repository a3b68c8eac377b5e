"""Where a box lies and how much of it shows, estimated without laying the page out.

Only declared offsets and sizes are known. Where the flow would also have a say, a margin of doubt
favours keeping the text.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from safefetch.extraction.css.harmless import SLIVER
from safefetch.extraction.css.properties import SIDES, Declarations
from safefetch.extraction.css.quantities import SCREEN_HEIGHT, SCREEN_WIDTH, length, ratio
from safefetch.extraction.css.syntax import words
from safefetch.extraction.css.transforms import Matrix, as_transform, matrix
from safefetch.extraction.html.visibility.clipping import is_clipped_away

_NUDGE = 40.0
"""Smaller offsets down or to the right are ordinary spacing, and are not followed."""
_DOUBT = 400.0
"""How far from its estimate the flow may have put a box."""
_FAR_BELOW = 5000.0
_INLINE_TAGS = frozenset(
    words(
        "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q s samp small"
        " span strike strong sub sup time tt u var"
    )
)
_TABLE_TAGS = frozenset(words("table thead tbody tfoot tr td th"))
_TRANSFORMS = frozenset({"transform", "translate", "rotate", "scale"})
_SPACING = frozenset(edge + side for edge in ("margin-", "padding-") for side in SIDES)
_MOVING = frozenset({*SIDES, "float", "margin-left", "margin-top", "padding-left", "padding-top"})
_SIZING = {
    "width": frozenset({"width", "max-width", "flex-basis"}),
    "height": frozenset({"height", "max-height", "contain", "line-height"}),
}
"""Without one of these, a box takes its size from the flow."""
_LAYOUT = _TRANSFORMS | set(
    words(
        "display position float width max-width height max-height overflow-x overflow-y contain clip"
        " clip-path container-type text-indent backface-visibility content-visibility"
    )
)


class Frame(NamedTuple):
    """The space that an element gives to its content."""

    x: float = 0.0
    y: float = 0.0
    """From the corner of the nearest box that clips, or of the page."""
    width: float = SCREEN_WIDTH
    height: float | None = None
    right: float = SCREEN_WIDTH
    bottom: float = _FAR_BELOW
    """Where the view ends."""
    clips: bool = False
    loose: bool = False
    """Something that is not followed here, such as columns or centring, has moved the content."""
    anchored: bool = False
    """There is a positioned ancestor."""
    has_items: bool = False
    """A flex or grid container."""
    squeezes: bool = False
    """A grid whose tracks have no size."""
    container: float | None = None
    scale: float = 1.0
    turned: bool = False
    """It faces away, in three dimensions."""
    spilled: bool = False
    """Content in the flow falls outside a box that clips. Positioned content may still show."""
    sealed: bool = False
    """Not even positioned content can get out."""
    indent: float = 0.0
    indented_away: bool = False


def has_layout(declared: Declarations) -> bool:
    """False for ordinary spacing, which is all that most elements declare."""
    return not _LAYOUT.isdisjoint(declared) or any(
        not 0 <= (length(declared[name], SCREEN_WIDTH) or 0) < _NUDGE
        for name in _SPACING.intersection(declared)
    )


def has_no_area(declared: Declarations) -> bool:
    sizes = (declared.get(name, "0") for name in ("padding-top", "padding-bottom", "min-height"))
    return "height" in declared and length(declared["height"]) == 0 and not any(map(length, sizes))


@dataclass
class Box:
    """One element's box."""

    tag: str
    declared: Declarations
    outer: Frame
    em: float
    rem: float
    flat_lines: bool
    unsure: bool
    """An unread stylesheet may be styling the boxes around it."""
    may_be_restyled: bool
    """That sheet may be styling this box too, because it has a class or an id."""

    def __post_init__(self) -> None:
        declared, outer = self.declared, self.outer
        self.position = declared.get("position", "static")
        self.lifted = self.position in ("absolute", "fixed")
        self.floats = declared.get("float", "none") != "none" and not self.lifted
        self.on_screen = self.position == "fixed" or (self.lifted and not outer.anchored and not self.unsure)
        if self.on_screen and any(declared.get(side, "auto") != "auto" for side in SIDES):
            bottom = SCREEN_HEIGHT if self.position == "fixed" else _FAR_BELOW
            self.outer = Frame(
                height=SCREEN_HEIGHT,
                bottom=bottom,
                container=outer.container,
                scale=outer.scale,
                indent=outer.indent,
            )
        self.display = declared.get("display") or (
            "table"
            if self.tag in _TABLE_TAGS
            else "inline"
            if self.tag in _INLINE_TAGS and not self.may_be_restyled
            else "block"
        )
        self.inline = self.display in ("inline", "contents") and not (
            self.lifted or self.floats or outer.has_items or self.tag in ("svg", "img")
        )
        self.width = self._size("width", self.outer.width)
        self.height = self._size("height", self.outer.height)
        self.transform = (
            as_transform(declared) if not (self.inline or _TRANSFORMS.isdisjoint(declared)) else ""
        )

    def _length(self, name: str, basis: float | None) -> float | None:
        value = self.declared.get(name)
        if value is None or (basis is None and "%" in value and length(value) != 0):
            return None
        return length(value, basis or 0.0, self.em, self.rem)

    def _spacing(self, name: str) -> float:
        return (self._length(name, self.outer.width) or 0.0) if name in self.declared else 0.0

    def _size(self, axis: str, basis: float | None) -> float | None:
        """The declared width or height. Inline boxes ignore it, and tables grow past it."""
        if self.inline or (self.display.startswith("table") and not self.lifted):
            return None
        if _SIZING[axis].isdisjoint(self.declared) and not self.outer.squeezes:
            return None
        size = self._length(axis, basis)
        if self.outer.has_items and not self.lifted:
            if ratio(self.declared.get("flex-grow", "0")):
                size = None
            elif axis == "width" and self.declared.get("flex-basis", "auto") != "auto":
                size = self._length("flex-basis", basis)
        if size is None and self._collapses(axis):
            size = 0.0
        most, least = self._length(f"max-{axis}", basis), self._length(f"min-{axis}", basis or SCREEN_HEIGHT)
        if most is not None and most < (
            size if size is not None else basis if axis == "width" and basis else _NUDGE
        ):
            size = most
        return size if size is None else max(size, least or 0.0, 0.0)

    def _collapses(self, axis: str) -> bool:
        """Whether a box with no declared size has none."""
        contained = self.declared.get("contain", "").split()
        return self.outer.squeezes or (
            axis == "height"
            and not self.lifted
            and not self.outer.has_items
            and (
                "strict" in contained
                or "size" in contained
                or (self.flat_lines and "line-height" in self.declared and not self.may_be_restyled)
            )
        )

    def _overflow(self) -> tuple[str, str]:
        declared = self.declared
        if self.inline or self.tag in ("html", "body"):  # Their overflow belongs to the window.
            return "visible", "visible"
        if self.tag == "img":
            return "clip", "clip"
        across, down = declared.get("overflow-x", "visible"), declared.get("overflow-y", "visible")
        if (
            "contain" in declared
            and any(kind in declared["contain"] for kind in ("paint", "strict", "content"))
        ) or declared.get("content-visibility") == "auto":
            return across.replace("visible", "clip"), down.replace("visible", "clip")
        if {across, down} <= {"visible", "clip"}:
            return across, down
        return across.replace("visible", "auto"), down.replace("visible", "auto")

    def _corner(self, width: float, height: float, is_first: bool = False) -> tuple[float, float, Matrix]:
        """The top left of the box once it is moved, if it has this size and perhaps no box before it."""
        outer = self.outer
        x, y = self._spacing("margin-left"), self._spacing("margin-top") * (not self.inline)
        is_column = self.floats or (outer.has_items and not (self.lifted or is_first))
        if is_column and -outer.width <= x < 0:  # It is pulled up beside the column before it.
            x = 0.0
        if self.declared.get("float") == "right" and self.floats:
            x = outer.width - width - self._spacing("margin-right")
        if self.position not in ("static", "sticky"):
            left, right = self._length("left", outer.width), self._length("right", outer.width)
            top, bottom = (self._length(side, outer.height or height) for side in ("top", "bottom"))
            if left is None and right is not None:
                left = outer.width - width - right - self._spacing("margin-right") if self.lifted else -right
            if top is None and bottom is not None:
                top = (outer.height or height) - height - bottom if self.lifted else -bottom
            x, y = x + (left or 0.0), y + (top or 0.0)
        moved = (matrix(self.transform, width, height, self.em) if self.transform else None) or Matrix()
        return outer.x + x + moved.x, outer.y + y + moved.y, moved

    def inner(self) -> Frame:
        """The frame of the element's content."""
        outer, declared = self.outer, self.declared
        width = self.width if self.width is not None else outer.width
        # A box that hangs from its bottom edge grows upwards with its content.
        hangs = self.lifted and declared.get("top", "auto") == "auto" != declared.get("bottom", "auto")
        x, y, moved = self._corner(width, self.height or (_DOUBT if hangs else self.em))
        left, top = self._spacing("padding-left"), self._spacing("padding-top") * (not self.inline)
        across, down = self._overflow()
        right, bottom = max(outer.right, x + width), max(outer.bottom, y + (self.height or 0.0))
        escapes = self.position == "fixed" or (self.lifted and not outer.sealed)
        spilled = shut = outer.spilled and not escapes
        if across != "visible":
            opening = self._opening(width, left, self._spacing("padding-right"))
            x, right = 0.0, opening if across in ("hidden", "clip") else math.inf
            spilled |= self.width is not None and opening - left <= SLIVER
            shut |= self.width is not None and opening <= SLIVER
        if down != "visible":
            opening = (
                math.inf
                if self.height is None
                else self._opening(self.height, top, self._spacing("padding-bottom"))
            )
            y, bottom = (
                0.0,
                math.inf if down not in ("hidden", "clip") else opening if self.height else _FAR_BELOW,
            )
            spilled |= opening - top <= SLIVER
            shut |= opening <= SLIVER
        x, y = (0.0 if 0 <= offset < _NUDGE else offset for offset in (x + left, y + top))
        indent = outer.indent
        if "text-indent" in declared:
            indent = length(declared["text-indent"].partition(" each")[0], width, self.em, self.rem) or 0.0
        is_narrow = self.width is not None and across != "visible"
        indented_away = (
            x + indent <= -2 * _DOUBT
            or x + indent >= right - SLIVER
            or (is_narrow and indent <= -2 * width < 0)
        )
        has_items = self.display.endswith(("flex", "grid"))
        tracks = (declared.get("grid-template-rows"), declared.get("grid-template-columns"))
        return Frame(
            x,
            y,
            width,
            self.height if self.height or self.lifted else None,
            right,
            bottom,
            clips=outer.clips or across != "visible",
            loose=outer.loose or has_items or self.floats or self.display == "table" or width < outer.width,
            anchored=outer.anchored or self.position != "static" or bool(self.transform),
            has_items=has_items,
            squeezes=has_items and any(track in ("0", "0fr", "0px") for track in tracks),
            container=width if "size" in declared.get("container-type", "") else outer.container,
            scale=outer.scale * moved.scale,
            turned=declared.get("transform-style") == "preserve-3d" and self._faces_away(moved),
            spilled=spilled,
            sealed=shut and (outer.sealed or self.position != "static"),
            indent=indent,
            indented_away=outer.indented_away if self.inline else bool(indent) and indented_away,
        )

    def _opening(self, size: float, before: float, after: float) -> float:
        """The size of the padding box, which is what overflow clips to."""
        return (
            max(size, before + after)
            if self.declared.get("box-sizing") == "border-box"
            else size + before + after
        )

    def _padding(self, before: str, after: str, size: float | None) -> float:
        """What padding adds to the size of the box on one axis."""
        if size and self.declared.get("box-sizing") == "border-box":
            return 0.0
        return self._spacing(f"padding-{before}") + self._spacing(f"padding-{after}")

    def _faces_away(self, moved: Matrix) -> bool:
        return self.outer.turned != (
            moved.determinant < 0 and ("rotate" in self.transform or "matrix3d" in self.transform)
        )

    def is_suspect(self) -> bool:
        """Whether `concealment` is worth the cost of measuring the element's text."""
        if self.transform or "clip" in self.declared or "clip-path" in self.declared:
            return True
        if _MOVING.isdisjoint(self.declared):
            return False
        x, y, _ = self._corner(self.em, self.em, is_first=True)
        x, y = x + self._spacing("padding-left"), y + self._spacing("padding-top")
        return (x, y) != (self.outer.x, self.outer.y) and not (
            0 <= x < self.outer.right and 0 <= y < self.outer.bottom
        )

    def concealment(self, characters: int, children: int, is_first: bool) -> str:
        """Why a box with this much in it cannot be seen, or nothing."""
        outer, declared = self.outer, self.declared
        line = max(characters * self.em * 0.5, self.em, 1.0)
        fits_text = self.lifted or self.floats or self.display.startswith("inline")
        width = self.width or (min(line, outer.width) if fits_text else outer.width) or line
        height = self.height or (math.ceil(line / width) + children) * self.em * 1.2
        if (self.lifted or self.may_be_restyled) and is_clipped_away(
            declared.get("clip", ""), width, height, self.em
        ):
            return "clipped"
        if is_clipped_away(declared.get("clip-path", ""), width, height, self.em):
            return "clipped"
        padded_width = width + self._padding("left", "right", self.width) * bool(fits_text or self.width)
        x, y, moved = self._corner(
            padded_width, height + self._padding("top", "bottom", self.height), is_first
        )
        if declared.get("backface-visibility") == "hidden" and self._faces_away(moved):
            return "clipped"
        x, y = x + self._spacing("padding-left"), y + self._spacing("padding-top")
        across = _DOUBT if not self.on_screen and (outer.loose or self.unsure or self.inline) else 0.0
        down = 0.0 if self.on_screen or (self.lifted and outer.anchored and outer.clips) else _DOUBT
        reach = width if children > 1 else min(width, line)
        beyond = x >= outer.right + (0.0 if outer.clips else across) or y >= outer.bottom
        return "off screen" if beyond or x + reach <= -across or y + height <= -down else ""
