"""Which declarations apply to each element, and which of them win (CSS Cascade Level 6)."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from turbohtml import Document, Element

from safefetch.extraction.html.visibility.animations import settled
from safefetch.extraction.html.visibility.conditions import container_matches
from safefetch.extraction.html.visibility.defaults import default_styles
from safefetch.extraction.html.visibility.index import Index
from safefetch.extraction.html.visibility.limits import PYTHON_STEP, Budget
from safefetch.extraction.html.visibility.properties import (
    KEYWORDS,
    PENDING,
    Declarations,
    expand,
    read_declarations,
)
from safefetch.extraction.html.visibility.selectors import (
    Specificity,
    in_shadow_tree,
    is_valid,
    parse,
    specificity,
)
from safefetch.extraction.html.visibility.shadow import shadow_trees
from safefetch.extraction.html.visibility.sheets import Rule, Sheets, path_to
from safefetch.extraction.html.visibility.syntax import normalise, split
from safefetch.extraction.html.visibility.variables import Variables

_DEFAULT, _SHEET, _INLINE, _IMPORTANT_SHEET, _IMPORTANT_INLINE = range(5)
_INITIAL = {
    "color": "canvastext",
    "visibility": "visible",
    "font-size": "medium",
    "font-size-adjust": "none",
    "line-height": "normal",
    "letter-spacing": "normal",
    "text-indent": "0",
    "text-shadow": "none",
    "text-fill-color": "currentcolor",
    "text-stroke-width": "0",
    "text-security": "none",
    "color-scheme": "normal",
    "fill": "black",
    "fill-opacity": "1",
    "stroke": "none",
}
"""Initial values of the inherited properties. For any other property, absence means its initial value."""
_CLICKED = re.compile(r":(?:checked|target)(?![-\w])")
_REVEALING = re.compile(r"display|visibility|height|opacity", re.I)


class Priority(NamedTuple):
    origin: int
    layer: tuple[int, ...] = ()
    specificity: Specificity = (0, 0, 0)
    scoped: bool = False
    order: int = 0


@dataclass(eq=False, slots=True)
class Block:
    """Declarations that share a place in the cascade."""

    priority: Priority
    properties: Declarations
    custom: Declarations
    containers: tuple[str, ...]


Blocks = tuple[Block, ...]


class Cascade:
    def __init__(
        self, tree: Document, styles: list[Element], drawings: list[Element], budget: Budget
    ) -> None:
        self._budget = budget
        self._quirks = _is_quirks_mode(tree)
        self._index = Index(tree, tree.select("*"), budget)
        self._trees = shadow_trees(tree, budget)
        self._applied: list[tuple[Block, list[Element]]] = []
        self._generated: list[tuple[str, Rule]] = []
        self._on_click: list[str] = []
        self.sheets = Sheets(budget)
        for style in styles:
            self.sheets.read(style)

        for css, elements in default_styles(tree, drawings).items():
            self._apply(Priority(_DEFAULT), read_declarations(normalise(css), False)[0], elements)
        for order, rule in enumerate(self.sheets.rules):
            if not self._index.rules_out(rule.selector):
                self._apply_rule(rule, order)
        inline = defaultdict(list)
        for element in tree.select("[style]"):
            inline[element.attr("style") or ""].append(element)
        for css, elements in inline.items():
            normal, important = read_declarations(_inline_declarations(css), self._quirks)
            self._apply(Priority(_INLINE), normal, elements)
            self._apply(Priority(_IMPORTANT_INLINE), important, elements)

        self.blocks: dict[Element, list[Block]] = defaultdict(list)
        """What applies to each element, weakest first."""
        for block, elements in sorted(self._applied, key=lambda applied: applied[0].priority):
            for element in elements:
                self.blocks[element].append(block)

    def _apply(
        self,
        priority: Priority,
        declared: Declarations,
        elements: list[Element],
        containers: tuple[str, ...] = (),
    ) -> None:
        if declared:
            custom = {name: value for name, value in declared.items() if name[0] == "-"}
            properties = (
                {name: value for name, value in declared.items() if name[0] != "-"} if custom else declared
            )
            self._applied.append((Block(priority, properties, custom, containers), elements))

    def _apply_rule(self, rule: Rule, order: int) -> None:
        context = rule.context
        matched: dict[Specificity, list[Element]] = defaultdict(list)
        for part in split(rule.selector, ","):
            if self._index.rules_out(part):
                continue
            selector, pseudo_element = parse(self._in_own_tree(part, context.owner))
            if pseudo_element in ("before", "after") and "background" in rule.body:
                self._generated.append((selector, rule))
            # A first line is the whole of a short text, so it is styled as the element is.
            if pseudo_element not in ("", "first-line"):
                continue
            if _CLICKED.search(selector) and _REVEALING.search(rule.body):
                self._on_click.append(selector)
            if elements := self._select(selector, context.owner):
                matched[(1 << 20, 0, 0) if pseudo_element else specificity(selector) or (0, 0, 0)] += elements
        if not matched:
            return
        normal, important = read_declarations(rule.body, self._quirks)
        if not (normal or important) or ("," in rule.selector and not is_valid(rule.selector)):
            return
        layer, scoped = context.layer_rank, bool(context.scope)
        for weight, elements in matched.items():
            self._apply(Priority(_SHEET, layer, weight, scoped, order), normal, elements, context.containers)
            if important:  # Importance reverses the order of layers.
                priority = Priority(_IMPORTANT_SHEET, tuple(-rank for rank in layer), weight, scoped, order)
                self._apply(priority, important, elements, context.containers)

    def _in_own_tree(self, selector: str, style: Element) -> str:
        if style in self._trees and (":host" in selector or "::slotted" in selector):
            return in_shadow_tree(selector, path_to(self._trees[style], self._budget))
        return selector

    def _select(self, selector: str, style: Element) -> list[Element]:
        """A sheet styles its own tree alone, and a shadow tree's sheet may also name the host and its children."""
        elements = self._index.select(selector)
        if not self._trees:
            return elements
        host = self._trees.get(style)
        reaches_out = host is not None and selector.startswith(":where(")
        return [e for e in elements if self._trees.get(e) == host or (reaches_out and host in (e, e.parent))]

    def resolve(
        self, blocks: Blocks, inherited: Variables, container: float | None
    ) -> tuple[Declarations, Variables]:
        """An element's winning declarations, with variables, animations and CSS-wide keywords worked out."""
        declared: Declarations = {}
        custom: Declarations = {}
        for block in blocks:
            self._budget.spend(PYTHON_STEP + 2 * len(block.custom) + 100 * sum(map(len, block.containers)))
            if not block.containers or all(
                container_matches(q, container, inherited.get) for q in block.containers
            ):
                declared |= block.properties
                custom |= block.custom
        variables = inherited.child(custom) if custom else inherited
        self._finish(declared, blocks, variables)
        if "animation-name" in declared:
            frame = settled(declared, self.sheets.keyframes, self._budget)
            for block in blocks:
                if block.priority.origin >= _IMPORTANT_SHEET:
                    frame = {name: value for name, value in frame.items() if name not in block.properties}
            declared |= frame
            self._finish(declared, blocks, variables)
        return declared, variables

    def _finish(self, declared: Declarations, blocks: Blocks, variables: Variables) -> None:
        for name in [name for name, value in declared.items() if value in KEYWORDS or value[:1] == PENDING]:
            value = declared[name]
            if value.startswith("revert"):
                value = _reverted(name, blocks)
            if value[0] == PENDING:
                written, _, text = value[1:].partition(":")
                value = expand(written, variables.substitute(text) or "").get(name, "unset")
            if value == "initial" and name in _INITIAL:
                declared[name] = _INITIAL[name]
            elif value in KEYWORDS:
                del declared[name]
            else:
                declared[name] = value

    @cached_property
    def opened_by_click(self) -> dict[Element, str]:
        """Elements that a rule restyles once a box is `:checked` or a link's `:target` is followed."""
        found: dict[Element, str] = {}
        for selector in self._on_click:
            state = ":checked" if ":checked" in selector else ":target"
            clicked = _CLICKED.sub(":is(input)" if state == ":checked" else "[id]", selector)
            found |= dict.fromkeys(self._index.select(clicked), state)
        return found

    @cached_property
    def classes(self) -> set[str]:
        """The classes that the page's own sheets name."""
        return {name for rule in self.sheets.rules for name in re.findall(r"\.([-\w]+)", rule.selector)}

    @cached_property
    def generated_backgrounds(self) -> dict[Element, Declarations]:
        """The styles of `::before` and `::after` boxes that have a background, by their element."""
        found: dict[Element, Declarations] = defaultdict(dict)
        for selector, rule in self._generated:
            if elements := self._index.select(selector):
                normal, important = read_declarations(rule.body, self._quirks)
                self._budget.spend(len(elements) * len(normal))
                for element in elements:
                    found[element] |= normal | important
        return found


def _reverted(name: str, blocks: Blocks) -> str:
    """The value that `revert` or `revert-layer` rolls back to."""
    undone: set[tuple[int, tuple[int, ...]]] = set()
    to_default = False
    for block in reversed(blocks):
        value, place = block.properties.get(name), (block.priority.origin, block.priority.layer)
        if value is None or place in undone or (to_default and block.priority.origin != _DEFAULT):
            continue
        if not value.startswith("revert"):
            return value
        undone.add(place)
        to_default |= value == "revert"
    return "unset"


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
