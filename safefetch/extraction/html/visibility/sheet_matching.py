"""Matches a sheet's selector on one page, filling in what compiling had to leave open.

That is the root of an `@scope` that names none, the host of a shadow tree, and which elements are defined.
"""

from turbohtml import Element

from safefetch.extraction.css.budget import PYTHON_STEP, check_length
from safefetch.extraction.css.rules import OWNER_PARENT, Search, Selector, search_for
from safefetch.extraction.css.selectors import Specificity, in_shadow_tree
from safefetch.extraction.html.shadow import shadow_hosts
from safefetch.extraction.html.visibility.facts import PageFacts
from safefetch.extraction.html.visibility.matching import Matcher

_FIRST_LINE_WEIGHT = (1 << 20, 0, 0)
"""A first line is the whole of a short text, so its style outranks the element's own."""


class SheetMatcher(Matcher):
    def __init__(self, facts: PageFacts, shadow_roots: dict[Element, Element], runs_scripts: bool) -> None:
        super().__init__(facts.table, facts.budget)
        self.hosts = shadow_hosts(shadow_roots)
        self._runs_scripts = runs_scripts
        self._paths: dict[Element, str] = {}

    def styled_by(self, selector: Selector, owner: Element) -> tuple[list[Element], Specificity] | None:
        """The elements that a selector in the sheet of `owner` styles, if any, and its weight."""
        written, host = selector.text, self.hosts.get(owner)
        if host is None and OWNER_PARENT not in written and ":defined" not in written:
            search = selector.search
        else:
            search = self.search_on_page(written, selector.key, owner)
        if search.weight is None or search.pseudo_element not in ("", "first-line"):
            return None
        elements = self.select(search)
        if self.hosts:
            # A sheet styles its own tree. One in a shadow tree may also name the host and its children.
            reaches_out = host is not None and (":host" in written or "::slotted" in written)
            elements = [
                e for e in elements if self.hosts.get(e) == host or (reaches_out and host in (e, e.parent))
            ]
        if not elements or not selector.rule.is_valid:
            return None
        return elements, _FIRST_LINE_WEIGHT if search.pseudo_element else search.weight

    def search_on_page(self, selector: str, key: str, owner: Element) -> Search:
        if OWNER_PARENT in selector:
            parent = self._path_to(owner.parent) if isinstance(owner.parent, Element) else ":not(*)"
            size = len(selector) + selector.count(OWNER_PARENT) * len(parent)
            check_length(size)
            self._budget.spend(size * PYTHON_STEP)
            selector = selector.replace(OWNER_PARENT, parent)
        if not self._runs_scripts and ":defined" in selector:  # Only a script defines a custom element.
            self._budget.spend(len(self.undefined) * PYTHON_STEP)
            selector = selector.replace(":defined", f":defined:where(:not({self.undefined}))")
        if owner in self.hosts and (":host" in selector or "::slotted" in selector):
            key = "*" if "::slotted" in selector else key
            selector = in_shadow_tree(selector, self._path_to(self.hosts[owner]))
        return search_for(selector, key)

    def _path_to(self, element: Element) -> str:
        """A selector for this element alone."""
        if element not in self._paths:
            self._budget.spend(100_000)  # Finding it counts many siblings.
            self._paths[element] = element.css_path()
        return self._paths[element]
