"""A short table of contents, so that a reader can jump instead of paging."""

from safefetch.evidence.headings import heading_title
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Document, Heading

FEWEST_ENTRIES = 8
MOST_ENTRIES = 24
_SLICE_CHARACTERS_PER_ENTRY = 250


def outline(document: Document, max_length: int) -> tuple[Heading, ...]:
    """The highest levels of headings that fit. A caller who asks for little gets a shorter outline."""
    size = min(max(max_length // _SLICE_CHARACTERS_PER_ENTRY, FEWEST_ENTRIES), MOST_ENTRIES)
    structure, bookmarks = document.structure, document.bookmarks
    levels = bytes([bookmark.level for bookmark in bookmarks]) or structure.section_levels()
    chosen: dict[int, int] = {}
    for level in sorted(set(levels)):
        checkpoint()
        numbers = [number for number, each in enumerate(levels) if each == level]
        room = size - len(chosen)
        if len(numbers) > room:
            if room > size // 2:
                # The outline is under half full, so fill it with evenly spaced headings of this level.
                chosen |= {numbers[step * (len(numbers) - 1) // (room - 1)]: level for step in range(room)}
            break
        chosen |= dict.fromkeys(numbers, level)
    if bookmarks:
        return tuple(bookmarks[number] for number in sorted(chosen))
    return tuple(
        Heading(structure.section_starts[number], level, heading_title(structure, number))
        for number, level in sorted(chosen.items())
    )
