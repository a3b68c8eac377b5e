"""The list of a page's links that a JSON result has on request."""

from collections.abc import Iterator
from dataclasses import dataclass

from safefetch.text.document import Document


@dataclass(frozen=True)
class ListedLink:
    """A link that a reader of the page sees. The page chose it, and no rule has checked it."""

    url: str
    text: str
    in_content: bool
    """False for a link that stands only in a menu, a footer or elsewhere outside the content."""


def listed_links(document: Document) -> Iterator[ListedLink]:
    """Each URL once: those of the content in their order, and then the others."""
    in_content = {link.url for link in document.links}
    yield from (ListedLink(link.url, link.text, True) for link in document.links)
    for link in document.visible_links:
        if link.url not in in_content:
            yield ListedLink(link.url, link.text, False)
