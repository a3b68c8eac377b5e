"""Walks the table of a page, and writes its rows as blocks and inline runs of Markdown.

An element's handler is a generator: it sets up, yields the ranges of rows to write inside, and then cleans
up. The walk keeps the handlers on a stack of its own, so a deeply nested page never causes deep recursion.
"""

from collections.abc import Callable, Iterator

from safefetch.extraction.html.anchors import Anchors, anchor_names
from safefetch.extraction.html.elements import (
    BLOCKS,
    BOXES,
    HEADINGS,
    LISTS,
    STRIKES,
    UNWRITTEN,
    alt_text,
)
from safefetch.extraction.html.frames import frame_address
from safefetch.extraction.html.idioms.indices import index_signs, lowered_digits
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.markdown import tables
from safefetch.extraction.html.markdown.escape import code_block, escape_heading, escape_inline, formula
from safefetch.extraction.html.markdown.inline import BOLD, ITALIC, STRUCK, Inline, plain_block, without
from safefetch.extraction.html.markdown.numbering import Numbering
from safefetch.extraction.html.markdown.output import Container, Output
from safefetch.extraction.html.markdown.route import plan_route
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.text.cancellation import checkpoint
from safefetch.text.marking import COLLAPSED_MARKER, FRAME_LABEL, IMAGE_MARKER, label, marker, markup
from safefetch.text.structure import BlockKind, Structure

RowsInside = Iterator[tuple[int, int]]
"""The first row of each range, and the row after its last."""
_NOTHING: RowsInside = iter(())

_EMPHASIS = {
    **dict.fromkeys(("b", "strong", "dt", "summary"), BOLD),
    **dict.fromkeys(("i", "em", "var", "dfn"), ITALIC),
    **dict.fromkeys(STRIKES, STRUCK),
}
_LONG_HEADING = 150
_PARAGRAPH = BlockKind.PARAGRAPH
_HEADING_STARTS = {f"h{level}": (label("#" * level + " "), BlockKind(level)) for level in range(1, 7)}


def write_markdown(page: PageTable, links: Links, anchors: Anchors, limit: OutputLimit) -> Structure:
    """Write each root of a simplified table as blocks of its own."""
    writer = _MarkdownWriter(page, links, anchors, limit)
    for root in page.roots:
        writer.write(root)
    return writer.output.finish()


