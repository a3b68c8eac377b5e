"""A flow of paragraphs and tables in a Word document: the body, a cell, a text box, a note or a header."""

from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.equations import Equations
from safefetch.extraction.formats.office.graphics import graphic_html
from safefetch.extraction.formats.office.ink import EITHER, painted
from safefetch.extraction.formats.office.markup import NOTHING, child, children, text_of
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.office.spans import Span, formula, html_of, is_monospace, tags_for, text_in
from safefetch.extraction.formats.office.word.drawings import drawn_in
from safefetch.extraction.formats.office.word.fields import Fields
from safefetch.extraction.formats.office.word.looks import Looks, Surroundings
from safefetch.extraction.formats.office.word.numbering import Numbering
from safefetch.extraction.formats.office.word.styles import Properties, Styles, is_on, overlaid, value
from safefetch.extraction.formats.office.word.tables import table_html

_WRAPPERS = ("w-sdt", "w-sdtContent", "w-customXml", "w-smartTag", "w-ins", "w-moveTo", "w-dir", "w-bdo")
_DELETED = ("w-del", "w-moveFrom")
_TEXTS = ("w-t", "w-delText", "m-t")
_CHARACTERS = {"w-tab": "\t", "w-ptab": "\t", "w-br": "\n", "w-cr": "\n", "w-noBreakHyphen": "-"}
_NOTES = {"w-footnoteReference": "footnotes", "w-endnoteReference": "endnotes"}

NoteKey = tuple[str, str | None]


@dataclass
class _Paragraph:
    around: Surroundings
    style_id: str | None
    spans: list[Span] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)
    anchored: list[str] = field(default_factory=list)
    """The HTML of its text boxes and charts, which follows it."""


