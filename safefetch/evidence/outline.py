"""A short table of contents, so that a reader can jump instead of paging."""

from array import array
from dataclasses import dataclass

from safefetch.evidence.layout import Layout

FEWEST_ENTRIES = 8
MOST_ENTRIES = 24
_SLICE_CHARACTERS_PER_ENTRY = 250


@dataclass(frozen=True)
class Heading:
    start_index: int
    level: int
    title: str


def outline(layout: Layout, max_length: int) -> tuple[Heading, ...]:
    """The highest levels of headings that fit. A caller who asks for little gets a shorter outline."""
    size = min(max(max_length // _SLICE_CHARACTERS_PER_ENTRY, FEWEST_ENTRIES), MOST_ENTRIES)
    chosen: list[int] = []
    for level in sorted(set(layout.levels)):
        numbers = array("I", (number for number, other in enumerate(layout.levels) if other == level))
        room = size - len(chosen)
        if len(numbers) > room:
            if room > size // 2:  # Too little so far to steer by: sample this level across the page.
                chosen += (numbers[step * (len(numbers) - 1) // (room - 1)] for step in range(room))
            break
        chosen += numbers
    return tuple(Heading(layout.headings[n], layout.levels[n], layout.heading(n)) for n in sorted(chosen))
