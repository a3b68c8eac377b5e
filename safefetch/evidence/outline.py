"""A short table of contents, so that a reader can jump instead of paging."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from safefetch.evidence.headings import heading_title, section_at
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import HEADING_LENGTH, Document, Heading
from safefetch.text.neutralise import one_line
from safefetch.text.structure import BlockKind, Structure

FEWEST_ENTRIES = 8
MOST_ENTRIES = 24
_SLICE_CHARACTERS_PER_ENTRY = 250
_MOST_REPEATS = 3
_COMPARED_LENGTH = 200
_ANCHORS_TRIED = 10
_SIGNATURE = re.compile(r"(?:\w+ ){0,3}[\w.:]*\w(?=\()")


def outline(document: Document, max_length: int) -> tuple[Heading, ...]:
    """The highest levels of headings that fit. A caller who asks for little gets a shorter outline."""
    size = min(max(max_length // _SLICE_CHARACTERS_PER_ENTRY, FEWEST_ENTRIES), MOST_ENTRIES)
    structure, length = document.structure, len(document.markdown)
    if bookmarks := document.bookmarks:
        starts, levels = [each.start_index for each in bookmarks], bytes([each.level for each in bookmarks])
        return tuple(bookmarks[n] for n in _choose(range(len(starts)), starts, levels, size, length))
    levels = structure.section_levels()
    headings = [
        Heading(structure.section_starts[number], levels[number], heading_title(structure, number))
        for number in _choose(_telling(structure), structure.section_starts, levels, size, length)
    ]
    if len(headings) < size // 2:
        headings += _signatures(document, levels, size - len(headings))
    return tuple(sorted(headings, key=lambda heading: heading.start_index))


def _telling(structure: Structure) -> Sequence[int]:
    """The numbers of the headings, without those such as "Examples" that the page has again and again."""
    lines = []
    for start in structure.section_starts:
        checkpoint()
        lines.append(hash(structure.content[start : start + _COMPARED_LENGTH].partition("\n")[0]))
    repeats = Counter(lines)
    numbers = [number for number, line in enumerate(lines) if repeats[line] <= _MOST_REPEATS]
    return numbers if len(numbers) > 1 else range(len(lines))


def _choose(
    numbers: Sequence[int], starts: Sequence[int], levels: bytes, size: int, length: int
) -> list[int]:
    """Whole levels while they fit, and then a sample if half of the outline or of the page is still bare."""
    chosen: list[int] = []
    for level in sorted(set(levels)):
        checkpoint()
        peers = [number for number in numbers if levels[number] == level]
        room = size - len(chosen)
        if len(peers) > room:
            edges = [0, *sorted(starts[number] for number in chosen), length]
            has_gap = any(after - before > length // 2 for before, after in pairwise(edges))
            if room > size // 2 or (has_gap and room > 1):
                chosen += _sample([n for n in numbers if levels[n] >= level], starts, levels, room, length)
            break
        chosen += peers
    return sorted(chosen)


def _sample(numbers: list[int], starts: Sequence[int], levels: bytes, room: int, length: int) -> list[int]:
    """A heading for each equal stretch of the text: its highest, and of those the one with the most text.

    Going by text keeps a long list of bare headings from crowding out the sections that say something.
    """
    first = starts[numbers[0]]
    best: dict[int, tuple[int, int, int]] = {}
    for number, following in zip(numbers, [*(starts[n] for n in numbers[1:]), length], strict=True):
        checkpoint()
        stretch = (starts[number] - first) * room // max(length - first, 1)
        rank = levels[number], starts[number] - following, number
        best[stretch] = min(rank, best.get(stretch, rank))
    chosen = [number for _, _, number in best.values()][:room]
    top = min(levels[number] for number in numbers)
    peers = [number for number in numbers if levels[number] == top]
    if all(levels[number] == top for number in chosen):
        # The highest level spans the page by itself, so it is sampled evenly from its first to its last.
        return [peers[step * (len(peers) - 1) // (room - 1)] for step in range(room)]
    return chosen


def _signatures(document: Document, levels: bytes, room: int) -> list[Heading]:
    """A reference manual may give its functions anchors, but no headings."""
    structure, starts = document.structure, sorted(set(document.anchors.values()))
    found: list[Heading] = []
    for step in range(room):
        first, last = step * len(starts) // room, (step + 1) * len(starts) // room
        for start in starts[first : min(last, first + _ANCHORS_TRIED)]:
            block = structure.block_at(start)
            if not block or block.start != start or block.kind is not BlockKind.PARAGRAPH:
                continue
            if name := _SIGNATURE.match(structure.text(start, min(block.end, start + _COMPARED_LENGTH))):
                section = section_at(structure, start)
                level = min(levels[section] + 1, 6) if section >= 0 else 1
                found.append(Heading(start, level, one_line(name[0], HEADING_LENGTH)))
                break
    return found
