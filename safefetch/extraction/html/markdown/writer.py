"""The walk from elements to blocks and inline runs.

An element's handler is a generator: it sets up, yields the nodes to write inside, and then cleans up.
The walk keeps these on a stack of its own, so page depth never becomes call depth.
"""

from collections.abc import Callable, Iterable, Iterator

from turbohtml import Element, Node, Text

from safefetch.extraction.html.anchors import Anchors, anchor_names
from safefetch.extraction.html.elements import (
    BLOCKS,
    BOXES,
    HEADINGS,
    LISTS,
    UNWRITTEN,
    alt_text,
    child_elements,
)
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.markdown import tables
from safefetch.extraction.html.markdown.escape import code_block, escape_heading, escape_inline, formula
from safefetch.extraction.html.markdown.inline import BOLD, ITALIC, STRUCK, Inline, without
from safefetch.extraction.html.markdown.numbering import Numbering
from safefetch.extraction.html.markdown.output import Container, Output
from safefetch.extraction.html.markdown.seams import script_signs, starts_new_word
from safefetch.extraction.html.visibility import COLLAPSED
from safefetch.text.marking import ADMONITION_KINDS, COLLAPSED_MARKER, IMAGE_MARKER, label, marker, markup
from safefetch.text.structure import BlockKind, Structure

Nodes = Iterator[Node]

_EMPHASIS = {
    **dict.fromkeys(("b", "strong", "dt", "summary"), BOLD),
    **dict.fromkeys(("i", "em", "var", "dfn"), ITALIC),
    **dict.fromkeys(("s", "del", "strike"), STRUCK),
}
_ROUND_BRACKETS = str.maketrans("[]", "()")
_LONG_HEADING = 150


def write_markdown(roots: Iterable[Element], links: Links, anchors: Anchors, limit: OutputLimit) -> Structure:
    """Write each root as blocks of its own. The roots have been through `simplify`."""
    writer = _Writer(links, anchors, limit)
    for root in roots:
        writer.write(root)
    return writer.output.finish()


