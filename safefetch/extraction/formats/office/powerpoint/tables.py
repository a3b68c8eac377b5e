"""A table on a slide, with the fills and colours that its style gives to each of its parts."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from xml.etree.ElementTree import Element

from safefetch.extraction.css.colours import TRANSPARENT
from safefetch.extraction.formats.flow import Flow, TableCell, table
from safefetch.extraction.formats.office.ink import EITHER, UNKNOWN, Fill, extremes, painted
from safefetch.extraction.formats.office.markup import EMU, NOTHING, child, integer, is_true, points, text_of
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.scene import Box
from safefetch.extraction.formats.office.shape_text import ShapeText, everywhere
from safefetch.extraction.formats.office.theme import Theme

_USUAL_STYLE = "{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}"
"""It has white text on the first accent at the table's edges, and dark text on a pale fill elsewhere."""
_EDGES = ("firstRow", "lastRow", "firstCol", "lastCol")
_SHORTEST_ROW = 12.0  # points. A row grows to hold its text.


@dataclass
class SlideTable:
    element: Element
    reading: Reading
    part: Part
    theme: Theme
    styles: dict[str | None, Element]

    def __post_init__(self) -> None:
        self._properties = child(self.element, "a-tblPr")
        self._style_id = child(self._properties, "a-tableStyleId").text
        self._style = self.styles.get(self._style_id, NOTHING)

    def html(self, frame: Box, behind: Callable[[Box], Fill]) -> str:
        rows = self.element.findall("a-tr")
        widths = [points(column.get("w"), EMU) for column in child(self.element, "a-tblGrid")]
        heights = [max(points(row.get("h"), EMU), _SHORTEST_ROW) for row in rows]
        lefts, tops = (
            list(accumulate(widths, initial=frame.left)),
            list(accumulate(heights, initial=frame.top)),
        )
        written: list[list[TableCell]] = [[] for _ in rows]
        for down, row in enumerate(rows):
            cells = row.findall("a-tc")
            for across, cell in enumerate(cells):
                if is_true(cell.get("hMerge")) or is_true(cell.get("vMerge")) or across >= len(widths):
                    self.reading.hidden.add(text_of(cell, "a-t"))
                    continue
                columns, depth = (max(integer(cell.get(name)), 1) for name in ("gridSpan", "rowSpan"))
                right, bottom = lefts[min(across + columns, len(widths))], tops[min(down + depth, len(rows))]
                place = Box(lefts[across], tops[down], right - lefts[across], bottom - tops[down])
                at_edges = (down == 0, row is rows[-1], across == 0, cell is cells[-1])
                html = (
                    self._cell(cell, self._roles(down, at_edges), behind(place))
                    if text_of(cell).strip()
                    else ""
                )
                written[down].append(TableCell(html, columns, depth))
        return table(written)

    def fill(self) -> Fill:
        """The colours of all its cells, for a text that lies on the table or under it."""
        rows, fills = self.element.findall("a-tr"), set()
        for down, row in enumerate(rows):
            cells = row.findall("a-tc")
            for across, cell in enumerate(cells):
                roles = self._roles(down, (down == 0, row is rows[-1], across == 0, cell is cells[-1]))
                fills.add(self._look(cell, roles)[1])
        colours = [colour for fill in fills for colour in fill or (TRANSPARENT,)]
        return (*extremes(colours), *(colour for colour in colours if colour[3] < 1))[:3]

    def _look(self, cell: Element, roles: list[str]) -> tuple[Fill, Fill]:
        """A cell's ink and fill."""
        ink, fill = self._built_in(roles[0] in _EDGES) if self._style is NOTHING else self._styled(roles)
        own = self.theme.fill(child(cell, "a-tcPr"), self.part)
        return ink, fill if own is None else own

    def _roles(self, down: int, at_edges: tuple[bool, ...]) -> list[str]:
        """The parts of its table that a cell belongs to. Earlier ones win."""
        switches = self._properties
        edges = [
            edge
            for edge, is_there in zip(_EDGES, at_edges, strict=True)
            if is_there and is_true(switches.get(edge))
        ]
        band = f"band{(down - is_true(switches.get('firstRow'))) % 2 + 1}H"
        return [*edges, *([band] if is_true(switches.get("bandRow")) else []), "wholeTbl"]

    def _cell(self, cell: Element, roles: list[str], behind: Fill) -> str:
        ink, fill = self._look(cell, roles)
        if behind:
            behind = painted(self.theme.referenced(child(self._style, "a-tblBg", "a-fillRef")) or (), behind)
            behind = painted(fill, behind)
        flow, body = Flow(), child(cell, "a-txBody")
        ShapeText(self.reading, self.part, self.theme, body, (), ink).write(flow, everywhere(behind))
        return flow.html()

    def _styled(self, roles: list[str]) -> tuple[Fill, Fill]:
        theme, looks = self.theme, [child(self._style, f"a-{role}") for role in roles]
        inks = (theme.colour(child(look, "a-tcTxStyle")) for look in looks)
        cells = [child(look, "a-tcStyle") for look in looks]
        fills = (theme.shape_fill(child(cell, "a-fill"), cell, self.part) for cell in cells)
        return next(filter(None, inks), theme.named("tx1")), next((x for x in fills if x is not None), ())

    def _built_in(self, is_at_edge: bool) -> tuple[Fill, Fill]:
        """The file only names its style, which the program has built in."""
        named = self.theme.named
        if not self._style_id:
            return named("tx1"), ()
        if self._style_id.upper() == _USUAL_STYLE:
            return (named("lt1"), named("accent1")) if is_at_edge else (named("dk1"), named("lt1"))
        return EITHER, UNKNOWN if is_at_edge and not self.reading.strict else ()
