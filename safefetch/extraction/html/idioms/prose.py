"""Tidies the prose of generated pages.

Permalinks and edit buttons are taken out of headings, a note or warning box becomes a quote, and a list
that stands straight in another list moves into the item before it.
"""

import re
from itertools import islice, repeat

from turbohtml import Element

from safefetch.extraction.html.anchors import anchor_names
from safefetch.extraction.html.edits import REST, Edits, NewRow
from safefetch.extraction.html.elements import HEADINGS
from safefetch.extraction.html.idioms.roles import with_role
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.extraction.loops import checked
from safefetch.text.marking import ADMONITION_KINDS
from safefetch.text.neutralise import neutralise

_TITLED = "h1, h2, h3, h4, h5, h6, dt, caption, figcaption, summary"
_PERMALINK_CLASS = re.compile(r"anchor|header-?link|permalink|hash-?link|heading-link", re.IGNORECASE)
_PERMALINK_SIGNS = "#¶§🔗⚓◆∞ \t\n\xa0\ufe0f\ufe0e"
_PERMALINK_LABEL = re.compile(r"perma(?:nent )?link|(?:direct |copy )?link to|anchor|section titled", re.I)
_HEADING_TOOLS = (
    ":is(h1, h2, h3, h4, h5, h6) > button:is([id*=copy i], [class*=copy i]),"
    " .mw-editsection, .view-source-button, a:has(> .viewcode-link), a.src.rightside, .rightside > a.src"
)

_ADMONITION_MARKS = (
    *(".admonition", ".admonitionblock", ".theme-admonition", ".markdown-alert", ".callout", ".custom-block"),
    *(".notecard", ".starlight-aside", ".alert", ".note", ".warning", ".tip"),
)
_ADMONITIONS = ", ".join(
    [
        *(f"{mark}:is(div, aside, section)" for mark in _ADMONITION_MARKS),
        "dl.section:is(.note, .warning, .attention, .remark)",
    ]
)
_ADMONITION_TITLE = re.compile(r"title|heading|label", re.IGNORECASE)
_ADMONITION_KIND = re.compile(rf"(?<![a-z])({'|'.join(ADMONITION_KINDS)})(?![a-z])")
_LONG_ADMONITION = 5000


def drop_heading_tools(table: PageTable) -> Edits:
    edits = Edits(table)
    edits.dropped.update(table.in_roots(_HEADING_TOOLS))
    return edits


def drop_permalinks(table: PageTable) -> Edits:
    edits = Edits(table)
    emptied: set[int] = set()

    def has_neighbour(link: int) -> bool:
        sides = (table.previous_siblings(link), table.next_siblings(link))
        return any(
            row not in emptied and table.text_of(row).strip() for side in sides for row in islice(side, 2)
        )

    links = table.in_roots("a")
    references = map(Element.attr, table.elements[links].tolist(), repeat("href"))
    for link, reference in checked(zip(links, references, strict=True)):
        if not reference or "#" not in reference:
            continue
        element = table.element[link]
        in_page = reference.startswith("#")
        named_so = in_page and _PERMALINK_CLASS.search(element.attr("class") or "")
        title = table.closest(link, _TITLED) or (_heading_before(table, link) if named_so else None)
        if title is None and not named_so:
            continue
        text = neutralise(table.text_of(link)).strip(_PERMALINK_SIGNS)
        if not text or (named_so and title and _PERMALINK_LABEL.match(text) and has_neighbour(link)):
            emptied.add(link)
            empty_link = NewRow("a", marks=table.marks_of(link)._replace(unlinked=True), element=element)
            # The link may carry the section's id, so it stays, empty, at the start of its heading.
            if title and anchor_names(element):
                edits.dropped.add(link)
                edits.prepend(title, empty_link)
            else:
                edits.substitute(link, empty_link)
        elif in_page and table.parent[link] == title and not has_neighbour(link):
            edits.mark(link, unlinked=True)  # The heading links to itself.
    return edits


def _heading_before(table: PageTable, link: int) -> int | None:
    return next((row for row in islice(table.previous_siblings(link), 2) if table.tag[row] in HEADINGS), None)


def quote_admonitions(table: PageTable) -> Edits:
    edits = Edits(table)
    notes = [
        note
        for note in with_role(table, "note")
        if table.tag[note] in ("div", "aside", "section") and not table.element[note].has_class("footnote")
    ]
    done_until = 0
    for box in checked(sorted(table.outermost(_ADMONITIONS) + notes)):
        if box < done_until:
            continue
        done_until = table.end[box]
        text = table.text_of(box).strip()
        # These class names are common words, which also style whole columns and code blocks.
        if (
            not text
            or len(text) > _LONG_ADMONITION
            or table.first("h1, h2", box)
            or table.tag[box] in ("pre", "math")
        ):
            continue
        title = _undo_layout(edits, box) or next(
            (row for row in islice(table.elements_in(box), 8) if _is_title(table, row)), None
        )
        kind = _ADMONITION_KIND.search((table.attr(box, "class") or "").lower())
        if title is not None:
            edits.prepend(title, NewRow("strong", holds=REST))
        elif kind and kind[1] not in text[:30].lower():
            edits.mark(box, admonition=kind[1])
        edits.rename(box, "blockquote")
    return edits


def _undo_layout(edits: Edits, box: int) -> int | None:
    """DocBook lays a note out as a table, with an icon beside the title and the text. Returns the title."""
    table = edits.table
    grid = next(table.elements_in(box), None)
    if grid is None or table.tag[grid] != "table":
        return None
    parts = table.select("tbody, tr, td, th", grid)
    if [table.tag[part] for part in parts[:6]] != ["tbody", "tr", "td", "th", "tr", "td"]:
        return None
    _, _, icon, title, _, text = parts[:6]
    if table.attr(icon, "rowspan") != "2" or table.text_of(icon).strip() or parts[-1] >= table.end[text]:
        return None
    edits.dropped.add(icon)
    for row in (grid, *parts[:6]):
        edits.rename(row, "div")
    return title


def _is_title(table: PageTable, row: int) -> bool:
    is_named = _ADMONITION_TITLE.search(table.attr(row, "class") or "")
    return bool(is_named) and 0 < len(table.text_of(row).strip()) < 200


def nest_lists(table: PageTable) -> Edits:
    """Browsers indent a list that stands straight in a list, as if it were in the item before it."""
    edits = Edits(table)
    item_of: dict[int | None, int] = {}
    for nested in checked(table.in_roots("ul, ol")):
        outer = table.element[nested].parent  # The table's own column of parents is seldom needed.
        if (
            type(outer) is Element
            and outer.tag in ("ul", "ol")
            and table.tag[table.parent[nested]] in ("ul", "ol")
        ):
            # Loose text between the two would run into the item's own, so then the list stays where it is.
            siblings = table.previous_siblings(nested)
            before = next(
                (row for row in siblings if table.tag[row] != TEXT or table.text[row].strip()), None
            )
            if item := before if before and table.tag[before] == "li" else item_of.get(before):
                item_of[nested] = item
                edits.adopt(item, nested)
    return edits
