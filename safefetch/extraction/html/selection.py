"""The caller's CSS selector, matched against what a reader sees.

The parsed tree still holds the hidden nodes. If the selector were matched against it, `li:first-child`
could name an item that nobody sees, and `:has()` could test what hidden content says. So it is matched
against a copy of the tree that has been cut down to the rows of the table.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from turbohtml import Element, Node, SelectorSyntaxError, Text

from safefetch.errors import FetchError
from safefetch.extraction.html.elements import COLLAPSED
from safefetch.extraction.html.shadow import shadow_roots
from safefetch.extraction.html.table import TEXT, PageTable, integers
from safefetch.extraction.loops import checked

_ROW_TAGS = ("tr", "thead", "tbody", "tfoot")


def select(seen: PageTable, selector: str) -> PageTable:
    """The table with the matches as its roots. A match inside another is written once, as part of it."""
    copies = _copy_of_tree(seen)
    try:
        found = [copies[0]] if copies[0].closest(selector) else copies[0].select(selector)
    except SelectorSyntaxError:
        raise FetchError(
            "invalid_arguments",
            "The selector is not valid CSS.",
            'Use one such as "main", "#install" or "table.prices". XPath and pseudo-elements don\'t work.',
        ) from None
    if not found:
        raise FetchError(
            "no_text",
            "The selector matches nothing that a reader of the page sees.",
            'Leave it out, or use mode "html" to see the page\'s elements.',
        )
    row_of = dict(zip(copies.values(), copies, strict=True))
    matches = _outermost(seen, [row_of[element] for element in found])
    return _with_rows_in_tables(seen, [_whole_code_block(seen, match) for match in checked(matches)])


def _copy_of_tree(seen: PageTable) -> dict[int, Element]:
    """The copy of each element, by its row."""
    document = seen.tree.document
    copy = deepcopy(document)
    originals, clones = (top.iter_elements(include_self=True) for top in (document, copy))
    copy_of = dict(zip(originals, clones, strict=True))
    rows = np.flatnonzero(seen.is_element).tolist()
    copies = dict(zip(rows, map(copy_of.__getitem__, seen.elements[rows]), strict=True))

    # An element needs new children if the table has left some out, added some, or drawn a shadow tree.
    differs = np.bincount(seen.parents[1:], minlength=len(seen)) != integers(map(len, seen.element))
    differs[seen.parents[seen.origins < 0]] = True
    differs[seen.select("slot") + seen.rows_of(shadow_roots(document))] = True
    for row in checked(np.flatnonzero(differs).tolist()):
        children: list[Node] = [
            Text(seen.text[child]) if seen.tag[child] == TEXT else copies[child]
            for child in seen.children(row)
        ]
        copies[row].clear()
        copies[row].extend(children)

    for row in seen.select("math"):
        copies[row].tag = "math"
        copies[row].attrs["display"] = "block" if seen.marks_of(row).display else "inline"
    # A caller may select by the attribute that `html` mode shows on collapsed regions.
    for row in seen.select(f"[{COLLAPSED}]"):
        del copies[row].attrs[COLLAPSED]
    for row, marks in seen.marks.items():
        if marks.collapsed:
            copies[row].attrs[COLLAPSED] = ""
    return copies


def _outermost(seen: PageTable, rows: list[int]) -> list[int]:
    found: list[int] = []
    for row in sorted(rows):
        if not found or row >= seen.end[found[-1]]:
            found.append(row)
    return found


def _with_rows_in_tables(seen: PageTable, matches: list[int]) -> PageTable:
    """Matched rows stay a table, which loses the rows that neither match nor hold a match."""
    tables = {row: seen.closest(row, "table") for row in matches if seen.tag[row] in _ROW_TAGS}
    unwanted = []
    for table in checked(set(filter(None, tables.values()))):
        for part in seen.children(table):
            is_caption = seen.tag[part] == "caption"
            unwanted += (
                [part] if is_caption else [row for row in seen.children(part) if seen.tag[row] == "tr"]
            )
    wanted = seen.inside(matches) | seen.around(matches)
    roots = _outermost(seen, [tables.get(row) or row for row in matches])
    return replace(seen, roots=tuple(roots)).only(~seen.inside(row for row in unwanted if not wanted[row]))


def _whole_code_block(seen: PageTable, match: int) -> int:
    parent = seen.parent[match]
    if seen.tag[match] == "code" and seen.tag[parent] == "pre":
        return parent if len(seen.text_of(parent).strip()) == len(seen.text_of(match).strip()) else match
    return match
