"""Finds the elements that a selector matches, without a pass over the page for each rule."""

import re
from collections import defaultdict
from functools import cached_property

from turbohtml import Document, Element

from safefetch.extraction.html.visibility.limits import MAX_DEPTH, PYTHON_STEP, Budget, too_complex
from safefetch.extraction.html.visibility.selectors import specificity, without_arguments
from safefetch.extraction.html.visibility.syntax import NAME, NAME_CHARACTER, split, unescape

_CLASS_OR_ID = re.compile(rf"[.#]{NAME}")
_LEADING_NAME = re.compile(rf"[^(\[.#]*+([.#]{NAME_CHARACTER}++)(?!\\)")
_COMPOUND = re.compile(r"(?:\\[0-9a-f]+ |[^ \t\n>+~])++")
_TAG = re.compile(r"[-\w]++(?![|\\])")
# Testing one element for these reads its siblings, its subtree, or its ancestors many times.
# A whole-page query shares that work.
_FAR_REACHING = re.compile(r"~|:nth-|:has\(|-of-type|\([^() ]*+ [^()]*+\)[^ ]*+ ", re.I)
_ANCESTOR = re.compile(r"\w*+([.#][-\w]++)[-\w.#]*+(?: ?> ?| )(?![ \t\n]*[+~])[^,]+", re.A)
_FEW = 8
_SHALLOW = 64


class Index:
    def __init__(self, tree: Document, budget: Budget) -> None:
        self._tree, self._budget = tree, budget
        self._found: dict[str, list[Element]] = {}

    @cached_property
    def _elements(self) -> list[Element]:
        return list(self._tree.iter_elements())

    @cached_property
    def _named(self) -> dict[str, list[Element]]:
        """Elements by `.class` and `#id`, in lower case because quirks mode ignores case."""
        by_attribute = defaultdict(list)
        named: dict[str, list[Element]] = defaultdict(list)
        for element in self._tree.select("[class]"):
            by_attribute[element.attr("class") or ""].append(element)
        for classes, elements in by_attribute.items():
            for key in set(_class_keys(classes)):
                named[key] += elements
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
    def _is_deep(self) -> bool:
        return self._tree.select_one("*>" * _SHALLOW + "*") is not None

    def rules_out(self, selectors: str) -> bool:
        """A quick test that settles most rules: a lone selector whose first class is not on the page."""
        first = None if "," in selectors else _LEADING_NAME.match(selectors)
        return first is not None and first[1].lower() not in self._named

    def possible(self, selectors: str) -> list[tuple[str, str]]:
        """The selectors in a list whose classes and ids are all on the page, each after its key.

        The key is the `.class`, `#id` or tag that every match has, or `*` if there is none.
        """
        found = []
        for selector in split(selectors, ",") if "," in selectors else (selectors,):
            if len(selector) < len(selectors) and self.rules_out(selector):
                continue
            outline = without_arguments(selector).lower()
            names = _CLASS_OR_ID.findall(outline)
            if "\\" in outline:
                names = list(map(_spelt_out, names))
            if not names or all(map(self._named.__contains__, names)):
                found.append((_key(outline, names), selector))
        return found

    @cached_property
    def undefined(self) -> str:
        """A selector for the page's custom elements."""
        return ",".join(tag for tag in self._tagged if re.fullmatch(r"[a-z]\w*-[-\w]*", tag)) or ":not(*)"

    def select(self, selector: str, key: str) -> list[Element]:
        """The matches of one complex selector: none if it is invalid."""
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
        size = 1 + len(selector) // 8
        # Measuring the depth costs a pass, which a small job cannot repay.
        is_deep = len(self._elements) * len(self._found) > 50_000 and self._is_deep
        whole_page = len(self._elements) * size * (MAX_DEPTH // 4 if is_deep and " " in selector else 4)
        if key[0] not in ".#" and (ancestor := _ANCESTOR.fullmatch(selector)):
            holders = self._named.get(ancestor[1].lower(), [])
            if len(holders) <= _FEW:
                self._budget.spend(whole_page * len(holders))
                return [element for holder in holders for element in holder.select(selector)]
        by_key = self._named if key[0] in ".#" else self._tagged
        candidates = self._elements if key == "*" else by_key.get(key, [])
        if not candidates or (selector == key and key[0] not in ".#"):
            return candidates
        if is_deep or len(candidates) * _FEW > len(self._elements) or _FAR_REACHING.search(selector):
            self._budget.spend(whole_page)
            return self._tree.select(selector)
        self._budget.spend(len(candidates) * (PYTHON_STEP + size * _SHALLOW // 4))
        return [element for element in candidates if element.matches(selector)]


def _key(outline: str, names: list[str]) -> str:
    if names and outline.endswith(names[-1]):
        return names[-1]
    subject = (_COMPOUND.findall(outline) or [""])[-1]
    if names and (own := _CLASS_OR_ID.findall(subject)):
        return _spelt_out(own[-1])
    return tag[0] if (tag := _TAG.match(subject)) else "*"


def keys_of(element: Element) -> list[str]:
    """The keys of the selectors that could match an element."""
    keys = ["*", element.tag.lower()]
    if name := element.attr("id"):
        keys.append("#" + name.lower())
    if classes := element.attr("class"):
        keys += _class_keys(classes)
    return keys


def _class_keys(classes: str) -> list[str]:
    """HTML splits at five ASCII characters, and `str.split` at many more."""
    spaced = classes if classes.isprintable() else re.sub(r"[\t\n\r\f]", " ", classes)
    return f".{spaced.lower()}".replace(" ", " .").split(" ")


def _spelt_out(name: str) -> str:
    return unescape(name).lower()
