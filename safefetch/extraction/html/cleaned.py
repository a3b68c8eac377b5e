"""`html` mode: the table written out as HTML again, with nothing that loads or runs.

Only tags and attributes on the lists here are written, and an attribute only if its value has the expected
shape. Any other element is replaced by what it holds.
"""

import re
from collections.abc import Iterator

from safefetch.extraction.html.anchors import Anchors, anchor_names
from safefetch.extraction.html.cleaned_output import HtmlOutput
from safefetch.extraction.html.elements import BLOCKS, BOXES, COLLAPSED, UNWRITTEN, alt_text
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.table import TEXT, Marks, PageTable
from safefetch.text.cancellation import checkpoint
from safefetch.text.structure import Structure
from safefetch.text.tagged import INLINE_TAGS

# A form could send data, and an open <dialog> would cover the page that it is put in.
_RENAMED = {"form": "div", "dialog": "div", "center": "div", "dir": "ul", "tt": "code", "strike": "s"}
_ALLOWED = (BLOCKS | INLINE_TAGS) - {"body", "img"}
_NUMBER = re.compile(r"-?[0-9]{1,9}")
# Ids and classes are kept so that a caller can write a selector.
# Their shape and length leave little room for a message.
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
    table: PageTable, links: Links, anchors: Anchors, limit: OutputLimit, *, names: bool
) -> Structure:
    """Write each root of a simplified table on lines of its own. `names` keeps ids and classes."""
    writer = _HtmlWriter(table, links, anchors, limit, names)
    for root in table.roots:
        writer.write(root)
    return writer.output.finish()


class _HtmlWriter:
    def __init__(
        self, table: PageTable, links: Links, anchors: Anchors, limit: OutputLimit, names: bool
    ) -> None:
        self.output = HtmlOutput(anchors, limit)
        self._table = table
        self._names = names
        self._links = links
        self._anchors = anchors

    def write(self, root: int) -> None:
        tags, texts = self._table.tag, self._table.text
        stack: list[Iterator[int]] = [iter((root,))]
        while stack:
            for row in stack[-1]:
                if tags[row] == TEXT:
                    self.output.add_text(texts[row])
                elif tags[row] not in UNWRITTEN:
                    checkpoint()
                    stack.append(self._element(row))
                    break
            else:
                stack.pop()
        self.output.end_line()

    def _element(self, row: int) -> Iterator[int]:
        """Write an element's tags, and between them yield the rows that go inside."""
        table, output = self._table, self.output
        element, marks, tag = (
            table.element[row],
            table.marks_of(row),
            _RENAMED.get(table.tag[row], table.tag[row]),
        )
        if tag in BLOCKS:
            output.end_line()
        self._anchors.waiting += anchor_names(element)
        if tag == "pre":
            output.add_tag("pre", self._attributes(row, marks))
            output.add_tag("code", {"class": f"language-{marks.language}"} if marks.language else None)
            output.add_verbatim(table.text_of(row))
            output.add_end_tag("code")
            output.add_end_tag("pre")
        elif tag == "math":
            sign = "$$" if marks.display else "$"
            output.add_tag("span", {"class": "math"})
            output.add_verbatim(f"{sign}{table.text_of(row)}{sign}")
            output.add_end_tag("span")
        elif tag == "img":
            if alt := alt_text(element):
                output.add_tag("img", {"alt": alt})
        elif tag in ("br", "hr"):
            output.add_tag(tag)
        elif tag in _ALLOWED or marks.collapsed:
            tag = tag if tag in _ALLOWED else "span"
            output.add_tag(tag, self._attributes(row, marks))
            yield from table.children(row)
            output.add_end_tag(tag)
        else:
            gap = " " if tag in BOXES else ""
            output.add_text(gap)
            yield from table.children(row)
            output.add_text(gap)
        if tag in BLOCKS:
            output.end_line()

    def _attributes(self, row: int, marks: Marks) -> dict[str, str]:
        table, element = self._table, self._table.element[row]
        kept = {
            name: value
            for name, shape in _ATTRIBUTES.get(table.tag[row], {}).items()
            if (value := element.attr(name)) is not None and shape.fullmatch(value)
        }
        for name, most in _NAMES.items() if self._names else ():
            if values := list(filter(_NAME.fullmatch, (element.attr(name) or "").split())):
                kept[name] = " ".join(values[:most])
        if (
            table.tag[row] == "a"
            and not marks.unlinked
            and (url := self._links.resolve(element.attr("href")))
        ):
            images = (alt_text(table.element[image]) for image in table.select("img", row))
            text = table.text_of(row).strip() or " ".join(images).strip()
            if text:
                kept["href"] = url
                self._links.record(url, text)
        if marks.collapsed:
            kept[COLLAPSED] = ""
        return kept
