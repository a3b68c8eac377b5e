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
            for name in set(_class_names(classes)):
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

    def key(self, selector: str) -> str | None:
        """The `.class`, `#id` or tag that every match has, `*` if there is none, or None if nothing can match."""
        outline = without_arguments(selector)
        names = _CLASS_OR_ID.findall(outline)
        for name in names:
            if unescape(name).lower() not in self._named:
                return None
        subject = (_LAST_COMPOUND.findall(outline) or [""])[-1]
        if names and (own := _CLASS_OR_ID.findall(subject)):
            return unescape(own[-1]).lower()
        return tag[0].lower() if (tag := _TAG.match(subject)) else "*"

    @cached_property
    def undefined(self) -> str:
        """A selector for the page's custom elements."""
        return ",".join(tag for tag in self._tagged if re.fullmatch(r"[a-z]\w*-[-\w]*", tag)) or ":not(*)"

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
        key = self.key(selector)
        if key is None:
            return []
        candidates = (
            self._elements
            if key == "*"
            else self._named[key]
            if key[0] in ".#"
            else self._tagged.get(key, [])
        )
        if selector == key and key[0] not in ".#":
            return candidates
        if not candidates or specificity(selector) is None:
            return []
        size = 1 + len(selector) // 8
        if len(candidates) * 8 > len(self._elements) or _FAR_REACHING.search(selector):
            self._budget.spend(len(self._elements) * size * 4)
            return self._tree.select(selector)
        depth = _DEEPEST if len(candidates) * size < 1000 else self._depth  # Measuring it costs a pass.
        self._budget.spend(len(candidates) * (PYTHON_STEP + size * depth // 4))
        return [element for element in candidates if element.matches(selector)]


def keys_of(element: Element) -> list[str]:
    """The keys of the selectors that could match an element."""
    keys = ["*", element.tag.lower(), f"#{element.attr('id')}".lower()]
    if classes := element.attr("class"):
        keys += ["." + name for name in _class_names(classes)]
    return keys


def _class_names(classes: str) -> list[str]:
    """HTML splits at five ASCII characters, and `str.split` at many more."""
    return classes.lower().split() if classes.isprintable() else re.split(r"[ \t\n\r\f]", classes.lower())
