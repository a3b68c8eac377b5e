"""Carries a strike down to the cells and code blocks under it.

Markdown strikes only runs of text. A table's row holds nothing but cells, and a fence cannot be struck.
"""

from safefetch.extraction.html.edits import REST, Edits, NewRow
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.loops import checked

_STRIKES = "s, del, strike"
_HOLDS_NO_TEXT = ("table", "thead", "tbody", "tfoot", "tr")


def carry_strikes_down(table: PageTable) -> Edits:
    edits = Edits(table)
    if strikes := table.select(_STRIKES):
        # A part of a table that is styled as struck has been given an <s> around its content.
        edits.unwrapped.update(row for row in strikes if table.tag[table.parent[row]] in _HOLDS_NO_TEXT)
        for row in checked(table.select("td, th, caption, pre")):
            if table.closest(row, _STRIKES):
                edits.prepend(row, NewRow("s", holds=REST))
    return edits
