"""An OpenDocument table in a text or on a slide (ODF 1.3, part 3, 9)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import TableCell, table
from safefetch.extraction.formats.office.ink import SMALLEST_POINTS, UNKNOWN, painted
from safefetch.extraction.formats.office.markup import integer, is_false, is_true, points, text_of
from safefetch.extraction.formats.office.opendocument.looks import Surroundings
from safefetch.extraction.formats.office.opendocument.styles import Styles, overlaid
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.office.sheets import count_cells
from safefetch.extraction.loops import checked

_ROW_GROUPS = ("table-table-header-rows", "table-table-rows", "table-table-row-group")
_SIZES = {"row": "row-height", "column": "column-width"}
_MOST_REPEATS = 64


def table_html(
    element: Element,
    around: Surroundings,
    styles: Styles,
    reading: Reading,
    read_cell: Callable[[Element, Surroundings], str],
) -> str:
    own = styles.of(element, "table")
    if is_false(own.get("table-display")):
        reading.hidden.add(text_of(element))
        return ""
    behind = painted(styles.fill(own), around.behind)
    # A slide's table may take its header's fill from a template that is built into the program.
    has_template = "table-template-name" in element.attrib and around.is_in_drawing and not reading.strict
    written: list[list[TableCell]] = []
    for row in _rows(element):
        if not is_shown(row, "row", styles):
            reading.hidden.add(text_of(row))
            continue
        row_fill = styles.fill(styles.of(row, "table-row")) or (
            UNKNOWN if has_template and not written else ()
        )
        written.append([])
        for cell in row:
            if cell.tag != "table-table-cell":
                reading.hidden.add(text_of(cell))
                continue
            name = cell.get("table-style-name") or row.get("table-default-cell-style-name")
            graphic, plain, text = (
                styles.properties("table-cell", name, x) for x in ("graphic", "table-cell", "text")
            )
            fill = styles.fill(graphic) or styles.fill(plain) or row_fill
            html = read_cell(
                cell, replace(around, behind=painted(fill, behind), text=overlaid(around.text, text))
            )
            spans = (integer(cell.get(f"table-number-{axis}-spanned"), 1) for axis in ("columns", "rows"))
            copies = min(repeats(cell, "columns"), _MOST_REPEATS)
            reading.spend(len(html) * (copies - 1))
            count_cells(reading, copies, as_html=True)
            written[-1] += [TableCell(html, *spans)] * copies
    return table(written)


def is_shown(element: Element, axis: str, styles: Styles) -> bool:
    """`axis` says whether it is a `row` or a `column`."""
    properties = styles.of(element, f"table-{axis}")
    is_flat = points(properties.get(f"style-{_SIZES[axis]}"), default=12) < SMALLEST_POINTS
    grows = is_true(properties.get(f"style-use-optimal-{_SIZES[axis]}"))
    return element.get("table-visibility", "visible") == "visible" and (grows or not is_flat)


def repeats(element: Element, axis: str) -> int:
    count = element.get(f"table-number-{axis}-repeated")
    return max(integer(count), 1) if count else 1


def _rows(parent: Element) -> Iterator[Element]:
    for element in checked(parent):
        if element.tag == "table-table-row":
            yield element
        elif element.tag in _ROW_GROUPS:
            yield from _rows(element)
