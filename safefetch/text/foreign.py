"""Structure for text that came without one: a `Document` that a program made from a string, evidence
loaded from JSON, or a quotation that a model typed in Markdown. No fetched page comes this way.

markdown-it does the parsing. It gives each block's lines but no offsets inside a block, so its tokens
are laid over the source in order, and whatever they don't claim as text is markup.
"""

import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from safefetch.text.cancellation import add_checkpoints, checkpoint
from safefetch.text.marking import (
    ADMONITION_KINDS,
    COLLAPSED_MARKER,
    IMAGE_MARKER,
    MARKER_ROLE,
    close_up_markers,
)
from safefetch.text.structure import BlockKind, Role, Structure

_REACH = 2000
"""How much markup may stand between two tokens. Without a bound, a block could take quadratic time."""
_LINE_END = re.compile(r"\r\n?|\n")
_LINK_END = re.compile(
    r"\](?:\(<?([^\s()]*+(?:\([^\s()]*+\)[^\s()]*+)*+)(?:[^()]++|\([^()]*+\))*+\)|\[[^\]]*+\])?"
)
_MARKER_OR_FORMULA = re.compile(
    rf"(?:{re.escape(IMAGE_MARKER)}[^\[\]]*+\]|{re.escape(COLLAPSED_MARKER)}|\A\[[ x]\](?= |$)"
    rf"|\[!(?:{'|'.join(ADMONITION_KINDS).upper()})\])(?!\()"
    r"|\$(?=[^$\n]{0,2000}?\\[A-Za-z])[^$\s](?:(?!\]\()[^$\n`])*+(?<!\s)\$(?![0-9])"
)
_CELL_BORDER = re.compile(r"^\| | \|$|(?P<inner> \| )", re.MULTILINE)
_NOT_ASCII_TEXT = re.compile(r"[^\n -~]")
_HTML_PART = re.compile(r"</?([a-zA-Z][\w-]*+)[^<>]*+>|&#?\w{1,32};|\n|[^<&\n]++|.", re.DOTALL)


def structure_of(content: str, syntax: str) -> Structure:
    return _html_structure(content) if syntax == "html" else _markdown_structure(content)


def _markdown_structure(source: str) -> Structure:
    line_starts = array("I", [0, *(line.end() for line in _LINE_END.finditer(source)), len(source)])
    roles, kinds, edges, section_starts = bytearray(), bytearray(), array("I"), array("I")
    for kind, first_line, last_line, quoted, tokens in _leaf_blocks(_parser().parse(source)):
        checkpoint()
        start = line_starts[first_line]
        text = source[start : line_starts[last_line]].rstrip("\r\n")
        roles += _roles_of_gap(source[len(roles) : start]) + _Overlay(text).roles_of(kind, tokens)
        kinds.append(kind)
        edges.extend((start, len(roles)))
        if kind.is_heading and not quoted:
            section_starts.append(start)
    roles += _roles_of_gap(source[len(roles) :])
    return Structure(source, bytes(roles), bytes(kinds), edges, section_starts)


def _leaf_blocks(tokens: list[Token]) -> Iterator[tuple[BlockKind, int, int, bool, list[Token]]]:
    """Each block's kind, its lines, whether it is in a quote, and the tokens of its text."""
    quotes = 0
    for number, token in enumerate(tokens):
        quotes += token.nesting if token.tag == "blockquote" else 0
        if token.map is None:
            continue
        first, last = token.map
        opens_item = number > 0 and tokens[number - 1].type == "list_item_open"
        if token.type in ("fence", "code_block"):
            yield BlockKind.CODE, first, last, quotes > 0, [token]
        elif token.type in ("paragraph_open", "heading_open"):
            prose = BlockKind.LIST_ITEM if opens_item else BlockKind.PARAGRAPH
            kind = prose if token.tag == "p" else BlockKind(int(token.tag[1]))
            yield kind, first, last, quotes > 0, [tokens[number + 1]]
        elif token.type == "tr_open":
            end = next(later for later in range(number, len(tokens)) if tokens[later].type == "tr_close")
            is_header = tokens[number - 1].type == "thead_open"  # Its block takes in the line of dashes.
            kind = BlockKind.TABLE_HEADER if is_header else BlockKind.TABLE_ROW
            yield kind, first, last + is_header, quotes > 0, tokens[number + 2 : end : 3]


def _roles_of_gap(gap: str) -> bytearray:
    """What lies between blocks reads as at most a blank line, unless it has words that the parser skipped."""
    roles = bytearray(len(gap))
    if not any(map(str.isalnum, gap)):
        roles = bytearray([Role.MARKUP]) * len(gap)
        for line_break in (gap.find("\n"), gap.rfind("\n")) if "\n" in gap else ():
            roles[line_break] = Role.TEXT
    return roles


