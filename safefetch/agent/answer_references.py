"""Finding a reference link, such as [text][label], whose definition is still to come.

If its URL turns out to be unknown, the link has to become its text, so it cannot be released before then.
A citation such as [1] need not wait, since it reads well with or without a definition.
"""

import re

from markdown_it.common.utils import normalizeReference

from safefetch.agent.block_cleaning import Block

_CODE_SPAN = re.compile(r"``.{1,200}?``|`[^`]++`", re.DOTALL)
_REFERENCE = re.compile(
    r"(?<![A-Za-z0-9\]])"  # This leaves out indexing, as in grid[i][j].
    r"(?!\[\^|\[[0-9, –-]++\])"  # This leaves out [^a][^b] and [1][2].
    r"(?!\[(?P<series>[^\[\]0-9]++)[0-9]++\]\[(?P=series)[0-9])"  # This leaves out [doc1][doc2].
    r"\[(?P<text>[^\[\]]++)\]\[(?P<label>[^\[\]]*+)\]"
)


def has_undefined_reference(blocks: list[Block]) -> bool:
    defined = {token.meta["id"] for token, _, _ in blocks if token.type == "definition"}
    return any(
        normalizeReference(reference["label"] or reference["text"]) not in defined
        for token, _, _ in blocks
        if token.type == "inline" and "][" in token.content
        for reference in _REFERENCE.finditer(_CODE_SPAN.sub(_without_brackets, token.content))
    )


def _without_brackets(code: re.Match[str]) -> str:
    return re.sub(r"[\[\]]", "", code[0])
