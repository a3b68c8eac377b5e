"""A Word table, with the looks that its style gives to each of its parts (ECMA-376, 17.4 and 17.7.6)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import TableCell, table
from safefetch.extraction.formats.office.ink import SMALLEST_POINTS, painted
from safefetch.extraction.formats.office.markup import (
    TWIP,
    child,
    children,
    hexadecimal,
    integer,
    is_true,
    points,
    text_of,
)
from safefetch.extraction.formats.office.word.looks import Looks, Surroundings
from safefetch.extraction.formats.office.word.styles import Properties, Styles, is_on, overlaid, value
from safefetch.text.hidden import Hidden

_REGION_BITS = {
    "firstRow": 0x20,
    "lastRow": 0x40,
    "firstColumn": 0x80,
    "lastColumn": 0x100,
    "noHBand": 0x200,
    "noVBand": 0x400,
}


def table_html(
    element: Element,
    around: Surroundings,
    styles: Styles,
    looks: Looks,
    hidden: Hidden,
    read_cell: Callable[[Element, Surroundings], str],
) -> str:
    style_id = styles.in_force("table", child(element, "w-tblPr", "w-tblStyle"))
    properties = overlaid(styles.properties(style_id, "w-tblPr"), child(element, "w-tblPr"))
    behind = painted(looks.shading(properties), around.behind)
    switched_on = _switched_on(child(element, "w-tblPr", "w-tblLook"))
    rows = list(_unwrapped(element, "w-tr"))
    written: list[list[TableCell]] = []
    above: dict[int, tuple[list[TableCell], int]] = {}
    """For each column, where the cell is that a later row may continue."""
    for down, row in enumerate(rows):
        settings = overlaid(child(row, "w-trPr"))
        if not _has_room(settings):
            hidden.add(text_of(row, "w-t", "w-delText"))
            continue
        cells, column = (
            list(_unwrapped(row, "w-tc")),
            max(0, min(integer(value(settings, "w-gridBefore")), 63)),
        )
        line = [TableCell("")] * column
        for across, cell in enumerate(cells):
            own = overlaid(child(cell, "w-tcPr"))
            width = max(integer(value(own, "w-gridSpan")), 1)
            if _continues(own, "w-vMerge") and column in above:
                hidden.add(text_of(cell, "w-t"))
                upper, place = above[column]
                upper[place] = upper[place]._replace(rows=upper[place].rows + 1)
            elif (_continues(own, "w-hMerge") and across) or "w-cellDel" in own:
                hidden.add(text_of(cell, "w-t"))
                line.append(TableCell("", width))
            else:
                regions = _regions(switched_on, down, len(rows), across, len(cells))
                shaded = overlaid(*(styles.properties(style_id, "w-tcPr", region) for region in regions), own)
                look = overlaid(*(styles.properties(style_id, "w-rPr", region) for region in regions))
                inside = replace(around, behind=painted(looks.shading(shaded), behind), table_look=look)
                above.pop(column, None)
                if "w-vMerge" in own:
                    above[column] = line, len(line)
                line.append(TableCell(read_cell(cell, inside), width))
            column += width
        written.append(line)
    return table(written)


def _unwrapped(parent: Element, tag: str) -> Iterator[Element]:
    for element in children(parent):
        if element.tag == tag:
            yield element
        elif element.tag in ("w-sdt", "w-sdtContent", "w-customXml"):
            yield from _unwrapped(element, tag)


def _has_room(row: Properties) -> bool:
    is_exact = value(row, "w-trHeight", "w-hRule") == "exact"
    is_flat = is_exact and 0 < points(value(row, "w-trHeight"), TWIP) < SMALLEST_POINTS
    return not (is_flat or is_on(row, "w-hidden") or "w-del" in row)


def _continues(cell: Properties, tag: str) -> bool:
    return tag in cell and value(cell, tag) != "restart"


def _switched_on(look: Element) -> set[str]:
    """Older files have only the bits."""
    bits = hexadecimal(look.get("w-val"), _REGION_BITS["firstRow"])
    return {
        name
        for name, bit in _REGION_BITS.items()
        if is_true(look.get(f"w-{name}", "1" if bits & bit else "0"))
    }


def _regions(switched_on: set[str], down: int, rows: int, across: int, columns: int) -> list[str | None]:
    """The parts of its table that a cell belongs to. Later ones win."""
    row = "firstRow" if down == 0 else "lastRow" if down == rows - 1 else ""
    column = "firstColumn" if across == 0 else "lastColumn" if across == columns - 1 else ""
    row, column = (name if name in switched_on else "" for name in (row, column))
    regions: list[str | None] = [None]
    if "noVBand" not in switched_on and not column:
        regions.append(f"band{(across - ('firstColumn' in switched_on)) % 2 + 1}Vert")
    if "noHBand" not in switched_on and not row:
        regions.append(f"band{(down - ('firstRow' in switched_on)) % 2 + 1}Horz")
    corner = f"{'s' if down else 'n'}{'e' if across else 'w'}Cell" if row and column else ""
    return [*regions, *filter(None, (column.removesuffix("umn"), row, corner))]
