"""Finds the declarations that apply to each element: the browser's, the sheets' and its `style` attribute's.

Rules that could hide text are matched against the whole page at once. Any other rule waits until the style
of an element that it could match is asked for, and for most rules that never happens.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from operator import attrgetter

from turbohtml import Element

from safefetch.extraction.css.blocks import Block, read_block
from safefetch.extraction.css.properties import Declarations
from safefetch.extraction.css.rules import Selector
from safefetch.extraction.css.syntax import normalise
from safefetch.extraction.css.winners import CascadeEntries, CascadeEntry, Origin, Priority
from safefetch.extraction.html.visibility.can_hide import HidingTest
from safefetch.extraction.html.visibility.defaults import default_styles
from safefetch.extraction.html.visibility.facts import PageFacts
from safefetch.extraction.html.visibility.loading_states import without_scripts
from safefetch.extraction.html.visibility.matching import keys_of
from safefetch.extraction.html.visibility.page_sheets import BoundSheet, PageSheets
from safefetch.extraction.html.visibility.sheet_matching import SheetMatcher
from safefetch.extraction.loops import checked

_CLICKED = re.compile(r":(?:checked|target)(?![-\w])")
_PRIORITY = attrgetter("priority")
_REVEALING = re.compile(r"display|visibility|height|opacity|transform|translate|(?<!-)(?:left|right)", re.I)
_DEFAULT = (Priority(Origin.DEFAULT),) * 2
_INLINE = (Priority(Origin.INLINE), Priority(Origin.IMPORTANT_INLINE))
"""These two give the priority of normal declarations, and of important ones."""


class Cascade:
    def __init__(
        self, facts: PageFacts, sheets: PageSheets, drawings: list[Element], runs_scripts: bool
    ) -> None:
        self.sheets = sheets
        self.may_be_hidden: set[Element] = set(drawings)
        """Every element with a declaration that could hide something."""
        self.may_be_typeset: set[Element] = set()
        """Every element with a declaration that could change what its text means."""
        self._tree, self._budget = facts.table.tree, facts.budget
        self._observed = facts.observed
        self._matcher = SheetMatcher(facts, sheets.shadow_roots, runs_scripts)
        self._entries: dict[Element, list[CascadeEntry]] = defaultdict(list)
        self._by_tag: dict[str, list[CascadeEntry]] = defaultdict(list)
        """Harmless entries that apply to every element with a tag, or under `*` to every element."""
        self._waiting: dict[str, list[tuple[Selector, BoundSheet]]] = defaultdict(list)
        self._asked: set[tuple[str, str | None, str | None]] = set()
        """The tags, ids and classes for which no rule waits any more."""
        self._with_states: list[tuple[Selector, BoundSheet]] = []
        """The selectors that may be for generated content, or for after a click."""

        attached = list(self._attached(drawings))
        test = self._hiding_test([block for block, _, _ in attached])
        for block, priorities, elements in checked(attached):
            entries = [CascadeEntry(priorities[part[0]], part[1], part[2], ()) for part in block.parts]
            self._apply(entries, elements, block, test.can_hide(block))
        no_scripts = without_scripts(facts) if runs_scripts else None
        for sheet in sheets.bound:
            # A rule in a shadow tree cannot wait, because `::slotted` matches elements that lack its key.
            may_wait = sheet.owner not in self._matcher.hosts
            for selector in checked(sheet.selectors):
                block = selector.block
                if selector.has_state:
                    self._with_states.append((selector, sheet))
                if block.can_hide or (block.pending and test.can_hide(block)):
                    if not (no_scripts and no_scripts.search(selector.text)):
                        self._match(selector, sheet, True)
                elif block.changes_meaning or (block.parts and not may_wait):
                    self._match(selector, sheet, False)
                elif block.parts:
                    self._waiting[selector.key].append((selector, sheet))

    def _attached(
        self, drawings: list[Element]
    ) -> Iterator[tuple[Block, tuple[Priority, ...], list[Element]]]:
        """The declarations that need no selector: defaults, and `style` attributes."""
        inline = defaultdict(list)
        if self._observed:  # Computed styles hold both already.
            for element, css in self._observed.styles.items():
                inline[css].append(element)
        else:
            for css, elements in checked(default_styles(self._tree, drawings).items()):
                if elements:
                    yield read_block(normalise(css), False), _DEFAULT, elements
            for element in self._tree.document.select("[style]"):
                inline[element.attr("style") or ""].append(element)
        for css, elements in checked(inline.items()):
            yield read_block(_inline_declarations(css), self._tree.quirks), _INLINE, elements

    def _hiding_test(self, attached: list[Block]) -> HidingTest:
        """Whether a declaration can hide text depends on its variables, so these are all noted first."""
        test = HidingTest(self._budget)
        test.define({name: known.initial or "" for name, known in self.sheets.registered.items()})
        for part in (part for block in attached for part in block.parts if part.custom):
            test.define(part.custom)
        for sheet in self.sheets.bound:
            for selector in checked(sheet.selectors):
                for _, _, custom in selector.block.parts:
                    if custom:
                        test.define(custom, partial(self._matcher.styled_by, selector, sheet.owner))
        return test

    def _match(self, selector: Selector, sheet: BoundSheet, can_hide: bool) -> None:
        elements, weight = self._matcher.styled_by(selector, sheet.owner) or (None, None)
        if not elements or not weight:
            return
        key, rule, entries = selector.key, selector.rule, []
        context = rule.context
        for important, properties, custom in selector.block.parts:
            origin, layer = Origin.SHEET, sheet.layer_rank(context)
            if important:  # Importance reverses the order of layers.
                origin, layer = Origin.IMPORTANT_SHEET, tuple(-rank for rank in layer)
            priority = Priority(origin, layer, weight, bool(context.scope), sheet.first_order + rule.number)
            entries.append(CascadeEntry(priority, properties, custom, context.containers))
        if selector.text == key and key[0] not in ".#" and not (can_hide or self._matcher.hosts):
            self._by_tag[key] += entries
            entries = []
        self._apply(entries, elements, selector.block, can_hide)

    def _apply(
        self, entries: list[CascadeEntry], elements: list[Element], block: Block, can_hide: bool
    ) -> None:
        if entries:
            applied = self._entries
            for element in elements:
                applied[element] += entries
        if can_hide:
            self.may_be_hidden.update(elements)
        if block.changes_meaning:
            self.may_be_typeset.update(elements)

    def entries(self, element: Element) -> CascadeEntries:
        """What applies to an element, weakest first."""
        tag = element.tag
        if self._waiting and (names := (tag, element.attr("id"), element.attr("class"))) not in self._asked:
            self._asked.add(names)
            for key in filter(self._waiting.__contains__, keys_of(*names)):
                for selector, sheet in self._waiting.pop(key):
                    self._match(selector, sheet, False)
        entries = self._entries.get(element, [])
        if self._by_tag:
            entries = [*entries, *self._by_tag.get("*", ()), *self._by_tag.get(tag.casefold(), ())]
        return tuple(sorted(entries, key=_PRIORITY) if len(entries) > 1 else entries)

    @cached_property
    def opened_by_click(self) -> dict[Element, str]:
        """Elements that a rule restyles once a box is `:checked` or a link's `:target` is followed."""
        found = dict.fromkeys(self._observed.toggled if self._observed else (), ":checked")
        for selector, sheet in self._naming(":checked", ":target"):
            if _REVEALING.search(selector.rule.body):
                state = ":checked" if ":checked" in selector.text else ":target"
                clicked = _CLICKED.sub(":is(input)" if state == ":checked" else "[id]", selector.text)
                search = self._matcher.search_on_page(clicked, selector.key, sheet.owner)
                found |= dict.fromkeys([] if search.pseudo_element else self._matcher.select(search), state)
        return found

    def _naming(self, one: str, other: str) -> list[tuple[Selector, BoundSheet]]:
        """The selectors that hold either text, in the order of their rules."""
        found = [pair for pair in self._with_states if one in pair[0].text or other in pair[0].text]
        return sorted(found, key=lambda pair: pair[1].first_order + pair[0].rule.number)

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
        for selector, sheet in self._naming(":before", ":after"):
            body = selector.rule.body
            if "background" not in body:
                continue
            elements = self._matcher.select(
                self._matcher.search_on_page(selector.text, selector.key, sheet.owner)
            )
            for _, properties, _ in read_block(body, self._tree.quirks).parts if elements else ():
                self._budget.spend(len(elements) * len(properties))
                for element in elements:
                    found[element] |= properties
        return found


def _inline_declarations(css: str) -> str:
    """A `style` attribute, less any declaration that holds a block."""
    css = normalise(css)
    return normalise(css.replace("{", "(?").replace("}", ")")) if "{" in css or "}" in css else css
