"""Binds compiled stylesheets to one page.

This finds the sheets that a browser would apply, takes each from the cache, and keeps the rules whose
classes, ids and tags the page has. It also fills in what compiling left open: where each layer comes among
the layers of all the sheets, and which element an `@scope` without a root refers to.
"""

from functools import cached_property
from typing import NamedTuple

from turbohtml import Element

from safefetch.extraction.css.budget import PYTHON_STEP, Budget, check_length
from safefetch.extraction.css.cache import stylesheet_of
from safefetch.extraction.css.compiler import embedded_sheet
from safefetch.extraction.css.conditions import media_matches
from safefetch.extraction.css.stylesheet import OWNER_PARENT, RuleContext, Stylesheet
from safefetch.extraction.css.syntax import normalise
from safefetch.extraction.css.variables import Registration
from safefetch.extraction.html.shadow import shadow_roots
from safefetch.extraction.html.tree import ParsedTree
from safefetch.extraction.loops import checked

_UNLAYERED = 1 << 30


class PageRule(NamedTuple):
    """A rule that may apply to the page."""

    selectors: list[tuple[str, str]]
    """The selectors that could match, each after its key."""
    selector_list: str
    body: str
    context: RuleContext
    layer_rank: tuple[int, ...]
    """Sorts layers as the cascade does, with a layer's own rules after those of the layers inside it."""
    owner: Element
    """The `<style>` or `<link>` element."""
    sheet: Stylesheet
    number: int


class PageSheets:
    def __init__(self, tree: ParsedTree, tags: tuple[str, ...], budget: Budget) -> None:
        self.rules: list[PageRule] = []
        self.keyframes: dict[str, dict[str, str]] = {}
        self.registered: dict[str, Registration] = {}
        self.imports = False
        self.shadow_roots = shadow_roots(tree.root)
        self._tree, self._tags, self._budget = tree, tags, budget
        self._sheets: set[Stylesheet] = set()
        self._layer_places: dict[tuple[tuple[int, ...], str], int] = {}
        templates = set(self.shadow_roots.values())
        for owner in checked(tree.root.iter_elements(("style", "link"))):
            css = _text_of_sheet(owner)
            is_live = css and ((holder := owner.closest("template,noscript")) is None or holder in templates)
            if is_live and media_matches(normalise(owner.attr("media") or "")):
                self._bind(stylesheet_of(css), owner)

    @cached_property
    def classes(self) -> set[str]:
        """The classes that the page's own sheets name."""
        return {name for sheet in self._sheets for name in sheet.named_classes(self._names)}

    @cached_property
    def _names(self) -> set[str]:
        return self._tree.names.union(map(str.casefold, self._tags))

    def _bind(self, sheet: Stylesheet, owner: Element) -> None:
        parsed = sheet.parsed
        self._budget.spend(parsed.steps)
        self._sheets.add(sheet)
        self.keyframes |= parsed.keyframes
        self.registered |= parsed.registered
        self.imports |= parsed.imports
        places = self._place_layers(parsed.layers)
        parent = ""
        for number, selectors in checked(sheet.candidates(self._names).items()):
            written, body, context = (
                parsed.selector_lists[number],
                parsed.bodies[number],
                parsed.contexts[number],
            )
            if OWNER_PARENT in written:
                if not isinstance(owner.parent, Element):
                    continue
                parent = parent or path_to(owner.parent, self._budget)
                size = len(written) + written.count(OWNER_PARENT) * len(parent)
                check_length(size)
                self._budget.spend(size * PYTHON_STEP)
                written = written.replace(OWNER_PARENT, parent)
                selectors = [(key, selector.replace(OWNER_PARENT, parent)) for key, selector in selectors]
            rank = (*map(places.__getitem__, context.layer), _UNLAYERED)
            self.rules.append(PageRule(selectors, written, body, context, rank, owner, sheet, number))

    def _place_layers(self, layers: list[tuple[tuple[int, ...], str]]) -> list[int]:
        """The place on the page of each of a sheet's layers. Sheets share the layers that they name alike."""
        places: list[int] = []
        for outer, name in checked(layers):
            unused = len(self._layer_places)
            key = (tuple(map(places.__getitem__, outer)), name or f" {unused}")
            places.append(self._layer_places.setdefault(key, unused))
        return places


def _text_of_sheet(owner: Element) -> str:
    """The CSS of a `<style>` or a `<link>`, if a browser would read it and it needs no request."""
    if (owner.attr("type") or "text/css").lower() != "text/css":
        return ""
    if owner.tag == "style":
        return owner.text
    is_sheet = (owner.attr("rel") or "").lower().split() == ["stylesheet"] and owner.attr("disabled") is None
    return embedded_sheet(owner.attr("href") or "") if is_sheet else ""


def path_to(element: Element, budget: Budget) -> str:
    """A selector for this element alone."""
    path = element.css_path()
    budget.spend(100_000)  # Finding it counts many siblings, and a page could make us do so again and again.
    return path
