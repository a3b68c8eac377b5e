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
        self._emptied: set[int] = set()
        self._replaced: set[int] = set()
        self._added: dict[int, list[NewRow]] = {}
        self._tags: dict[int, str] = {}
        self._marks: dict[int, Marks] = {}
        self._adopted: dict[int, int] = {}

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

    def apply(self, keep: Numbers | None = None) -> PageTable:
        """The new table. With `keep`, it has only the old rows which that marks."""
        old = self.table
        if not (self.dropped or self._added or self._tags or self._marks or self._adopted):
            return old if keep is None else old.only(keep)
        kept = ~old.inside([*self.dropped, *(child for row in self._emptied for child in old.children(row))])
        if keep is not None:
            kept &= keep
        added = {row: rows for row, rows in self._added.items() if kept[row]}
        # Each old row is copied once for itself, and once for each new row that follows it.
        copies = kept.astype(np.int64)
        copies[list(added)] = [len(rows) + (row not in self._replaced) for row, rows in added.items()]
        new = old.rearranged(np.repeat(np.arange(len(old)), copies), copies)
        start: list[int] = [0, *copies.cumsum().tolist()]

        code_of = {tag: code for code, tag in enumerate(old.tag_names)}
        for row, tag in self._tags.items():
            if kept[row]:
                new.tag_codes[start[row]] = code_of.setdefault(tag, len(code_of))
        new.marks.update({start[row]: marks for row, marks in self._marks.items() if kept[row]})
        for row, rows in checked(added.items()):
            for place, (tag, text, holds, marks, element) in enumerate(rows, start[row + 1] - len(rows)):
                new.tag_codes[place] = code_of.setdefault(tag, len(code_of))
                new.texts[place], new.elements[place], new.origins[place] = text, element, -1
                if holds != REST:
                    new.ends[place] = place + 1 + holds
                if marks is UNMARKED:
                    new.marks.pop(place, None)
                else:
                    new.marks[place] = marks
        for row, sibling in self._adopted.items():
            if kept[row]:
                new.ends[start[row]] = start[old.end[sibling]]
        return replace(new, tag_names=tuple(code_of))
