"""Gives the parts of API references, and grids of `<div>`s, the elements that say what they are."""

from functools import partial
from itertools import groupby, pairwise
from operator import itemgetter

from turbohtml import Element

from safefetch.extraction.html.edits import Edits, NewRow, text_row
from safefetch.extraction.html.idioms.roles import with_role
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint

_SIGNATURES = (
    "dt.sig, dt:has(> .descname)",  # Sphinx
    ".code-header",  # rustdoc
    ".member-signature, .type-signature",  # Javadoc
    ".memproto, .memTemplParams, .compoundTemplParams",  # Doxygen
    ".tsd-signature",  # TypeDoc
    ".pdoc div.attr",
)
_JAVADOC_LAYOUT = "ul.summary-list, ul.details-list, ul.member-list, ul.block-list, ul.blockList"
_MOST_MISSING = 4
_TAG_OF_ROLE = {"row": "tr", "columnheader": "th", "rowheader": "th", "cell": "td", "gridcell": "td"}


def flatten_signatures(table: PageTable) -> Edits:
    """Write each signature as one code span, in place of a patchwork of emphasis, code and links."""
    edits = Edits(table)
    for signature in checked(table.outermost(", ".join(_SIGNATURES))):
        rows = range(signature + 1, table.end[signature])
        text = "".join([" " if _starts_a_word(table, row) else table.text[row] for row in rows])
        edits.fill(signature, NewRow("code", holds=1), text_row(text))
    for remark in table.in_roots("span.signature-attributes"):  # JSDoc's "opt", which touches the name
        edits.rename(remark, "sup")
    return edits


def _starts_a_word(table: PageTable, row: int) -> bool:
    return table.tag[row] in ("br", "div", "td") or (
        table.tag[row] == "span" and table.matches(row, ".mlabel")
    )


def make_tables(table: PageTable) -> Edits:
    edits = Edits(table)
    for grid in checked(table.in_roots("div.summary-table, div.details-table")):
        _javadoc_grid(edits, grid)
    for members in checked(table.in_roots("table.memberdecls")):
        _doxygen_members(edits, members)
    done_until = 0
    for grid in checked(with_role(table, "table", "grid")):
        if grid >= done_until and table.tag[grid] == "div":
            _aria_table(edits, grid)
            done_until = table.end[grid]
    return edits


def bring_out_headings(table: PageTable) -> Edits:
    """Doxygen's title is no heading, and Javadoc's sections are the items of lists that have no bullets."""
    edits = Edits(table)
    for layout in checked(table.in_roots(_JAVADOC_LAYOUT)):
        if table.first("h2, h3, h4", layout):
            for row in (layout, *table.child_elements(layout)):
                edits.rename(row, "div")
    for title in table.in_roots(".header > .headertitle > div.title")[:1]:
        edits.rename(title, "h1")
        for label in checked(table.select(".mlabel", title)):
            edits.prepend(label, text_row(" "))
    return edits


def tidy_doxygen_trees(table: PageTable) -> Edits:
    """Leave out the arrows that fold a list, and keep the letter for an entry's kind out of its name."""
    edits = Edits(table)
    edits.dropped.update(table.in_roots(".directory .entry > .arrow, .inherit_header > td > img"))
    for kind in checked(table.outermost(".directory .entry > .icona")):
        edits.fill(kind, text_row(f"{table.text_of(kind)} "))
    return edits


def _javadoc_grid(edits: Edits, grid: int) -> None:
    """The cells follow one another, and a stylesheet breaks them into rows as wide as the header."""
    table = edits.table
    all_cells = [child for child in table.element[grid] if type(child) is Element]
    width = sum(cell.has_class("table-header") for cell in all_cells)
    # A cell that is not in this table still has its place in the grid.
    places = {cell: divmod(number, width or 1) for number, cell in enumerate(all_cells)}
    rows = [row for row in table.children(grid) if table.tag[row] != TEXT or table.text[row].strip()]
    if width < 2 or not all(table.tag[row] == "div" and table.element[row] in places for row in rows):
        return
    edits.rename(grid, "table")
    cells = [(*places[table.element[row]], row) for row in rows]
    for line, group in checked((line, list(group)) for line, group in groupby(cells, itemgetter(0))):
        edits.wrap(group[0][2], group[-1][2], NewRow("tr"))
        next_column = 0
        for _, column, row in group:
            edits.insert_before(row, *[NewRow("td")] * min(column - next_column, _MOST_MISSING))
            edits.rename(row, "td" if line else "th")
            next_column = column + 1


def _doxygen_members(edits: Edits, members: int) -> None:
    """Headings move out of the table, and each description moves up beside its member."""
    table = edits.table
    edits.rename(members, "div")
    for body in table.child_elements(members):
        edits.rename(body, "div")
        for is_heading, group in groupby(table.child_elements(body), partial(_heads_members, table)):
            lines = list(group)
            if not is_heading:
                edits.wrap(lines[0], lines[-1], NewRow("table"))
            for above, line in checked(pairwise([0, *lines])):
                if is_heading or (
                    above and _kind_of(table, line) == "memdesc" and _kind_of(table, above) == "memitem"
                ):
                    edits.rename(line, "div" if is_heading else "td")
                    for cell in table.child_elements(line):
                        edits.rename(cell, "div")
                    if not is_heading:
                        edits.adopt(above, line)


def _heads_members(table: PageTable, line: int) -> bool:
    return table.first("h2, h3, .groupHeader, .groupText", line) is not None or table.matches(
        line, ".inherit_header"
    )


def _kind_of(table: PageTable, line: int) -> str:
    return (table.attr(line, "class") or "").partition(":")[0]


def _aria_table(edits: Edits, grid: int) -> None:
    """Only a table whose text is all in its cells is made one, since nothing else of a table is written."""
    table, row = edits.table, grid + 1
    tags: dict[int, str] = {}
    while row < table.end[grid]:
        checkpoint()
        tag = _TAG_OF_ROLE.get(table.attr(row, "role") or "")
        parent = table.parent[row]
        if table.text[row].strip() or (tag in ("td", "th") and tags.get(parent) != "tr"):
            return
        if (
            tag == "tr"
            and parent != grid
            and (table.parent[parent] != grid or tags.setdefault(parent, "tbody") != "tbody")
        ):
            return
        if tag:
            tags[row] = tag
        row = table.end[row] if tag in ("td", "th") else row + 1
    if tags:
        for row, tag in {grid: "table", **tags}.items():
            edits.rename(row, tag)
