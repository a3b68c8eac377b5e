"""Which declarations apply to each element."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

from turbohtml import Document, Element

from safefetch.extraction.html.visibility.defaults import default_styles
from safefetch.extraction.html.visibility.harmless import Threats
from safefetch.extraction.html.visibility.index import Index, keys_of
from safefetch.extraction.html.visibility.limits import PYTHON_STEP
from safefetch.extraction.html.visibility.page import Page
from safefetch.extraction.html.visibility.properties import (
    Declarations,
    Declared,
    read_block,
    read_declarations,
)
from safefetch.extraction.html.visibility.selectors import (
    in_shadow_tree,
    is_idle,
    is_valid,
    parse,
    specificity,
)
from safefetch.extraction.html.visibility.shadow import shadow_trees
from safefetch.extraction.html.visibility.sheets import Rule, Sheets, path_to
from safefetch.extraction.html.visibility.syntax import normalise
from safefetch.extraction.html.visibility.winners import Block, Blocks, Origin, Priority

_CLICKED = re.compile(r":(?:checked|target)(?![-\w])")
_LOOKS_INSIDE = re.compile(r":(?:has|empty)", re.I)
_REVEALING = re.compile(r"display|visibility|height|opacity", re.I)


class _Candidate(NamedTuple):
    rule: Rule
    order: int
    declared: list[Declared]


class Cascade:
    """Threats are matched against the whole page at once. A harmless rule waits until the style of an
    element that it could match is asked for, which for most rules is never."""

    def __init__(
        self, page: Page, styles: list[Element], drawings: list[Element], runs_scripts: bool
    ) -> None:
        self._budget, self._runs_scripts = page.budget, runs_scripts
        self._quirks = _is_quirks_mode(page.tree)
        self._index = Index(page.tree, page.budget)
        self._trees = shadow_trees(page.tree, page.budget)
        self._blocks: dict[Element, list[Block]] = defaultdict(list)
        self._waiting: dict[str, list[tuple[str, _Candidate]]] = defaultdict(list)
        self._generated: list[tuple[str, str, Rule]] = []
        self._on_click: list[tuple[str, str, Rule]] = []
        self._threats = Threats()
        self._is_valid = cache(is_valid)
        self.threatened: set[Element] = set(drawings)
        """Every element with a declaration that could hide something."""
        self.sheets = Sheets(page.budget, self._index.rules_out)
        for style in styles:
            self.sheets.read(style)
        self._threats.define({name: known.initial or "" for name, known in self.sheets.registered.items()})

        attached = list(self._attached(page, drawings))
        candidates = [
            (_Candidate(rule, order, declared), selectors)
            for order, rule in enumerate(self.sheets.rules)
            if (selectors := self._live_selectors(rule)) and (declared := self._declared(rule.body))
        ]
        # Only now is every variable known, and with that which declarations are threats.
        for block, elements in attached:
            self._apply(block, elements, self._threats.among(block.properties))
        for candidate, selectors in candidates:
            self._enrol(candidate, selectors)

    def _attached(self, page: Page, drawings: list[Element]) -> Iterator[tuple[Block, list[Element]]]:
        """The declarations that need no selector: defaults, and `style` attributes."""
        for css, elements in default_styles(page.tree, drawings).items():
            for _, properties, _ in read_block(normalise(css), False) if elements else ():
                yield Block(Priority(Origin.DEFAULT), properties, {}, ()), elements
        inline = defaultdict(list)
        for element in page.tree.select("[style]"):
            inline[element.attr("style") or ""].append(element)
        for css, elements in inline.items():
            for important, properties, custom in self._declared(_inline_declarations(css)):
                origin = Origin.IMPORTANT_INLINE if important else Origin.INLINE
                yield Block(Priority(origin), properties, custom, ()), elements

    def _declared(self, body: str) -> list[Declared]:
        """Read a block, and note the values that it gives to variables."""
        parts = read_block(body, self._quirks)
        for part in parts:
            if part.custom:
                self._threats.define(part.custom)
        return parts

    def _live_selectors(self, rule: Rule) -> list[tuple[str, str]]:
        """Those that could style an element of the untouched page, each after its key."""
        live = []
        for key, selector in self._index.possible(rule.selector):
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
        is_threat = any(self._threats.among(part.properties) for part in candidate.declared)
        for key, selector in selectors:
            # Elements are about to be emptied and shadow trees flattened: what could tell cannot wait.
            if is_threat or self._trees or (":" in selector and _LOOKS_INSIDE.search(selector)):
                self._match(key, selector, candidate, is_threat)
            else:
                self._waiting[key].append((selector, candidate))

    def _match(self, key: str, written: str, candidate: _Candidate, is_threat: bool) -> None:
        rule, order, declared = candidate
        context = rule.context
        selector, pseudo_element = parse(self._for_this_page(written, context.owner))
        # A first line is the whole of a short text, so it is styled as the element is.
        if pseudo_element not in ("", "first-line"):
            return
        elements = self._select(selector, "*" if "::slotted" in written else key, context.owner)
        if not elements or ("," in rule.selector and not self._is_valid(rule.selector)):
            return
        weight = (1 << 20, 0, 0) if pseudo_element else specificity(selector) or (0, 0, 0)
        for important, properties, custom in declared:
            origin, layer = Origin.SHEET, context.layer_rank
            if important:  # Importance reverses the order of layers.
                origin, layer = Origin.IMPORTANT_SHEET, tuple(-rank for rank in layer)
            priority = Priority(origin, layer, weight, bool(context.scope), order)
            self._apply(Block(priority, properties, custom, context.containers), elements, is_threat)

    def _apply(self, block: Block, elements: list[Element], is_threat: bool) -> None:
        for element in elements:
            self._blocks[element].append(block)
        if is_threat:
            self.threatened.update(elements)

    def blocks(self, element: Element) -> Blocks:
        """What applies to an element, weakest first."""
        if self._waiting:
            for key in filter(self._waiting.__contains__, keys_of(element)):
                for selector, candidate in self._waiting.pop(key):
                    self._match(key, selector, candidate, False)
        blocks = self._blocks.get(element, ())
        return tuple(sorted(blocks, key=attrgetter("priority")) if len(blocks) > 1 else blocks)

    def _for_this_page(self, selector: str, style: Element) -> str:
        if not self._runs_scripts and ":defined" in selector:  # Only a script defines a custom element.
            self._budget.spend(len(self._index.undefined) * PYTHON_STEP)
            selector = selector.replace(":defined", f":defined:where(:not({self._index.undefined}))")
        if style in self._trees and (":host" in selector or "::slotted" in selector):
            return in_shadow_tree(selector, path_to(self._trees[style], self._budget))
        return selector

    def _select(self, selector: str, key: str, style: Element) -> list[Element]:
        """A sheet styles its own tree. One in a shadow tree may also name the host and its children."""
        elements = self._index.select(selector, key)
        if not self._trees:
            return elements
        host = self._trees.get(style)
        reaches_out = host is not None and selector.startswith(":where(")
        return [e for e in elements if self._trees.get(e) == host or (reaches_out and host in (e, e.parent))]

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
            found |= dict.fromkeys(self._index.select(clicked, key), state)
        return found

    def fading_rules(self, element: Element) -> set[int]:
        """The rules of the page's sheets that make an element transparent or invisible."""
        return {
            block.priority.order
            for block in self.blocks(element)
            if block.priority.origin in (Origin.SHEET, Origin.IMPORTANT_SHEET)
            and (block.properties.get("opacity") == "0" or block.properties.get("visibility") == "hidden")
        }

    @cached_property
    def classes(self) -> set[str]:
        """The classes that the page's own sheets name."""
        return {name for rule in self.sheets.rules for name in re.findall(r"\.([-\w]+)", rule.selector)}

    @cached_property
    def generated_backgrounds(self) -> dict[Element, Declarations]:
        """The styles of `::before` and `::after` boxes that have a background, by their element."""
        found: dict[Element, Declarations] = defaultdict(dict)
        for key, selector, rule in self._generated:
            if "background" in rule.body and (elements := self._index.select(parse(selector)[0], key)):
                normal, important = read_declarations(rule.body, self._quirks)
                self._budget.spend(len(elements) * len(normal))
                for element in elements:
                    found[element] |= normal | important
        return found


def _inline_declarations(css: str) -> str:
    """A `style` attribute, less any declaration that holds a block."""
    css = normalise(css)
    return normalise(css.replace("{", "(?").replace("}", ")")) if "{" in css or "}" in css else css


def _is_quirks_mode(tree: Document) -> bool:
    """The parser knows, but shows it only in that class selectors ignore case."""
    probe = Element("i", {"class": "A"})
    if tree.root is None:
        return False
    tree.root.append(probe)
    quirks = probe.matches(".a")
    probe.extract()
    return quirks
