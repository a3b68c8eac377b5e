"""Editing Markdown until no way of parsing it finds an image, active HTML or an unknown link.

The parser tells us where they stand, and only those spans are edited, so the rest keeps its formatting.
An edit can join its neighbours into something new, so text is returned only once a parse finds nothing.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from safefetch.agent.block_footnotes import add_footnote_rule
from safefetch.agent.inline_cleaning import Edit, InlineCleaner, PermittedUrls, escaped_url, record_spans

_MAX_ROUNDS = 24
_MAX_NESTING = 40

# Renderers disagree on what is code: a table's `|` ends a code span, an HTML block has none, and a
# footnote's indented lines are prose. So the text is parsed in each way that could apply to it.
# Each key is a sign of such a construct, and its value names the parser's rules to turn off.
_READINGS = {
    "": ("html_block", "footnote"),
    "|": ("html_block", "footnote", "table"),
    "<": ("footnote",),
    "[^": ("html_block",),
}
# cmark takes any word for a definition's URL, even one that makes our parser read the line as prose.
_LAX_DEFINITION = re.compile(
    r"\[(?:[^\[\]\\]|\\.)++\](?P<colon>:)[ \t]*+(?:\n[ \t>]*+)?+[^ \t\n]++[ \t]*+"
    r"""(?:"(?:\\"|[^"])*"|'(?:\\'|[^'])*'|\((?:\\[()]|[^()])*\))?[ \t]*+$""",  # A title may follow.
    re.DOTALL | re.MULTILINE,
)


@cache
def _parser(*without: str) -> MarkdownIt:
    options = {"html": True, "inline_definitions": True, "maxNesting": _MAX_NESTING}
    parser = MarkdownIt("js-default", options)
    add_footnote_rule(parser)
    parser.disable(list(without))
    # The parser must neither drop nor normalise a destination, since we judge each one as it was written.
    vars(parser).update(validateLink=lambda url: True, normalizeLink=lambda url: url)
    record_spans(parser)
    return parser


class Block(NamedTuple):
    token: Token
    start: int
    end: int


class Cleaned(NamedTuple):
    text: str
    readings: list[list[Block]]


class Uncleanable(Exception):
    """The text cannot be checked, or no edit that can still be made leaves it clean."""

    def __init__(self, text: str) -> None:
        self.text = text


def clean_after(released: str, rest: str, permitted: PermittedUrls) -> Cleaned:
    """`released + rest` and its blocks, once `rest` has been edited so that no reading finds anything."""
    text, fixed = released + rest, len(released)
    for _ in range(_MAX_ROUNDS):
        readings = []
        for sign, without in _READINGS.items():
            if sign in text:
                blocks, edits = _read(_parser(*without), text, fixed, permitted)
                if edits:
                    break
                readings.append(blocks)
        else:
            return Cleaned(text, readings)
        # Released text is past editing, but removing a later definition also undoes a link in it.
        edits = [edit._replace(start=max(edit.start, fixed)) for edit in sorted(edits) if edit.end > fixed]
        if not edits:
            break
        text = _apply(text, edits)
    raise Uncleanable(text)


def _read(
    parser: MarkdownIt, text: str, fixed: int, permitted: PermittedUrls
) -> tuple[list[Block], list[Edit]]:
    line_starts = [0, *(match.end() for match in re.finditer("\n", text)), len(text)]
    references: dict[str, Any] = {}
    tokens: list[Token] = []
    parser.block.parse(text, parser, references, tokens)
    if any(token.level >= _MAX_NESTING - 2 for token in tokens):  # The parser skips what is nested deeper.
        raise Uncleanable(text)
    blocks = [Block(each, line_starts[each.map[0]], line_starts[each.map[1]]) for each in tokens if each.map]
    # Only a new definition can change a block that was released whole, and only at its brackets.
    defines = any(token.type == "definition" and end > fixed for token, _, end in blocks)
    unchecked = [block for block in blocks if block.end > fixed or (defines and "]" in block.token.content)]
    edits = list(_edits(parser, text, unchecked, references, permitted))
    return blocks, edits or list(_blank_lines_after_definitions(text, blocks))


def _blank_lines_after_definitions(text: str, blocks: list[Block]) -> Iterator[Edit]:
    """Edits that leave a definition followed by a blank line, so that renderers agree on what is code.

    With none, cmark reads the next line as the same paragraph. With two, it ends a list item as empty.
    """
    for (token, _, end), following in pairwise(blocks):
        if token.type != "definition":
            continue
        gap = text[end : following.start]
        if not gap and (following.token.type, following.token.level) != ("definition", token.level):
            yield Edit(end, end + 1, f"\n{text[end]}")
        elif token.level and gap.count("\n") > 1:
            yield Edit(text.index("\n", end) + 1, following.start, "")


def _edits(
    parser: MarkdownIt, text: str, blocks: list[Block], references: dict[str, Any], permitted: PermittedUrls
) -> Iterator[Edit]:
    cursor = 0
    for token, start, end in blocks:
        if token.type == "definition":
            if (mended := _mended_definition(token.meta["label"], token.meta["url"], permitted)) is not None:
                yield Edit(text.index("[", start), start + len(text[start:end].rstrip("\n")), mended)
        elif token.type == "html_block":
            opening = text.index("<", start)
            yield Edit(opening, opening + 1, "&lt;")
        elif token.type == "inline" and token.content:
            offsets = _offsets(token.content, text, max(start, cursor))
            cursor = offsets[-1] + 1
            if lax := _LAX_DEFINITION.match(text, offsets[0]):
                yield Edit(*lax.span("colon"), "\\:")
            content = token.content
            if text[cursor : cursor + 1].isspace():  # Only our parser trims a no-break space and the like.
                content += text[cursor]
                offsets.append(cursor)
            for edit in InlineCleaner(parser, content, references, permitted).edits():
                yield Edit(offsets[edit.start], offsets[edit.end - 1] + 1, edit.text)


def _mended_definition(label: str, url: str, permitted: PermittedUrls) -> str | None:
    """The text to put in place of a definition, or None if it can stay."""
    if "`" in re.sub("`[^`]++`", "", label):  # Renderers disagree on whether this backtick opens code.
        return ""
    if permitted.as_written(url):
        return None
    # A `[1]` that was released can no longer be edited, so the known URL goes in its definition.
    known = permitted.nearest(url)
    return f"[{label}]: {escaped_url(known)}" if known else ""


def _offsets(content: str, text: str, cursor: int) -> list[int]:
    """The offset in `text` of each character of `content`, from which the parser cut `>` and indents."""
    offsets: list[int] = []
    for word in re.finditer(r"[^\s|]+|\|", content):
        found = text.find(word[0], cursor)
        if found < 0:
            raise Uncleanable(text)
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
