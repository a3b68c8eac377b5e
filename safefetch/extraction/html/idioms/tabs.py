"""Moves each tab's label from the strip of tabs to the top of its panel.

Panels are written one after another, and only their labels say which of them is for whom. The labels are
read from all that a reader sees, because the choice of main content may take a strip of tabs for a menu.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element

from safefetch.extraction.html.edits import Edits, NewRow, text_row
from safefetch.extraction.html.idioms.roles import with_role
from safefetch.extraction.html.table import Marks, PageTable
from safefetch.extraction.loops import checked

_TABS = "[role=tab], .nav-tabs a, .nav-tabs button, .nav-pills a, .nav-pills button"
_TAB_SET = re.compile(r"(?<![a-z])tab(?:s|bed|set)?(?![a-z])", re.IGNORECASE)
_POINTERS = ("aria-controls", "data-bs-target", "data-target", "href")
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_LONGEST_LABEL = 100
_MOST_ROWS = 40


def label_panels(table: PageTable, seen: PageTable) -> Edits:
    edits = Edits(table)
    tab_of = {
        panel: tab for tab, panel in (*_by_order_of_labels(seen), *(_by_role(seen) if _panels(table) else ()))
    }
    if not tab_of:
        return edits
    elements = [seen.element[row] for row in (*tab_of, *tab_of.values())]
    is_written = table.inside(table.roots)
    is_written[list(table.roots)] = False  # What a selector names is written as it is.
    here = {table.element[row]: row for row in table.rows_of(elements) if is_written[row]}
    for panel_seen, tab in checked(tab_of.items()):
        panel = here.get(seen.element[panel_seen])
        if panel is None or not (label := _label(seen, tab)) or tab <= panel_seen < seen.end[tab]:
            continue
        if old_place := here.get(seen.element[tab]):
            edits.dropped.add(old_place)
        heading = table.first(_HEADINGS, panel)
        if not heading or heading > panel + _MOST_ROWS or table.text_of(heading).strip() != label:
            wrapper = NewRow("div", marks=Marks(collapsed=table.marks_of(panel).collapsed))
            edits.wrap(panel, panel, wrapper, NewRow("p", holds=2), NewRow("b", holds=1), text_row(label))
            edits.mark(panel, collapsed=False)
    return edits


def _label(seen: PageTable, tab: int) -> str:
    """Empty for a tab that is more than a label, such as an accordion's heading."""
    if seen.end[tab] - tab > _MOST_ROWS or seen.first(_HEADINGS, tab) or seen.closest(tab, _HEADINGS):
        return ""
    label = " ".join(" ".join(seen.text[tab : seen.end[tab]]).split())
    return label if len(label) <= _LONGEST_LABEL else ""


def _panels(table: PageTable) -> list[int]:
    return sorted({*with_role(table, "tabpanel"), *table.select(".tab-pane")})


def _by_role(seen: PageTable) -> Iterator[tuple[int, int]]:
    """The tabs that name their panels or are named by them, and the others in the order of their panels."""
    panels = _panels(seen)
    by_id = {seen.attr(panel, "id"): panel for panel in panels}
    by_label = {seen.attr(panel, "aria-labelledby"): panel for panel in panels}
    named: dict[int, int] = {}
    strips: dict[int | None, list[int]] = defaultdict(list)
    for tab in checked(seen.outermost(_TABS, [0])):
        pointer = seen.element[seen.first("a", tab) or tab]
        names = filter(None, (*map(seen.element[tab].attr, _POINTERS), pointer.attr("href")))
        panel = next(filter(None, (by_id.get(name.removeprefix("#")) for name in names)), None)
        if panel := panel or by_label.get(seen.attr(tab, "id") or "#"):
            named[tab] = panel
        else:
            strips[seen.closest(tab, "[role=tablist]")].append(tab)
    tab_count = Counter(named.values())  # Several tabs for one panel are filters.
    yield from ((tab, panel) for tab, panel in named.items() if tab_count[panel] == 1)

    groups: dict[int, list[int]] = defaultdict(list)
    for panel in panels:
        groups[seen.parent[panel]].append(panel)
    for strip, tabs in checked(strips.items()):
        after = bisect_left(panels, seen.end[strip]) if strip else len(panels)
        if strip and after < len(panels) and panels[after] - seen.end[strip] < _MOST_ROWS:
            group = groups[seen.parent[panels[after]]]
            if len(group) == len(tabs) and group[0] == panels[after]:
                yield from zip(tabs, group, strict=True)


def _by_order_of_labels(seen: PageTable) -> Iterator[tuple[int, int]]:
    """Tabs that need no script: a strip of labels for radio buttons, and then a box of as many panels."""
    for strip in checked(sorted({seen.parent[label] for label in seen.select("label", 0)})):
        if not _TAB_SET.search(seen.attr(strip, "class") or ""):
            continue
        labels = [child for child in seen.child_elements(strip) if seen.tag[child] != "input"]
        box = next((row for row in islice(seen.next_siblings(strip), 2) if seen.tag[row] == "div"), None)
        if box and all(seen.tag[label] == "label" for label in labels):
            # A hidden panel still has its place in the order.
            panels = [child for child in seen.element[box] if type(child) is Element]
            if len(panels) == len(labels):
                shown = {seen.element[row]: row for row in seen.child_elements(box)}
                yield from (
                    (label, shown[panel])
                    for label, panel in zip(labels, panels, strict=True)
                    if panel in shown
                )
