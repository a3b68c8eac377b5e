"""Finds the elements that a selector matches, without a pass over the page for each rule."""

import re
from collections import defaultdict
from functools import cached_property

from turbohtml import Document, Element

from safefetch.extraction.html.visibility.limits import PYTHON_STEP, Budget, too_complex
from safefetch.extraction.html.visibility.selectors import specificity, without_arguments
from safefetch.extraction.html.visibility.syntax import NAME, unescape

_CLASS_OR_ID = re.compile(rf"[.#]{NAME}")
_LEADING_NAME = re.compile(rf"[^,(\[.#]*+([.#]{NAME})[^,]*+")
_LAST_COMPOUND = re.compile(r"(?:\\[0-9a-f]+ |[^ \t\n>+~])++")
_TAG = re.compile(r"[-\w]++(?![|\\])")
# Testing one element for these reads its siblings or its subtree. A whole-page query shares that work.
_FAR_REACHING = re.compile(r"~|:nth-|:has\(|-of-type", re.I)
_SHALLOW, _DEEPEST = 48, 512  # The parser nests no deeper than the second.


class Index:
    def __init__(self, tree: Document, elements: list[Element], budget: Budget) -> None:
        self._tree, self._elements, self._budget = tree, elements, budget
        self._found: dict[str, list[Element]] = {}

    @cached_property
    def _named(self) -> dict[str, list[Element]]:
        """Elements by `.class` and `#id`, in lower case because quirks mode ignores case."""
        by_attribute, named = defaultdict(list), defaultdict(list)
        for element in self._tree.select("[class]"):
            by_attribute[element.attr("class") or ""].append(element)
        for classes, elements in by_attribute.items():
            for name in set(
                re.split(r"[ \t\n\r\f]", classes.lower())
                if not classes.isascii()
                else classes.lower().split()
            ):
                named["." + name] += elements
        for element in self._tree.select("[id]"):
            named[f"#{element.attr('id')}".lower()].append(element)
        return dict(named)

    @cached_property
    def _tagged(self) -> dict[str, list[Element]]:
        tagged = defaultdict(list)
        for element in self._elements:
            tagged[element.tag].append(element)
        return {tag.lower(): elements for tag, elements in tagged.items()}

    @cached_property
    def _depth(self) -> int:
        return _DEEPEST if self._tree.select_one("*>" * _SHALLOW + "*") else _SHALLOW

    def rules_out(self, selectors: str) -> bool:
        """A quick test that settles most rules: a lone selector whose first class is not on the page."""
        match = _LEADING_NAME.fullmatch(selectors)
        return match is not None and unescape(match[1]).lower() not in self._named

    def select(self, selector: str) -> list[Element]:
        """The matches of one complex selector: none if it is invalid."""
        if selector not in self._found:
            try:
                self._found[selector] = self._search(selector)
            except RecursionError:
                raise too_complex("a selector has too many parts") from None
        self._budget.spend(len(self._found[selector]) * PYTHON_STEP)
        return self._found[selector]

    def _search(self, selector: str) -> list[Element]:
        outline = without_arguments(selector)
        if any(unescape(name).lower() not in self._named for name in _CLASS_OR_ID.findall(outline)):
            return []
        subject = (_LAST_COMPOUND.findall(outline) or [""])[-1]
        choices = [self._named[unescape(name).lower()] for name in _CLASS_OR_ID.findall(subject)]
        if not choices and (tag := _TAG.match(subject)):
            choices = [self._tagged.get(tag[0].lower(), [])]
        candidates = min(choices, key=len, default=self._elements)
        if not candidates or specificity(selector) is None:
            return []
        size = 1 + len(selector) // 8
        if len(candidates) * 16 > len(self._elements) or _FAR_REACHING.search(selector):
            self._budget.spend(len(self._elements) * size * 4)
            return self._tree.select(selector)
        self._budget.spend(len(candidates) * (PYTHON_STEP + (size > 1 and size * self._depth)))
        return [element for element in candidates if element.matches(selector)]
