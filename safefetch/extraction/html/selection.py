"""The caller's CSS selector, matched against what a reader sees.

The parsed tree still holds the hidden nodes. If the selector were matched against it, `li:first-child`
could name an item that nobody sees, and `:has()` could test what hidden content says. So it is matched
against a copy of the tree that has been cut down to the rows of the table. A selector that looks only at
an element and its ancestors cannot tell the two apart, and needs no copy unless it names a masked attribute.
"""

import re
from copy import deepcopy
from dataclasses import replace
from itertools import compress, count, repeat

import numpy as np
from turbohtml import Node, SelectorSyntaxError, Text

from safefetch.errors import FetchError
from safefetch.extraction.html.elements import COLLAPSED
from safefetch.extraction.html.shadow import shadow_roots
from safefetch.extraction.html.table import TEXT, Numbers, PageTable, integers
from safefetch.extraction.loops import checked

# A model could spell out a form's token or a password by testing one guess after another.
_NEVER_DRAWN = "input[type=hidden i], meta, link, base"
_MASKED_ATTRIBUTES = {"value": "input[type=password i]", "srcdoc": "iframe"}
_NEEDS_COPY = re.compile("|".join((r"[:+~\\]", COLLAPSED, *_MASKED_ATTRIBUTES)), re.IGNORECASE)
_ROW_TAGS = ("tr", "thead", "tbody", "tfoot")


def select(seen: PageTable, selector: str) -> PageTable:
    """The table with the matches as its roots. A match inside another is written once, as part of it."""
    seen = seen.only(~seen.inside(seen.select(_NEVER_DRAWN)))
    try:
        found = _matching_rows(seen, selector)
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
    matches = _outermost(seen, found)
    return _with_rows_in_tables(seen, [_whole_code_block(seen, match) for match in checked(matches)])


def _matching_rows(seen: PageTable, selector: str) -> list[int]:
    needs_copy = _NEEDS_COPY.search(selector) or seen.select("math") or shadow_roots(seen.tree.document)
    elements = _copy_of_tree(seen) if needs_copy else seen.elements
    body = elements[0]
    if body.closest(selector):
        return [0]
    found = set(body.select(selector))
    return list(compress(count(), map(found.__contains__, elements)))


def _copy_of_tree(seen: PageTable) -> Numbers:
    """The copy of each element, by its row."""
    document = seen.tree.document
    originals, clones = (top.iter_elements(include_self=True) for top in (document, deepcopy(document)))
    by_origin = np.empty(len(seen.tree.nodes) + 1, object)
    by_origin[integers(map(seen.tree.origin_of.get, originals, repeat(-1)))] = np.fromiter(clones, object)
    by_origin[-1] = None
    copies = by_origin.take(seen.origins)

    # The table starts at the body, and `html:has(…)` must not be able to test what the head says.
    for head in copies[0].parent.select(":scope > head") if copies[0].parent else ():
        head.clear()
        for name in list(head.attrs):
            del head.attrs[name]
    for name, owners in _MASKED_ATTRIBUTES.items():
        for row in checked(seen.select(f"{owners}[{name}]")):
            del copies[row].attrs[name]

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
