"""Finds the declarations that apply to each element: the browser's, the sheets' and its `style` attribute's.

Rules that could hide text are matched against the whole page at once. Any other rule waits until the style
of an element that it could match is asked for, and for most rules that never happens.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

from turbohtml import Element

from safefetch.extraction.css.budget import PYTHON_STEP
from safefetch.extraction.css.properties import Declarations, Declared, read_block, read_declarations
from safefetch.extraction.css.selectors import in_shadow_tree, is_idle, is_valid, parse, specificity
from safefetch.extraction.css.syntax import normalise
from safefetch.extraction.css.winners import CascadeEntries, CascadeEntry, Origin, Priority
from safefetch.extraction.html.shadow import shadow_hosts
from safefetch.extraction.html.visibility.can_hide import HidingTest
from safefetch.extraction.html.visibility.defaults import default_styles
from safefetch.extraction.html.visibility.facts import PageFacts
from safefetch.extraction.html.visibility.loading_states import without_scripts
from safefetch.extraction.html.visibility.matching import Matcher, keys_of
from safefetch.extraction.html.visibility.page_sheets import PageRule, PageSheets, path_to
from safefetch.extraction.loops import checked

_CLICKED = re.compile(r":(?:checked|target)(?![-\w])")
_PRIORITY = attrgetter("priority")
_REVEALING = re.compile(r"display|visibility|height|opacity", re.I)
_MEANINGFUL = frozenset(
    {("display", "inline"), ("vertical-align", "sub"), ("vertical-align", "super")}
    | {("white-space", value) for value in ("pre", "pre-wrap", "break-spaces")}
)


class _Candidate(NamedTuple):
    rule: PageRule
    order: int
    declared: list[Declared]


class Cascade:
    def __init__(
        self, facts: PageFacts, sheets: PageSheets, drawings: list[Element], runs_scripts: bool
    ) -> None:
        self.sheets = sheets
        self.may_be_hidden: set[Element] = set(drawings)
        """Every element with a declaration that could hide something."""
        self.may_be_typeset: set[Element] = set()
        """Every element with a declaration that could change what its text means."""
        self._tree, self._budget, self._runs_scripts = facts.table.tree, facts.budget, runs_scripts
        self._quirks = self._tree.quirks
        self._without_scripts = without_scripts(facts) if runs_scripts else None
        self._matcher = Matcher(facts.table, facts.budget)
        self._hosts = shadow_hosts(sheets.shadow_roots)
        self._entries: dict[Element, list[CascadeEntry]] = defaultdict(list)
        self._by_tag: dict[str, list[CascadeEntry]] = defaultdict(list)
        """Harmless entries that apply to every element with a tag, or under `*` to every element."""
        self._waiting: dict[str, list[tuple[str, _Candidate]]] = defaultdict(list)
        self._asked: set[tuple[str, str | None, str | None]] = set()
        """The tags, ids and classes for which no rule waits any more."""
        self._generated: list[tuple[str, str, PageRule]] = []
        self._on_click: list[tuple[str, str, PageRule]] = []
        self._is_valid = cache(is_valid)
        self._test = HidingTest()
        self._test.define({name: known.initial or "" for name, known in sheets.registered.items()})

        attached = list(self._attached(drawings))
        candidates = [
            (_Candidate(rule, order, declared), selectors)
            for order, rule in enumerate(checked(sheets.rules))
            if (selectors := self._live_selectors(rule))
            and (declared := self._note_variables(rule.sheet.declarations(rule.number, self._quirks)))
        ]
        # Whether a declaration can hide text depends on its variables, and only now are they all known.
        for entry, elements in checked(attached):
            self._apply(entry, elements, self._test.can_hide(entry.properties))
        for candidate, selectors in checked(candidates):
            self._enrol(candidate, selectors)

    def _attached(self, drawings: list[Element]) -> Iterator[tuple[CascadeEntry, list[Element]]]:
        """The declarations that need no selector: defaults, and `style` attributes."""
        for css, elements in checked(default_styles(self._tree, drawings).items()):
            for _, properties, _ in read_block(normalise(css), False) if elements else ():
                yield CascadeEntry(Priority(Origin.DEFAULT), properties, {}, ()), elements
        inline = defaultdict(list)
        for element in self._tree.document.select("[style]"):
            inline[element.attr("style") or ""].append(element)
        for css, elements in checked(inline.items()):
            declared = read_block(_inline_declarations(css), self._quirks)
            for important, properties, custom in self._note_variables(declared):
                origin = Origin.IMPORTANT_INLINE if important else Origin.INLINE
                yield CascadeEntry(Priority(origin), properties, custom, ()), elements

    def _note_variables(self, declared: list[Declared]) -> list[Declared]:
        for part in declared:
            if part.custom:
                self._test.define(part.custom)
        return declared

    def _live_selectors(self, rule: PageRule) -> list[tuple[str, str]]:
        """The selectors that could style an element before the reader does anything, each after its key."""
        live = []
        for key, selector in rule.selectors:
            if ":" in selector:
                if ":checked" in selector or ":target" in selector:
                    self._on_click.append((key, selector, rule))
                if ":before" in selector or ":after" in selector:
                    self._generated.append((key, selector, rule))
                if is_idle(selector):
                    continue
            live.append((key, selector))
        return live

    def _enrol(self, candidate: _Candidate, selectors: list[tuple[str, str]]) -> None:
        can_hide = any(self._test.can_hide(part.properties) for part in candidate.declared)
        is_typeset = any(_changes_meaning(part.properties) for part in candidate.declared)
        for key, selector in selectors:
            if can_hide and self._without_scripts and self._without_scripts.search(selector):
                continue
            # A rule in a shadow tree cannot wait, because `::slotted` matches elements that lack its key.
            if can_hide or is_typeset or candidate.rule.owner in self._hosts:
                self._match(key, selector, candidate, can_hide)
            else:
                self._waiting[key].append((selector, candidate))

    def _match(self, key: str, written: str, candidate: _Candidate, can_hide: bool) -> None:
        rule, order, declared = candidate
        selector, pseudo_element = parse(self._for_this_page(written, rule.owner))
        # A first line is the whole of a short text, so it is styled as the element is.
        if pseudo_element not in ("", "first-line"):
            return
        elements = self._select(selector, written, key, rule.owner)
        if not elements or ("," in rule.selector_list and not self._is_valid(rule.selector_list)):
            return
        weight = (1 << 20, 0, 0) if pseudo_element else specificity(selector) or (0, 0, 0)
        for important, properties, custom in declared:
            origin, layer = Origin.SHEET, rule.layer_rank
            if important:  # Importance reverses the order of layers.
                origin, layer = Origin.IMPORTANT_SHEET, tuple(-rank for rank in layer)
            priority = Priority(origin, layer, weight, bool(rule.context.scope), order)
            entry = CascadeEntry(priority, properties, custom, rule.context.containers)
            if selector == key and key[0] not in ".#" and not (can_hide or self._hosts):
                self._by_tag[key].append(entry)
                self.may_be_typeset.update(elements if _changes_meaning(properties) else ())
            else:
                self._apply(entry, elements, can_hide)

    def _apply(self, entry: CascadeEntry, elements: list[Element], can_hide: bool) -> None:
        for element in elements:
            self._entries[element].append(entry)
        if can_hide:
            self.may_be_hidden.update(elements)
        if _changes_meaning(entry.properties):
            self.may_be_typeset.update(elements)

    def entries(self, element: Element) -> CascadeEntries:
        """What applies to an element, weakest first."""
        tag = element.tag
        if self._waiting and (names := (tag, element.attr("id"), element.attr("class"))) not in self._asked:
            self._asked.add(names)
            for key in filter(self._waiting.__contains__, keys_of(*names)):
                for selector, candidate in self._waiting.pop(key):
                    self._match(key, selector, candidate, False)
        entries = self._entries.get(element, [])
        if self._by_tag:
            entries = [*entries, *self._by_tag.get("*", ()), *self._by_tag.get(tag.casefold(), ())]
        return tuple(sorted(entries, key=_PRIORITY) if len(entries) > 1 else entries)

    def _for_this_page(self, selector: str, style: Element) -> str:
        if not self._runs_scripts and ":defined" in selector:  # Only a script defines a custom element.
            self._budget.spend(len(self._matcher.undefined) * PYTHON_STEP)
            selector = selector.replace(":defined", f":defined:where(:not({self._matcher.undefined}))")
        if style in self._hosts and (":host" in selector or "::slotted" in selector):
            return in_shadow_tree(selector, path_to(self._hosts[style], self._budget))
        return selector

    def _select(self, selector: str, written: str, key: str, style: Element) -> list[Element]:
        """A sheet styles its own tree. One in a shadow tree may also name the host and its children."""
        elements = self._matcher.select(selector, "*" if "::slotted" in written else key)
        if not self._hosts:
            return elements
        host = self._hosts.get(style)
        reaches_out = host is not None and (":host" in written or "::slotted" in written)
        return [e for e in elements if self._hosts.get(e) == host or (reaches_out and host in (e, e.parent))]

    @cached_property
    def opened_by_click(self) -> dict[Element, str]:
        """Elements that a rule restyles once a box is `:checked` or a link's `:target` is followed."""
        found: dict[Element, str] = {}
        for key, written, rule in self._on_click:
            selector, pseudo_element = parse(written)
            if pseudo_element or not _REVEALING.search(rule.body):
                continue
            state = ":checked" if ":checked" in selector else ":target"
            clicked = _CLICKED.sub(":is(input)" if state == ":checked" else "[id]", selector)
            found |= dict.fromkeys(self._matcher.select(clicked, key), state)
        return found

    def fading_rules(self, element: Element) -> set[int]:
        """The rules of the page's sheets that make an element transparent or invisible."""
        return {
            entry.priority.order
            for entry in self.entries(element)
            if entry.priority.origin in (Origin.SHEET, Origin.IMPORTANT_SHEET)
            and (entry.properties.get("opacity") == "0" or entry.properties.get("visibility") == "hidden")
        }

    @cached_property
    def generated_backgrounds(self) -> dict[Element, Declarations]:
        """The styles of `::before` and `::after` boxes that have a background, by their element."""
        found: dict[Element, Declarations] = defaultdict(dict)
        for key, selector, rule in self._generated:
            if "background" in rule.body and (elements := self._matcher.select(parse(selector)[0], key)):
                normal, important = read_declarations(rule.body, self._quirks)
                self._budget.spend(len(elements) * len(normal))
                for element in elements:
                    found[element] |= normal | important
        return found


def _changes_meaning(properties: Declarations) -> bool:
    return not _MEANINGFUL.isdisjoint(properties.items()) or "line-through" in properties.get(
        "text-decoration-line", ""
    )


def _inline_declarations(css: str) -> str:
    """A `style` attribute, less any declaration that holds a block."""
    css = normalise(css)
    return normalise(css.replace("{", "(?").replace("}", ")")) if "{" in css or "}" in css else css
