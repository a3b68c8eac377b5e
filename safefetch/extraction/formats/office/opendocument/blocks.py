"""OpenDocument's paragraphs, headings, lists, tables and text boxes, in a text, on a slide or on a sheet."""

from dataclasses import replace
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow, note
from safefetch.extraction.formats.office.ink import painted
from safefetch.extraction.formats.office.markup import (
    NOTHING,
    integer,
    is_true,
    text_of,
)
from safefetch.extraction.formats.office.opendocument.inline import Line, is_condition_met
from safefetch.extraction.formats.office.opendocument.lists import Numbered
from safefetch.extraction.formats.office.opendocument.looks import SWITCHED_OFF, Surroundings, has_room
from safefetch.extraction.formats.office.opendocument.objects import object_html
from safefetch.extraction.formats.office.opendocument.shapes import (
    graphic_of,
    is_flat,
    is_hidden,
    is_off_the_page,
    text_holder,
)
from safefetch.extraction.formats.office.opendocument.styles import Styles, overlaid
from safefetch.extraction.formats.office.opendocument.tables import table_html
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.office.spans import Span, html_of, is_code, text_in
from safefetch.extraction.loops import checked

_INDEXES = (
    "table-of-content",
    "alphabetical-index",
    "illustration-index",
    "table-index",
    "user-index",
    "bibliography",
)
_CONTAINERS = frozenset(
    f"text-{name}" for name in (*_INDEXES, "index-body", "index-title", "section", "numbered-paragraph")
)

_Item = tuple[int, str]
"""A list item's depth and label."""


class Blocks:
    def __init__(self, reading: Reading, styles: Styles, outline: Element = NOTHING) -> None:
        self.reading, self.styles = reading, styles
        self._outline = Numbered(outline) if outline is not NOTHING else None
        self._notes: list[Element] = []
        self._lists: dict[Element, Numbered] = {}

    def html(self, container: Element, around: Surroundings) -> str:
        flow = Flow()
        self.write(container, flow, around)
        return flow.html()

    def notes_html(self, around: Surroundings) -> str:
        return "".join(
            [note(number, self.html(body, around)) for number, body in enumerate(self._notes[:], 1)]
        )

    def write(self, container: Element, flow: Flow, around: Surroundings) -> None:
        for element in checked(container):
            self.block(element, flow, around)

    def block(self, element: Element, flow: Flow, around: Surroundings) -> None:
        if element.tag in ("text-p", "text-h"):
            self._paragraph(element, flow, around)
        elif element.tag == "text-list":
            self._list(element, flow, around, None, 0)
        elif element.tag == "table-table":
            flow.add(self._table(element, around))
        elif element.tag.startswith("draw-"):
            self.shape(element, flow, around)
        elif element.tag in _CONTAINERS and not _is_switched_off(element):
            section = self.styles.of(element, "section")
            behind = painted(self.styles.fill(section), around.behind)
            self.write(element, flow, replace(around, behind=behind))
        elif element.tag == "text-tracked-changes":
            for deletion in element.iter("text-deletion"):
                self.reading.hidden.add(text_of(deletion))
        elif not element.tag.endswith(("-source", "-decls")):
            self.reading.hidden.add(text_of(element))

    def line(self, paragraph: Element, around: Surroundings) -> Line:
        styles, name = self.styles, paragraph.get("text-style-name")
        own, behind = styles.of(paragraph, "paragraph"), around.behind
        text = overlaid(around.text, styles.properties("paragraph", name, "text", not around.is_in_drawing))
        if not around.is_in_drawing:
            fill = styles.fill(styles.of(paragraph, "paragraph", "graphic")) or styles.fill(own)
            behind = painted(fill, behind)
        if not has_room(own) or any(map(is_condition_met, paragraph.iter("text-hidden-paragraph"))):
            text = text | SWITCHED_OFF
        return Line(self.reading, styles, behind, self._notes).read(paragraph, text)

    def _paragraph(
        self, element: Element, flow: Flow, around: Surroundings, item: _Item | None = None
    ) -> None:
        line = self.line(element, around)
        if text_in(line.spans).strip():
            self._write(element, line.spans, flow, item)
        for shape in line.shapes:
            self.shape(shape, flow, around)

    def _write(self, paragraph: Element, spans: list[Span], flow: Flow, item: _Item | None) -> None:
        styles = self.styles.chain("paragraph", paragraph.get("text-style-name"))
        if any(style.get("style-name") == "Title" for style in styles):
            flow.heading(1, html_of(spans))
        elif paragraph.tag == "text-h":
            level = max(1, min(integer(paragraph.get("text-outline-level"), 1), 10))
            label = item[1] if item else None
            if self._outline and not (item or is_true(paragraph.get("text-is-list-header"))):
                label = self._outline.next_label(level - 1)
            flow.heading(level, html_of([Span(f"{label or ''} "), *spans]))
        elif item:
            flow.item(*item, html_of(spans))
        elif is_code(spans):
            flow.code_line(text_in(spans))
        else:
            flow.paragraph(html_of(spans))

    def _list(
        self, element: Element, flow: Flow, around: Surroundings, outer: Numbered | None, depth: int
    ) -> None:
        numbered, style = outer, self.styles.other(element.get("text-style-name"))
        if numbered is None:
            continues = is_true(element.get("text-continue-numbering")) or element.get("text-continue-list")
            numbered = self._lists[style] = (continues and self._lists.get(style)) or Numbered(style)
        for item in checked(element):
            is_first = item.tag == "text-list-item"
            for inner in item if item.tag in ("text-list-item", "text-list-header") else ():
                if inner.tag == "text-list":
                    self._list(inner, flow, around, numbered, depth + 1)
                elif is_first and inner.tag in ("text-p", "text-h"):
                    label = numbered.next_label(depth, item.get("text-start-value"))
                    self._paragraph(inner, flow, around, None if label is None else (depth, label))
                    is_first = False
                else:
                    self.block(inner, flow, around)

    def shape(self, element: Element, flow: Flow, around: Surroundings) -> None:
        """A shape in a text or on a sheet. On a slide, the other shapes decide what is behind it."""
        graphic, text = graphic_of(element, self.styles)
        is_far = not around.is_in_drawing and is_off_the_page(element)
        if is_hidden(element) or is_far or is_flat(element, graphic):
            self.reading.hidden.add(text_of(element))
        elif element.tag in ("draw-g", "draw-a"):
            self.write(element, flow, around)
        else:
            behind = painted(self.styles.fill(graphic), around.behind)
            is_in_drawing = around.is_in_drawing or element.tag != "draw-frame"
            self.shape_content(element, flow, Surroundings(behind, text, is_in_drawing))

    def shape_content(self, element: Element, flow: Flow, around: Surroundings) -> None:
        holder = text_holder(element)
        if holder.tag == "draw-object":
            flow.add(object_html(holder, self.reading) if around.behind else "")
        elif holder.tag == "table-table":
            flow.add(self._table(holder, around))
        else:
            for inner in checked(holder):
                if inner.tag.startswith(("text-", "table-")) or holder.tag == "draw-text-box":
                    self.block(inner, flow, around)

    def _table(self, element: Element, around: Surroundings) -> str:
        return table_html(element, around, self.styles, self.reading, self.html)


def _is_switched_off(section: Element) -> bool:
    display = section.get("text-display")
    return display == "none" or (display == "condition" and is_condition_met(section))
