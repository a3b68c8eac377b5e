"""A table on a slide."""

from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow, TableCell, table
from safefetch.extraction.formats.office.ink import EITHER, UNKNOWN, Fill, painted
from safefetch.extraction.formats.office.markup import NOTHING, child, integer, is_true, text_of
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.shape_text import ShapeText, everywhere
from safefetch.extraction.formats.office.theme import Theme
from safefetch.extraction.loops import checked


def table_html(
    element: Element,
    reading: Reading,
    part: Part,
    theme: Theme,
    styles: dict[str | None, Element],
    behind: Fill,
) -> str:
    properties, rows = child(element, "a-tblPr"), element.findall("a-tr")
    style_id = child(properties, "a-tableStyleId").text
    style = styles.get(style_id, NOTHING)

    def backdrop(cell: Element, roles: list[str]) -> Fill:
        fill = theme.fill(child(cell, "a-tcPr"), part)
        if fill is None and style is NOTHING:
            # The program has the style built in. Those give strong colours to the header and the edges.
            fill = UNKNOWN if style_id and len(roles) > 2 else ()
        for look in (child(style, f"a-{role}", "a-tcStyle") for role in roles):
            if fill is None:
                fill = theme.fill(child(look, "a-fill"), part)
            if fill is None:
                fill = theme.referenced(child(look, "a-fillRef"))
        under = painted(theme.referenced(child(style, "a-tblBg", "a-fillRef")) or (), behind)
        return painted(fill or (), under) if behind else ()

    written = []
    for down, row in enumerate(checked(rows)):
        cells, own = [], row.findall("a-tc")
        for across, cell in enumerate(own):
            if is_true(cell.get("hMerge")) or is_true(cell.get("vMerge")):
                reading.hidden.add(text_of(cell, "a-t"))
                continue
            edges = {
                "firstRow": down == 0,
                "lastRow": row is rows[-1],
                "firstCol": across == 0,
                "lastCol": cell is own[-1],
            }
            roles = [role for role, is_there in edges.items() if is_there and is_true(properties.get(role))]
            roles += f"band{(down - is_true(properties.get('firstRow'))) % 2 + 1}H", "wholeTbl"
            text = ShapeText(
                reading, part, theme, child(cell, "a-txBody"), (), EITHER if style_id else theme.named("tx1")
            )
            flow = Flow()
            text.write(flow, everywhere(backdrop(cell, roles)))
            cells.append(
                TableCell(flow.html(), integer(cell.get("gridSpan"), 1), integer(cell.get("rowSpan"), 1))
            )
        written.append(cells)
    return table(written)
