"""Finds the elements that a stylesheet's selector matches, without a pass over the page for each rule.

Every selector comes with a key: a class, id or tag that all of its matches have. Usually few elements have
the key, and only those are tested. Each search is charged to the page's budget before it runs.
"""

import re
from functools import cached_property
from itertools import pairwise

import numpy as np
from turbohtml import Element

from safefetch.extraction.css.budget import PYTHON_STEP, Budget, too_complex
from safefetch.extraction.css.selectors import specificity
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.html.tree import class_names
from safefetch.extraction.html.visibility.depth import MAX_DEPTH

# Testing one element for these reads its siblings, its subtree, or its ancestors many times.
# A whole-page query shares that work.
_FAR_REACHING = re.compile(r"~|:nth-|:has\(|-of-type|\([^() ]*+ [^()]*+\)[^ ]*+ ", re.I)
_ANCESTOR = re.compile(r"\w*+([.#][-\w]++)[-\w.#]*+(?: ?> ?| )(?![ \t\n]*[+~])[^,]+", re.A)
_FEW = 8
_SHALLOW = 64


class Matcher:
    def __init__(self, table: PageTable, budget: Budget) -> None:
        self._table, self._tree, self._budget = table, table.tree, budget
        self._found: dict[str, list[Element]] = {}

    @cached_property
    def _is_deep(self) -> bool:
        return self._tree.document.select_one("*>" * _SHALLOW + "*") is not None

    def _with_key(self, key: str) -> list[Element]:
        return (self._tree.by_name if key[0] in ".#" else self._tagged).get(key, [])

    @cached_property
    def _tagged(self) -> dict[str, list[Element]]:
        """The elements of the table by tag, and all of them under `*`."""
        table = self._table
        by_tag = table.elements[np.argsort(table.tag_codes, kind="stable")].tolist()
        stops = np.bincount(table.tag_codes, minlength=len(table.tag_names)).cumsum().tolist()
        tagged = {"*": by_tag[stops[1] :]}  # The first two codes are not those of elements.
        for tag, (start, stop) in zip(table.tag_names[2:], pairwise(stops[1:]), strict=True):
            tagged.setdefault(tag.casefold(), []).extend(by_tag[start:stop])
        return tagged

    @cached_property
    def undefined(self) -> str:
        """A selector for the page's custom elements."""
        tags = self._table.tag_names
        return ",".join(tag for tag in tags if re.fullmatch(r"[a-z]\w*-[-\w]*", tag)) or ":not(*)"

    def select(self, selector: str, key: str) -> list[Element]:
        """The matches of one complex selector. An invalid selector has none."""
        if selector not in self._found:
            try:
                self._found[selector] = self._search(selector, key)
            except RecursionError:
                raise too_complex("a selector has too many parts") from None
        self._budget.spend(len(self._found[selector]) * PYTHON_STEP)
        return self._found[selector]

    def _search(self, selector: str, key: str) -> list[Element]:
        """The cheapest of three ways: search below an ancestor, test each candidate, or search the page."""
        if specificity(selector) is None:
            return []
        size, elements = 1 + len(selector) // 8, len(self._tree.origin_of)
        # Measuring the depth takes a pass over the page, so it is skipped until there has been much work.
        is_deep = elements * len(self._found) > 50_000 and self._is_deep
        whole_page = elements * size * (MAX_DEPTH // 4 if is_deep and " " in selector else 4)
        if key[0] not in ".#" and (ancestor := _ANCESTOR.fullmatch(selector)):
            holders = self._with_key(ancestor[1].casefold())
            if len(holders) <= _FEW:
                self._budget.spend(whole_page * len(holders))
                return [element for holder in holders for element in holder.select(selector)]
        candidates = self._with_key(key)
        if not candidates or (selector == key and key[0] not in ".#"):
            return candidates
        if is_deep or len(candidates) * _FEW > elements or _FAR_REACHING.search(selector):
            self._budget.spend(whole_page)
            return self._tree.document.select(selector)
        self._budget.spend(len(candidates) * (PYTHON_STEP + size * _SHALLOW // 4))
        return [element for element in candidates if element.matches(selector)]


def keys_of(tag: str, id_: str | None, classes: str | None) -> list[str]:
    """The keys of the selectors that could match an element."""
    keys = ["*", tag.casefold()]
    if id_:
        keys.append("#" + id_.casefold())
    if classes:
        keys += class_names(classes)
    return keys
