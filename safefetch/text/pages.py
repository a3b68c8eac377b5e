"""How a document's pages are marked in its content, and named in a URL's fragment (RFC 8118)."""

import re
from bisect import bisect_right

from safefetch.text.document import Document

_PAGE_PARAMETER = re.compile(r"(?:^|[&#])page=0*([1-9][0-9]{0,8})(?=[&#]|$)", re.IGNORECASE)


def page_marker(number: int) -> str:
    return f"Page {number}"


def page_anchor(number: int) -> str:
    return f"page={number}"


def page_named(fragment: str) -> int | None:
    """The page that a fragment such as `page=3&zoom=200` asks for."""
    found = _PAGE_PARAMETER.search(fragment)
    return int(found[1]) if found else None


def first_page_for(fragment: str) -> int:
    return page_named(fragment) or 1


def omits_page(document: Document, number: int) -> bool:
    """A number past the end asks for the first page."""
    return (
        bool(document.pages)
        and page_anchor(number if number <= document.pages else 1) not in document.anchors
    )


class PageStarts:
    def __init__(self, document: Document) -> None:
        self._starts = sorted(
            (start, number)
            for name, start in document.anchors.items()
            if name.startswith("page=")
            and (number := page_named(name))
            and page_marker(number) in document.markdown[start : start + 60]
        )

    def page_at(self, index: int) -> int | None:
        """None in a document that has no pages."""
        after = bisect_right(self._starts, index, key=lambda entry: entry[0])
        return self._starts[after - 1][1] if after else None
