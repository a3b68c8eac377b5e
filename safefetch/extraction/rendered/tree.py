"""Builds one HTML tree from a snapshot's nodes, with what the browser observed of each part of it.

The tree is built and not parsed, because scripts can nest elements in ways that no markup can.
"""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from urllib.parse import urlsplit

import turbohtml
from turbohtml import Element, Text

from safefetch.extraction.html.frames import is_machinery
from safefetch.extraction.html.links import absolute
from safefetch.extraction.html.visibility.observed import Observed, Sight
from safefetch.extraction.rendered.declarations import Declarations
from safefetch.extraction.rendered.layout import JUDGED_AS_BOXES, Line
from safefetch.extraction.rendered.record import Record
from safefetch.extraction.rendered.snapshot import DOCUMENT, PSEUDO, TEXT, Node
from safefetch.text.cancellation import checkpoint

_LEFT_OUT = (PSEUDO, "style", "template", "base")
_BOXES = ("html", "body", "frameset")
# Only the parser can give an element a name with a capital, or another namespace.
_FOREIGN = {
    element.tag.lower(): element
    for element in turbohtml.parse(
        "<svg><foreignObject/><textPath/></svg><math><semantics/><maction/></math>"
    ).select("svg *, math *")
}


class TreeBuilder:
    def __init__(self, page: Node, sights: dict[Line, Sight], record: Record) -> None:
        self.tree = turbohtml.parse("<!doctype html>")
        self.observed = Observed()
        self._mark, self._frames, self._declarations = record.mark, record.frames, Declarations(record.mark)
        self._lines: dict[Node, list[tuple[int, Sight]]] = {}
        for line, sight in sights.items():
            self._lines.setdefault(line.node, []).append((line.box.start, sight))
        self._build(page)

    def _build(self, page: Node) -> None:
        root, head, body = self.tree.select("html, head, body")
        head.append(Element("base", {"href": page.attributes["base"]}))
        html = next(iter(page.children), Node("html", "", {}))
        own_body = next((child for child in html.children if child.tag in ("body", "frameset")), None)
        pending: list[tuple[Node, Element, Node]] = []
        for node, element in ((html, root), (own_body, body)):
            if node:
                self._describe(node, element, page)
        # A script may put elements beside the body, where they are drawn all the same.
        for child in reversed(html.children):
            inside = child.children if child is own_body or child.tag == "head" else [child]
            pending += ((node, head if child.tag == "head" else body, page) for node in reversed(inside))

        while pending:
            checkpoint()
            node, parent, document = pending.pop()
            if node.tag == TEXT:
                for text, sight in self._pieces(node):
                    parent.append(piece := Text(text))
                    self.observed.sights[piece] = sight
            elif node.tag not in _LEFT_OUT and (node.tag != "head" or document is page):
                frame = self._content_frame(node)
                parent.append(element := _new_element("div" if frame or node.tag in _BOXES else node.tag))
                self._describe(node, element, document)
                if frame:
                    self.observed.frames[element] = _origin(frame)
                    pending += ((child, element, frame) for child in reversed(frame.children))
                else:
                    inside = [child for child in reversed(node.children) if child.tag != DOCUMENT]
                    pending += ((child, element, document) for child in inside)

    def _describe(self, node: Node, element: Element, document: Node) -> None:
        for name, value in node.attributes.items():
            if name in ("href", "src") and document.parent:
                value = absolute(value, document.attributes["base"]) or ""
            if not name.startswith(self._mark):
                with suppress(ValueError):
                    element.attrs[name] = value
        if declarations := self._declarations.of(node):
            self.observed.styles[element] = declarations
        if f"{self._mark}-toggled" in node.attributes:
            self.observed.toggled.add(element)
        if node.tag == "img":
            self.observed.sights[element] = self._sight_of_box(node)

    def _sight_of_box(self, node: Node) -> Sight:
        return self._lines.get(node, [(0, Sight.UNSEEN)])[0][1]

    def _content_frame(self, node: Node) -> Node | None:
        """The document in a frame that is drawn, and is no advert. Any other frame becomes a link."""
        document = next((child for child in node.children if child.tag == DOCUMENT), None)
        if document is None or node.rect is None or document.attributes["url"].startswith("chrome-error:"):
            return None
        if document.attributes["frame"] not in self._frames:
            return None
        is_blank = document.attributes["url"] in ("about:blank", "")
        is_unloaded = is_blank and node.attributes.get("src", "")[:6] not in ("", "about:")
        names = (node.attributes.get(name, "") for name in ("id", "class", "name"))
        address = node.attributes.get("src", "") if "srcdoc" not in node.attributes else ""
        return None if is_unloaded or is_machinery(address, " ".join(names)) else document

    def _pieces(self, node: Node) -> Iterator[tuple[str, Sight]]:
        """A text, cut between the lines that show and those that do not."""
        lines, text = self._lines.get(node), node.text
        if not lines:
            control = node.parent
            while control and control.tag in ("option", "optgroup"):
                control = control.parent
            if control and control.tag in JUDGED_AS_BOXES:
                yield text, self._sight_of_box(control)
            else:
                yield text, Sight.UNSEEN if node.style is None else Sight.UNSURE
            return
        start, sight = 0, lines[0][1]
        for place, later in lines[1:]:
            if later is not sight and not (later.may_show and sight.may_show) and place > start:
                yield text[start:place], sight
                start, sight = place, later
            elif later is Sight.SEEN:
                sight = later
        yield text[start:], sight


def _new_element(tag: str) -> Element:
    if tag in _FOREIGN:
        return copy(_FOREIGN[tag])
    try:
        return Element("iframe" if tag == "frame" else tag)
    except ValueError:
        return Element("span")


def _origin(document: Node) -> str:
    """A document that was written, and not fetched, is its author's: that of the nearest one that was."""
    node: Node | None = document
    while node:
        if node.tag == DOCUMENT and (url := node.attributes["url"].removeprefix("blob:")).startswith(
            "https://"
        ):
            return f"https://{urlsplit(url).netloc.rpartition('@')[2]}"
        node = node.parent
    return "an unknown origin"
