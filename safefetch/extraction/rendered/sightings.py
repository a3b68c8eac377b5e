"""Judges each line of text by where it lies, and by the ink that it leaves.

A line is `SEEN` if a picture shows it clearly, and `UNSEEN` if it cannot be brought into view or leaves no
ink there. The browser has no verdict on the rest, such as faint text or text far down a scrolling box. The
static rules judge that, from the styles that the browser computed.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from safefetch.extraction.css.colours import colour
from safefetch.extraction.css.quantities import SCREEN_HEIGHT, SCREEN_WIDTH
from safefetch.extraction.html.visibility.observed import Sight
from safefetch.extraction.loops import checked
from safefetch.extraction.rendered.ink import Difference, Ink
from safefetch.extraction.rendered.layout import Cover, Layout, Line, Window
from safefetch.extraction.rendered.record import View
from safefetch.extraction.rendered.snapshot import Node, Rect

_THINNEST_LINE = 5.0
_NARROWEST_LETTER = 1.5
_SPECK = 3.0
_TALL_BOX, _MUCH_TEXT = 400.0, 500
"""A tall box that cuts off this many characters is taken to be one that a script scrolls."""


class _Place(NamedTuple):
    rect: Rect | None
    """The part that is in view."""
    beyond: Window | None = None
    """The innermost box that it lies outside of, if a reader can get at it there."""
    cut_by: Window | None = None


def judge_lines(layout: Layout, views: tuple[View, ...], *, strict: bool) -> dict[Line, Sight]:
    lines = layout.lines
    if not strict:
        _find_scripted_scrolling(lines)
    places = {line: _place(line.box.rect, line.context.window, 0) for line in checked(lines)}
    has_overlay = any(line.context.is_overlay for line in lines)
    inks = _inks(places, views, skips_first_screen=has_overlay and not any(v.is_uncovered for v in views))
    sights = {line: _sight(line, places[line], inks.get(line)) for line in checked(lines)}
    for line in _covered(
        [line for line in lines if sights[line] is Sight.UNSURE], layout.covers, places, inks
    ):
        sights[line] = Sight.UNSEEN
    _hide_rest_of_dark_windows(sights, places)
    return sights


def _find_scripted_scrolling(lines: list[Line]) -> None:
    cut_off: Counter[Window] = Counter()
    for line in checked(lines):
        window = _place(line.box.rect, line.context.window, 0).cut_by
        if window and line.box.rect.top > window.rect.bottom and line.is_painted and not line.is_flung:
            cut_off[window] += len(line.box.text)
    for window, characters in cut_off.items():
        is_scripted = characters >= _MUCH_TEXT and window.rect.height >= _TALL_BOX and not window.is_screen
        window.scrolls_down |= is_scripted


def _place(rect: Rect, innermost: Window, pane_scroll: float) -> _Place:
    beyond = None
    for window in innermost.outwards():
        if window.is_pane:
            rect = rect._replace(top=rect.top - pane_scroll, bottom=rect.bottom - pane_scroll)
        shown = _common(rect, window.rect)
        # What is left of a box that a reader scrolls need only be large enough to read in.
        width, height = (min(side, _SPECK * 4) if beyond else side for side in (rect.width, rect.height))
        is_aside = shown.width < min(0.25 * width, 100)
        is_past = shown.height < (0.8 if window.scrolls_down else 0.4) * height
        is_before = rect.bottom <= window.rect.top or rect.right <= window.rect.left
        if not (is_aside or is_past):
            rect = shown
        elif is_before and not window.scrolls_back:
            return _Place(None, None, window)
        elif window.clamps_lines or (
            (window.scrolls_across or window.shortens_lines or not is_aside)
            and (window.scrolls_down or not is_past)
        ):
            beyond, rect = beyond or window, _common(window.rect, Rect(-1e9, -1e9, 1e9, 1e9))
        else:
            return _Place(None, None, window)
    return _Place(None, beyond) if beyond else _Place(rect)


def _common(one: Rect, other: Rect) -> Rect:
    return Rect(max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3]))


def _inks(
    places: dict[Line, _Place], views: tuple[View, ...], *, skips_first_screen: bool
) -> dict[Line, Ink]:
    """The most ink that each line leaves in any picture that it should be in."""
    inks: dict[Line, Ink] = {}
    texts = [line for line in places if line.box.text and line.is_painted]
    in_pane = {
        line for line in checked(texts) if any(each.is_pane for each in line.context.window.outwards())
    }
    for view in views:
        difference, shown = Difference(view), []
        for line in checked(texts):
            rect = places[line].rect
            if view.pane_scroll and line in in_pane:
                is_near = -SCREEN_HEIGHT < line.box.rect.top - view.pane_scroll < SCREEN_HEIGHT
                rect = _place(line.box.rect, line.context.window, view.pane_scroll).rect if is_near else None
            if rect and rect.top < difference.height and not (view.is_uncovered and line.context.is_overlay):
                difference.claim(rect)
                shown.append((line, rect))
        for line, rect in checked(shown):
            is_whole = rect.bottom <= difference.height + 2 and rect.left < SCREEN_WIDTH - 3 * _SPECK
            is_whole &= rect.right > 3 * _SPECK
            # The part that shows of a letter or two may be the space beside them.
            is_sliver = len(line.box.text) <= 2 and rect.width < line.box.rect.width - 1
            if not is_sliver and inks.get(line) is not Ink.CLEAR:
                ink = difference.ink_in(rect, line.box.text, is_turned=line.context.is_turned)
                if not is_whole:  # A part of a line can show that it has ink, and nothing else.
                    if ink is Ink.NONE or line not in inks or not view.is_uncovered:
                        continue
                    ink = Ink.SOME
                if ink is Ink.CLEAR or not (skips_first_screen and rect.top < SCREEN_HEIGHT):
                    inks[line] = max(ink, inks.get(line, ink))
    return inks


def _sight(line: Line, place: _Place, ink: Ink | None) -> Sight:
    rect, context = line.box.rect, line.context
    if line.is_flung or _is_too_small(line):
        return Sight.UNSEEN
    if place.cut_by:
        return Sight.CUT_OFF
    if not line.is_painted:
        # Further down than a reader was taken, it may yet fade in.
        is_passed = rect.top < 25 * SCREEN_HEIGHT and not context.keeps_its_ink
        return (
            Sight.UNSEEN
            if is_passed and (place.rect or (place.beyond and place.beyond.is_pane))
            else Sight.UNSURE
        )
    if ink is Ink.NONE and not context.keeps_its_ink:
        return Sight.UNSEEN
    # Something that moves behind clear letters also makes the pictures differ.
    fill = colour((line.node.style or {})["-webkit-text-fill-color"])
    is_faint = fill is None or fill[3] * context.opacity < 0.1
    return Sight.SEEN if ink is Ink.CLEAR and not (is_faint or context.is_garbled) else Sight.UNSURE


def _is_too_small(line: Line) -> bool:
    rect, text = line.box.rect, line.box.text
    if not text:
        return min(rect.width, rect.height) <= _SPECK
    letters = sum(map(str.isalnum, text))
    is_crushed = letters > 3 and max(rect.width, rect.height) < _NARROWEST_LETTER * letters
    return letters > 0 and (rect.height < _THINNEST_LINE or rect.width < 1 or is_crushed)


def _covered(
    lines: list[Line], covers: list[Cover], places: dict[Line, _Place], inks: dict[Line, Ink]
) -> list[Line]:
    """The lines that lie under a box that is painted after them. Pixels miss this if the box has text too."""
    covers = [cover for cover in covers if not cover.context.is_overlay]
    if not (lines and covers):
        return []
    ranks = {
        order: rank
        for rank, order in enumerate(sorted({each.order for each in lines} | {each.order for each in covers}))
    }
    rects, scrollers = zip(
        *(_still_part(cover.node.rect, cover.context.window) for cover in checked(covers)), strict=True
    )
    left, top, right, bottom = np.array(rects).T
    order, scroller = np.array([ranks[cover.order] for cover in covers]), np.array(scrollers)
    is_opaque = np.array([cover.is_opaque for cover in covers])
    found = []
    for line in checked(lines):
        if line.context.is_overlay or ranks[line.order] >= order.max():
            continue
        rect, own_scroller = _still_part(line.box.rect, line.context.window)
        across, down = 0.1 * rect.width, 0.25 * rect.height
        is_over = (order > ranks[line.order]) & (left <= rect.left + across) & (right >= rect.right - across)
        is_over &= (top <= rect.top + down) & (bottom >= rect.bottom - down)
        is_over &= is_opaque | (inks.get(line) is Ink.NONE)
        if line not in inks or places[line].rect is None:  # It would scroll out from under any other box.
            is_over &= scroller == own_scroller
        if any(not _lies_under_its_content(covers[at].node, line.node) for at in is_over.nonzero()[0][:20]):
            found.append(line)
    return found


def _still_part(rect: Rect | None, innermost: Window) -> tuple[Rect, int]:
    """A box as it is clipped within the nearest box that scrolls, and a name for that box."""
    assert rect
    for window in innermost.outwards():
        if window.scrolls_down or window.scrolls_across or window.outer is None:
            break
        rect = _common(rect, window.rect)
    return rect, id(window)


def _lies_under_its_content(box: Node, text: Node) -> bool:
    """A box's background is under all that is in it, unless a negative `z-index` takes that behind it."""
    node: Node | None = text
    contexts = 0
    while node and node is not box:
        node = node.parent
        contexts += bool(node and node.is_stacking_context)
    return node is not None and contexts > 1


def _hide_rest_of_dark_windows(sights: dict[Line, Sight], places: dict[Line, _Place]) -> None:
    """If nothing shows in a scrolling box, it is covered or hidden, and so is the rest of what is in it."""
    in_view: dict[Window, set[bool]] = defaultdict(set)
    for line, sight in checked(sights.items()):
        if places[line].rect and line.box.text and line.is_painted and not _is_too_small(line):
            for window in line.context.window.outwards():
                in_view[window].add(sight is not Sight.UNSEEN)
    for line, sight in sights.items():
        if sight is Sight.UNSURE and (beyond := places[line].beyond) and in_view[beyond] == {False}:
            sights[line] = Sight.UNSEEN
