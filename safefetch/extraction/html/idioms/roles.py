"""Elements by their ARIA role. The tree is searched once for all roles, and not once for each."""

from safefetch.extraction.html.table import PageTable


def with_role(table: PageTable, *roles: str) -> list[int]:
    element = table.element
    return [row for row in table.select("[role]") if element[row].attr("role") in roles]
