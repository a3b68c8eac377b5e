"""Elements by their ARIA role. The tree is searched once for all roles, and not once for each."""

from safefetch.extraction.html.table import PageTable

_ANNOTATED = "[role], [itemprop], [data-testid]"
"""The choice of main content asks the same, so the tree has the answer already."""


def with_role(table: PageTable, *roles: str) -> list[int]:
    element = table.element
    return [row for row in table.select(_ANNOTATED) if element[row].attr("role") in roles]
