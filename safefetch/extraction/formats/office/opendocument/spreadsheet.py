"""An OpenDocument spreadsheet, read a row at a time. Each cell holds the text that was last displayed."""

import re
from functools import cache
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.excel.conditions import compares
from safefetch.extraction.formats.office.excel.number_formats import parsed
from safefetch.extraction.formats.office.excel.ranges import LAST_COLUMN, LAST_ROW
from safefetch.extraction.formats.office.ink import PAPER, SMALLEST_POINTS, painted
from safefetch.extraction.formats.office.markup import NOTHING, child, integer, is_false, points, text_of
from safefetch.extraction.formats.office.opendocument.blocks import Blocks, row_is_shown
from safefetch.extraction.formats.office.opendocument.looks import Surroundings, shows
from safefetch.extraction.formats.office.opendocument.styles import overlaid
from safefetch.extraction.formats.office.sheets import (
    Content,
    Row,
    Rows,
    check_sheets,
    count_cells,
    write_sheet,
)
from safefetch.extraction.formats.office.spans import Span, text_in

STREAMED = ("table-table-column", "table-table-row", "table-table")
_VALUES = ("office-value", "office-date-value", "office-time-value", "office-boolean-value")
_LONGEST_FIGURE = 64
_MOST_MAPS = 16
_COMPARISON = re.compile(r"(?:\w+:)?cell-content\(\)\s*(<=|>=|!=|<|>|=)\s*(.{1,300})")
_FIGURE = re.compile(r"true|false|[-+.:0-9eEPTDHMSZ]{1,40}")


