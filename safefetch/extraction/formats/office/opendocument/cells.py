"""What a cell of an OpenDocument spreadsheet shows. It holds the text that was last displayed."""

import re
from functools import cache
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.ink import PAPER, painted
from safefetch.extraction.formats.office.markup import child, text_of
from safefetch.extraction.formats.office.numbers.comparisons import compares
from safefetch.extraction.formats.office.numbers.formats import parsed
from safefetch.extraction.formats.office.opendocument.blocks import Blocks
from safefetch.extraction.formats.office.opendocument.looks import SWITCHED_OFF, Surroundings, shows
from safefetch.extraction.formats.office.opendocument.styles import overlaid
from safefetch.extraction.formats.office.sheets import Content, Figure
from safefetch.extraction.formats.office.spans import Span, text_in

_VALUES = ("office-value", "office-date-value", "office-time-value", "office-boolean-value")
_FIGURE = re.compile(r"true|false|[-+.:0-9eEPTDHMSZ]{1,40}")
_COMPARISON = re.compile(r"(?:\w+:)?cell-content\(\)\s*(<=|>=|!=|<|>|=)\s*(.{1,300})")
_MOST_CONDITIONS = 16
_ROOM_FOR_FORMAT = 64  # characters


class Cells:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self._styles, self._hidden = blocks, blocks.styles, blocks.reading.hidden
        self._look, self._conditions = cache(self._look_of), cache(self._conditions_of)

    def content(self, cell: Element, style: str | None, drawings: Flow) -> Content:
        """The shapes that are anchored in the cell go to `drawings`."""
        is_text = cell.get("office-value-type", "string") == "string"
        around, is_legible = self._look(self._style_in_force(cell, style), is_text)
        paragraph, spans = cell.find("text-p"), []
        if (
            is_legible
            and len(cell) == 1
            and paragraph is not None
            and not (len(paragraph) or paragraph.attrib)
        ):
            shown = (paragraph.text or "").strip()
        else:
            spans = self._spans(cell, around, drawings)
            shown = text_in(spans).strip()
        value = cell.get("office-string-value") if is_text else _figure(cell)
        # The program shows a cell's value, so text that cannot be that value's is seen by nobody.
        if value is not None and (paragraph is None or (shown and not self._may_show(value, shown, is_text))):
            self._hidden.add(shown)
            return (value if is_text else Figure(value)) if is_legible else ""
        if shown and spans and any(span.url for span in spans):
            return spans
        return shown if is_text else Figure(shown)

    def _may_show(self, value: str, shown: str, is_text: bool) -> bool:
        if is_text:
            return (
                "".join(value.split()) in "".join(shown.split())
                and len(shown) <= len(value) + _ROOM_FOR_FORMAT
            )
        is_like_a_figure = len(shown.split()) <= 2 or any(map(str.isdigit, shown))
        return len(shown) <= _ROOM_FOR_FORMAT and (is_like_a_figure or shown in self._styles.format_words)

    def _spans(self, cell: Element, around: Surroundings, drawings: Flow) -> list[Span]:
        spans: list[Span] = []
        for element in cell:
            if element.tag == "text-p":
                spans += *self._blocks.line(element, around).spans, Span(" ")
            elif element.tag.startswith("draw-"):
                self._blocks.shape(element, drawings, Surroundings(is_in_drawing=True))
            else:
                self._hidden.add(text_of(element))
        return spans

    def _style_in_force(self, cell: Element, style: str | None) -> str | None:
        """A style can name others that apply on a condition."""
        for sign, bound, other in self._conditions(style):
            value = parsed(cell.get("office-value", ""))
            if compares(text_of(cell).casefold() if value is None else value, sign, bound):
                return other
        return style

    def _conditions_of(self, style: str | None) -> list[tuple[str, str, str | None]]:
        """Only those that compare the cell with a constant."""
        maps = [
            each for own in self._styles.chain("table-cell", style)[:1] for each in own.findall("style-map")
        ]
        return [
            (test[1].replace("!=", "<>"), test[2], each.get("style-apply-style-name"))
            for each in maps[:_MOST_CONDITIONS]
            if (test := _COMPARISON.fullmatch(each.get("style-condition", "")))
        ]

    def _look_of(self, style: str | None, is_text: bool) -> tuple[Surroundings, bool]:
        """How a cell with this style looks, and whether its plain text is legible."""
        styles, style = self._styles, style or "Default"
        text, own = (styles.properties("table-cell", style, kind, True) for kind in ("text", "table-cell"))
        data = styles.other(styles.setting("table-cell", style, "style-data-style-name"))
        is_for_text = data.tag == "number-text-style"
        if is_for_text == is_text and (is_text or data.find("style-map") is None):
            text = overlaid(text, child(data, "style-text-properties").attrib)
        is_blanked = is_text and is_for_text and data.find("number-text-content") is None
        if is_blanked or own.get("style-cell-protect") == "hidden-and-protected":
            text = text | SWITCHED_OFF
        around = Surroundings(painted(styles.fill(own), PAPER), text, True)
        return around, shows(text, around.behind)


def _figure(cell: Element) -> str | None:
    value = next(filter(None, map(cell.get, _VALUES)), None)
    return value and (value if _FIGURE.fullmatch(value) else "0")
