"""Facts about the page that several judgements share, each worked out when first needed."""

from functools import cached_property

from turbohtml import Document, Element

from safefetch.extraction.html.visibility.limits import Budget
from safefetch.extraction.html.visibility.markup import has_linked_styles


class Page:
    def __init__(self, tree: Document, body: Element) -> None:
        self.tree, self.body = tree, body
        self.budget = Budget()
        self.has_scripts = tree.find("script") is not None
        self.has_linked_styles = has_linked_styles(tree)
        self._lengths: dict[Element, int] = {}

    def length(self, element: Element) -> int:
        """The characters of an element's text, white space aside. Scripts must be gone by now."""
        if element not in self._lengths:
            text = element.text
            self.budget.spend(len(text) + 2 * len(element.select("*")))
            self._lengths[element] = len(text) - sum(map(text.count, " \n\t"))
        return self._lengths[element]

    def share(self, element: Element) -> float:
        """How much of the main text, or failing that of the page's, the element holds."""
        whole = element.closest("main,[role=main]") if len(self.mains) == 1 else None
        return self.length(element) / max(1, self.length(whole if whole and whole != element else self.body))

    @property
    def is_application(self) -> bool:
        """Whether anything beyond the markup could show what the markup hides."""
        return self.has_scripts or self.has_linked_styles

    @cached_property
    def mains(self) -> list[Element]:
        return self.body.select("main,[role=main]")


def names(element: Element) -> str:
    return f"{element.attr('class', '')} {element.attr('id', '')}".lower()


def parent_of(element: Element) -> Element | None:
    parent = element.parent
    return parent if isinstance(parent, Element) else None
