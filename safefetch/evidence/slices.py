"""Where a slice ends. The next one starts exactly there, so slices add up to the whole."""

import unicodedata

from safefetch.evidence.layout import Layout

# Where to cut inside a block that is too long for any slice, best first.
_BREAKS = (
    ("\n\n",),
    ("\n",),
    (". ", "? ", "! ", "。", "！", "？", "। "),
    (" ", "\t", "，", "、"),
    (",", ">"),
)
_LONGEST_CLUSTER = 32


def slice_end(layout: Layout, start: int, max_length: int) -> int:
    """An index after `start`, by at most `max_length`."""
    text = layout.text
    limit = start + max_length
    if limit >= len(text):
        return len(text)
    halfway = start + max_length // 2
    border = _last_border(layout, start, limit)
    if border > halfway or (border > start and _worth_a_short_slice(layout, start, border, max_length)):
        return _before_headings(layout, start, border, halfway)
    for marks in _BREAKS:
        ends = [found + len(mark) for mark in marks if (found := text.rfind(mark, halfway, limit)) >= 0]
        if ends:
            return max(ends)
    return _between_characters(text, start, limit)


def _last_border(layout: Layout, start: int, limit: int) -> int:
    """The start of the last block that begins by `limit`, or `start` if there is none."""
    blank = layout.text.rfind("\n\n", start, limit)
    after_blank = blank + 2 if blank >= 0 and not layout.fence_around(blank + 1) else start
    return max(after_blank, layout.last_fence_border(limit))


def _worth_a_short_slice(layout: Layout, start: int, border: int, max_length: int) -> bool:
    """Only if the next block then stays in one piece; and a very short slice, only for code."""
    reach = border + max_length
    if fence := layout.fence_around(border + 1):
        return fence[1] <= reach
    fits = reach >= len(layout.text) or layout.text.find("\n\n", border, reach) >= 0
    return fits and border - start >= max_length // 3


def _before_headings(layout: Layout, start: int, border: int, halfway: int) -> int:
    """Move a border back so that a heading stays with the text under it."""
    while (section := layout.section_at(border - 1)) >= 0:
        heading = layout.headings[section]
        if heading <= max(start, halfway) or layout.text.find("\n", heading, border) != border - 2:
            break
        border = heading
    return border


def _between_characters(text: str, start: int, limit: int) -> int:
    """Keep accents, selectors and joiners with the characters that they belong to."""
    for end in range(limit, max(start, limit - _LONGEST_CLUSTER), -1):
        if unicodedata.category(text[end]) not in ("Mn", "Mc", "Me", "Cf") and text[end - 1] != "\u200d":
            return end
    return limit
