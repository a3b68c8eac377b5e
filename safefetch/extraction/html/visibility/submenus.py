"""Recognises a submenu that opens when a reader points at its label or clicks it.

Only a crawl asks, and only for the links. Such a menu often has no control that `controls.py` would accept.
"""

import re
from itertools import islice

from safefetch.extraction.html.table import PageTable
from safefetch.extraction.html.visibility.facts import names

_MENUS = (
    "nav, header, aside, [role=navigation], [role=menubar], [role=menu], [role=tree], [class*=nav i],"
    "[id*=nav i], [class*=menu i], [id*=menu i], [class*=sidebar i], [class*=toc i], [class*=dropdown i]"
)
_SUBMENU_NAME = re.compile(r"menu|sub-?nav|drop-?down|flyout|children")
_NEAR = 6


def submenu_labels(table: PageTable, row: int) -> list[int]:
    """The label that would open this element. There is none unless it is a submenu."""
    tag, item = table.tag[row], table.parent[row]
    if tag in ("a", "li") or item <= 0 or not table.closest(row, _MENUS):
        return []
    is_named = table.attr(row, "role") in ("menu", "group") or _SUBMENU_NAME.search(
        names(table.element[row])[:500]
    )
    if not (is_named or (table.tag[item] == "li" and (tag in ("ul", "nav") or table.first("ul", row)))):
        return []
    return [
        before if table.is_element[before] else item
        for before in islice(table.previous_siblings(row), _NEAR)
        if table.tag[before] in ("a", "button", "label")
        or (table.tag[item] == "li" and table.text_of(before).strip())
        or table.attr(before, "role") == "button"
        or table.attr(before, "aria-haspopup") is not None
    ]
