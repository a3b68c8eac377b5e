"""The content of one Word paragraph: its runs, links, fields and equations (ECMA-376, 17.3)."""

from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.equations import Equations
from safefetch.extraction.formats.office.markup import child, children, hexadecimal, text_of
from safefetch.extraction.formats.office.spans import Span, formula, is_monospace, tags_for
from safefetch.extraction.formats.office.symbols import as_drawn
from safefetch.extraction.formats.office.word.fields import Fields, form_answer
from safefetch.extraction.formats.office.word.looks import Looks, Surroundings
from safefetch.extraction.formats.office.word.styles import Properties, Styles, is_on, overlaid, value

WRAPPERS = ("w-sdt", "w-sdtContent", "w-customXml", "w-smartTag", "w-ins", "w-moveTo", "w-dir", "w-bdo")
DELETED = ("w-del", "w-moveFrom")
TEXTS = ("w-t", "w-delText", "m-t")
_CHARACTERS = {"w-tab": "\t", "w-ptab": "\t", "w-br": "\n", "w-cr": "\n", "w-noBreakHyphen": "-"}
_NOTES = {"w-footnoteReference": "footnotes", "w-endnoteReference": "endnotes"}

NoteNumbers = dict[tuple[str, str | None], int]
"""The number of each note whose mark a reader sees, by its part's kind and its id."""


@dataclass
class Runs:
    styles: Styles
    looks: Looks
    fields: Fields
    notes: NoteNumbers
    around: Surroundings
    style_id: str | None
    spans: list[Span] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)
    drawings: list[Element] = field(default_factory=list)

    def read(self, parent: Element, url: str | None = None) -> None:
        for element in children(parent):
            if element.tag == "w-r":
                self._run(element, url)
            elif element.tag == "w-hyperlink":
                target, anchor = self.around.part.url(element.get("r-id")), element.get("w-anchor")
                self.read(element, f"{target}#{anchor}" if target and anchor else target)
            elif element.tag == "w-fldSimple":
                self.fields.mark("begin")
                self.fields.add_code(element.get("w-instr", ""))
                self.fields.mark("separate")
                self.read(element, url)
                self.fields.mark("end")
            elif element.tag in WRAPPERS:
                self.read(element, url)
            elif element.tag in DELETED:
                self.unseen.append(text_of(element, *TEXTS))
            elif element.tag == "m-oMath":
                self._equation(element, display=False)
            elif element.tag == "m-oMathPara":
                for equation in element.findall("m-oMath"):
                    self._equation(equation, display=True)

    def properties(self, run: Element) -> Properties:
        own, styles = child(run, "w-rPr"), self.styles
        by_styles = (
            self.around.table_look,
            styles.properties(self.style_id, "w-rPr"),
            styles.properties(styles.in_force("character", child(own, "w-rStyle")), "w-rPr"),
        )
        # One style cannot switch off what another hides (17.7.3). Only the run itself can.
        hiding = [{"w-vanish": each["w-vanish"]} for each in by_styles if is_on(each, "w-vanish")]
        return overlaid(styles.run_defaults, *by_styles, *hiding, own)

    def _run(self, run: Element, url: str | None) -> None:
        properties = self.properties(run)
        is_legible = self.looks.shows(properties, self.around)
        for element in children(run):
            tag = element.tag
            takes_room = not (is_on(properties, "w-vanish") or self.fields.hides_text)
            text = _text(element, properties)
            if tag == "w-fldChar":
                if text and is_legible and takes_room:
                    self.spans.append(Span(text))
                self.fields.mark(element.get("w-fldCharType"))
            elif tag == "w-instrText":
                self.fields.add_code(element.text or "")
            elif tag in ("w-drawing", "w-pict", "w-object") and takes_room:
                self.drawings.append(element)
            elif not (is_legible and takes_room):
                self.unseen.append(text_of(element, *TEXTS))
                if text and takes_room:  # It still parts the words beside it.
                    self.spans.append(Span(" "))
            elif tag == "w-ruby":
                self.read(child(element, "w-rubyBase"), url)
            elif tag in _NOTES:
                number = self.notes.setdefault((_NOTES[tag], element.get("w-id")), len(self.notes) + 1)
                self.spans.append(Span(f"[^{number}]"))
            elif text:
                self.spans.append(Span(text, _tags(properties), url or self.fields.url))

    def _equation(self, equation: Element, *, display: bool) -> None:
        if tex := Equations(self._shows_maths).tex(equation):
            self.spans.append(formula(tex, display=display))

    def _shows_maths(self, run: Element) -> bool:
        is_deleted = any(each.tag in DELETED for each in run)
        looks = self.properties(run if run.find("w-ins") is None else child(run, "w-ins"))
        if self.looks.shows(looks, self.around) and not (self.fields.hides_text or is_deleted):
            return True
        self.unseen.append(text_of(run, "m-t"))
        return False


def _text(element: Element, run: Properties) -> str | None:
    """What one of a run's children shows."""
    if element.tag == "w-t":
        return as_drawn((element.text or "").replace("\n", " "), value(run, "w-rFonts", "w-ascii") or "")
    if element.tag == "w-sym":
        return as_drawn(chr(max(hexadecimal(element.get("w-char"), 0xFFFD), 0x20)), element.get("w-font", ""))
    if element.tag == "w-fldChar":
        return form_answer(child(element, "w-ffData"))
    return _CHARACTERS.get(element.tag)


def _tags(run: Properties) -> tuple[str, ...]:
    return tags_for(
        code=is_monospace(value(run, "w-rFonts", "w-ascii") or ""),
        sup=value(run, "w-vertAlign") == "superscript",
        sub=value(run, "w-vertAlign") == "subscript",
        b=is_on(run, "w-b"),
        i=is_on(run, "w-i"),
        s=is_on(run, "w-strike") or is_on(run, "w-dstrike"),
    )
