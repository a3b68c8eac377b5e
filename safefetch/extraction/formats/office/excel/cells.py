"""What a workbook's cells hold, and what a reader sees of that."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.excel.styles import CellLook, Styles
from safefetch.extraction.formats.office.markup import child, is_true
from safefetch.extraction.formats.office.numbers.figures import general
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.shape_text import unescaped
from safefetch.extraction.formats.office.sheets import Figure

RichText = tuple[tuple[str, Element], ...]
"""Pieces of text, each with its own font."""
Value = str | float | RichText


class Cell(NamedTuple):
    value: Value
    look: CellLook


class Book:
    """What the sheets share."""

    def __init__(self, main: Part, styles: Styles, reading: Reading) -> None:
        self.styles, self.reading = styles, reading
        self.is_1904 = is_true(child(main.root, "x-workbookPr").get("date1904"))
        self.strings: list[Value] = []
        if name := main.of_kind("sharedStrings").name:
            for item in reading.package.stream(name, ["x-si"]):
                self.strings.append(self.string(item))
                item.clear()
            self.strings.pop()  # That was the root.

    def string(self, item: Element) -> str | RichText:
        """A phonetic guide, which is not shown, is left out."""
        if len(item) == 1 and item[0].tag == item.tag[:-2] + "t":
            return unescaped(item[0].text or "")
        runs = [item, *self.reading.package.shortened(item).findall("x-r")]
        return tuple(
            (unescaped(text), child(run, "x-rPr")) for run in runs if (text := child(run, "x-t").text)
        )

    def shown(self, cell: Cell) -> str:
        """What a reader sees of the cell. The rest is counted as hidden."""
        value, look = cell
        if look.format.is_general and look.is_legible and not isinstance(value, tuple):
            return value if isinstance(value, str) else Figure(general(value))
        if isinstance(value, tuple):
            fonts = [(text, self.styles.with_font(look, font)) for text, font in value]
            self.reading.hidden.add("".join([text for text, own in fonts if not own.is_legible]))
            value = "".join([text for text, own in fonts if own.is_legible])
            look = next((own for _, own in fonts if own.is_legible), look)
        text, colour = (
            look.format.text(value)
            if isinstance(value, str)
            else look.format.number(value, is_1904=self.is_1904)
        )
        if text and (self.styles.with_named_ink(look, colour) if colour else look).is_legible:
            self.reading.spend(len(text))
            return text if isinstance(value, str) else Figure(text)
        if value:  # Many formats leave a zero blank.
            self.drop(Cell(value, look))
        return ""

    def drop(self, cell: Cell) -> None:
        self.reading.hidden.add(text_of_value(cell.value))


def text_of_value(value: Value) -> str:
    return "".join([text for text, _ in value]) if isinstance(value, tuple) else str(value)
