"""Choose a page's main content."""

from turbohtml import Document

from safefetch.document import Notice


def keep_main(tree: Document, *, title: str | None) -> list[Notice]:
    """Remove from `tree` what is not main content."""
    body = tree.select_one("body")
    if body is None:
        return []
    furniture = body.select("nav, footer, aside, body > header")
    if sum(len(element.text) for element in furniture) < len(body.text.strip()):
        for element in furniture:
            element.extract()
    return []
