"""Teaching the parser GitHub's footnotes, each of which holds blocks as a list item does."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

_MARKER = re.compile(r"\[\^[^\] \t\n]++\]:[ \t]*+")
_CONTENT_INDENT = 4


def add_footnote_rule(parser: MarkdownIt) -> None:
    parser.block.ruler.before(
        "table", "footnote", _footnote, {"alt": ["paragraph", "reference", "blockquote"]}
    )


def _footnote(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    marker = _MARKER.match(state.src, state.bMarks[line] + state.tShift[line])
    if not marker or state.is_code_block(line):
        return False
    if silent:
        return True
    opening = state.push("footnote_open", "", 1)
    outside = state.blkIndent, state.bMarks[line], state.tShift[line], state.sCount[line]
    # The first line is made to start after the marker, as if it were indented like the others.
    state.blkIndent += _CONTENT_INDENT
    state.bMarks[line], state.tShift[line], state.sCount[line] = marker.end(), 0, state.blkIndent
    state.md.block.tokenize(state, line, end_line)
    state.blkIndent, state.bMarks[line], state.tShift[line], state.sCount[line] = outside
    opening.map = [line, state.line]
    state.push("footnote_close", "", -1)
    return True
