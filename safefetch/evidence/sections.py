"""Finding the heading, and in a reference manual the entry, that each part of a page belongs to.

An entry is a line that has an anchor and is not a sentence, such as a function's signature, an option or a
glossary term.
"""

import re
from bisect import bisect_right

from safefetch.evidence.headings import LONGEST_TITLE, heading_block, heading_title, section_at
from safefetch.evidence.tables import table_at
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import HEADING_LENGTH, Document
from safefetch.text.neutralise import one_line
from safefetch.text.structure import WORDS, BlockKind

_ENTRY_LENGTH = 40
_NOTE_MARKS = r"(?:\^?\[[\w ]{1,20}\]|\^\d{1,4}){0,8}+"
_PROSE = re.compile(rf"[.:?!。：][\"”]{{0,3}}{_NOTE_MARKS}$|[^\W\d]{{2}}[.?!]{_NOTE_MARKS} [A-Z]")
_MAY_BE_ENTRIES = (BlockKind.PARAGRAPH, BlockKind.LIST_ITEM, BlockKind.VERBATIM)


class Sections:
    def __init__(self, document: Document) -> None:
        self.structure = document.structure
        self.page_title = document.title or ""
        self._entries = [start for start in sorted(set(document.anchors.values())) if self._is_entry(start)]

    def _is_entry(self, start: int) -> bool:
        checkpoint()
        block = self.structure.block_at(start)
        begins_line = start == 0 or self.structure.content[start - 1 : start] == "\n"
        if not (block and begins_line and block.kind in _MAY_BE_ENTRIES):
            return False
        line = self._line(start)
        # A caption names only its table, and not all that follows.
        return bool(line) and not _PROSE.search(line) and not table_at(self.structure, start)

    def _line(self, start: int) -> str:
        """The plain text of the line that begins at `start`, or of as much of it as a title could need."""
        end = self.structure.content.find("\n", start, start + LONGEST_TITLE)
        return self.structure.text(start, end if end >= 0 else start + LONGEST_TITLE)

    def end(self, index: int) -> int:
        """Where the next heading or entry after `index` starts, or else where the page ends."""
        end = len(self.structure.content)
        for starts in (self.structure.section_starts, self._entries):
            following = bisect_right(starts, index)
            if following < len(starts):
                end = min(end, starts[following])
        return end

    def titles(self, index: int) -> tuple[str, str]:
        """The words of the heading and of the entry over `index`. Either may be empty."""
        structure = self.structure
        section, entry = section_at(structure, index), bisect_right(self._entries, index) - 1
        heading = structure.text(*heading_block(structure, section)[1:], WORDS) if section >= 0 else ""
        if entry < 0 or section_at(structure, self._entries[entry]) != section:
            return heading, ""
        # A signature's parameters are not what the entry is about.
        return heading, self._line(self._entries[entry]).partition("(")[0]

    def name(self, index: int) -> str | None:
        """A short name for the place, such as `Basic usage > json.dumps`."""
        section, entry = section_at(self.structure, index), self.titles(index)[1]
        names = [heading_title(self.structure, section)] if section >= 0 else []
        if entry and entry not in self._line(index):
            names.append(one_line(entry, _ENTRY_LENGTH))
        if caption := self._caption(index):
            names.append(one_line(caption, HEADING_LENGTH))
        return " > ".join(names) or None

    def _caption(self, index: int) -> str:
        """The caption of the table at `index`, unless it starts there or is only a sentence that leads in."""
        table = table_at(self.structure, index)
        if not (table and table.caption) or table.caption.start == index:
            return ""
        line = self._line(table.caption.start)
        return "" if table.caption.kind is BlockKind.PARAGRAPH and line.endswith(":") else line
