"""Turns the idioms of site generators into plain HTML, so that the writers need to know only that.

Each step reads a table and returns `Edits`, and the next step reads the table that results. Afterwards a
`pre` holds only neutralised code and a `math` only one line of neutralised TeX. A block's language and the
like are in the table's marks.
"""

from safefetch.extraction.html.idioms import code, maths, prose
from safefetch.extraction.html.idioms.maths import restore_formulas
from safefetch.extraction.html.table import PageTable

__all__ = ["restore_formulas", "simplify"]


def simplify(table: PageTable, *, typeset: bool) -> PageTable:
    """`typeset` says that the page loads a script which turns TeX in its text into formulas."""
    for step in (
        code.drop_tooltips,
        code.promote_long_code,
        code.flatten_blocks,
        code.drop_accessories,
        maths.read_images,
        maths.read_marked_sources,
        *([maths.read_all_text] if typeset else []),
        maths.fold_to_one_line,
        prose.drop_heading_tools,
        prose.drop_permalinks,
        prose.flatten_signatures,
        prose.quote_admonitions,
        prose.nest_lists,
    ):
        table = step(table).apply()
    return table
