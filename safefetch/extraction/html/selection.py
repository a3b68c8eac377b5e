"""The caller's CSS selector, applied to what a reader sees."""

from turbohtml import Element, SelectorSyntaxError

from safefetch.errors import FetchError
from safefetch.extraction.html.elements import outermost


def select(body: Element, selector: str) -> list[Element]:
    """The matches in page order. One that lies inside another is written once, as part of it."""
    try:
        matches = [body] if body.closest(selector) else outermost(body, selector)
    except SelectorSyntaxError:
        raise FetchError(
            "invalid_arguments",
            "The selector is not valid CSS.",
            'Use one such as "main", "#install" or "table.prices". XPath and pseudo-elements don\'t work.',
        ) from None
    if not matches:
        raise FetchError(
            "no_text",
            "The selector matches nothing that a reader of the page sees.",
            'Leave it out, or use mode "html" to see the page\'s elements.',
        )
    roots = [_whole_code_block(match) for match in matches]
    return _with_rows_in_tables(roots)


def _with_rows_in_tables(roots: list[Element]) -> list[Element]:
    """Matched rows stay a table, which loses its other rows."""
    wanted = set(roots)
    tables = {root: root.closest("table") for root in roots if root.tag in ("tr", "thead", "tbody", "tfoot")}
    for table in set(filter(None, tables.values())):
        for row in table.select(":scope > * > tr, :scope > caption"):
            if row not in wanted and row.parent not in wanted:
                row.extract()
    return list(dict.fromkeys(tables.get(root) or root for root in roots))


def _whole_code_block(match: Element) -> Element:
    parent = match.parent
    if isinstance(parent, Element) and parent.tag == "pre" and match.tag == "code":
        return parent if len(parent.text.strip()) == len(match.text.strip()) else match
    return match