class _Writer:
    def __init__(self, links: Links, anchors: Anchors, limit: OutputLimit) -> None:
        self.output = Output(anchors, limit)
        self._links = links
        self._anchors = anchors
        self._inline = Inline(links)
        self._one_line = False  # in a heading or a cell, where blocks cannot stand
        self._link_target: str | None = None
        self._numbering = [Numbering(None)]
        self._marker_due = False

    def write(self, root: Element) -> None:
        inline = self._inline
        stack: list[tuple[Nodes, bool]] = []
        nodes: Nodes = iter((root,))
        after_element = False
        has_collapsed = bool(root.attr(COLLAPSED) is not None or root.select_one(f"[{COLLAPSED}]"))
        while True:
            for node in nodes:
                if type(node) is Text:
                    text = node.data
                    if inline.runs or not text.isspace():
                        inline.add_text(text)
                    after_element = False
                elif type(node) is Element:
                    tag = node.tag
                    is_block = tag in BLOCKS
                    if is_block and inline.runs:
                        self._end_block()
                    elif (
                        after_element and inline.kind == "text" and starts_new_word(inline.last_text(), node)
                    ):
                        inline.add_text(" ")
                    after_element = False
                    if node.attr("id") or (tag == "a" and node.attr("name")):
                        self._anchors.waiting += anchor_names(node)
                    stack.append((nodes, is_block))
                    nodes = _HANDLERS[tag](self, node) if tag in _HANDLERS else iter(node)
                    if has_collapsed and node.attr(COLLAPSED) is not None:
                        nodes = self._collapsed(node, nodes)
                    break
            else:
                if not stack:
                    break
                nodes, is_block = stack.pop()
                after_element = not is_block
                if is_block and inline.runs:
                    self._end_block()
        self._end_block()

    # Blocks

    def _end_block(self) -> None:
        if not self._inline.runs:
            return
        if self._one_line:
            self._inline.add_text(" ")
            return
        has_words = self._link_target and self._inline.has_words(self._link_target)
        if paragraph := self._inline.take(paragraph=True):
            self._add(paragraph, BlockKind.PARAGRAPH)
            if has_words:
                self._end_link()

    def _add(self, block: str, kind: BlockKind, *, continues: bool = False) -> None:
        if self._marker_due:
            self._marker_due = False
            self.output.add(marker(COLLAPSED_MARKER), BlockKind.PARAGRAPH)
        self.output.add(block, kind, continues=continues)

    def _collapsed(self, element: Element, inside: Nodes) -> Nodes:
        if element.tag in BLOCKS and not self._one_line:
            self._marker_due = True
            yield from inside
            self._end_block()
            self._marker_due = False
            return
        if element.text.strip():
            self._inline.add_text(" ")
            self._inline.add_piece(marker(COLLAPSED_MARKER))
            self._inline.add_text(" ")
        yield from inside

    def _heading(self, element: Element) -> Nodes:
        # An unclosed heading swallows the page after it, which is then no heading.
        if self._one_line or (len(element.text) > _LONG_HEADING and element.select_one("p, pre, table, li")):
            yield from element
            return
        self._one_line = True
        yield from element
        self._one_line = False
        self._inline.drop(BOLD)
        if text := self._inline.take(paragraph=False):
            level = int(element.tag[1])
            self._add(label("#" * level + " ") + escape_heading(text), BlockKind(level))
            self._end_link()

    def _contained(self, element: Element, container: Container) -> Nodes:
        self.output.containers.append(container)
        yield from element
        self._end_block()
        self.output.containers.pop()

    def _quote(self, element: Element) -> Nodes:
        if (kind := element.attr("data-kind")) in ADMONITION_KINDS:
            self._inline.add_piece(marker(f"[!{kind.upper()}]"))
            self._inline.add_text(" ")
        return self._contained(element, Container("> ", "> "))

    def _list(self, element: Element) -> Nodes:
        self._numbering.append(Numbering(element))
        yield from element
        self._numbering.pop()

    def _item(self, element: Element) -> Nodes:
        if self._one_line and self._inline.runs and element.text.strip():
            self._inline.add_text("• ")
        bullet = self._numbering[-1].marker(element)
        return self._contained(element, Container(bullet, " " * len(bullet), self._numbering[-1]))

    def _rule(self, element: Element) -> Nodes:
        if self.output.length and not self.output.containers and not self._one_line:
            self.output.add(markup("---"), BlockKind.RULE)
        return iter(())

    def _preformatted(self, element: Element) -> Nodes:
        if self._one_line:
            return self._code(element)
        if (code := element.text) and not code.isspace():
            self._add(code_block(code, element.attr("data-language") or ""), BlockKind.CODE)
        return iter(())

    def _table(self, element: Element) -> Nodes:
        rows = [] if self._one_line else tables.rows_of(element)
        if not tables.holds_data(element, rows):
            yield from element
            return
        yield from (child for child in child_elements(element) if child.tag == "caption")
        for row in rows:
            for cell in row.cells:
                self._one_line = True
                yield cell.element
                self._one_line = False
                cell.text = self._inline.take(paragraph=False)
            row.anchors = self._anchors.waiting + anchor_names(row.element)
            self._anchors.waiting.clear()
            if row.element.matches(f"[{COLLAPSED}], tbody[{COLLAPSED}] > :first-child") and row.cells:
                row.cells[0].text = f"{marker(COLLAPSED_MARKER)} {row.cells[0].text}"
        for number, (line, anchors) in enumerate(tables.lines_of(rows)):
            self._anchors.waiting += anchors
            self._add(line, BlockKind.TABLE_ROW if number else BlockKind.TABLE_HEADER, continues=number > 0)

    # Inline elements

    def _styled(self, element: Element, mark: str) -> Nodes:
        inline = self._inline
        inline.style += (mark,)
        yield from element
        inline.style = without(inline.style, mark)

    def _emphasis(self, element: Element) -> Nodes:
        mark = _EMPHASIS[element.tag]
        if mark in self._inline.style or self._inline.kind == "code":
            return iter(element)
        return self._styled(element, mark)

    def _link(self, element: Element) -> Nodes:
        url = None if self._link_target else self._links.resolve(element.attr("href"))
        if url is None:
            yield from element
            return
        self._link_target = url
        self._inline.style += (url,)
        yield from element
        self._end_link()

    def _end_link(self) -> None:
        """A link around several blocks is written once, on the first that has words."""
        if self._link_target:
            self._inline.style = without(self._inline.style, self._link_target)
            self._link_target = None

    def _code(self, element: Element) -> Nodes:
        outer, self._inline.kind = self._inline.kind, "code"
        yield from element
        self._inline.kind = outer

    def _break(self, element: Element) -> Nodes:
        if self._one_line or self._inline.ends_with_break():
            self._end_block()
        elif self._inline.runs:
            self._inline.add_break()
        return iter(())

    def _image(self, element: Element) -> Nodes:
        alt = alt_text(element)
        if any(character.isalnum() for character in alt):
            text = escape_inline(alt.translate(_ROUND_BRACKETS), in_link=True)
            self._inline.add_piece(marker(f"{IMAGE_MARKER}{text}]"))
        elif alt:  # an emoji
            self._inline.add_text(alt)
        return iter(())

    def _formula(self, element: Element) -> Nodes:
        display = element.attr("display") == "block" and not self._one_line
        if display:
            self._end_block()
        if tex := element.text:
            self._inline.add_piece(formula(tex, display=display))
        if display:
            self._end_block()
        return iter(())

    def _checkbox(self, element: Element) -> Nodes:
        opens_item = not self._inline.runs and self.output.containers and not self._one_line
        if opens_item and element.attr("type") == "checkbox" and element.attr("disabled") is not None:
            self._inline.add_piece(marker("[ ]" if element.attr("checked") is None else "[x]"))
        self._inline.add_text(" ")
        return iter(())

    def _between(self, element: Element, before: str, after: str) -> Nodes:
        self._inline.add_text(before)
        yield from element
        self._inline.add_text(after)

    def _script(self, element: Element) -> Nodes:
        if self._link_target:
            return iter(element)
        return self._between(element, *script_signs(self._inline.last_text()[-1:], element))


_HANDLERS: dict[str, Callable[[_Writer, Element], Nodes]] = {
    **dict.fromkeys(UNWRITTEN, lambda writer, element: iter(())),
    **dict.fromkeys(BOXES, lambda writer, element: writer._between(element, " ", " ")),
    **dict.fromkeys(HEADINGS, _Writer._heading),
    **dict.fromkeys(LISTS, _Writer._list),
    **dict.fromkeys(_EMPHASIS, _Writer._emphasis),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), _Writer._code),
    **dict.fromkeys(("sub", "sup"), _Writer._script),
    "a": _Writer._link,
    "blockquote": _Writer._quote,
    "br": _Writer._break,
    "hr": _Writer._rule,
    "img": _Writer._image,
    "input": _Writer._checkbox,
    "li": _Writer._item,
    "math": _Writer._formula,
    "pre": _Writer._preformatted,
    "q": lambda writer, element: writer._between(element, "“", "”"),
    "rt": lambda writer, element: writer._between(element, "(", ")"),
    "table": _Writer._table,
}
