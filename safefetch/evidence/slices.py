"""Where a slice ends. The next one starts exactly there, so slices add up to the whole."""

import unicodedata

from safefetch.evidence.code_blocks import code_around
from safefetch.evidence.headings import section_at
from safefetch.text.structure import BlockKind, Structure

# Where to cut inside a block that is too long for any slice, best first.
_BREAKS = (
    ("\n\n",),
    ("\n",),
    (". ", "? ", "! ", "。", "！", "？", "। "),
    (" ", "\t", "，", "、"),
    (",", ">"),
)
_LONGEST_CLUSTER = 32


def slice_end(structure: Structure, start: int, max_length: int) -> int:
    """An index after `start`, by at most `max_length`."""
    text = structure.content
    limit = start + max_length
    if limit >= len(text):
        return len(text)
    halfway = start + max_length // 2
    border = _last_border(structure, start, limit)
    if border > halfway or (border > start and _worth_a_short_slice(structure, start, border, max_length)):
        return _before_headings(structure, start, border, halfway)
    for marks in _BREAKS:
        ends = [found + len(mark) for mark in marks if (found := text.rfind(mark, halfway, limit)) >= 0]
        if ends:
            return max(ends)
    return _between_characters(text, start, limit)


def _last_border(structure: Structure, start: int, limit: int) -> int:
    """The start of the last block that is set apart and begins by `limit`, or `start` if there is none."""
    blank = structure.content.rfind("\n\n", start, limit)
    after_blank = blank + 2 if blank >= 0 and not code_around(structure, blank + 1) else start
    code = structure.last_block(BlockKind.CODE, start - 1, limit)
    if code is None:
        return after_blank
    # A code block needs no blank line to set it apart, above or below.
    has_text_below = code.end < limit and not structure.content.startswith("\n", code.end + 1)
    return max(after_blank, code.end + 1 if has_text_below else code.start)


def _worth_a_short_slice(structure: Structure, start: int, border: int, max_length: int) -> bool:
    """Whether to end a slice at `border`, although that leaves it at most half full.

    It is worth it only if the next block then fits whole in the next slice. A slice less than a third full is
    accepted only to keep a code block whole.
    """
    reach = border + max_length
    if code := code_around(structure, border + 1):
        return code.end <= reach
    fits = reach >= len(structure.content) or structure.content.find("\n\n", border, reach) >= 0
    return fits and border - start >= max_length // 3


def _before_headings(structure: Structure, start: int, border: int, halfway: int) -> int:
    """Move a border back so that a heading stays with the text under it."""
    while (section := section_at(structure, border - 1)) >= 0:
        heading = structure.section_starts[section]
        if heading <= max(start, halfway) or structure.content.find("\n", heading, border) != border - 2:
            break
        border = heading
    return border


def _between_characters(text: str, start: int, limit: int) -> int:
    """Keep accents, selectors and joiners with the characters that they belong to."""
    for end in range(limit, max(start, limit - _LONGEST_CLUSTER), -1):
        if unicodedata.category(text[end]) not in ("Mn", "Mc", "Me", "Cf") and text[end - 1] != "\u200d":
            return end
    return limit
