"""Turns the idioms of site generators into plain HTML, so that the writers need to know only that.

Each step reads a table and returns `Edits`, and the next step reads the table that results. Afterwards a
`pre` holds only neutralised code and a `math` only one line of neutralised TeX. A block's language and the
like are in the table's marks.
"""

from safefetch.extraction.html.idioms import code, icons, maths, prose, references, strikes, tabs
from safefetch.extraction.html.idioms.maths import restore_formulas
from safefetch.extraction.html.table import PageTable

__all__ = ["restore_formulas", "simplify"]


def simplify(table: PageTable, seen: PageTable, *, typeset: bool) -> PageTable:
    """Simplify `table`, which is what is wanted of all that is `seen`.

    `typeset` says that the page loads a script which turns TeX in its text into formulas.
    """
    table = tabs.label_panels(table, seen).apply()
    for step in (
        code.drop_tooltips,
        code.promote_long_code,
        code.drop_gaps,
        strikes.carry_strikes_down,
        code.flatten_blocks,
        code.drop_accessories,
        maths.read_images,
        maths.read_marked_sources,
        *([maths.read_all_text] if typeset else []),
        maths.fold_to_one_line,
        prose.drop_heading_tools,
        prose.drop_permalinks,
        references.flatten_signatures,
        references.bring_out_headings,
        references.tidy_doxygen_trees,
        references.make_tables,
        icons.spell_icons,
        icons.restore_checkboxes,
        prose.quote_admonitions,
        prose.nest_lists,
    ):
        table = step(table).apply()
    return table
