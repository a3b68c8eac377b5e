"""`html` mode: the tree written out again from allow-lists, with nothing that loads or runs."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from turbohtml import Element, Node, Text

from safefetch.extraction.html.anchors import Anchors, anchor_names
from safefetch.extraction.html.elements import BLOCKS, BOXES, UNWRITTEN, alt_text
from safefetch.extraction.html.limits import check_size
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.visibility import COLLAPSED
from safefetch.text.neutralise import neutralise
from safefetch.text.plaintext import INLINE_TAGS

# A form can send, and an open <dialog> covers the page that it is put in.
_RENAMED = {"form": "div", "dialog": "div", "center": "div", "dir": "ul", "tt": "code", "strike": "s"}
_ALLOWED = (BLOCKS | INLINE_TAGS) - {"body", "img"}
_NUMBER = re.compile(r"-?[0-9]{1,9}")
# Names are there for selectors. Their shape and length leave little room for a message.
_NAME = re.compile(r"[\w:.-]{1,64}", re.ASCII)
_NAMES = {"id": 1, "class": 4}
_ATTRIBUTES = {
    "td": {"colspan": _NUMBER, "rowspan": _NUMBER},
    "th": {"colspan": _NUMBER, "rowspan": _NUMBER, "scope": re.compile("(?:row|col)(?:group)?")},
    "ol": {"start": _NUMBER, "reversed": re.compile(""), "type": re.compile("[1aAiI]")},
    "li": {"value": _NUMBER},
    "time": {"datetime": re.compile(r"[0-9TZ:.+ -]{4,35}")},
    "details": {"open": re.compile("")},
}
_WHITE_SPACE = re.compile(r"[ \t\n]{2,}|[\t\n]")


def write_html(roots: Iterable[Element], links: Links, anchors: Anchors, *, names: bool) -> str:
    """Write each root, already simplified, on lines of its own. `names` keeps ids and classes."""
    writer = _Writer(links, anchors, names)
    for root in roots:
        writer.write(root)
    return "".join(writer.parts).rstrip()


class _Writer:
    def __init__(self, links: Links, anchors: Anchors, names: bool) -> None:
        self.parts: list[str] = []
        self._names = names
        self._links = links
        self._anchors = anchors
        self._length = 0
        self._text: list[str] = []  # held until a tag is written: dropping tags can join a control token

    def write(self, root: Element) -> None:
        stack: list[Iterator[Node]] = [iter((root,))]
        while stack:
            for node in stack[-1]:
                if type(node) is Text:
                    self._text.append(node.data)
                elif type(node) is Element and node.tag not in UNWRITTEN:
                    stack.append(self._element(node))
                    break
            else:
                stack.pop()
        self._new_line()

    def _element(self, element: Element) -> Iterator[Node]:
        tag = _RENAMED.get(element.tag, element.tag)
        if tag in BLOCKS:
            self._new_line()
        self._anchors.waiting += anchor_names(element)
        if tag == "pre":
            language = element.attr("data-language")
            code = f'<code class="language-{language}">' if language else "<code>"
            self._tag(f"<pre{self._attributes(element)}>{code}{escape(element.text, False)}</code></pre>")
        elif tag == "math":
            sign = "$$" if element.attr("display") == "block" else "$"
            self._tag(f'<span class="math">{sign}{escape(element.text, False)}{sign}</span>')
        elif tag == "img":
            if alt := alt_text(element):
                self._tag(f'<img alt="{escape(alt)}">')
        elif tag in ("br", "hr"):
            self._tag(f"<{tag}>")
        elif tag in _ALLOWED or element.attr(COLLAPSED) is not None:
            tag = tag if tag in _ALLOWED else "span"
            self._tag(f"<{tag}{self._attributes(element)}>")
            yield from element
            self._tag(f"</{tag}>")
        else:
            gap = " " if tag in BOXES else ""
            self._text.append(gap)
            yield from element
            self._text.append(gap)
        if tag in BLOCKS:
            self._new_line()

    def _attributes(self, element: Element) -> str:
        kept = {
            name: value
            for name, shape in _ATTRIBUTES.get(element.tag, {}).items()
            if (value := element.attr(name)) is not None and shape.fullmatch(value)
        }
        for name, most in _NAMES.items() if self._names else ():
            if values := list(filter(_NAME.fullmatch, (element.attr(name) or "").split())):
                kept[name] = " ".join(values[:most])
        if element.tag == "a" and (url := self._links.resolve(element.attr("href"))):
            text = element.text.strip() or " ".join(map(alt_text, element.iter_elements("img"))).strip()
            if text:
                kept["href"] = url
                self._links.record(url, text)
        if element.attr(COLLAPSED) is not None:
            kept[COLLAPSED] = ""
        return "".join(f' {name}="{escape(value)}"' for name, value in kept.items())

    def _tag(self, markup: str) -> None:
        self._write_text()
        self._append(markup)

    def _new_line(self) -> None:
        self._text = ["".join(self._text).rstrip(" \t\n")]
        self._write_text()
        if not self._at_line_start():
            self.parts.append("\n")
            self._length += 1

    def _at_line_start(self) -> bool:
        return not self.parts or self.parts[-1] == "\n"

    def _write_text(self) -> None:
        text = _WHITE_SPACE.sub(" ", neutralise("".join(self._text)))
        self._text.clear()
        if text := text.lstrip(" ") if self._at_line_start() else text:
            self._append(escape(text, False))

    def _append(self, markup: str) -> None:
        self._anchors.place(self._length)
        self.parts.append(markup)
        self._length += len(markup)
        check_size(self._length)