class _Overlay:
    """Lays one block's tokens over its source, from left to right."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._roles = bytearray([Role.MARKUP]) * len(source)
        self._at = 0

    def roles_of(self, kind: BlockKind, tokens: list[Token]) -> bytearray:
        for number, token in enumerate(tokens):
            if kind is BlockKind.CODE:
                self._code(token)
                continue
            if number:
                self._claim("|", Role.TAB)
            elif kind not in (BlockKind.TABLE_HEADER, BlockKind.TABLE_ROW):
                self._skip_prefix(token.content)
            for child in token.children or ():
                self._inline(child)
        if kind is BlockKind.PARAGRAPH and self._source.startswith("| "):
            self._mark_cell_borders()
        close_up_markers(self._source, self._roles, 0, len(self._source))
        return self._roles

    def _mark_cell_borders(self) -> None:
        """A slice can start below a table's header, and the parser then takes the rows for a paragraph."""
        for border in _CELL_BORDER.finditer(self._source):
            self._roles[border.start() : border.end()] = bytes([Role.MARKUP]) * len(border[0])
            if border["inner"]:
                self._roles[border.start()] = Role.TAB

    def _skip_prefix(self, content: str) -> None:
        """The bullets and signs before the text on a block's first line."""
        self._at = max(self._source.partition("\n")[0].rfind(content.partition("\n")[0]), 0)
        self._roles[: self._at] = bytes([Role.LABEL]) * self._at

    def _code(self, token: Token) -> None:
        if token.type == "fence":
            self._claim(token.markup, Role.MARKUP)
            self._claim(token.info, Role.LABEL)
            self._claim("\n", Role.LABEL)
        for number, line in enumerate(token.content.removesuffix("\n").split("\n")):
            self._claim("\n" if number else "", Role.TEXT)
            end = self._source.find("\n", self._at)  # A line of code ends where the source's does.
            self._at = max(self._at, (end if end >= 0 else len(self._source)) - len(line) - 1)
            self._claim(line, Role.TEXT)

    def _inline(self, token: Token) -> None:
        checkpoint()
        if token.type in ("text", "marker"):
            self._claim(token.content, Role.TEXT if token.type == "text" else MARKER_ROLE)
        elif token.type == "text_special":
            self._claim(token.markup[0], Role.ENTITY if token.info == "entity" else Role.ESCAPE)
            self._claim(token.markup[1:], Role.ESCAPE if token.info == "entity" else Role.TEXT)
            if token.content == token.markup:  # a backslash that escapes nothing
                self._roles[self._at - len(token.markup)] = Role.TEXT
        elif token.type == "code_inline":
            for text, role in (
                (token.markup, Role.MARKUP),
                (token.content, Role.TEXT),
                (token.markup, Role.MARKUP),
            ):
                self._claim(text, role)
        elif token.type.endswith("break"):
            self._claim("\n", Role.TEXT)
        elif token.type != "link_close":
            opening = "<" if token.markup == "autolink" else token.markup or "["
            self._claim(opening, Role.SIGN if opening == "~~" else Role.MARKUP)
        elif not token.markup and (end := _LINK_END.match(self._source, self._at)):
            self._claim(end[1] or "", Role.TARGET)
            self._at = end.end()

    def _claim(self, text: str, role: int) -> None:
        """Give `role` to the next place that spells `text`. The parser may have changed its white space."""
        start = self._source.find(text, self._at, self._at + len(text) + _REACH)
        if start >= 0:
            self._at = start + len(text)
            self._roles[start : self._at] = bytes([role]) * len(text)
        elif text == " ":
            self._claim("\n", role)
        elif len(text) > 1:
            for character in text:
                self._claim(character, role)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default").disable(["text_join", "image", "reference"])
    add_checkpoints(parser)
    for rule in parser.inline.ruler2.get_active_rules():
        parser.inline.ruler2.before(rule, "checkpoint", lambda state: checkpoint())
    parser.inline.ruler.before("escape", "marker", _marker_or_formula)
    return parser


def _marker_or_formula(state: StateInline, silent: bool) -> bool:
    found = _MARKER_OR_FORMULA.match(state.src, state.pos, state.posMax)
    if not found or (silent and found[0][0] == "["):  # A link that looks ahead counts brackets itself.
        return False
    if not silent:
        state.push("text" if found[0][0] == "$" else "marker", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _html_structure(source: str) -> Structure:
    from safefetch.text.tagged import TaggedText, entity  # It loads numpy, which Markdown has no need of.

    tagged = TaggedText()
    # The source may hold the characters that serve as marks, so a copy of the same length stands in for it.
    for part in _HTML_PART.finditer(_NOT_ASCII_TEXT.sub("?", source)):
        checkpoint()
        if part[1]:
            tagged.add_tag(part[1].lower(), part[0][1:])
        elif part[0] == "\n":
            tagged.add_line_break()
        else:
            tagged.add_text(entity(part[0]) if part[0][0] == "&" and part[0] != "&" else part[0])
    return replace(tagged.finish(), content=source)