class Stories:
    def __init__(self, reading: Reading, styles: Styles, numbering: Numbering, looks: Looks) -> None:
        self._reading, self._styles, self._numbering, self._looks = reading, styles, numbering, looks
        self._fields = Fields()
        self.notes: dict[NoteKey, int] = {}
        """The number of each note whose mark a reader sees."""

    def html(self, container: Element, around: Surroundings) -> str:
        outer, self._fields, flow = self._fields, Fields(), Flow()
        # A cell or a text box in a field's code is no more shown than the code is.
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
        elif element.tag in _WRAPPERS:
            for inner in children(element):
                self.write(inner, flow, around)
        elif element.tag in _DELETED:
            self._reading.hidden.add(text_of(element, *_TEXTS))

    def _paragraph(self, element: Element, flow: Flow, around: Surroundings) -> None:
        own, styles = child(element, "w-pPr"), self._styles
        style_id = styles.in_force("paragraph", child(own, "w-pStyle"))
        properties = overlaid(styles.paragraph_defaults, styles.properties(style_id, "w-pPr"), own)
        if shading := self._looks.shading(properties):
            around = replace(around, behind=painted(shading, around.behind))
        paragraph = _Paragraph(around, style_id)
        if not self._looks.has_room(properties):
            self._reading.hidden.add(text_of(element, *_TEXTS))
            return
        self._inline(element, paragraph, None)
        self._reading.hidden.add("".join(paragraph.unseen))

        mark = self._run_properties(own, paragraph)
        has_text = bool(text_in(paragraph.spans).strip())
        label = None
        if has_text or not (is_on(mark, "w-vanish") or "w-del" in mark):
            label = self._numbering.next_label(own, style_id)
        if label and not self._looks.shows(overlaid(mark, label.look), around):
            label = label._replace(text="")
        level = styles.heading_level(style_id, properties)
        if has_text and level:
            flow.heading(level, html_of([Span(f"{label.text} " if label else ""), *paragraph.spans]))
        elif has_text and label:
            flow.item(label.level, label.text, html_of(paragraph.spans))
        elif has_text and all("code" in span.tags and not span.url for span in paragraph.spans):
            flow.code_line(text_in(paragraph.spans))
        elif has_text:
            flow.paragraph(html_of(paragraph.spans))
        flow.add("".join(paragraph.anchored))

    def _inline(self, parent: Element, paragraph: _Paragraph, url: str | None) -> None:
        for element in children(parent):
            if element.tag == "w-r":
                self._run(element, paragraph, url)
            elif element.tag == "w-hyperlink":
                target, anchor = paragraph.around.part.url(element.get("r-id")), element.get("w-anchor")
                self._inline(element, paragraph, f"{target}#{anchor}" if target and anchor else target)
            elif element.tag == "w-fldSimple":
                self._fields.mark("begin")
                self._fields.add_code(element.get("w-instr", ""))
                self._fields.mark("separate")
                self._inline(element, paragraph, url)
                self._fields.mark("end")
            elif element.tag in _WRAPPERS:
                self._inline(element, paragraph, url)
            elif element.tag in _DELETED:
                paragraph.unseen.append(text_of(element, *_TEXTS))
            elif element.tag in ("m-oMath", "m-oMathPara"):
                self._equations(element, paragraph)

    def _run(self, run: Element, paragraph: _Paragraph, url: str | None) -> None:
        properties = self._run_properties(run, paragraph)
        is_legible = self._looks.shows(properties, paragraph.around)
        for element in children(run):
            is_shown = is_legible and not self._fields.hides_text
            if element.tag == "w-fldChar":
                self._fields.mark(element.get("w-fldCharType"))
            elif element.tag == "w-instrText":
                self._fields.add_code(element.text or "")
            elif element.tag in ("w-drawing", "w-pict", "w-object"):
                self._drawing(
                    element, paragraph, not (is_on(properties, "w-vanish") or self._fields.hides_text)
                )
            elif element.tag == "w-ruby" and is_shown:
                self._inline(child(element, "w-rubyBase"), paragraph, url)
            elif element.tag in _NOTES and is_shown:
                number = self.notes.setdefault(
                    (_NOTES[element.tag], element.get("w-id")), len(self.notes) + 1
                )
                paragraph.spans.append(Span(f"[^{number}]"))
            elif (
                text := (element.text or "").replace("\n", " ")
                if element.tag == "w-t"
                else _CHARACTERS.get(element.tag)
            ):
                self._reading.spend(len(text))
                if is_shown:
                    paragraph.spans.append(Span(text, _tags(properties), url or self._fields.url))
                else:
                    paragraph.unseen.append(text)
                    # Text that is only illegible still takes up room, and parts the words beside it.
                    if not (is_on(properties, "w-vanish") or self._fields.hides_text):
                        paragraph.spans.append(Span(" "))

    def _run_properties(self, run: Element, paragraph: _Paragraph) -> Properties:
        own, styles = child(run, "w-rPr"), self._styles
        by_styles = (
            paragraph.around.table_look,
            styles.properties(paragraph.style_id, "w-rPr"),
            styles.properties(styles.in_force("character", child(own, "w-rStyle")), "w-rPr"),
        )
        # One style cannot switch off what another hides (17.7.3). Only the run itself can.
        hiding = [{"w-vanish": each["w-vanish"]} for each in by_styles if is_on(each, "w-vanish")]
        return overlaid(styles.run_defaults, *by_styles, *hiding, own)

    def _equations(self, element: Element, paragraph: _Paragraph) -> None:
        def is_shown(run: Element) -> bool:
            if self._fields.hides_text or not self._looks.shows(
                self._run_properties(run, paragraph), paragraph.around
            ):
                paragraph.unseen.append(text_of(run, "m-t"))
                return False
            return True

        for equation in element.findall("m-oMath") if element.tag == "m-oMathPara" else [element]:
            if tex := Equations(is_shown).tex(equation):
                paragraph.spans.append(formula(tex, display=equation is not element))

    def _drawing(self, holder: Element, paragraph: _Paragraph, is_shown: bool) -> None:
        around, looks = paragraph.around, self._looks
        for drawn in drawn_in(holder, looks):
            if not (is_shown and drawn.is_shown):
                self._reading.hidden.add(text_of(drawn.content, *_TEXTS))
            elif drawn.element.tag == "a-graphicData":
                paragraph.anchored.append(graphic_html(drawn.element, around.part, self._reading))
            elif drawn.content is not NOTHING:
                behind = painted(drawn.fill(around.part, looks, self._reading), around.behind)
                ink = looks.theme.colour(child(drawn.element, "wps-style", "a-fontRef")) or EITHER
                inside = replace(around, behind=behind, table_look={}, is_in_shape=True, automatic_ink=ink)
                paragraph.anchored.append(self.html(drawn.content, inside))


def _tags(run: Properties) -> tuple[str, ...]:
    return tags_for(
        code=is_monospace(value(run, "w-rFonts", "w-ascii") or ""),
        sup=value(run, "w-vertAlign") == "superscript",
        sub=value(run, "w-vertAlign") == "subscript",
        b=is_on(run, "w-b"),
        i=is_on(run, "w-i"),
        s=is_on(run, "w-strike") or is_on(run, "w-dstrike"),
    )
