"""Facts about the page that several judgements share, each worked out when first needed."""

from functools import cached_property

from turbohtml import Document, Element

from safefetch.extraction.html.visibility.limits import Budget


class Page:
    def __init__(self, tree: Document, body: Element) -> None:
        self.tree, self.body = tree, body
        self.budget = Budget()
        self.has_scripts = tree.select_one("script") is not None
        self._lengths: dict[Element, int] = {}

    def length(self, element: Element) -> int:
        """The characters of an element's text, white space folded. Scripts must be gone by now."""
        if element not in self._lengths:
            text = element.text
            self.budget.spend(len(text) + 2 * len(element.select("*")))
            self._lengths[element] = len(" ".join(text.split()))
        return self._lengths[element]

    def share(self, element: Element) -> float:
        return self.length(element) / max(1, self.length(self.body))

    @cached_property
    def mains(self) -> list[Element]:
        return self.body.select("main,[role=main]")


def names(element: Element) -> str:
    return f"{element.attr('class', '')} {element.attr('id', '')}".lower()


def parent_of(element: Element) -> Element | None:
    parent = element.parent
    return parent if isinstance(parent, Element) else None
