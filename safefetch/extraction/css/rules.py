"""A sheet's rules and selectors, as objects that remember what has been worked out about them.

They are made only when some page has the name that a selector is indexed by. A site's next page finds them
ready, and has only to match them.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from safefetch.extraction.css.blocks import Block
from safefetch.extraction.css.selectors import Specificity, is_valid, parse, specificity

OWNER_PARENT = "}"
"""Stands in a selector for the parent of the `<style>` element, which `@scope` refers to by default.

A sheet cannot write this itself, because a brace ends a selector.
"""

# Testing one element for these reads its siblings, its subtree, or its ancestors many times.
_FAR_REACHING = re.compile(r"~|:nth-|:has\(|-of-type|\([^() ]*+ [^()]*+\)[^ ]*+ ", re.I)
_ANCESTOR = re.compile(r"\w*+([.#][-\w]++)[-\w.#]*+(?: ?> ?| )(?![ \t\n]*[+~])[^,]+", re.A)


class RuleContext(NamedTuple):
    """What the blocks around a rule say about it."""

    selector: str = ""
    """The selector of the rule that it is nested in."""
    layer: tuple[int, ...] = ()
    """Its layer and the layers around that, outermost first, as places in `ParsedSheet.layers`."""
    containers: tuple[str, ...] = ()
    scope: str = ""
    scope_limit: str = ""
    keyframes: str = ""


@dataclass(eq=False, slots=True)
class Rule:
    number: int
    selector_list: str
    body: str
    context: RuleContext
    block: Block | None = None
    """It is read when one of the selectors first could match."""
    _is_valid: bool | None = None

    @property
    def is_valid(self) -> bool:
        if self._is_valid is None:
            selectors = self.selector_list.replace(OWNER_PARENT, "*")
            self._is_valid = "," not in selectors or is_valid(selectors)
        return self._is_valid


class Search(NamedTuple):
    """One complex selector, as the selector engine is asked for it."""

    text: str
    key: str
    """A class, id or tag that all of its matches have, or `*`."""
    pseudo_element: str
    weight: Specificity | None
    """None if the engine cannot read it."""
    ancestor: str
    """A class or id that all of its matches lie inside, if its key is neither."""
    is_far_reaching: bool


def search_for(written: str, key: str) -> Search:
    text, pseudo_element = parse(written)
    if text == key:
        return Search(text, key, pseudo_element, specificity(text), "", False)
    ancestor = _ANCESTOR.fullmatch(text) if key[0] not in ".#" else None
    name = ancestor[1].casefold() if ancestor else ""
    return Search(text, key, pseudo_element, specificity(text), name, bool(_FAR_REACHING.search(text)))


@dataclass(eq=False, slots=True)
class Selector:
    text: str
    key: str
    rule: Rule
    block: Block
    """The rule's declarations, or none if it styles no element until the reader does something."""
    has_state: bool
    """It names generated content, or a state that the reader brings about."""
    _search: Search | None = None

    @property
    def search(self) -> Search:
        if self._search is None:
            self._search = search_for(self.text, self.key)
        return self._search
