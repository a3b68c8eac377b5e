"""Spares text that is illegible by the styles that we have, where those cannot be all that a reader gets.

White text usually has something dark behind it: a picture laid under it, or a background from a linked
stylesheet. A page can fake either, so strict mode spares nothing.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from safefetch.extraction.css.properties import Declarations
from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.facts import BODY, PageFacts
from safefetch.extraction.html.visibility.paint import Paint, is_camouflaged, repaint
from safefetch.extraction.html.visibility.styles import Styles
from safefetch.extraction.html.visibility.svg import SHAPES

_PICTURES = frozenset({"img", "image", "picture", "video", "canvas", "svg", "iframe"})
_REACH = 6
"""How many ancestors are searched for a layer under the text."""
_FAR_REACH = 16
"""The same for a layer that fills its ancestor, and for the parent of a positioned box."""
_SEARCHED = 30
"""How many elements are searched in each place."""
_BAR_DEPTH = 200  # pixels from the top
_BARS = "nav,header,[role=navigation],[role=banner]"


class UnseenStyles:
    def __init__(self, facts: PageFacts, cascade: Cascade, styles: Styles, illegible: dict[int, int]) -> None:
        """`illegible` gives, for each element with illegible text, the ancestor where that began."""
        self._facts, self._table, self._cascade = facts, facts.table, cascade
        self._styles, self._illegible = styles, illegible
        self._layers: dict[int, list[int]] = {}
        self._following: dict[int, list[int]] = {}

    def may_show(self, row: int) -> bool:
        """Whether something that we cannot see probably makes the element's text legible."""
        reason, start = self._styles.of(row).style.illegible, self._illegible[row]
        if reason == "camouflaged" and (
            self._lies_over_something(row) or self._is_in_bar_over_something(row)
        ):
            return True
        if reason == "camouflaged" and self._facts.is_application and self._is_widespread:
            return True
        if not self._facts.has_unread_styles or reason not in ("camouflaged", "shrunk", "inkless"):
            return False
        between = list(self._path(row, start))
        if start <= BODY or any(map(self._has_unknown_class, between[:-1])):
            return True
        if reason != "camouflaged":
            return False
        declared = self._styles.of(start).declared
        if "color" in declared and _is_backed(declared):
            return self._has_unknown_class(start)
        return "color" not in declared or not self._is_odd_one_out(start)

    def _path(self, row: int, last: int = 0) -> Iterator[int]:
        """The row and its ancestors, up to and including `last`."""
        while row >= last:
            self._facts.budget.spend(100)
            yield row
            row = self._table.parent[row]

    def _has_unknown_class(self, row: int) -> bool:
        return not self._cascade.sheets.classes.issuperset((self._table.attr(row, "class") or "").split())

    def _is_odd_one_out(self, start: int) -> bool:
        """Whether the text shares its backdrop with plenty that was left in the page's ordinary colour."""
        if self._table.tag[start] in ("a", "button"):
            return False
        for holder in self._path(start):
            legible = self._facts.length(holder) - self._illegible_within[holder]
            if holder != start and legible >= 20:
                return (
                    holder == BODY
                    or not self._has_unknown_class(holder)
                    or legible >= max(200, self._illegible_within[holder])
                )
            if self._has_unknown_class(holder) and holder != BODY:
                return False
        return True

    @cached_property
    def _is_widespread(self) -> bool:
        """No page camouflages most of its passages, so such a page has a backdrop that we cannot see."""
        starts = set(self._illegible.values())
        is_most = self._illegible_within[BODY] >= max(1000, 0.7 * self._facts.length(BODY))
        return is_most and (len(starts) >= 5 or len(self._illegible) >= 20)

    @cached_property
    def _illegible_within(self) -> Counter[int]:
        total: Counter[int] = Counter()
        for start in set(self._illegible.values()):
            total.update(dict.fromkeys(self._path(start), self._facts.length(start)))
        return total

    def _lies_over_something(self, row: int) -> bool:
        """Whether a picture or a contrasting box shares the text's place, one of the two being positioned."""
        paint = self._styles.of(row).style.paint
        is_lifted, branch, reach = False, None, _REACH
        for distance, holder in enumerate(islice(self._path(row), _FAR_REACH)):
            declared = self._styles.of(holder).declared
            generated = self._cascade.generated_backgrounds.get(self._table.element[holder], {})
            is_near, is_anchor = distance < reach, declared.get("position", "static") != "static"
            is_placed = _is_lifted if is_near else _fills_its_anchor
            if (
                (is_near or is_anchor)
                and is_placed(generated)
                and _shows(repaint(paint, _plain(generated), False))
            ):
                return True
            stacks = is_near and (is_lifted or declared.get("display") == "grid")
            for layer in self._layers_in(holder) if is_near or is_anchor else ():
                is_shape = is_near and self._table.tag[layer] in SHAPES
                is_under = stacks or is_shape or is_placed(self._styles.of(layer).declared)
                if layer != branch and is_under and _shows(self._laid_on(layer, paint)):
                    return True
            if _is_backed(declared) and not is_lifted:
                return False
            if _is_lifted(declared):
                reach = max(reach, distance + 2)
            is_lifted |= _is_lifted(declared) or declared.get("margin-top", "").startswith("-")
            branch = holder
        return False

    def _is_in_bar_over_something(self, row: int) -> bool:
        """A site's menu is often a clear bar, positioned over the picture that comes after it."""
        table, paint = self._table, self._styles.of(row).style.paint
        for bar in islice(self._path(row, BODY + 1), _FAR_REACH):
            declared = self._styles.of(bar).declared
            if _is_backed(declared):
                break
            if _is_lifted(declared) and table.closest(row, _BARS):
                is_at_top = self._styles.of(bar).style.frame.y < _BAR_DEPTH
                return is_at_top and any(
                    _shows(self._laid_on(layer, paint)) for layer in self._layers_after(bar)
                )
        return False

    def _laid_on(self, layer: int, paint: Paint) -> Paint:
        under, tag = self._styles.of(layer).style.paint, self._table.tag[layer]
        fill = under.named(under.svg_fill) if tag in SHAPES else None
        return paint._replace(
            backdrop=(fill,) if fill else under.backdrop, pictured=under.pictured or tag in _PICTURES
        )

    def _layers_in(self, holder: int) -> list[int]:
        """The first few things drawn in a box that could lie under its text."""
        if holder not in self._layers:
            self._layers[holder] = (
                self._layers_among(self._table.elements_in(holder)) if holder >= BODY else []
            )
        return self._layers[holder]

    def _layers_after(self, bar: int) -> list[int]:
        if bar not in self._following:
            start = self._table.end[bar]
            rows = range(start, min(start + 3 * _SEARCHED, len(self._table)))
            self._following[bar] = self._layers_among(row for row in rows if self._table.is_element[row])
        return self._following[bar]

    def _layers_among(self, rows: Iterator[int]) -> list[int]:
        layers = []
        for layer in islice(rows, _SEARCHED):
            computed, tag = self._styles.of(layer), self._table.tag[layer]
            is_layer = tag in _PICTURES or tag in SHAPES
            if not computed.gone and (
                is_layer or _is_backed(computed.declared) or computed.style.paint.pictured
            ):
                layers.append(layer)
        return layers


def _shows(paint: Paint) -> bool:
    return paint.pictured or not is_camouflaged(paint)


def _is_lifted(declared: Declarations) -> bool:
    return declared.get("position") in ("absolute", "fixed")


def _fills_its_anchor(declared: Declarations) -> bool:
    return _is_lifted(declared) and all(
        declared.get(size) == "100%" or "auto" not in (declared.get(start, "auto"), declared.get(end, "auto"))
        for size, start, end in (("width", "left", "right"), ("height", "top", "bottom"))
    )


def _is_backed(declared: Declarations) -> bool:
    return (
        declared.get("background-color", "transparent") != "transparent"
        or declared.get("background-image", "none") != "none"
    )


def _plain(declared: Declarations) -> Declarations:
    """A generated box's background. One that waits for variables is taken for a picture."""
    background = {name: value for name, value in declared.items() if name.startswith("background-")}
    return (
        {"background-image": "url(_)"}
        if any("var(" in value for value in background.values())
        else background
    )
