"""Turns a DOMSnapshot's columns into one tree of nodes, with each frame's document inside its frame.

The snapshot is of the flat tree, so shadow trees and slots are already where they are drawn.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from safefetch.extraction.css.budget import too_complex
from safefetch.extraction.html.visibility.depth import MAX_DEPTH
from safefetch.extraction.loops import checked
from safefetch.extraction.rendered.record import STYLES

TEXT, DOCUMENT, PSEUDO = "#text", "#document", "#pseudo"
_TAGS = {3: TEXT, 4: TEXT, 9: DOCUMENT}
_ELEMENT = 1
_DOCUMENT_KEYS = {"url": "documentURL", "base": "baseURL", "frame": "frameId"}
_SVG_TEXTS = ("text", "tspan", "textpath")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


class TextBox(NamedTuple):
    """The part of a text that lies on one line."""

    start: int
    text: str
    rect: Rect


@dataclass(slots=True, eq=False)
class Node:
    tag: str
    text: str
    attributes: dict[str, str]
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    style: dict[str, str] | None = None
    """None if it is not laid out. Nodes with the same style share this."""
    rect: Rect | None = None
    """From the corner of the page, also in a frame."""
    boxes: list[TextBox] = field(default_factory=list)
    paint_order: int = 0
    is_stacking_context: bool = False
    in_closed_shadow: bool = False


class _Placement(NamedTuple):
    """Takes a frame's coordinates to the page's."""

    x: float
    y: float
    scale: float

    def of(self, bounds: Sequence[float]) -> Rect:
        x, y, scale = self
        left, top = x + bounds[0] * scale, y + bounds[1] * scale
        return Rect(left, top, left + bounds[2] * scale, top + bounds[3] * scale)


def read_snapshot(message: bytes) -> Node:
    """The page's document. A document's attributes are its `url`, its `base` and the id of its `frame`."""
    snapshot = json.loads(message.decode(errors="replace"))["result"]
    # An index of -1 stands for the empty string.
    strings = [
        each if each.isascii() else _LONE_SURROGATE.sub("\ufffd", each) for each in snapshot["strings"]
    ]
    return _Reader(snapshot["documents"], [*strings, ""]).document(0, None, 0)


def descendants(top: Node) -> Iterator[Node]:
    """`top` and all that is in it, in order."""
    pending = [top]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


class _Reader:
    def __init__(self, documents: list[Any], strings: list[str]) -> None:
        self._documents, self._strings = documents, strings
        self._styles: dict[tuple[int, ...], dict[str, str]] = {}

    def document(self, number: int, frame: Node | None, depth: int) -> Node:
        document, strings = self._documents[number], self._strings
        columns = document["nodes"]
        nodes, depths = self._nodes(columns, depth)
        root = nodes[0]
        root.attributes = {name: strings[document[key]] for name, key in _DOCUMENT_KEYS.items()}
        root.parent = frame
        if frame is None or frame.rect:
            self._lay_out(document, nodes, frame)
        for index, inner in _sparse(columns["contentDocumentIndex"]):
            nodes[index].children = [self.document(inner, nodes[index], depths[index] + 1)]
        return root

    def _nodes(self, columns: Any, depth: int) -> tuple[list[Node], list[int]]:
        strings, nodes, depths = self._strings, list[Node](), list[int]()
        rows = zip(
            *(columns[name] for name in ("parentIndex", "nodeType", "nodeName", "nodeValue", "attributes")),
            strict=True,
        )
        for parent, kind, name, value, pairs in checked(rows):
            tag = strings[name].lower() if kind == _ELEMENT else _TAGS.get(kind, "")
            attributes = {strings[pairs[at]]: strings[pairs[at + 1]] for at in range(0, len(pairs), 2)}
            nodes.append(node := Node(tag, strings[value], attributes))
            depths.append(depths[parent] + 1 if parent >= 0 else depth)
            if parent >= 0 and tag:
                node.parent = nodes[parent]
                node.parent.children.append(node)
        if max(depths) >= MAX_DEPTH - 8:
            raise too_complex(f"elements are nested about {MAX_DEPTH} levels deep")
        for index, _ in _sparse(columns["pseudoType"]):
            nodes[index].tag = PSEUDO
        for index, kind in _sparse(columns["shadowRootType"]):
            nodes[index].in_closed_shadow = strings[kind] == "closed"
        return nodes, depths

    def _lay_out(self, document: Any, nodes: list[Node], frame: Node | None) -> None:
        layout, strings = document["layout"], self._strings
        if not layout["bounds"]:
            return
        placement = _placement(document, frame)
        owners = [nodes[index] for index in layout["nodeIndex"]]
        rows = zip(owners, map(tuple, layout["styles"]), layout["bounds"], layout["paintOrders"], strict=True)
        for node, style, bounds, order in checked(rows):
            if node.rect is None:
                if style not in self._styles:
                    self._styles[style] = dict(zip(STYLES, map(strings.__getitem__, style), strict=False))
                node.style, node.rect, node.paint_order = self._styles[style], placement.of(bounds), order
        for index in layout["stackingContexts"]["index"]:
            owners[index].is_stacking_context = True
        scrolled = [
            document.get("scrollOffsetX", 0),
            document.get("scrollOffsetY", 0),
            *layout["bounds"][0][2:],
        ]
        nodes[0].rect = placement.of(scrolled)

        # Offsets count UTF-16 units of the text as it is drawn, after `text-transform`.
        boxes, units, starts = document["textBoxes"], dict[int, bytes](), dict[int, tuple[int, int]]()
        lines = zip(*(boxes[name] for name in ("layoutIndex", "bounds", "start", "length")), strict=True)
        for index, bounds, start, length in checked(sorted(lines, key=lambda row: (row[0], row[2]))):
            if index not in units:
                units[index] = strings[layout["text"][index]].encode("utf-16-le")
            unit, character = starts.get(index, (0, 0))
            character += len(_decoded(units[index], unit, start))
            starts[index] = start, character
            skipped = len(owners[index].text) - len(strings[layout["text"][index]])  # As by `::first-letter`.
            text = _decoded(units[index], start, start + length)
            owner = owners[index]
            # In a drawing, a line's bounds are scaled twice, and only those of its node are right.
            is_drawn = owner.parent and owner.parent.tag in _SVG_TEXTS
            rect = owner.rect if is_drawn and owner.rect else placement.of(bounds)
            owner.boxes.append(TextBox(max(0, character + skipped), text, rect))


def _decoded(units: bytes, start: int, stop: int) -> str:
    return units[2 * start : 2 * stop].decode("utf-16-le", "replace")


def _sparse(column: Any) -> Iterator[tuple[int, int]]:
    return zip(column["index"], column["value"], strict=True)


def _placement(document: Any, frame: Node | None) -> _Placement:
    """A frame's window is taken to lie in the middle of its box, with the same border on each side."""
    if frame is None or frame.rect is None:
        return _Placement(0, 0, 1)
    box, (width, height) = frame.rect, document["layout"]["bounds"][0][2:]
    scale = min(1.0, box.width / max(width, 1), box.height / max(height, 1))
    x = box.left + (box.width - width * scale) / 2 - document.get("scrollOffsetX", 0) * scale
    y = box.top + (box.height - height * scale) / 2 - document.get("scrollOffsetY", 0) * scale
    return _Placement(x, y, scale)