class Spreadsheet:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self._styles, self._reading = blocks, blocks.styles, blocks.reading
        self._sheets = 0
        self._look, self._maps = cache(self._look_of), cache(self._maps_of)
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._rows: Rows = {}
        self._row_count = 0
        self._columns: list[tuple[bool, str | None]] = []
        """Whether each is shown, and the style of its cells."""
        self._drawings = Flow()

    def take(self, element: Element) -> None:
        """Read one of the `STREAMED` elements, and empty it."""
        if element.tag == "table-table-column":
            width = self._styles.properties(
                "table-column", element.get("table-style-name"), "table-column"
            ).get("style-column-width")
            is_shown = (
                element.get("table-visibility", "visible") == "visible"
                and points(width, default=64) >= SMALLEST_POINTS
            )
            repeats = min(_repeats(element, "columns"), LAST_COLUMN - len(self._columns))
            self._columns += [(is_shown, element.get("table-default-cell-style-name"))] * repeats
        elif element.tag == "table-table-row":
            self._row(element)
        else:
            self._end_sheet(element)
        element.clear()

    def _end_sheet(self, sheet: Element) -> None:
        self._sheets += 1
        check_sheets(self._sheets)
        self._blocks.write(child(sheet, "table-shapes"), self._drawings, Surroundings(is_in_drawing=True))
        if is_false(
            self._styles.properties("table", sheet.get("table-style-name"), "table").get("table-display")
        ):
            for row in self._rows.values():
                for content in row.values():
                    self._reading.hidden.add(content if isinstance(content, str) else text_in(content))
        else:
            write_sheet(self._reading, sheet.get("table-name", ""), self._rows)
            self._reading.write(self._drawings.html())
        self._start_sheet()

    def _row(self, element: Element) -> None:
        repeats = min(_repeats(element, "rows"), LAST_ROW)
        if not row_is_shown(
            element, self._styles.properties("table-row", element.get("table-style-name"), "table-row")
        ):
            self._reading.hidden.add(text_of(element))
            return
        row: Row = {}
        column = 0
        count_cells(self._reading, len(element) or 1)
        for cell in element:
            first, column = column, min(column + _repeats(cell, "columns"), LAST_COLUMN)
            if not (len(cell) or "office-value-type" in cell.attrib):
                continue
            if (copies := (column - first) * repeats - 1) > 0:
                count_cells(self._reading, copies)
            for place in range(first, column):
                is_shown, style = self._columns[place] if place < len(self._columns) else (True, None)
                if not is_shown or cell.tag != "table-table-cell":
                    self._reading.hidden.add(text_of(cell))
                elif content := self._content(
                    cell,
                    cell.get("table-style-name") or element.get("table-default-cell-style-name") or style,
                ):
                    row[place] = content
        if row:
            self._reading.spend(
                repeats * sum(len(x if isinstance(x, str) else text_in(x)) for x in row.values())
            )
            self._rows |= dict.fromkeys(range(self._row_count + 1, self._row_count + 1 + repeats), row)
        self._row_count += repeats

    def _maps_of(self, style: str | None) -> list[Element]:
        return [x for each in self._styles.chain("table-cell", style)[:1] for x in each.findall("style-map")][
            :_MOST_MAPS
        ]

    def _by_content(self, cell: Element, style: str | None) -> str | None:
        """The style that a condition picks, if it compares the cell with a constant."""
        value = parsed(cell.get("office-value", ""))
        for each in self._maps(style):
            test = _COMPARISON.fullmatch(each.get("style-condition", ""))
            if test and compares(
                text_of(cell).casefold() if value is None else value, test[1].replace("!=", "<>"), test[2]
            ):
                return each.get("style-apply-style-name")
        return style

    def _look_of(self, style: str | None, is_text: bool) -> tuple[Surroundings, bool]:
        """How a cell with this style looks, and whether its plain text is legible."""
        styles, style = self._styles, style or "Default"
        text, own = (styles.properties("table-cell", style, kind, True) for kind in ("text", "table-cell"))
        data = styles.other(styles.setting("table-cell", style, "style-data-style-name"))
        is_for_text = data.tag == "number-text-style"
        if is_for_text == is_text and (is_text or data.find("style-map") is None):
            text = overlaid(text, child(data, "style-text-properties").attrib)
        is_blanked = is_text and is_for_text and child(data, "number-text-content") is NOTHING
        if is_blanked or own.get("style-cell-protect") == "hidden-and-protected":
            text = text | {"text-display": "none"}
        around = Surroundings(painted(styles.fill(own), PAPER), text, True)
        return around, shows(text, around.behind)

    def _content(self, cell: Element, style: str | None) -> Content:
        is_text = cell.get("office-value-type", "string") == "string"
        around, is_legible = self._look(
            self._by_content(cell, style) if self._maps(style) else style, is_text
        )
        spans: list[Span] = []
        if is_legible and len(cell) == 1 and cell[0].tag == "text-p" and not (len(cell[0]) or cell[0].attrib):
            shown = (cell[0].text or "").strip()
        else:
            spans = self._spans(cell, around)
            shown = text_in(spans).strip()
        value = cell.get("office-string-value") if is_text else _figure(cell)
        # The program shows a cell's value, so text that cannot be that value's is seen by nobody.
        if value is not None and (
            not _may_show(value, shown, is_text) if shown else cell.find("text-p") is None
        ):
            self._reading.hidden.add(shown)
            return value if is_legible else ""
        return spans if spans and shown and any(span.url for span in spans) else shown

    def _spans(self, cell: Element, around: Surroundings) -> list[Span]:
        spans: list[Span] = []
        for element in cell:
            if element.tag == "text-p":
                spans += *self._blocks.line(element, around).spans, Span(" ")
            elif element.tag.startswith("draw-"):
                self._blocks.shape(element, self._drawings, Surroundings(is_in_drawing=True))
            else:
                self._reading.hidden.add(text_of(element))
        return spans


def _repeats(element: Element, axis: str) -> int:
    count = element.get(f"table-number-{axis}-repeated")
    return max(integer(count), 1) if count else 1


def _figure(cell: Element) -> str | None:
    value = next(filter(None, map(cell.get, _VALUES)), None)
    return value and (value if _FIGURE.fullmatch(value) else "0")


def _may_show(value: str, shown: str, is_text: bool) -> bool:
    if is_text:
        return "".join(value.split()) in "".join(shown.split()) and len(shown) <= len(value) + _LONGEST_FIGURE
    return len(shown) <= _LONGEST_FIGURE and (len(shown.split()) <= 2 or any(map(str.isdigit, shown)))
