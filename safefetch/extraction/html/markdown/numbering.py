"""List markers, with the numbers that a browser would show."""

from turbohtml import Element

from safefetch.extraction.html.elements import child_elements, integer

_LAST_NUMBER = 999_999_999  # CommonMark's longest list number


class Numbering:
    """The markers of one list's items."""

    def __init__(self, element: Element | None) -> None:
        self._next: int | None = None
        self._step = 1
        if element is not None and element.tag == "ol":
            first = 1
            if element.attr("reversed") is not None:
                self._step, first = -1, sum(child.tag == "li" for child in child_elements(element))
            self._next = integer(element, "start", first)

    def marker(self, item: Element) -> str:
        if self._next is None:
            return "- "
        number = min(max(integer(item, "value", self._next), 0), _LAST_NUMBER)
        self._next = number + self._step
        return f"{number}. "
