"""What stands over each part of a page: a heading, and in reference manuals an entry.

An entry is a line that has an anchor and is no sentence: a function's signature, an option, a term.
"""

import re
from bisect import bisect_right

from safefetch.evidence.layout import Layout, plain_title
from safefetch.text.document import Document

_ENTRY_LENGTH = 40
_PROSE = re.compile(r"[.:?!。：][*_`\"”]{0,3}$|\w\w[.?!] [A-Z]")
_OTHER_BLOCKS = ("#", "|", "```", "~~~")


class Sections:
    def __init__(self, document: Document, layout: Layout) -> None:
        self.layout = layout
        self._entries = [start for start in sorted(set(document.anchors.values())) if self._is_entry(start)]

    def _is_entry(self, start: int) -> bool:
        line = self.layout.line(start)
        begins_line = start == 0 or self.layout.text[start - 1 : start] == "\n"
        return begins_line and bool(line) and not line.startswith(_OTHER_BLOCKS) and not _PROSE.search(line)

    def end(self, index: int) -> int:
        """Where the next heading or entry after `index` starts, or else where the page ends."""
        end = len(self.layout.text)
        for starts in (self.layout.headings, self._entries):
            following = bisect_right(starts, index)
            if following < len(starts):
                end = min(end, starts[following])
        return end

    def titles(self, index: int) -> tuple[str, str]:
        """The Markdown of the heading and of the entry over `index`. Either may be empty."""
        section, entry = self.layout.section_at(index), bisect_right(self._entries, index) - 1
        heading = self.layout.heading_source(section) if section >= 0 else ""
        if entry < 0 or self.layout.section_at(self._entries[entry]) != section:
            return heading, ""
        # A signature's parameters are not what the entry is about.
        return heading, self.layout.line(self._entries[entry]).partition("(")[0].strip("*`")

    def name(self, index: int) -> str | None:
        """A short name for the place, such as `Basic usage > json.dumps`."""
        section, entry = self.layout.section_at(index), self.titles(index)[1]
        names = [self.layout.heading(section)] if section >= 0 else []
        if entry and entry not in self.layout.line(index):
            names.append(plain_title(entry, _ENTRY_LENGTH))
        return " > ".join(names) or None
