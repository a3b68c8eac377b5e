"""`html` mode: the tree written out again from allow-lists, with nothing that loads or runs."""

import re
from collections.abc import Iterable, Iterator

from turbohtml import Element, Node, Text

from safefetch.extraction.html.anchors import Anchors, anchor_names
from safefetch.extraction.html.cleaned_output import HtmlOutput
from safefetch.extraction.html.elements import BLOCKS, BOXES, UNWRITTEN, alt_text
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.visibility import COLLAPSED
from safefetch.text.structure import Structure
from safefetch.text.tagged import INLINE_TAGS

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


def write_html(
    roots: Iterable[Element], links: Links, anchors: Anchors, limit: OutputLimit, *, names: bool
) -> Structure:
    """Write each root, already simplified, on lines of its own. `names` keeps ids and classes."""
    writer = _HtmlWriter(links, anchors, limit, names)
    for root in roots:
        writer.write(root)
    return writer.output.finish()


class _HtmlWriter:
    def __init__(self, links: Links, anchors: Anchors, limit: OutputLimit, names: bool) -> None:
        self.output = HtmlOutput(anchors, limit)
        self._names = names
        self._links = links
        self._anchors = anchors

    def write(self, root: Element) -> None:
        stack: list[Iterator[Node]] = [iter((root,))]
        while stack:
            for node in stack[-1]:
                if type(node) is Text:
                    self.output.add_text(node.data)
                elif type(node) is Element and node.tag not in UNWRITTEN:
                    stack.append(self._element(node))
                    break
            else:
                stack.pop()
        self.output.end_line()

    def _element(self, element: Element) -> Iterator[Node]:
        output, tag = self.output, _RENAMED.get(element.tag, element.tag)
        if tag in BLOCKS:
            output.end_line()
        self._anchors.waiting += anchor_names(element)
        if tag == "pre":
            language = element.attr("data-language")
            output.add_tag("pre", self._attributes(element))
            output.add_tag("code", {"class": f"language-{language}"} if language else None)
            output.add_verbatim(element.text)
            output.add_end_tag("code")
            output.add_end_tag("pre")
        elif tag == "math":
            sign = "$$" if element.attr("display") == "block" else "$"
            output.add_tag("span", {"class": "math"})
            output.add_verbatim(f"{sign}{element.text}{sign}")
            output.add_end_tag("span")
        elif tag == "img":
            if alt := alt_text(element):
                output.add_tag("img", {"alt": alt})
        elif tag in ("br", "hr"):
            output.add_tag(tag)
        elif tag in _ALLOWED or element.attr(COLLAPSED) is not None:
            tag = tag if tag in _ALLOWED else "span"
            output.add_tag(tag, self._attributes(element))
            yield from element
            output.add_end_tag(tag)
        else:
            gap = " " if tag in BOXES else ""
            output.add_text(gap)
            yield from element
            output.add_text(gap)
        if tag in BLOCKS:
            output.end_line()

    def _attributes(self, element: Element) -> dict[str, str]:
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
        return kept
