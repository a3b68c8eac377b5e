"""Finds the tabs, buttons and links that would open a concealed element.

A control either names the element by its id, or stands where accordions, tabs and "read more" buttons put
theirs. A page can fake every one of them, so strict mode doesn't use them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from safefetch.extraction.css.syntax import words
from safefetch.extraction.html.table import TEXT
from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.facts import BODY, PageFacts, names

_POINTERS = ("aria-controls", "popovertarget", "commandfor", "data-target", "data-bs-target", "data-tab")
_CLICKABLE = "button,summary,label,a[href],[role=button],[role=tab],[aria-expanded],[onclick]"
_TOGGLE_LINK = "[role=tab],[role=button],[aria-expanded],[data-toggle],[data-bs-toggle]"
_WIDGET = re.compile(
    r"accordion|collaps|(?<![a-z])tab(s|bed|pane|panel|content)?(?![a-z])|faq|toggle|spoiler|disclosure"
    r"|(?<!navbar-)expand|(read|show|see)[-_]?more"
)
_SLIDES = re.compile(r"carousel|slide|swiper|slick|splide|glide|flickity|owl-|gallery")
_CAROUSEL = re.compile(r"(?:carousel|slider|slideshow|slides|splide|swiper|glide)(?!\S)")
_HEADER_NAME = re.compile(r"title|head|toggle|question|trigger|btn|button|label|summary|more")
_MORE = re.compile(r"\b(?:(?:read|show|see|view)(?: \w+)? (?:more|details|answer|all)|expand)\b", re.I)
_HEADER_TAGS = frozenset(words("h2 h3 h4 h5 h6 dt"))
_NEAR = 12
"""How many siblings or controls are looked at for one element."""


class Controls:
    def __init__(self, facts: PageFacts, cascade: Cascade) -> None:
        self._table, self._length, self._cascade = facts.table, facts.length, cascade
        self._has_scripts = facts.has_scripts

    def opening(self, row: int, reason: str) -> list[int]:
        """The controls for this element. It is a click away if a reader can see one of them."""
        if self._table.tag[row] == "button":  # It is a control for another width of screen, and no panel.
            return []
        element = self._table.element[row]
        own_name, state = element.attr("id"), self._cascade.opened_by_click.get(element)
        found = self._pointing_at.get(own_name, [])[:_NEAR] if own_name else []
        for link in self._links.get(own_name, [])[:_NEAR] if own_name else ():
            if (
                state == ":target"
                or self._table.matches(link, _TOGGLE_LINK)
                or self._is_in(_WIDGET, link)
                or self._is_in(_WIDGET, row)
            ):
                found.append(link)
        if state == ":checked":
            found += self._labels
        if element.attr("role") == "tabpanel":
            found += self._tabs.get(element.attr("aria-labelledby"), self._tabs.get(None, []))[:_NEAR]
        found += self._header(row) + self._footer(row) + self._label_in_strip(row) + self._head_of_group(row)
        is_slide = self._is_in(_SLIDES, row)
        if is_slide and (reason == "off screen" or self._waits_for_its_script(row)):
            found.append(self._table.parent[row])
        if _WIDGET.search(names(element)) or is_slide or element.attr("role") == "tabpanel":
            found += self._peers(row)
        return found

    def expanding(self, row: int) -> bool:
        """Whether a box that shows only the start of its text has a control for the rest."""
        element = self._table.element[row]
        return bool(self._footer(row) or self._pointing_at.get(element.attr("id") or ""))

    def _waits_for_its_script(self, row: int) -> bool:
        """A carousel may hide itself, or every item of its list, until its script has started."""
        holder = self._table.parent[row] if self._table.tag[row] == "li" else row
        return self._has_scripts and _CAROUSEL.search(names(self._table.element[holder])) is not None

    def _header(self, row: int) -> list[int]:
        """The line above an accordion's panel."""
        table, length = self._table, self._length
        header, parent = next(self._elements(table.previous_siblings(row)), None), table.parent[row]
        if header is None and parent >= 0 and length(parent) == length(row):
            header = next(self._elements(table.previous_siblings(parent)), None)
        if header is None or length(header) > 300:
            return []
        clickable = header if table.matches(header, _CLICKABLE) else table.first(_CLICKABLE, header)
        if clickable and table.tag[clickable] == "a" and 2 * length(clickable) < length(header):
            clickable = None  # It is only a link in a sentence.
        if (
            clickable
            and table.attr(clickable, "aria-expanded") is not None
            and not table.attr(clickable, "aria-controls")
        ):
            return [clickable]
        header_names = names(table.element[header])
        is_header = clickable or table.tag[header] in _HEADER_TAGS or _HEADER_NAME.search(header_names)
        if is_header and (self._is_in(_WIDGET, row) or _WIDGET.search(header_names)):
            return [header]
        if (
            clickable
            and table.tag[clickable] == "button"
            and (_MORE.search(table.text_of(clickable)) or self._repeats(header))
        ):
            return [clickable]
        return []

    def _label_in_strip(self, row: int) -> list[int]:
        """A strip of tabs may stand before the box of panels, with a label for each in the same order."""
        table, box = self._table, self._table.parent[row]
        strip = next(self._elements(table.previous_siblings(box)), None) if box > BODY else None
        if strip is None or not _WIDGET.search(names(table.element[strip])[:500]):
            return []
        labels = [
            child for child in self._elements(self._first_children(strip)) if table.tag[child] == "label"
        ]
        panels = list(self._elements(self._first_children(box)))
        return [labels[panels.index(row)]] if len(labels) == len(panels) and row in panels else []

    def _head_of_group(self, row: int) -> list[int]:
        """A row may open the siblings that share a class with it, and name that class in its `onclick`."""
        table = self._table
        classes = (table.attr(row, "class") or "").split()[:_NEAR] if self._pointing_at else []
        return [
            control
            for name in classes
            for control in self._pointing_at.get(name, [])[:_NEAR]
            for head in (control, table.parent[control])
            if table.parent[head] == table.parent[row] and table.element[head].has_class(name)
        ]

    def _footer(self, row: int) -> list[int]:
        """The "read more" after a folded passage."""
        footer = next(self._elements(self._table.next_siblings(row)), None)
        if footer is None or self._length(footer) > 40 or not _MORE.search(self._table.text_of(footer)):
            return []
        return [footer] if self._table.tag[footer] == "button" or self._is_in(_WIDGET, row) else []

    @cached_property
    def _pointing_at(self) -> dict[str, list[int]]:
        """Controls, by the id or class that they name."""
        found = defaultdict(list)
        for row in self._table.select(",".join(f"[{name}]" for name in (*_POINTERS, "onclick")), BODY):
            control = self._table.element[row]
            targets = " ".join(filter(None, map(control.attr, _POINTERS))).split()
            targets += re.findall(r"""['"]([#\w][-\w]*+)['"]""", control.attr("onclick") or "")
            for target in targets:
                found[target.removeprefix("#")].append(row)
        return found

    @cached_property
    def _links(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for link in self._table.select('a[href^="#"]:not([href="#"])'):
            found[(self._table.attr(link, "href") or "")[1:]].append(link)
        return found

    @cached_property
    def _labels(self) -> list[int]:
        return self._table.select("label,input[type=checkbox],input[type=radio]")[: _NEAR * 4]

    @cached_property
    def _tabs(self) -> dict[str | None, list[int]]:
        """Each tab under its id, and all of them under None."""
        tabs = self._table.select("[role=tab]", BODY)
        return {self._table.attr(tab, "id"): [tab] for tab in tabs} | {None: tabs}

    def _elements(self, rows: Iterable[int]) -> Iterator[int]:
        tag = self._table.tag
        return (row for row in islice(rows, 3 * _NEAR) if tag[row] not in (TEXT, "script", "style"))

    def _is_in(self, widget: re.Pattern[str], row: int) -> bool:
        """Whether the element, its parent or its grandparent is named as this kind of widget."""
        return any(
            near > BODY and widget.search(names(self._table.element[near])[:500])
            for near in (row, *islice(self._table.ancestors(row), 2))
        )

    def _repeats(self, header: int) -> bool:
        """Whether the items beside this one have the same header and a button, as an accordion's do."""
        table = self._table
        return any(
            table.attr(next(self._elements(self._first_children(peer)), peer), "class")
            == table.attr(header, "class")
            and table.first("button", peer)
            for peer in self._peers(table.parent[header])[:2]
        )

    def _first_children(self, row: int) -> Iterator[int]:
        if self._table.end[row] > row + 1:
            yield row + 1
            yield from self._table.next_siblings(row + 1)

    def _peers(self, row: int) -> list[int]:
        """Sibling panels of the same kind. If one of them is open, there must be a way to switch panels."""
        table = self._table
        kind = (table.attr(row, "class") or table.attr(row, "role") or "").split()[:1]
        siblings = [*self._elements(table.previous_siblings(row)), *self._elements(table.next_siblings(row))]
        return [
            sibling
            for sibling in siblings
            if kind and (table.element[sibling].has_class(kind[0]) or table.attr(sibling, "role") == kind[0])
        ]
