"""The headings that divide a page into sections, by their number from the top."""

from bisect import bisect_right

from safefetch.text.document import HEADING_LENGTH
from safefetch.text.neutralise import one_line
from safefetch.text.structure import Block, Structure

LONGEST_TITLE = 3000
"""How much of a block is read as a title, markup and link targets included."""


def section_at(structure: Structure, index: int) -> int:
    """The number of the last heading that starts at or before `index`, or -1."""
    return bisect_right(structure.section_starts, index) - 1


def heading_block(structure: Structure, number: int) -> Block:
    block = structure.block_at(structure.section_starts[number])
    assert block is not None
    return block._replace(end=min(block.end, block.start + LONGEST_TITLE))


def heading_title(structure: Structure, number: int) -> str:
    """A heading as a short line of plain text."""
    _, start, end = heading_block(structure, number)
    title = structure.text(start, end)
    # In plain text, a heading's signs are part of the text.
    return one_line(title if structure.roles else title.lstrip("#"), HEADING_LENGTH)
