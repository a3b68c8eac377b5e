"""Facts about the page that several judgements share, each worked out when it is first needed."""

from functools import cached_property

from turbohtml import Element

from safefetch.extraction.css.budget import Budget
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.html.visibility.observed import Observed

BODY = 1
"""The row of the `<body>` in the table that is judged, which starts at `<html>` and leaves the head out."""
_MAIN = "main,[role=main]"


class PageFacts:
    def __init__(self, table: PageTable, observed: Observed | None = None) -> None:
        self.table, self.observed = table, observed
        self.budget = Budget()
        self.has_scripts = table.tree.document.find("script") is not None
        self.has_unread_styles = False
        self._lengths: dict[int, int] = {}

    def length(self, row: int) -> int:
        """The number of characters in an element's text, not counting white space."""
        if row not in self._lengths:
            text = self.table.text_of(row)
            self.budget.spend(len(text) + self.table.end[row] - row)
            self._lengths[row] = len(text) - sum(map(text.count, " \n\t\xa0"))
        return self._lengths[row]

    def share(self, row: int) -> float:
        """How much of the main text, or failing that of the page's, the element holds."""
        whole = self.table.closest(row, _MAIN) if len(self.mains) == 1 else None
        return self.length(row) / max(1, self.length(whole if whole and whole != row else BODY))

    @property
    def is_application(self) -> bool:
        """Whether anything beyond the markup could show what the markup hides."""
        return self.has_scripts or self.has_unread_styles

    @cached_property
    def mains(self) -> list[int]:
        return self.table.select(_MAIN, BODY)


def names(element: Element) -> str:
    return f"{element.attr('class', '')} {element.attr('id', '')}".lower()
