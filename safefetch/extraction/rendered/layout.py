"""Where each line of text lies, which boxes clip or scroll it, and which boxes could lie over it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from safefetch.extraction.css.colours import colour
from safefetch.extraction.css.quantities import SCREEN_HEIGHT, SCREEN_WIDTH
from safefetch.extraction.rendered.snapshot import DOCUMENT, TEXT, Node, Rect, TextBox
from safefetch.text.cancellation import checkpoint

_FAR_BELOW, _FAR_ASIDE = 3000.0, 640.0
"""A reader does not scroll across this much emptiness."""
_SMALLEST_SCROLLER = 10.0
_PICTURES = frozenset({"img", "canvas", "video", "iframe", "svg"})
JUDGED_AS_BOXES = frozenset({"img", "select", "textarea"})
"""The snapshot has no lines for the text of these."""
_UPRIGHT = re.compile(r"none|matrix\([^,]*, 0, 0,")
_EVERYWHERE = Rect(-math.inf, -math.inf, math.inf, math.inf)


@dataclass(eq=False)
class Window:
    """A box that shows only a part of what is in it."""

    rect: Rect
    outer: "Window | None"
    scrolls_across: bool = False
    scrolls_down: bool = False
    scrolls_back: bool = False
    """It can also scroll up or to the left of where it stands."""
    shortens_lines: bool = False
    clamps_lines: bool = False
    """With either, its text ends in an ellipsis, which tells a reader that there is more."""
    is_pane: bool = False
    is_screen: bool = False
    """It is the screen, to which a fixed box is attached."""

    def outwards(self) -> Iterator["Window"]:
        window: Window | None = self
        while window:
            yield window
            window = window.outer


class Context(NamedTuple):
    """What a node takes from the boxes around it."""

    window: Window
    for_absolute: Window
    for_fixed: Window
    opacity: float = 1.0
    frame_order: tuple[float, ...] = ()
    """The paint order of the frames that it is in. Each document has an order of its own."""
    stacking_order: float = 0
    sunk_order: float | None = None
    """The paint order in place of its own, if a negative `z-index` puts it behind its neighbours."""
    is_overlay: bool = False
    is_flung: bool = False
    is_turned: bool = False
    keeps_its_ink: bool = False
    """The picture without text may still show its letters, or the other may lack them."""
    is_garbled: bool = False
    """It leaves ink that may spell nothing."""


@dataclass(slots=True, eq=False)
class Line:
    """One line of a text, or an image or a control, whose text is judged by where it lies."""

    node: Node
    box: TextBox
    context: Context
    order: tuple[float, ...]
    is_flung: bool

    @property
    def is_painted(self) -> bool:
        return self.context.opacity > 0.02 and (self.node.style or {}).get("visibility") == "visible"


class Cover(NamedTuple):
    node: Node
    context: Context
    order: tuple[float, ...]
    is_opaque: bool
    """Otherwise it is a picture, which may have clear parts."""


@dataclass
class Layout:
    lines: list[Line] = field(default_factory=list)
    covers: list[Cover] = field(default_factory=list)


class _Reach:
    """How far to each side a reader has a reason to scroll a box, given what has come so far in it."""

    def __init__(self, window: Window) -> None:
        self._left = window.rect.left if window.outer and window.rect.left > -math.inf else 0.0
        self._right = self._left + SCREEN_WIDTH
        # A box that a script has scrolled begins far to the left.
        self._gap_on_left = _FAR_BELOW if window.outer else _FAR_ASIDE

    def takes_in(self, rect: Rect, *, leads_on: bool = True) -> bool:
        """Whether the box is within reach. If it is, and `leads_on`, it extends the reach."""
        if rect.left > self._right + _FAR_ASIDE or rect.right < self._left - self._gap_on_left:
            return False
        if leads_on:
            self._left, self._right = min(self._left, rect.left), max(self._right, rect.right)
        return True


def lay_out(page: Node, mark: str, *, has_overlay: bool) -> Layout:
    layout = Layout()
    left = -max((float(root.attributes.get(f"{mark}-left", 0)) for root in page.children), default=0)
    paper = Window(Rect(left, 0, math.inf, math.inf), None)
    # A dialog stops the page from scrolling only until it is closed.
    if _is_locked(page) and not has_overlay:
        paper = Window(Rect(left, 0, math.inf, SCREEN_HEIGHT), None)
    screen = Window(Rect(0, 0, SCREEN_WIDTH, SCREEN_HEIGHT), None, is_screen=True)
    pending = [(child, Context(paper, paper, screen)) for child in reversed(page.children)]
    lowest, reaches = SCREEN_HEIGHT, dict[Window, _Reach]()
    while pending:
        checkpoint()
        node, context = pending.pop()
        if node.tag == DOCUMENT:
            context = _in_frame(node, context)
        elif node.style and node.rect:
            if node.tag != TEXT:
                context = _own_context(node, node.style, context, mark)
            if node.rect.top > lowest + _FAR_BELOW:
                context = context._replace(is_flung=True)
            lowest = lowest if context.is_flung else max(lowest, node.rect.bottom)
            order = (*context.frame_order, context.sunk_order or node.paint_order)
            reach = reaches.get(context.window) or reaches.setdefault(context.window, _Reach(context.window))
            for box in [TextBox(0, "", node.rect)] if node.tag in JUDGED_AS_BOXES else node.boxes:
                if not box.text.isspace():
                    is_flung = context.is_flung or not reach.takes_in(box.rect)
                    layout.lines.append(Line(node, box, context, order, is_flung))
            if node.tag != TEXT:
                # Slides and a table's columns lead a reader on, and one very wide box does not.
                leads_on = node.rect.width <= 1.5 * SCREEN_WIDTH or node.style["display"] == "table-cell"
                is_near = reach.takes_in(node.rect, leads_on=leads_on)
                if (is_opaque := _hides_what_is_behind(node, node.style, context)) is not None:
                    layout.covers.append(Cover(node, context, order, is_opaque))
                inner = _inner_context(node, node.style, node.rect, context, mark)
                context = (
                    inner if is_near or inner.window is context.window else inner._replace(is_flung=True)
                )
        pending += ((child, context) for child in reversed(node.children))
    return layout


def _page_overflow(document: Node) -> Node | None:
    """The element whose `overflow` belongs to the window: the root, or failing that the body."""
    root = next((child for child in document.children if child.style), None)
    if root is None or root.style is None or root.style["overflow-y"] != "visible":
        return root
    return next((child for child in root.children if child.tag == "body"), root)


def _is_locked(document: Node) -> bool:
    owner = _page_overflow(document)
    return bool(owner and owner.style and owner.style["overflow-y"] in ("hidden", "clip"))


def _in_frame(document: Node, context: Context) -> Context:
    frame = document.parent
    if not (frame and frame.style and document.rect):
        return context
    scrolls = min(document.rect.width, document.rect.height) >= _SMALLEST_SCROLLER and not (
        frame.attributes.get("scrolling") == "no" or _is_locked(document)
    )
    window = Window(document.rect, context.window, scrolls, scrolls, scrolls)
    return context._replace(
        window=window,
        for_absolute=window,
        for_fixed=Window(document.rect, context.window),
        opacity=context.opacity * (frame.style["visibility"] == "visible"),
        frame_order=(*context.frame_order, context.sunk_order or frame.paint_order),
        stacking_order=0,
        sunk_order=None,
        # The browser does not draw another origin's frame while it is off the screen.
        keeps_its_ink=context.keeps_its_ink or document.rect.top >= SCREEN_HEIGHT - _SMALLEST_SCROLLER,
    )


def _own_context(node: Node, style: dict[str, str], context: Context, mark: str) -> Context:
    changes: dict[str, object] = {}
    if style["position"] in ("absolute", "fixed"):
        changes["window"] = context.for_absolute if style["position"] == "absolute" else context.for_fixed
    if style["opacity"] != "1":
        changes["opacity"] = context.opacity * float(style["opacity"])
    if node.is_stacking_context and context.sunk_order is None:
        is_sunk = style["z-index"].startswith("-")
        changes["sunk_order" if is_sunk else "stacking_order"] = (
            context.stacking_order - 0.5 if is_sunk else node.paint_order
        )
    if f"{mark}-overlay" in node.attributes:
        changes["is_overlay"] = True
    if node.tag == "svg" or not _UPRIGHT.match(style["transform"]):
        changes["is_turned"] = True
    if node.in_closed_shadow:
        changes["keeps_its_ink"] = True
    if "text" in style["background-clip"]:
        changes["is_garbled"] = True
    if "blur" in style["filter"] or "url" in style["filter"] or style["-webkit-text-security"] != "none":
        changes["is_garbled"] = True
    return context._replace(**changes) if changes else context  # type: ignore[arg-type]


def _inner_context(node: Node, style: dict[str, str], rect: Rect, context: Context, mark: str) -> Context:
    across, down = style["overflow-x"], style["overflow-y"]
    is_box = style["display"] != "inline" or node.tag == "svg"
    if (across, down) != ("visible", "visible") and is_box and not _owns_window(node):
        sides, ends = (_EVERYWHERE if overflow == "visible" else rect for overflow in (across, down))
        has_room = min(rect.width, rect.height) >= _SMALLEST_SCROLLER
        window = Window(
            Rect(sides.left, ends.top, sides.right, ends.bottom),
            context.window,
            scrolls_across=has_room and across in ("auto", "scroll"),
            scrolls_down=has_room and down in ("auto", "scroll"),
            shortens_lines=has_room and style["text-overflow"] != "clip",
            clamps_lines=has_room and style["-webkit-line-clamp"] != "none",
            scrolls_back=node.in_closed_shadow or f"{mark}-scrolled" in node.attributes,
            is_pane=f"{mark}-pane" in node.attributes,
        )
        context = context._replace(window=window)
    if style["transform"] != "none" or style["filter"] != "none":
        return context._replace(for_absolute=context.window, for_fixed=context.window)
    return context if style["position"] == "static" else context._replace(for_absolute=context.window)


def _owns_window(node: Node) -> bool:
    parent = node.parent
    if parent is None or parent.tag == DOCUMENT:
        return True
    return node.tag == "body" and parent.parent is not None and _page_overflow(parent.parent) is node


def _hides_what_is_behind(node: Node, style: dict[str, str], context: Context) -> bool | None:
    """True if it fills its box, False if it is a picture, and None if it does neither."""
    is_plain = (
        context.opacity > 0.95
        and style["visibility"] == "visible"
        and style["display"] != "inline"
        and style["clip-path"] == style["mask-image"] == style["filter"] == "none"
        and style["mix-blend-mode"] == "normal"
        and "text" not in style["background-clip"]
        and (style["transform"] == "none" or style["transform"].startswith("matrix(1, 0, 0, 1,"))
    )
    if not is_plain or _owns_window(node):
        return None
    if (background := colour(style["background-color"])) and background[3] > 0.95:
        return True
    return False if node.tag in _PICTURES or style["background-image"] != "none" else None
