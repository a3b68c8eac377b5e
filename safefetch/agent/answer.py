"""Cleaning a model's answer of whatever would make the user's client send a request for it.

An image loads by itself and a link needs one click, and either can carry private data in its URL. The
parser tells us where they stand, and only those spans are edited, so the rest keeps its formatting. An
edit can join its neighbours into something new, so text is returned only once a parse finds nothing.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from safefetch.agent.inline_cleaning import Edit, InlineCleaner, PermittedUrls, record_spans

_MAX_ROUNDS = 24
_MAX_NESTING = 40


@cache
def _parser(*without: str) -> MarkdownIt:
    options = {"html": True, "inline_definitions": True, "maxNesting": _MAX_NESTING}
    parser = MarkdownIt("js-default", options).disable(list(without))
    # The parser must neither drop nor normalise a destination, since we judge each one as it was written.
    vars(parser).update(validateLink=lambda url: True, normalizeLink=lambda url: url)
    record_spans(parser)
    return parser


def clean(markdown: str, known: Collection[str]) -> str:
    """`markdown` with no image, no active HTML and no link but to the canonical URLs in `known`."""
    original = text = re.sub(r"\r\n?", "\n", markdown).replace("\0", "\ufffd")
    permitted = PermittedUrls(known)
    # Renderers disagree on what is code: a table's `|` ends a code span, an HTML block has none, and a
    # footnote's indented lines are prose. So the text is parsed in each way that could apply to it.
    # Each key is a sign of such a construct, and its value names the parser's rules to turn off.
    readings = {"": ("html_block",), "|": ("html_block", "table"), "<": (), "[^": ("html_block", "code")}
    try:
        for _ in range(_MAX_ROUNDS):
            parsers = [_parser(*without) for sign, without in readings.items() if sign in text]
            edits = next(filter(None, (sorted(_edits(parser, text, permitted)) for parser in parsers)), None)
            if edits is None:
                return markdown if text == original and "\0" not in markdown else text
            text = _apply(text, edits)
    except _Unreadable:
        pass
    # The text could not be parsed, or each edit made a new link. A renderer links nothing in a code block.
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


class _Unreadable(Exception):
    """The text cannot be checked: a block was not located, or is nested so deep that the parser skips it."""


def _edits(parser: MarkdownIt, text: str, permitted: PermittedUrls) -> Iterator[Edit]:
    line_starts = [0, *(match.end() for match in re.finditer("\n", text)), len(text)]
    references: dict[str, object] = {}
    blocks: list[Token] = []
    parser.block.parse(text, parser, references, blocks)
    cursor = 0
    for block in blocks:
        if block.level >= _MAX_NESTING - 2:
            raise _Unreadable
        if block.map is None:
            continue
        start, end = (line_starts[line] for line in block.map)
        if block.type == "definition" and not permitted.as_written(block.meta["url"]):
            yield Edit(text.index("[", start), start + len(text[start:end].rstrip("\n")), "")
        elif block.type == "html_block":
            opening = text.index("<", start)
            yield Edit(opening, opening + 1, "&lt;")
        elif block.type == "inline" and block.content:
            offsets = _offsets(block.content, text, max(start, cursor))
            cursor = offsets[-1] + 1
            for edit in InlineCleaner(parser, block.content, references, permitted).edits():
                yield Edit(offsets[edit.start], offsets[edit.end - 1] + 1, edit.text)


def _offsets(content: str, text: str, cursor: int) -> list[int]:
    """The offset in `text` of each character of `content`, from which the parser cut `>` and indents."""
    offsets: list[int] = []
    for word in re.finditer(r"[^\s|]+|\|", content):
        found = text.find(word[0], cursor)
        if found < 0:
            raise _Unreadable
        offsets += [cursor] * (word.start() - len(offsets))
        cursor = found + len(word[0])
        offsets += range(found, cursor)
    return offsets + [cursor] * (len(content) - len(offsets))


def _apply(text: str, edits: list[Edit]) -> str:
    parts, done = [], 0
    for edit in edits:
        if edit.start >= done:  # one that overlaps is found again in the next round
            parts += [text[done : edit.start], edit.text]
            done = edit.end
    return "".join(parts) + text[done:]
