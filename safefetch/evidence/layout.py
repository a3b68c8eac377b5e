"""Where a snapshot's code fences and headings are. Found in one pass, and kept as bare offsets."""

import re
from array import array
from bisect import bisect_right
from functools import cached_property

from safefetch.document import Document
from safefetch.neutralise import one_line
from safefetch.plaintext import plain_text

HEADING_LENGTH = 80

_LANDMARK = re.compile(
    r"^(?:(?:[ \t>]|[-*+] |\d{1,9}[.)] ){0,40}+(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)"
    r"|(?P<hashes>#{1,6})[ \t]++(?P<title>\S.*)"
    r"|(?:\A|(?<=\n\n))(?P<underlined>\w.{0,200}+)\n(?P<rule>={3,}+|-{3,}+)$)",
    re.MULTILINE,
)
_SENTENCE = re.compile(r"[.:?!。：]\W{0,3}$|\w\w[.?!] [A-Z]")
_LONGEST_TITLE = 1000
_ENTRY_LENGTH = 40


class Layout:
    def __init__(self, document: Document) -> None:
        self.text = document.markdown
        self.headings = array("I")
        """Where each heading starts."""
        self.levels = bytearray()
        self._fence_edges = array("I")  # start, end, start, end...
        self._anchors = document.anchors
        if document.syntax == "markdown":
            self._scan()

    def _scan(self) -> None:
        open_fence = ""
        for line in _LANDMARK.finditer(self.text):
            fence = line["fence"]
            if open_fence:
                if fence and fence.startswith(open_fence) and not line["info"].strip():
                    open_fence = ""
                    self._fence_edges.append(line.end())
            elif fence:
                open_fence = fence
                self._fence_edges.append(line.start())
            else:
                self.headings.append(line.start())
                self.levels.append(len(line["hashes"]) if line["hashes"] else "=-".index(line["rule"][0]) + 1)
        if open_fence:
            self._fence_edges.append(len(self.text))

    def fence_around(self, index: int) -> tuple[int, int] | None:
        """The start and end of the fenced block that a cut at `index` would split."""
        edges = self._fence_edges
        after = bisect_right(edges, index)
        return (edges[after - 1], edges[after]) if after % 2 and edges[after - 1] < index else None

    def section_at(self, index: int) -> int:
        """The number of the last heading that starts at or before `index`, or -1."""
        return bisect_right(self.headings, index) - 1

    def heading_source(self, number: int) -> str:
        """A heading's Markdown, without the marks that make it one."""
        start = self.headings[number]
        line = self.text[start : start + 1000].partition("\n")[0]
        return line.lstrip("#").strip().rstrip("#") if line.endswith(" #") else line.lstrip("#").strip()

    def heading(self, number: int) -> str:
        """A heading as a short line of plain text."""
        return one_line(plain_text("# " + self.heading_source(number), "markdown"), HEADING_LENGTH)

    @cached_property
    def _entries(self) -> "array[int]":
        """Where the lines start that have an anchor and name something: a signature, an option, a term."""
        starts = array("I")
        for anchor in sorted(set(self._anchors.values())):
            line = self._line(anchor)
            at_line_start = anchor == 0 or self.text[anchor - 1 : anchor] == "\n"
            if at_line_start and line and line[0] not in "#`~|" and not _SENTENCE.search(line):
                starts.append(anchor)
        return starts

    def _line(self, start: int) -> str:
        return self.text[start : start + _LONGEST_TITLE].partition("\n")[0]

    def next_landmark(self, index: int) -> int:
        """Where the next heading or entry after `index` starts, or else the end."""
        later = (
            starts[n]
            for starts in (self.headings, self._entries)
            if (n := bisect_right(starts, index)) < len(starts)
        )
        return min(later, default=len(self.text))

    def _entry_at(self, index: int) -> int | None:
        number, section = bisect_right(self._entries, index) - 1, self.section_at(index)
        if number < 0 or (section >= 0 and self.headings[section] >= self._entries[number]):
            return None
        return self._entries[number]

    def entry_source(self, index: int) -> str:
        entry = self._entry_at(index)
        return "" if entry is None else self._line(entry)

    def place(self, index: int) -> str | None:
        """What stands over the text at `index`: its heading, and its entry if it has one."""
        section, entry = self.section_at(index), self._entry_at(index)
        names = [self.heading(section)] if section >= 0 else []
        if entry is not None and entry < index:
            names.append(one_line(plain_text(self._line(entry), "markdown"), _ENTRY_LENGTH))
        return " > ".join(names) or None
