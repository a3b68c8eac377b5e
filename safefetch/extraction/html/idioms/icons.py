"""Writes the icons that stand for "yes" and "no" in a table's cells, before a list's items, and as emoji.

An icon is known by its name or its shape. Only our own two signs are written, never the page's name for it.
"""

import re
from functools import cache

import numpy as np
from turbohtml import Element, Node

from safefetch.extraction.html.edits import Edits, NewRow, text_row
from safefetch.extraction.html.elements import alt_text
from safefetch.extraction.html.idioms.outlines import CROSS, LONGEST_PATH, TICK, figure_of
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint

_UNKNOWN = "[icon]"
_MOST_ROWS = 30
_REACH = 8
_MOST_SHAPES = 100
"""How many different drawings of a page are measured."""
_NAMES = ("class", "aria-label", "title", "data-icon", "data-lucide", "data-testid", "href", "xlink:href")
_NO = re.compile(
    r"(?<![a-z0-9])(?:cross|close|times|x-?mark|cancel|unsupported|unavailable|not[- ](?:incl|supp|avail)\w*+"
    r"|(?:not?[- ]|un-?)(?:check|tick|done)\w*+|(?:check|tick)-(?:off|no|none)"
    r"|(?:icon|bi|lucide|feather|octicon|tabler|circle|ph)-(?:x|no)|no(?!\S)|false)(?![a-z0-9])"
)
_YES = re.compile(
    r"(?<![a-z0-9])(?:check(?:mark|(?!-(?:in|out|box|list|label|input)(?![a-z])))"
    r"|tick|done|yes|included|supported|available)(?![a-z0-9])"
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def spell_icons(table: PageTable) -> Edits:
    edits, reader = Edits(table), _IconReader(table)
    for emoji in checked(table.in_roots(".twemoji > svg, .emoji > svg")):
        is_wordless = table.end[emoji] - emoji <= _MOST_ROWS and not table.text_of(emoji).strip()
        if is_wordless and (sign := reader.sign_of(emoji)):
            edits.substitute(emoji, text_row(f"{sign} "))
    holders = _holders(table)
    for cell in checked(holders):
        if (
            table.tag[cell] == "td"
            and table.end[cell] - cell <= _MOST_ROWS
            and (icon := _leading_icon(table, cell))
        ):
            sign = reader.sign_of(icon)
            is_alone = table.tag[icon] == "svg" and not table.text_of(cell).strip()
            if sign or (is_alone and not table.closest(icon, "a, button")):
                edits.substitute(icon, text_row(f"{sign or _UNKNOWN} "))
    # Ticks alone are only bullets. They say something in a list that has crosses too.
    lists: dict[Node | None, dict[int, str]] = {}
    for item in checked(holders):
        if (
            table.tag[item] == "li"
            and (icon := _leading_icon(table, item))
            and (sign := reader.sign_of(icon))
        ):
            lists.setdefault(table.element[item].parent, {})[icon] = sign
    for signs in lists.values():
        for icon, sign in signs.items() if len(set(signs.values())) > 1 else ():
            edits.substitute(icon, text_row(f"{sign} "))
    return edits


def restore_checkboxes(table: PageTable) -> Edits:
    """A theme hides a task's checkbox, and draws its state on the element after it."""
    edits = Edits(table)
    for drawn in checked(table.in_roots(".task-list-item input[type=checkbox] + span")):
        checkbox = next(node for node in table.element[drawn].previous_siblings if type(node) is Element)
        if not table.first("input", table.parent[drawn]):
            edits.insert_before(drawn, NewRow("input", element=checkbox))
    return edits


def _holders(table: PageTable) -> list[int]:
    """The cells and items that have a picture or an empty element among their first rows."""
    holders = np.flatnonzero(table.has_tag(frozenset(("td", "li"))))
    is_empty = table.ends == np.arange(1, len(table) + 1)
    may_be_icon = table.has_tag(frozenset(("svg", "img"))) | (
        table.has_tag(frozenset(("i", "span"))) & is_empty
    )
    counts = may_be_icon.cumsum()
    reach = np.minimum(table.ends[holders], holders + _REACH) - 1
    found: list[int] = holders[counts[reach] > counts[holders]].tolist()
    return found


def _leading_icon(table: PageTable, holder: int) -> int | None:
    """The picture or empty element that comes before any text. One in a link or a button is a control."""
    tag, text, end = table.tag, table.text, table.end
    for row in range(holder + 1, min(end[holder], holder + _REACH)):
        if tag[row] in ("a", "button", "td", "li") or text[row].strip():
            break
        if tag[row] == "svg" and end[row] - row <= _MOST_ROWS:
            return None if table.text_of(row).strip() else row
        if tag[row] == "img":
            return None if alt_text(table.element[row]) else row
        if tag[row] in ("i", "span") and end[row] == row + 1:
            return row
    return None


class _IconReader:
    def __init__(self, table: PageTable) -> None:
        self._table = table
        self._figures: dict[str, str] = {}
        self._named_sign = cache(_named_sign)  # A page repeats its icons.

    def sign_of(self, icon: int) -> str:
        table = self._table
        element = table.element[icon]
        named = [element, table.element[table.first("use", icon) or icon]]
        if type(outer := element.parent) is Element and outer.tag in ("span", "i"):
            named.append(outer)
        names = " ".join(filter(None, [each.attr(name) for each in named for name in _NAMES]))
        names += " " + (element.attr("src") or "")[-60:].rpartition("/")[2].partition(".")[0]
        return self._named_sign(names) or (self._drawn_sign(icon) if table.tag[icon] == "svg" else "")

    def _drawn_sign(self, icon: int) -> str:
        table = self._table
        path = "".join(_path_of(table.element[row]) for row in table.elements_in(icon))
        if path not in self._figures and len(self._figures) < _MOST_SHAPES and len(path) <= LONGEST_PATH:
            checkpoint()
            self._figures[path] = figure_of(path)
        return self._figures.get(path, "")


def _named_sign(names: str) -> str:
    names = _WORD_START.sub("-", names[:1000]).lower()
    return CROSS if _NO.search(names) else TICK if _YES.search(names) else ""


def _path_of(shape: Element) -> str:
    if shape.tag == "line":
        return "M" + " ".join(shape.attr(name) or "0" for name in ("x1", "y1", "x2", "y2"))
    if shape.tag in ("polyline", "polygon"):
        return f"M{shape.attr('points') or ''}"
    # A path's first move is from the origin, even if it is written as a relative one.
    return f"M0 0{shape.attr('d') or ''}" if shape.tag == "path" else ""
