"""Finding the code block that a slice or a passage would cut in two, and the fence that repairs the cut."""

import re

from safefetch.text.structure import Block, BlockKind, Role, Structure

_LONGEST_FENCE_LINE = 1000
_MARKUP_RUN = re.compile(b"%c++" % Role.MARKUP)


def code_around(structure: Structure, index: int) -> Block | None:
    """The code block that a cut at `index` would split."""
    block = structure.block_at(index)
    return block if block and block.kind is BlockKind.CODE and block.start < index else None


def fence_at(structure: Structure, index: int) -> str:
    """The backticks or tildes that reopen or close the fenced block that a cut at `index` splits."""
    code = code_around(structure, index)
    opening = code and _MARKUP_RUN.search(structure.roles, code.start, code.start + _LONGEST_FENCE_LINE)
    marks = structure.content[opening.start() : opening.end()].lstrip(" >-*+.)0123456789") if opening else ""
    return marks if marks.startswith(("```", "~~~")) else ""
