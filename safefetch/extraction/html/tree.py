"""The parsed tree behind a page's tables, which answers selector queries.

A search of the tree reads every element. Most selectors, in a stylesheet and in our own code alike, name a
class or id that the page doesn't have, so the page's names are listed once and those searches are skipped.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import repeat
from typing import cast

from turbohtml import Element, Node

from safefetch.extraction.css.selectors import required_names
from safefetch.extraction.css.syntax import split
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint

Selectors = tuple[tuple[str, frozenset[str]], ...]
"""Selectors, each with the classes and ids that a page must have for it to match."""

_HAS_CHILD = re.compile(r"(.+):has\((>[^(),]*)\)")


@cache
def split_query(query: str) -> tuple[frozenset[str], dict[int, Selectors]]:
    """The bare tags in a list of selectors, and the other selectors. It is only for our own constants.

    The tree still holds hidden nodes, and those must not count for `a:has(> b)`. So that becomes `a > b`.
    Each selector is listed under the number of levels by which the wanted element lies above its match.
    """
    parts = split(query, ",")
    tags = frozenset(part for part in parts if re.fullmatch(r"[-\w]+", part))
    by_levels: dict[int, Selectors] = {}
    for part in parts:
        if part not in tags:
            has = _HAS_CHILD.fullmatch(part)
            selector, levels = (f"{has[1]} {has[2]}", has[2].count(">")) if has else (part, 0)
            by_levels[levels] = (*by_levels.get(levels, ()), (selector, frozenset(required_names(selector))))
    return tags, by_levels


@dataclass(eq=False)
class ParsedTree:
    root: Element
    nodes: list[Node]
    """The node of each row of the page's first table."""
    origin_of: dict[Element, int]
    """The row of each element in that table."""
    quirks: bool
    unslotted: list[int]
    """The rows of the children that a shadow tree gives no slot to."""
    _found: dict[Selectors, list[Element]] = field(default_factory=dict)

    def select(self, selectors: Selectors) -> list[Element]:
        if selectors not in self._found:
            checkpoint()
            possible = [selector for selector, names in selectors if not names or names <= self.names]
            self._found[selectors] = self.document.select(",".join(possible)) if possible else []
        return self._found[selectors]

    @cached_property
    def document(self) -> Node:
        return self.root.parent or self.root

    @cached_property
    def names(self) -> set[str]:
        """Every `.class` and `#id` on the page, with its case folded."""
        return {*class_names(" ".join(set(self._classes[1]))), *self._ids[1]}

    @cached_property
    def by_name(self) -> dict[str, list[Element]]:
        """The elements that have each of `names`."""
        by_attribute = defaultdict(list)
        for element, classes in zip(*self._classes, strict=True):
            by_attribute[classes].append(element)
        named: dict[str, list[Element]] = defaultdict(list)
        for classes, elements in checked(by_attribute.items()):
            for name in set(class_names(classes)):
                named[name] += elements
        for element, name in zip(*self._ids, strict=True):
            named[name].append(element)
        return named

    @cached_property
    def _classes(self) -> tuple[list[Element], list[str]]:
        return self._attribute("class")

    @cached_property
    def _ids(self) -> tuple[list[Element], list[str]]:
        elements, ids = self._attribute("id")
        return elements, list(map(str.casefold, map("#".__add__, ids)))

    def _attribute(self, name: str) -> tuple[list[Element], list[str]]:
        """The elements that have an attribute, and its value on each."""
        elements = self.document.select(f"[{name}]")
        return elements, cast(list[str], list(map(Element.attr, elements, repeat(name), repeat(""))))


def is_quirks_mode(root: Element) -> bool:
    """The parser knows the mode, but shows it only in that class selectors ignore case."""
    probe = Element("i", {"class": "A"})
    root.append(probe)
    quirks = probe.matches(".a")
    probe.extract()
    return quirks


def class_names(classes: str) -> list[str]:
    """The `.class` names in an attribute. HTML splits it at five characters, and `str.split` at many more."""
    spaced = classes if classes.isprintable() else re.sub(r"[\t\n\r\f]", " ", classes)
    return f".{spaced.casefold()}".replace(" ", " .").split(" ")
