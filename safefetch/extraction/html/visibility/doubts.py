"""Text that is illegible by the styles we have, on a page where those cannot be the whole story.

White text usually has something dark behind it: a picture laid under it, or a background from a linked
stylesheet. A page can fake either.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from turbohtml import Element

from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.page import Page, parent_of
from safefetch.extraction.html.visibility.paint import Paint, is_camouflaged, repaint
from safefetch.extraction.html.visibility.properties import Declarations
from safefetch.extraction.html.visibility.styles import Styles
from safefetch.extraction.html.visibility.svg import SHAPES

_PICTURES = frozenset({"img", "image", "picture", "video", "canvas", "svg", "iframe"})
_REACH = 6
"""How many ancestors are searched for a layer under the text."""


class Doubts:
    def __init__(
        self, page: Page, cascade: Cascade, styles: Styles, illegible: dict[Element, Element]
    ) -> None:
        """`illegible` gives, for each element with illegible text, the ancestor where that began."""
        self._page, self._cascade, self._styles, self._illegible = page, cascade, styles, illegible
        self._layers: dict[Element, list[Element]] = {}

    def spare(self, element: Element) -> bool:
        reason, start = self._styles.of(element).style.illegible, self._illegible[element]
        if reason == "camouflaged" and self._lies_over_something(element):
            return True
        if reason == "camouflaged" and self._page.is_application and self._is_widespread:
            return True
        if not self._page.has_linked_styles or reason not in ("camouflaged", "shrunk", "inkless"):
            return False
        between = list(self._path(element, start))
        if start.tag in ("html", "body") or any(map(self._has_unknown_class, between[:-1])):
            return True
        if reason != "camouflaged":
            return False
        declared = self._styles.of(start).declared
        if "color" in declared and _is_backed(declared):
            return self._has_unknown_class(start)
        return "color" not in declared or not self._is_odd_one_out(start)

    def _path(self, element: Element, last: Element | None = None) -> Iterator[Element]:
        current: Element | None = element
        while current is not None:
            self._page.budget.spend(100)
            yield current
            current = None if current == last else parent_of(current)

    def _has_unknown_class(self, element: Element) -> bool:
        return not self._cascade.classes.issuperset((element.attr("class") or "").split())

    def _is_odd_one_out(self, start: Element) -> bool:
        """Whether the text shares its backdrop with plenty that was left in the page's ordinary colour."""
        if start.tag in ("a", "button"):
            return False
        for holder in self._path(start):
            legible = self._page.length(holder) - self._illegible_within[holder]
            if holder != start and legible >= 20:
                return (
                    holder.tag == "body"
                    or not self._has_unknown_class(holder)
                    or legible >= max(200, self._illegible_within[holder])
                )
            if self._has_unknown_class(holder) and holder.tag != "body":
                return False
        return True

    @cached_property
    def _is_widespread(self) -> bool:
        """No page camouflages most of its passages: its backdrop must be one that we cannot see."""
        body, starts = self._page.body, set(self._illegible.values())
        is_most = self._illegible_within[body] >= max(1000, 0.7 * self._page.length(body))
        return is_most and (len(starts) >= 5 or len(self._illegible) >= 20)

    @cached_property
    def _illegible_within(self) -> Counter[Element]:
        total: Counter[Element] = Counter()
        for start in set(self._illegible.values()):
            total.update(dict.fromkeys(self._path(start), self._page.length(start)))
        return total

    def _lies_over_something(self, element: Element) -> bool:
        """Whether a picture or a contrasting box shares the text's place, one of the two being positioned."""
        paint = self._styles.of(element).style.paint
        is_lifted, branch = False, None
        for holder in islice(self._path(element), _REACH):
            declared = self._styles.of(holder).declared
            generated = self._cascade.generated_backgrounds.get(holder, {})
            if _is_lifted(generated) and _shows(repaint(paint, _plain(generated), False)):
                return True
            stacks = is_lifted or declared.get("display") == "grid"
            for layer in self._layers_in(holder):
                is_under = stacks or layer.tag in SHAPES or _is_lifted(self._styles.of(layer).declared)
                if layer != branch and is_under and _shows(self._laid_on(layer, paint)):
                    return True
            if _is_backed(declared) and not is_lifted:
                return False
            is_lifted |= _is_lifted(declared) or declared.get("margin-top", "").startswith("-")
            branch = holder
        return False

    def _laid_on(self, layer: Element, paint: Paint) -> Paint:
        under = self._styles.of(layer).style.paint
        fill = under.named(under.svg_fill) if layer.tag in SHAPES else None
        return paint._replace(
            backdrop=(fill,) if fill else under.backdrop, pictured=under.pictured or layer.tag in _PICTURES
        )

    def _layers_in(self, holder: Element) -> list[Element]:
        """The first few things drawn in a box that could lie under its text."""
        if holder not in self._layers:
            layers = []
            for layer in islice(holder.iter_elements(), 30):
                computed = self._styles.of(layer)
                is_layer = layer.tag in _PICTURES or layer.tag in SHAPES
                if not computed.gone and (
                    is_layer or _is_backed(computed.declared) or computed.style.paint.pictured
                ):
                    layers.append(layer)
            self._layers[holder] = [] if holder.tag == "html" else layers
        return self._layers[holder]


def _shows(paint: Paint) -> bool:
    return paint.pictured or not is_camouflaged(paint)


def _is_lifted(declared: Declarations) -> bool:
    return declared.get("position") in ("absolute", "fixed")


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
