"""Writes a sheet's cells as tables, whichever program made it.

A sheet may have a million cells, which would take a gigabyte as a tree of HTML. So its Markdown is written
directly, by the same parts that write a page's.
"""

import re
from collections.abc import Iterator
from html import escape

from safefetch.errors import FetchError
from safefetch.extraction.formats.flow import TableCell, heading, table
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.office.spans import Span, html_of, text_in
from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.markdown.inline import Inline, plain_block
from safefetch.extraction.html.markdown.output import Output
from safefetch.extraction.html.markdown.tables import header_line, row_line
from safefetch.extraction.loops import checked
from safefetch.text.document import Document, with_structure
from safefetch.text.structure import BlockKind


class Figure(str):
    """A number or a date, as it is shown."""

    __slots__ = ()


Content = str | list[Span]
"""Only a cell with a link needs spans."""
Row = dict[int, Content]
Rows = dict[int, Row]
"""By their numbers, in order. Empty cells are left out, so a cell far out costs no more than another."""

MAX_SHEETS = 1000
MAX_CELLS = 2_000_000
MAX_CELLS_AS_HTML = 200_000
_LONGEST_NAME = 100
_NEEDS_NO_ESCAPE = re.compile(r"[-+($€£¥]{0,3}[0-9][-0-9.,:/%E+]*\)?")


def check_sheets(count: int) -> None:
    if count > MAX_SHEETS:
        raise FetchError("too_large", f"The workbook has more than {MAX_SHEETS:,} sheets.")


def count_cells(reading: Reading, count: int, *, as_html: bool = False) -> None:
    reading.cells += count
    most = MAX_CELLS_AS_HTML if as_html or reading.options.mode == "html" else MAX_CELLS
    if reading.cells > most:
        raise FetchError("too_large", f"The file has more than {most:,} cells.")


def text_of_cell(content: Content) -> str:
    return content if isinstance(content, str) else text_in(content)


def write_sheet(reading: Reading, name: str, rows: Rows) -> None:
    reading.write(heading(2, escape(name[:_LONGEST_NAME].strip() or "Sheet")))
    grids = (_grid(block, reading) for block in _blocks(rows))
    if reading.options.mode == "html":
        reading.write("".join(map(_html, grids)))
    else:
        reading.parts.append(_markdown(grids, reading))


def _blocks(rows: Rows) -> Iterator[list[Row]]:
    """Each table, and each cell that stands alone above one or below it.

    A blank row ends a table only if what follows has a header or columns of its own, since a statement of
    accounts leaves blank rows between its sections.
    """
    block: list[Row] = []
    loose: list[Row] = []
    columns: set[int] = set()
    last, follows_gap = 0, False
    for number, row in checked(rows.items()):
        if not row:
            continue
        is_next, last = number == last + 1, number
        follows_gap |= not is_next
        is_total = bool(block) and columns.issuperset(row) and all(map(_is_figure, row.values()))
        if len(row) == 1 and (follows_gap or not block) and not is_total:
            loose.append(row)
            continue
        if follows_gap and block and not (columns.issuperset(row) and _goes_on(block, row)):
            yield block
            block, columns = [], set()
        if block:
            block += loose
            columns.update(*loose)
        else:
            # A header may have a blank corner and one name.
            if loose and is_next and min(row) < min(loose[-1]) and len(row) == 2:
                block.append(loose.pop())
                columns.update(*block)
            yield from ([each] for each in loose)
        block.append(row)
        columns.update(row)
        loose, follows_gap = [], False
    if block:
        yield block
    yield from ([each] for each in loose)


def _goes_on(block: list[Row], row: Row) -> bool:
    """Whether a row after a gap is more of the same table: a header has words or years over figures."""
    if len(block) == 1:
        return True
    figures = {column: content for column, content in row.items() if _is_figure(content)}
    if len(figures) > 1 and _are_years(figures):
        return False
    return bool(figures) or not any(_is_figure(cell) for above in block[-3:] for cell in above.values())


def _is_figure(content: Content) -> bool:
    return isinstance(content, Figure)


def _grid(block: list[Row], reading: Reading) -> Iterator[list[Content]]:
    """The rows, without the columns that are empty in all of them. Figures alone are no header."""
    columns = sorted(set().union(*block))
    reading.spend(len(columns) * len(block))
    if (
        len(block) > 1
        and all(map(_is_figure, block[0].values()))
        and len(block[0]) == len(columns)
        and not _are_years(block[0])
    ):
        yield [""] * len(columns)
    for row in checked(block):
        yield [row.get(column, "") for column in columns]


def _are_years(row: Row) -> bool:
    return all(len(content) == 4 and content[:2] in ("19", "20") for content in row.values())


def _html(grid: Iterator[list[Content]]) -> str:
    return table([TableCell(html_of([Span(x)] if isinstance(x, str) else x)) for x in row] for row in grid)


def _markdown(grids: Iterator[Iterator[list[Content]]], reading: Reading) -> Document:
    limit = OutputLimit(reading.options.limits.characters)
    links = Links(reading.options.url, limit.link_targets)
    output, inline = Output(Anchors(), limit), Inline(links)

    def written(content: Content, *, paragraph: bool = False) -> str:
        if isinstance(content, str):
            if not paragraph and (
                not content or _NEEDS_NO_ESCAPE.fullmatch(content) or plain_block(content) == content
            ):
                return content
            inline.add_text(content)
        for span in content if isinstance(content, list) else ():
            url = links.resolve(span.url)
            inline.style = (url,) if url else ()
            inline.add_text(span.text)
            inline.style = ()
        return inline.take(paragraph=paragraph)

    for grid in grids:
        first = next(grid)
        if len(first) == 1:
            if text := written(first[0], paragraph=True):
                output.add(text, BlockKind.PARAGRAPH)
            continue
        output.add(header_line([written(cell) for cell in first], len(first)), BlockKind.TABLE_HEADER)
        for row in grid:
            output.add(
                row_line([written(cell) for cell in row], len(row)), BlockKind.TABLE_ROW, continues=True
            )
    structure = output.finish()
    return with_structure(Document(structure.content, links=links.written()), structure)
