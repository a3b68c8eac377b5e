"""Finds the elements that a stylesheet's selector matches, without a pass over the page for each rule.

Every selector comes with a key: a class, id or tag that all of its matches have. Usually few elements have
the key, and only those are tested. Each search is charged to the page's budget before it runs.
"""

import re
from functools import cached_property
from itertools import compress, pairwise, repeat

import numpy as np
from turbohtml import Element

from safefetch.extraction.css.budget import PYTHON_STEP, Budget, too_complex
from safefetch.extraction.css.rules import Search
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.html.tree import class_names
from safefetch.extraction.html.visibility.depth import MAX_DEPTH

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

    def select(self, search: Search) -> list[Element]:
        """The matches of one complex selector. An invalid selector has none."""
        found = self._found.get(search.text)
        if found is None:
            try:
                found = self._found[search.text] = self._search(search) if search.weight else []
            except RecursionError:
                raise too_complex("a selector has too many parts") from None
        self._budget.spend(len(found) * PYTHON_STEP)
        return found

    def _search(self, search: Search) -> list[Element]:
        """The cheapest of three ways: test each candidate, search below an ancestor, or search the page."""
        selector, key = search[:2]
        candidates = self._with_key(key)
        if not candidates or (selector == key and key[0] not in ".#"):
            return candidates
        size, elements = 1 + len(selector) // 8, len(self._tree.origin_of)
        # Measuring the depth takes a pass over the page, so it is skipped until there has been much work.
        is_deep = elements * len(self._found) > 50_000 and self._is_deep
        if not (is_deep or search.is_far_reaching or len(candidates) * _FEW > elements):
            self._budget.spend(len(candidates) * (PYTHON_STEP + size * _SHALLOW // 4))
            return list(compress(candidates, map(Element.matches, candidates, repeat(selector))))
        whole_page = elements * size * (MAX_DEPTH // 4 if is_deep and " " in selector else 4)
        if search.ancestor and len(holders := self._with_key(search.ancestor)) <= _FEW:
            self._budget.spend(whole_page * len(holders))
            return [element for holder in holders for element in holder.select(selector)]
        self._budget.spend(whole_page)
        return self._tree.document.select(selector)


def keys_of(tag: str, id_: str | None, classes: str | None) -> list[str]:
    """The keys of the selectors that could match an element."""
    keys = ["*", tag.casefold()]
    if id_:
        keys.append("#" + id_.casefold())
    if classes:
        keys += class_names(classes)
    return keys
