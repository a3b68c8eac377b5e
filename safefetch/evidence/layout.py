"""Where a snapshot's code fences and headings are. Found in one pass, and kept as bare offsets."""

import re
from array import array
from bisect import bisect_right

from safefetch.text.document import Document
from safefetch.text.neutralise import one_line
from safefetch.text.plaintext import plain_text

HEADING_LENGTH = 80

_LANDMARK = re.compile(
    r"^(?:(?:[ \t>]|[-*+] |\d{1,9}[.)] ){0,40}+(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)"
    r"|(?P<hashes>#{1,6})[ \t]++(?P<title>\S.*)"
    r"|(?:\A|(?<=\n\n))(?P<underlined>\w.{0,200}+)\n(?P<rule>={3,}+|-{3,}+)$)",
    re.MULTILINE,
)
_FENCE_MARKS = re.compile(r"`{3,}|~{3,}")
_LONGEST_TITLE = 1000


class Layout:
    def __init__(self, document: Document) -> None:
        self.text = document.markdown
        self.headings = array("I")
        """Where each heading starts."""
        self.levels = bytearray()
        self._fence_edges = array("I")  # start, end, start, end...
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

    def last_fence_border(self, limit: int) -> int:
        """The last start, by `limit`, of a fenced block or of text right under one. Else 0."""
        edges = self._fence_edges
        count = bisect_right(edges, limit)
        if count and count % 2 == 0:
            below = edges[count - 1] + 1
            return below if below <= limit and not self.text.startswith("\n", below) else edges[count - 2]
        return edges[count - 1] if count else 0

    def fence_marks(self, index: int) -> str:
        """The backticks or tildes that reopen or close the fenced block that a cut at `index` splits."""
        fence = self.fence_around(index)
        marks = fence and _FENCE_MARKS.search(self.line(fence[0]))
        return marks[0] if marks else ""

    def section_at(self, index: int) -> int:
        """The number of the last heading that starts at or before `index`, or -1."""
        return bisect_right(self.headings, index) - 1

    def line(self, start: int) -> str:
        """The line that begins at `start`, or as much of it as a title could need."""
        return self.text[start : start + _LONGEST_TITLE].partition("\n")[0]

    def heading_source(self, number: int) -> str:
        """A heading's Markdown, without the marks that make it one."""
        title = self.line(self.headings[number]).lstrip("#").strip()
        unclosed = title.rstrip("#")
        return unclosed.rstrip() if unclosed.endswith(" ") else title

    def heading(self, number: int) -> str:
        """A heading as a short line of plain text."""
        return plain_title(self.heading_source(number), HEADING_LENGTH)


def plain_title(source: str, limit: int) -> str:
    # Read as a heading, so that a leading "1." is not taken for a list's marker.
    return one_line(plain_text(f"# {source}", "markdown"), limit)