class _MarkdownWriter:
    def __init__(self, page: PageTable, links: Links, anchors: Anchors, limit: OutputLimit) -> None:
        self.output = Output(anchors, limit)
        self._page, self._end = page, page.end
        self._links = links
        self._anchors = anchors
        self._inline = Inline(links)
        self._one_line = False  # It is True in a heading or a cell, where blocks cannot stand.
        self._link_target: str | None = None
        self._numbering = [Numbering(page, None)]
        self._marker_due = False
        self._paragraph_kind = _PARAGRAPH
        self._route = plan_route(page, _HANDLED)

    def write(self, root: int) -> None:
        page, inline, end = self._page, self._inline, self._end
        tags, texts, marks, runs = page.tag, page.text, page.marks, inline.runs
        following, edges, is_named = self._route
        stack: list[tuple[RowsInside | None, bool, int, int]] = []
        """For each open element: its parent's handler, whether it is a block, and the rows that follow it."""
        handler: RowsInside | None = None
        row, stop, edge = root, end[root], 0
        while True:
            if (row := following[row]) < stop:
                if edges[row] != edge:
                    edge = edges[row]
                    if runs:
                        self._end_block()
                if (tag := tags[row]) == TEXT:
                    # Most paragraphs are one text with nothing to escape, and need no runs.
                    is_alone = edges[row + 1] != edge and not (runs or inline.style or self._one_line)
                    if is_alone and inline.kind == "text" and (plain := plain_block(texts[row])):
                        self._add(plain, self._paragraph_kind)
                    else:
                        inline.add_text(texts[row])
                    row += 1
                    continue
                if is_named[row] or (tag == "a" and page.element[row].attr("name")):
                    self._anchors.waiting += anchor_names(page.element[row])
                inside = _HANDLERS[tag](self, row) if tag in _HANDLERS else None
                if row in marks and marks[row].collapsed:
                    inside = self._collapsed(row, inside or self._content(row))
                if inside is None:
                    row += 1
                elif inside is _NOTHING:
                    row = end[row]
                else:
                    stack.append((handler, tag in BLOCKS, end[row], stop))
                    handler, row, stop = inside, 0, 0
            if row >= stop:
                if handler and (rows := next(handler, None)):
                    row, stop = rows
                elif stack:
                    handler, is_block, row, stop = stack.pop()
                    if is_block and runs:
                        self._end_block()
                else:
                    break
        self._end_block()

    def _content(self, row: int) -> RowsInside:
        yield row + 1, self._end[row]

    # Blocks

    def _end_block(self) -> None:
        if not self._inline.runs:
            return
        if self._one_line:
            checkpoint()
            self._inline.add_text(" ")
            return
        has_words = self._link_target and self._inline.has_words(self._link_target)
        if paragraph := self._inline.take(paragraph=True):
            self._add(paragraph, self._paragraph_kind)
            if has_words:
                self._end_link()

    def _add(self, block: str, kind: BlockKind, continues: bool = False) -> None:
        checkpoint()
        if self._marker_due:
            self._marker_due = False
            self.output.add(marker(COLLAPSED_MARKER), BlockKind.PARAGRAPH)
        self.output.add(block, kind, continues)

    def _collapsed(self, row: int, inside: RowsInside) -> RowsInside:
        if self._page.tag[row] in BLOCKS and not self._one_line:
            self._marker_due = True
            yield from inside
            self._end_block()
            self._marker_due = False
            return
        if self._page.text_of(row).strip():
            self._inline.add_text(" ")
            self._inline.add_piece(marker(COLLAPSED_MARKER))
            self._inline.add_text(" ")
        yield from inside

    def _heading(self, row: int) -> RowsInside:
        is_one_text = self._end[row] == row + 2 and not (self._one_line or self._inline.style)
        if is_one_text and self._inline.kind == "text" and (plain := plain_block(self._page.text[row + 1])):
            signs, kind = _HEADING_STARTS[self._page.tag[row]]
            self._add(signs + escape_heading(plain), kind)
            return _NOTHING
        return self._rich_heading(row)

    def _rich_heading(self, row: int) -> RowsInside:
        # An unclosed heading swallows the page after it, which is then no heading.
        if self._one_line or (
            self._end[row] > row + 2
            and len(self._page.text_of(row)) > _LONG_HEADING
            and self._page.first("p, pre, table, li", row)
        ):
            yield row + 1, self._end[row]
            return
        self._one_line = True
        yield row + 1, self._end[row]
        self._one_line = False
        self._inline.drop(BOLD)
        if text := self._inline.take(paragraph=False):
            signs, kind = _HEADING_STARTS[self._page.tag[row]]
            self._add(signs + escape_heading(text), kind)
            self._end_link()

    def _contained(self, row: int, container: Container) -> RowsInside:
        self.output.enter(container)
        yield row + 1, self._end[row]
        self._end_block()
        self.output.containers.pop()

    def _quote(self, row: int) -> RowsInside:
        if kind := self._page.marks_of(row).admonition:
            self._inline.add_piece(marker(f"[!{kind.upper()}]"))
            self._inline.add_text(" ")
        return self._contained(row, Container("> ", "> "))

    def _list(self, row: int) -> RowsInside:
        self._numbering.append(Numbering(self._page, row))
        yield row + 1, self._end[row]
        self._numbering.pop()

    def _item(self, row: int) -> RowsInside:
        if self._one_line and self._inline.runs and self._page.text_of(row).strip():
            self._inline.add_text("• ")
        bullet = self._numbering[-1].marker(self._page.element[row])
        return self._contained(row, Container(bullet, " " * len(bullet), self._numbering[-1]))

    def _rule(self, row: int) -> RowsInside:
        if not (self.output.is_empty or self.output.containers or self._one_line):
            self.output.add(markup("---"), BlockKind.RULE)
        return _NOTHING

    def _preformatted(self, row: int) -> RowsInside:
        if self._one_line:
            return self._code(row)
        if (code := self._page.text_of(row)) and not code.isspace():
            self._add(code_block(code, self._page.marks_of(row).language), BlockKind.CODE)
        return _NOTHING

    def _caption(self, first: int, end: int, kind: BlockKind) -> RowsInside:
        self._paragraph_kind = kind
        yield first, end
        self._end_block()
        self._paragraph_kind = _PARAGRAPH

    def _figure_caption(self, row: int) -> RowsInside:
        page, figure = self._page, self._page.parent[row]
        if page.tag[figure] != "figure" or not (table := page.first("table", figure)):
            return self._content(row)
        kind = BlockKind.CAPTION_BELOW if table < row else BlockKind.CAPTION_ABOVE
        return self._caption(row + 1, page.end[row], kind)

    def _table(self, table: int) -> RowsInside:
        page = self._page
        rows = [] if self._one_line else tables.rows_of(page, table)
        if not tables.holds_data(page, table, rows):
            yield table + 1, self._end[table]
            return
        for part in page.children(table):
            if page.tag[part] == "caption":
                yield from self._caption(part, page.end[part], BlockKind.CAPTION_ABOVE)
        self._end_block()
        for row in rows:
            for cell in row.cells:
                self._one_line = True
                yield cell.at, page.end[cell.at]
                self._one_line = False
                cell.text = self._inline.take(paragraph=False)
            row.anchors = self._anchors.waiting + anchor_names(page.element[row.at])
            self._anchors.waiting.clear()
            in_collapsed = page.tag[row.group] == "tbody" and page.marks_of(row.group).collapsed
            opens_collapsed = in_collapsed and page.first("tr", row.group) == row.at
            if row.cells and (page.marks_of(row.at).collapsed or opens_collapsed):
                row.cells[0].text = f"{marker(COLLAPSED_MARKER)} {row.cells[0].text}"
        for number, (line, anchors) in enumerate(tables.lines_of(rows)):
            self._anchors.waiting += anchors
            self._add(line, BlockKind.TABLE_ROW if number else BlockKind.TABLE_HEADER, continues=number > 0)

    # Inline elements

    def _styled(self, row: int, mark: str) -> RowsInside:
        inline = self._inline
        inline.style += (mark,)
        yield row + 1, self._end[row]
        inline.style = without(inline.style, mark)

    def _emphasis(self, row: int) -> RowsInside:
        mark = _EMPHASIS[self._page.tag[row]]
        if self._end[row] == row + 1:  # It is an icon.
            return _NOTHING
        if mark in self._inline.style or (self._inline.kind == "code" and mark != STRUCK):
            return self._content(row)
        return self._styled(row, mark)

    def _link(self, row: int) -> RowsInside:
        page, inline = self._page, self._inline
        is_plain = self._link_target or (row in page.marks and page.marks[row].unlinked)
        url = None if is_plain else self._links.resolve(page.element[row].attr("href"))
        if url is None:
            return self._content(row)
        if self._end[row] > row + 2 or page.tag[self._end[row] - 1] != TEXT:
            return self._linked(row, url)
        outer, inline.style = inline.style, (*inline.style, url)
        inline.add_text(page.text[row + 1])
        inline.style = outer
        return _NOTHING

    def _linked(self, row: int, url: str) -> RowsInside:
        self._link_target = url
        self._inline.style += (url,)
        yield row + 1, self._end[row]
        self._end_link()

    def _end_link(self) -> None:
        """A link around several blocks is written once, on the first that has words."""
        if self._link_target:
            self._inline.style = without(self._inline.style, self._link_target)
            self._link_target = None

    def _code(self, row: int) -> RowsInside:
        outer, self._inline.kind = self._inline.kind, "code"
        yield row + 1, self._end[row]
        self._inline.kind = outer

    def _break(self, row: int) -> RowsInside:
        if self._one_line or self._inline.ends_with_break():
            self._end_block()
        elif self._inline.runs:
            self._inline.add_break()
        return _NOTHING

    def _image(self, row: int) -> RowsInside:
        alt = alt_text(self._page.element[row])
        if any(map(str.isalnum, alt)):
            text = escape_inline(alt.replace("[", "(").replace("]", ")"), in_link=True)
            self._inline.add_piece(marker(f"{IMAGE_MARKER}{text}]"))
        elif alt:  # It is an emoji.
            self._inline.add_text(alt)
        return _NOTHING

    def _frame(self, row: int) -> RowsInside:
        inline = self._inline
        if not self._link_target and (url := self._links.resolve(frame_address(self._page, row))):
            inline.add_text(" ")
            inline.style += (url,)
            inline.add_piece(marker(FRAME_LABEL))
            inline.style = without(inline.style, url)
            inline.add_text(" ")
        return _NOTHING

    def _formula(self, row: int) -> RowsInside:
        display = self._page.marks_of(row).display and not self._one_line
        if display:
            self._end_block()
        if tex := self._page.text_of(row):
            self._inline.add_piece(formula(tex, display=display))
        if display:
            self._end_block()
        return _NOTHING

    def _checkbox(self, row: int) -> RowsInside:
        opens_item = not self._inline.runs and self.output.containers and not self._one_line
        if (
            opens_item
            and self._page.attr(row, "type") == "checkbox"
            and self._page.attr(row, "disabled") is not None
        ):
            self._inline.add_piece(marker("[ ]" if self._page.attr(row, "checked") is None else "[x]"))
        self._inline.add_text(" ")
        return _NOTHING

    def _between(self, row: int, before: str, after: str) -> RowsInside:
        self._inline.add_text(before)
        yield row + 1, self._end[row]
        self._inline.add_text(after)

    def _drawing(self, row: int) -> RowsInside:
        if self._page.text_of(row).strip():
            return self._between(row, " ", " ")
        self._inline.add_text(" ")
        return _NOTHING

    def _script(self, row: int) -> RowsInside:
        if digits := lowered_digits(self._page, row):
            self._inline.add_text(digits)
            return _NOTHING
        return self._between(row, *index_signs(self._inline.last_text(), self._page, row))


