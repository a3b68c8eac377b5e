"""A flow of paragraphs and tables in a Word document: the body, a cell, a text box, a note or a header."""

from dataclasses import replace
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.graphics import graphic_html
from safefetch.extraction.formats.office.ink import EITHER, painted
from safefetch.extraction.formats.office.markup import NOTHING, child, children, text_of
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.office.spans import Span, html_of, is_code, text_in
from safefetch.extraction.formats.office.word.covers import Covers
from safefetch.extraction.formats.office.word.drawings import Drawn, drawn_in
from safefetch.extraction.formats.office.word.fields import Fields
from safefetch.extraction.formats.office.word.looks import Looks, Surroundings, size_of
from safefetch.extraction.formats.office.word.numbering import Label, Numbering
from safefetch.extraction.formats.office.word.runs import DELETED, TEXTS, WRAPPERS, NoteNumbers, Runs
from safefetch.extraction.formats.office.word.styles import Properties, Styles, is_on, overlaid, value
from safefetch.extraction.formats.office.word.tables import table_html


class Stories:
    def __init__(self, reading: Reading, styles: Styles, numbering: Numbering, looks: Looks) -> None:
        self._reading, self._styles, self._numbering, self._looks = reading, styles, numbering, looks
        self._fields = Fields()
        self.notes: NoteNumbers = {}

    def html(self, container: Element, around: Surroundings) -> str:
        outer, self._fields, flow = self._fields, Fields(), Flow()
        # A cell in a field's code is no more shown than the code is.
        if outer.hides_text:
            self._fields.mark("begin")
        for element in children(container):
            self.write(element, flow, around)
        self._fields = outer
        return flow.html()

    def write(self, element: Element, flow: Flow, around: Surroundings) -> None:
        if element.tag == "w-p":
            self._paragraph(element, flow, around)
        elif element.tag == "w-tbl":
            flow.add(table_html(element, around, self._styles, self._looks, self._reading.hidden, self.html))
        elif element.tag in WRAPPERS:
            for inner in children(element):
                self.write(inner, flow, around)
        elif element.tag in DELETED:
            self._reading.hidden.add(text_of(element, *TEXTS))

    def _paragraph(self, element: Element, flow: Flow, around: Surroundings) -> None:
        own, styles, hidden = child(element, "w-pPr"), self._styles, self._reading.hidden
        style_id = styles.in_force("paragraph", child(own, "w-pStyle"))
        properties = overlaid(styles.paragraph_defaults, styles.properties(style_id, "w-pPr"), own)
        if shading := self._looks.shading(properties):
            around = replace(around, behind=painted(shading, around.behind))
        runs = Runs(styles, self._looks, self._fields, self.notes, around, style_id)
        runs.read(element)
        has_room = self._looks.has_room(properties)
        if not has_room:
            runs.unseen.append(text_in(runs.spans))
            runs.spans.clear()
        hidden.add("".join(runs.unseen))
        # A link's target is written again for each of its paragraphs.
        self._reading.spend(sum(len(span.text) + len(span.url or "") for span in runs.spans))

        mark, text = runs.properties(own), text_in(runs.spans).strip()
        drawings = [drawn for holder in runs.drawings for drawn in drawn_in(holder, self._looks)]
        covers = Covers(drawings, lambda drawn: drawn.fill(around.part, self._looks, self._reading))
        is_gone = not text and (is_on(mark, "w-vanish") or "w-del" in mark)
        label = None if is_gone else self._label(own, mark, runs)
        if text and covers.hide_paragraph(
            text, size_of(mark), value(properties, "w-jc"), self._looks.line_width
        ):
            hidden.add(text)
        elif text:
            _write(flow, runs.spans, styles.heading_level(style_id, properties), label)
        for drawn in drawings:
            if drawn.is_shown and (has_room or drawn.frame.position) and not covers.hide(drawn):
                flow.add(self._drawing(drawn, around))
            else:
                hidden.add(text_of(drawn.content, *TEXTS))

    def _label(self, own: Element, mark: Properties, runs: Runs) -> Label | None:
        label = self._numbering.next_label(own, runs.style_id)
        if label and not self._looks.shows(overlaid(mark, label.look), runs.around):
            return label._replace(text="")
        return label

    def _drawing(self, drawn: Drawn, around: Surroundings) -> str:
        if drawn.element.tag == "a-graphicData":
            return graphic_html(drawn.element, around.part, self._reading)
        if drawn.content is NOTHING:
            return ""
        behind = painted(drawn.fill(around.part, self._looks, self._reading), around.behind)
        ink = self._looks.theme.colour(child(drawn.element, "wps-style", "a-fontRef")) or EITHER
        inside = replace(around, behind=behind, table_look={}, is_in_shape=True, automatic_ink=ink)
        return self.html(drawn.content, inside)


def _write(flow: Flow, spans: list[Span], heading_level: int | None, label: Label | None) -> None:
    if heading_level:
        flow.heading(heading_level, html_of([Span(f"{label.text} " if label else ""), *spans]))
    elif label:
        flow.item(label.level, label.text, html_of(spans))
    elif is_code(spans):
        flow.code_line(text_in(spans))
    else:
        flow.paragraph(html_of(spans))
