"""Binds compiled stylesheets to one page.

This takes each of the page's sheets from the cache, and keeps the rules whose classes, ids and tags the page
has. It also works out where each layer comes among the layers of all the sheets.
"""

from functools import cached_property
from typing import NamedTuple

from turbohtml import Element

from safefetch.errors import FetchError
from safefetch.extraction.css.budget import PYTHON_STEP, Budget
from safefetch.extraction.css.cache import stylesheet_of
from safefetch.extraction.css.rules import RuleContext, Selector
from safefetch.extraction.css.stylesheet import Stylesheet
from safefetch.extraction.css.variables import Registration
from safefetch.extraction.html.shadow import shadow_roots
from safefetch.extraction.html.sheets import FoundSheets
from safefetch.extraction.html.tree import ParsedTree
from safefetch.extraction.loops import checked

_UNLAYERED = 1 << 30


class BoundSheet(NamedTuple):
    selectors: list[Selector]
    """Those that could match on the page."""
    owner: Element
    """The `<style>` or `<link>` element."""
    first_order: int
    """The place of its first rule among all the rules of the page."""
    imported_into: tuple[int, ...]
    layer_places: list[int]

    def layer_rank(self, context: RuleContext) -> tuple[int, ...]:
        """Sorts layers as the cascade does, with a layer's own rules after those of the layers inside it."""
        return (*self.imported_into, *map(self.layer_places.__getitem__, context.layer), _UNLAYERED)


class PageSheets:
    def __init__(self, found: FoundSheets, tree: ParsedTree, tags: tuple[str, ...], budget: Budget) -> None:
        self.bound: list[BoundSheet] = []
        self.keyframes: dict[str, dict[str, str]] = {}
        self.registered: dict[str, Registration] = {}
        self.unread = found.unread
        self.shadow_roots = shadow_roots(tree.root)
        self._tree, self._tags, self._budget = tree, tags, budget
        self._rule_count = 0
        self._sheets: set[Stylesheet] = set()
        self._layer_places: dict[tuple[tuple[int, ...], str], int] = {}
        for sheet in checked(found.sheets):
            try:
                compiled = stylesheet_of(sheet.css)
            except FetchError as error:
                if error.code != "too_large" or not sheet.chain:
                    raise
                self.unread += 1
            else:
                self._bind(compiled, sheet.owner, sheet.layer)

    @cached_property
    def classes(self) -> set[str]:
        """The classes that the sheets that were read name."""
        return {name for sheet in self._sheets for name in sheet.named_classes(self._names)}

    @cached_property
    def _names(self) -> set[str]:
        return self._tree.names.union(map(str.casefold, self._tags))

    def _bind(self, sheet: Stylesheet, owner: Element, imported_into: tuple[str, ...]) -> None:
        parsed = sheet.parsed
        self._budget.spend(parsed.steps)
        self._sheets.add(sheet)
        self.keyframes |= parsed.keyframes
        self.registered |= parsed.registered
        base: tuple[int, ...] = ()
        for name in imported_into:
            base = (*base, self._place(base, name))
        places = self._place_layers(parsed.layers, base)
        selectors = sheet.candidates(self._names, self._tree.quirks)
        self._budget.spend(len(selectors) * PYTHON_STEP)
        self.bound.append(BoundSheet(selectors, owner, self._rule_count, base, places))
        self._rule_count += len(parsed.bodies)

    def _place_layers(self, layers: list[tuple[tuple[int, ...], str]], base: tuple[int, ...]) -> list[int]:
        """The place on the page of each of a sheet's layers. The whole sheet lies in the layer `base`."""
        places: list[int] = []
        for outer, name in checked(layers):
            places.append(self._place((*base, *map(places.__getitem__, outer)), name))
        return places

    def _place(self, outer: tuple[int, ...], name: str) -> int:
        """Sheets share the layers that they name alike."""
        unused = len(self._layer_places)
        return self._layer_places.setdefault((outer, name or f"  {unused}"), unused)
