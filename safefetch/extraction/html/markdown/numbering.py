"""List markers, with the numbers that a browser would show."""

from turbohtml import Element

from safefetch.extraction.html.elements import integer
from safefetch.extraction.html.table import PageTable

_LAST_NUMBER = 999_999_999  # CommonMark's longest list number


class Numbering:
    """The markers of one list's items."""

    def __init__(self, table: PageTable, row: int | None) -> None:
        """`row` is the list's. It is None for items that stand in no list."""
        self._next: int | None = None
        self._step = 1
        if row is not None and table.tag[row] == "ol":
            first = 1
            if table.attr(row, "reversed") is not None:
                self._step, first = -1, sum(table.tag[child] == "li" for child in table.children(row))
            self._next = integer(table.element[row], "start", first)

    def marker(self, item: Element) -> str:
        if self._next is None:
            return "- "
        number = min(max(integer(item, "value", self._next), 0), _LAST_NUMBER)
        self._next = number + self._step
        return f"{number}. "
