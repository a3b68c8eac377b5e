"""Cutting a section into the spans that are scored: a few sentences, list items, rows or lines of code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from safefetch.evidence.code_blocks import code_around
from safefetch.evidence.slices import slice_end
from safefetch.evidence.tables import Table, tables_in
from safefetch.text.structure import BlockKind, Role, Structure

_LONGEST_PROSE = 700
_LONGEST_ROW = 2000
_SHORTEST_BLOCK = 100
_USUAL_BLOCK = 200
_SHORTEST_REST = 100
_SHORTEST_SPAN = 50
_MOST_SHORT_SPANS = 5000
_LONGEST_LINK_TEXT = 200

_BORDER = re.compile(r"\n\n+")
_SENTENCE_END = re.compile(
    r"""[.?!](?<=\w\w.|.[)`*"” \]].)["”’)*]{0,3}+(?P<notes>[\[^]\S{1,2000}+)?(?:[ \n](?![a-z])\n*+|\Z)"""
    r"|[。！？]|\n(?= {0,40}+(?:[-|*]|\d{1,6}\.) )"
)
"""A sentence with any footnote marks after it. The end of a list item also counts."""


class Span(NamedTuple):
    start: int
    end: int
    table: Table | None = None
    """Set if the span holds rows."""


def spans(structure: Structure, start: int, stop: int, longest: int) -> Iterator[Span]:
    """The spans of a range, in order. None is longer than `longest`, and none crosses a table's edge."""
    for table in tables_in(structure, start, stop):
        yield from _prose(structure, start, table.start, longest)
        start = max(start, table.start)
        if table.end - table.start <= min(_USUAL_BLOCK, longest):
            yield Span(start, table.end)
            start = table.end
            continue
        if 0 < table.rows_start - start <= longest:
            yield Span(start, table.rows_start)
        else:
            yield from _prose(structure, start, table.rows_start, longest)
        yield from _rows(structure, max(start, table.rows_start), table, min(longest, _LONGEST_ROW))
        start = table.end
    yield from _prose(structure, start, stop, longest)


def _shortest(structure: Structure) -> int:
    """A huge page is cut less finely, which bounds the time and memory that a query takes."""
    return min(max(len(structure.content) // _MOST_SHORT_SPANS, _SHORTEST_SPAN), _USUAL_BLOCK)


def _rows(structure: Structure, start: int, table: Table, longest: int) -> Iterator[Span]:
    """A row is kept whole if it can be, since its first cell says what the others are about."""
    while start < table.end:
        limit = min(start + longest, table.end)
        end = structure.content.find("\n", start + _shortest(structure), limit) + 1
        if not end or end >= table.end - 1:
            end = limit if limit == table.end else slice_end(structure, start, longest)
        yield Span(start, end, table)
        start = end


def _prose(structure: Structure, start: int, stop: int, longest: int) -> Iterator[Span]:
    """A short block is joined to the next (a label and its text), and a long one is split.

    Long prose is scored a few sentences at a time, so that an answer can be returned without the rest of
    its paragraph.
    """
    longest = min(longest, _LONGEST_PROSE)
    while start < stop:
        limit = min(start + longest, stop)
        borders = (
            border.end() for border in _BORDER.finditer(structure.content, start + _SHORTEST_BLOCK, limit)
        )
        end = next((border for border in borders if not code_around(structure, border)), None)
        if end is None and limit == stop:
            end = stop
        text_end, following = _sentence_end(structure, start, end, limit) or (end, end)
        following = following or slice_end(structure, start, longest)
        yield Span(start, text_end or following)
        start = following


def _sentence_end(structure: Structure, start: int, end: int | None, limit: int) -> tuple[int, int] | None:
    """Where a span can end with a sentence, and where the next one then starts.

    Linked footnote marks lie between the two. Their targets can be longer than the sentence.
    """
    for found in _SENTENCE_END.finditer(structure.content, start + _shortest(structure), end or limit):
        cut = found.end()
        is_due = cut >= start + _USUAL_BLOCK and (not end or cut <= end - _SHORTEST_REST)
        has_notes = found["notes"] and Role.TARGET in structure.roles[found.start("notes") : cut]
        if (
            (is_due or has_notes)
            and (end or cut < limit)
            and _is_between_sentences(structure, found.start(), cut)
        ):
            return found.start("notes") if has_notes else cut, cut
    return None


def _is_between_sentences(structure: Structure, mark: int, cut: int) -> bool:
    block, roles = structure.block_at(mark), structure.roles
    if (block and block.kind is BlockKind.CODE) or (roles and roles[mark] in (Role.TARGET, Role.LABEL)):
        return False
    # A link's text may hold a full stop. No markup then opens the link between the cut and its target.
    target = roles.find(Role.TARGET, cut, cut + _LONGEST_LINK_TEXT)
    return target < 0 or Role.MARKUP in roles[cut:target].rstrip(bytes([Role.MARKUP]))
