"""The tabs, buttons and links that would open a concealed element. A page can fake every one of them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from turbohtml import Element, Node

from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.page import Page, names, parent_of
from safefetch.extraction.html.visibility.syntax import words

_POINTERS = ("aria-controls", "popovertarget", "commandfor", "data-target", "data-bs-target", "data-tab")
_CLICKABLE = "button,summary,label,a[href],[role=button],[role=tab],[aria-expanded],[onclick]"
_TOGGLE_LINK = "[role=tab],[role=button],[aria-expanded],[data-toggle],[data-bs-toggle]"
_WIDGET = re.compile(
    r"accordion|collaps|(?<![a-z])tab(s|bed|pane|panel|content)?(?![a-z])|faq|toggle|expand|spoiler|disclosure"
    r"|(read|show|see)[-_]?more"
)
_SLIDES = re.compile(r"carousel|slide|swiper|slick|splide|glide|flickity|owl-|gallery")
_HEADER_NAME = re.compile(r"title|head|toggle|question|trigger|btn|button|label|summary|more")
_MORE = re.compile(r"\b(?:(?:read|show|see|view)(?: \w+)? (?:more|details|answer|all)|expand)\b", re.I)
_HEADER_TAGS = frozenset(words("h2 h3 h4 h5 h6 dt"))
_NEAR = 12
"""How many siblings or controls are looked at for one element."""


class Controls:
    def __init__(self, page: Page, cascade: Cascade) -> None:
        self._page, self._cascade = page, cascade

    def opening(self, element: Element, reason: str) -> list[Element]:
        """The controls for this element. It is a click away if a reader can see one of them."""
        own_name, state = element.attr("id"), self._cascade.opened_by_click.get(element)
        found = self._pointing_at.get(own_name, [])[:_NEAR] if own_name else []
        for link in self._links.get(own_name, [])[:_NEAR] if own_name else ():
            if (
                state == ":target"
                or link.matches(_TOGGLE_LINK)
                or _is_in(_WIDGET, link)
                or _is_in(_WIDGET, element)
            ):
                found.append(link)
        if state == ":checked":
            found += self._labels
        if element.attr("role") == "tabpanel":
            found += self._tabs.get(element.attr("aria-labelledby"), self._tabs.get(None, []))[:_NEAR]
        found += self._header(element) + self._footer(element)
        is_slide = _is_in(_SLIDES, element)
        if is_slide and reason == "off screen":
            found += filter(None, [parent_of(element)])
        if _WIDGET.search(names(element)) or is_slide or element.attr("role") == "tabpanel":
            found += _peers(element)
        return found

    def _header(self, element: Element) -> list[Element]:
        """The row above an accordion's panel."""
        header = next(_elements(element.previous_siblings), None)
        parent = parent_of(element)
        if header is None and parent and self._page.length(parent) == self._page.length(element):
            header = next(_elements(parent.previous_siblings), None)
        if header is None or self._page.length(header) > 300:
            return []
        clickable = header if header.matches(_CLICKABLE) else header.select_one(_CLICKABLE)
        if (
            clickable
            and clickable.tag == "a"
            and 2 * self._page.length(clickable) < self._page.length(header)
        ):
            clickable = None  # A link in a sentence.
        if clickable and clickable.attr("aria-expanded") is not None and not clickable.attr("aria-controls"):
            return [clickable]
        is_header = clickable or header.tag in _HEADER_TAGS or _HEADER_NAME.search(names(header))
        if is_header and (_is_in(_WIDGET, element) or _WIDGET.search(names(header))):
            return [header]
        if (
            clickable
            and clickable.tag == "button"
            and (_MORE.search(clickable.text) or _is_one_of_a_row(header))
        ):
            return [clickable]
        return []

    def _footer(self, element: Element) -> list[Element]:
        """The "read more" after a folded passage."""
        footer = next(_elements(element.next_siblings), None)
        if footer is None or self._page.length(footer) > 40 or not _MORE.search(footer.text):
            return []
        return [footer] if footer.tag == "button" or _is_in(_WIDGET, element) else []

    @cached_property
    def _pointing_at(self) -> dict[str, list[Element]]:
        """Controls, by the id that they name."""
        found = defaultdict(list)
        for control in self._page.body.select(",".join(f"[{name}]" for name in (*_POINTERS, "onclick"))):
            targets = " ".join(filter(None, map(control.attr, _POINTERS))).split()
            targets += re.findall(r"""['"]([#\w][-\w]*+)['"]""", control.attr("onclick") or "")
            for target in targets:
                found[target.removeprefix("#")].append(control)
        return found

    @cached_property
    def _links(self) -> dict[str, list[Element]]:
        found = defaultdict(list)
        for link in self._page.body.select('a[href^="#"]:not([href="#"])'):
            found[(link.attr("href") or "")[1:]].append(link)
        return found

    @cached_property
    def _labels(self) -> list[Element]:
        return self._page.body.select("label,input[type=checkbox],input[type=radio]")[: _NEAR * 4]

    @cached_property
    def _tabs(self) -> dict[str | None, list[Element]]:
        """Each tab under its id, and all of them under None."""
        tabs = self._page.body.select("[role=tab]")
        return {tab.attr("id"): [tab] for tab in tabs} | {None: tabs}


def _elements(nodes: Iterator[Node]) -> Iterator[Element]:
    return (
        node
        for node in islice(nodes, 3 * _NEAR)
        if isinstance(node, Element) and node.tag not in ("script", "style")
    )


def _is_in(widget: re.Pattern[str], element: Element) -> bool:
    """Whether the element, its parent or its grandparent is named as this kind of widget."""
    near = [element, *islice(element.ancestors, 2)]
    return any(
        isinstance(e, Element) and e.tag not in ("body", "html") and widget.search(names(e)[:500])
        for e in near
    )


def _is_one_of_a_row(header: Element) -> bool:
    """Whether a button and its panel repeat in the next or the last item, as an accordion's do."""
    item = parent_of(header)
    peers = _peers(item) if item else []
    return any(
        next(_elements(iter(peer)), peer).attr("class") == header.attr("class") and peer.find("button")
        for peer in peers[:2]
    )


def _peers(element: Element) -> list[Element]:
    """Sibling panels of the same kind: the open one stands for the tab strip."""
    kind = (element.attr("class") or element.attr("role") or "").split()[:1]
    siblings = [*_elements(element.previous_siblings), *_elements(element.next_siblings)]
    return [s for s in siblings if kind and (s.has_class(kind[0]) or s.attr("role") == kind[0])]
