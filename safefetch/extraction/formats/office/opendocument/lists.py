"""The labels of OpenDocument's list items and numbered headings (ODF 1.3, part 3, 5.3 and 16.32)."""

from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import BULLET
from safefetch.extraction.formats.office.counters import LONGEST_LABEL, Counters, spelled
from safefetch.extraction.formats.office.markup import NOTHING, integer

_MOST_LEVELS = 10


class Numbered:
    """One list, with those that continue it."""

    def __init__(self, style: Element) -> None:
        self.style = style
        self._levels = {integer(each.get("text-level")) - 1: each for each in style[:_MOST_LEVELS]}
        self._counters = Counters()

    def next_label(self, depth: int, start: str | None = None) -> str | None:
        """None if this level has neither numbers nor bullets."""
        level = self._levels.get(depth, NOTHING)
        if start is not None:
            self._counters.restart(depth)
        self._counters.advance(depth, lambda at: integer(start if at == depth else None, self._start_of(at)))
        if level.get("style-num-format") is None:
            return BULLET
        if not level.get("style-num-format"):
            return None
        shown = range(max(depth + 1 - integer(level.get("text-display-levels"), 1), 0), depth + 1)
        counts = ".".join(
            spelled(
                self._counters.counts.get(at, 1), self._levels.get(at, level).get("style-num-format", "1")
            )
            for at in shown
        )
        return f"{level.get('style-num-prefix', '')}{counts}{level.get('style-num-suffix', '')}"[
            :LONGEST_LABEL
        ].strip()

    def _start_of(self, depth: int) -> int:
        return integer(self._levels.get(depth, NOTHING).get("text-start-value"), 1)
