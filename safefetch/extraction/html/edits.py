"""Changes that a stage asks for, and the new table that results.

A stage reads one table, whose row numbers stay valid while it works, and notes here which rows are to be
left out, renamed, marked or given other content. `apply` then makes the next table in one pass. Neither the
old table nor the parsed tree is changed.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from turbohtml import Element

from safefetch.extraction.html.table import NO_ATTRIBUTES, TEXT, UNMARKED, Marks, Numbers, PageTable
from safefetch.extraction.loops import checked

REST = -1
"""The `holds` of a new row that takes in all the rest of its parent's content."""


class NewRow(NamedTuple):
    tag: str
    text: str = ""
    holds: int = 0
    """How many of the new rows that follow lie inside this one."""
    marks: Marks = UNMARKED
    element: Element = NO_ATTRIBUTES


def text_row(text: str) -> NewRow:
    return NewRow(TEXT, text)


class Edits:
    def __init__(self, table: PageTable) -> None:
        self.table = table
        self.dropped: set[int] = set()
        """Rows to leave out, with all that is in them."""
        self.unwrapped: set[int] = set()
        """Elements to replace with what they hold."""
        self._emptied: set[int] = set()
        self._replaced: set[int] = set()
        self._added: dict[int, list[NewRow]] = {}
        self._tags: dict[int, str] = {}
        self._marks: dict[int, Marks] = {}
        self._adopted: dict[int, int] = {}
        self._before: dict[int, list[tuple[NewRow, int]]] = {}
        """The new rows that precede a row, each with the last old row that it takes in, or else 0."""

    def rename(self, row: int, tag: str) -> None:
        self._tags[row] = tag

    def mark(self, row: int, **marks: Any) -> None:
        self._marks[row] = self._marks.get(row, self.table.marks_of(row))._replace(**marks)

    def prepend(self, row: int, *rows: NewRow) -> None:
        """Put new rows before all that an element holds, and after any that were put there earlier."""
        self._added.setdefault(row, []).extend(rows)

    def fill(self, row: int, *rows: NewRow) -> None:
        """Put new rows in the place of all that an element holds."""
        self._emptied.add(row)
        self._added[row] = list(rows)

    def substitute(self, row: int, *rows: NewRow) -> None:
        """Put new rows in the place of a row and all that it holds."""
        self.fill(row, *rows)
        self._replaced.add(row)

    def adopt(self, row: int, sibling: int) -> None:
        """Let an element take in its later siblings, up to and including this one."""
        self._adopted[row] = sibling

    def insert_before(self, row: int, *rows: NewRow) -> None:
        """Put new rows before a row, and after any that were put there earlier."""
        self._before.setdefault(row, []).extend((new_row, 0) for new_row in rows)

    def wrap(self, first: int, last: int, wrapper: NewRow, *rows: NewRow) -> None:
        """Put a new element around a run of siblings, with `rows` before them. Wrap from the outside in."""
        self._before.setdefault(first, []).append((wrapper, last))
        self.insert_before(first, *rows)

    def apply(self, keep: Numbers | None = None) -> PageTable:
        """The new table. With `keep`, it has only the old rows which that marks."""
        old = self.table
        changes = (
            self.dropped,
            self.unwrapped,
            self._added,
            self._tags,
            self._marks,
            self._adopted,
            self._before,
        )
        if not any(changes):
            return old if keep is None else old.only(keep)
        kept = ~old.inside([*self.dropped, *(child for row in self._emptied for child in old.children(row))])
        kept[list(self.unwrapped)] = False
        if keep is not None:
            kept &= keep
        added = {row: rows for row, rows in self._added.items() if kept[row]}
        before = {row: rows for row, rows in self._before.items() if kept[row]}
        # Each old row is copied once for itself, and once for each new row that precedes or follows it.
        copies = kept.astype(np.int64)
        copies[list(added)] = [len(rows) + (row not in self._replaced) for row, rows in added.items()]
        for row, preceding in before.items():
            copies[row] += len(preceding)
        new = old.rearranged(np.repeat(np.arange(len(old)), copies), copies)
        start = np.concatenate(([0], copies.cumsum())).data
        code_of = {tag: code for code, tag in enumerate(old.tag_names)}

        def own_place(row: int) -> int:
            return start[row] + len(before.get(row, ()))

        def put(place: int, row: NewRow) -> None:
            new.tag_codes[place] = code_of.setdefault(row.tag, len(code_of))
            new.texts[place], new.elements[place], new.origins[place] = row.text, row.element, -1
            if row.holds != REST:
                new.ends[place] = place + 1 + row.holds
            if row.marks is UNMARKED:
                new.marks.pop(place, None)
            else:
                new.marks[place] = row.marks

        for row, preceding in checked(before.items()):
            if row in old.marks:
                new.marks[own_place(row)] = old.marks[row]
            for place, (new_row, last) in enumerate(preceding, start[row]):
                put(place, new_row)
                if last:
                    new.ends[place] = start[old.end[last]]
        for row, tag in self._tags.items():
            if kept[row]:
                new.tag_codes[own_place(row)] = code_of.setdefault(tag, len(code_of))
        new.marks.update({own_place(row): marks for row, marks in self._marks.items() if kept[row]})
        for row, rows in checked(added.items()):
            for place, new_row in enumerate(rows, start[row + 1] - len(rows)):
                put(place, new_row)
        for row, sibling in self._adopted.items():
            if kept[row]:
                new.ends[own_place(row)] = start[old.end[sibling]]
        return replace(new, tag_names=tuple(code_of))