_HANDLERS: dict[str, Callable[[_MarkdownWriter, int], RowsInside]] = {
    **dict.fromkeys(UNWRITTEN, lambda writer, row: _NOTHING),
    **dict.fromkeys(BOXES, lambda writer, row: writer._between(row, " ", " ")),
    **dict.fromkeys(HEADINGS, _MarkdownWriter._heading),
    **dict.fromkeys(LISTS, _MarkdownWriter._list),
    **dict.fromkeys(_EMPHASIS, _MarkdownWriter._emphasis),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), _MarkdownWriter._code),
    **dict.fromkeys(("sub", "sup"), _MarkdownWriter._script),
    "svg": _MarkdownWriter._drawing,
    "a": _MarkdownWriter._link,
    "blockquote": _MarkdownWriter._quote,
    "br": _MarkdownWriter._break,
    "figcaption": _MarkdownWriter._figure_caption,
    "hr": _MarkdownWriter._rule,
    "iframe": _MarkdownWriter._frame,
    "img": _MarkdownWriter._image,
    "input": _MarkdownWriter._checkbox,
    "li": _MarkdownWriter._item,
    "math": _MarkdownWriter._formula,
    "pre": _MarkdownWriter._preformatted,
    "q": lambda writer, row: writer._between(row, "“", "”"),
    "rt": lambda writer, row: writer._between(row, "(", ")"),
    "table": _MarkdownWriter._table,
}
_HANDLED = frozenset(_HANDLERS)
