"""Leaving link targets out of a view without moving any index.

A copy of the content is made in which each character that the view leaves out is a blank. The copy has the
same length and structure, so slices and passages are cut from it as usual, and the blanks are then removed.
An index therefore means the same place with links and without them.
"""

import re
from collections.abc import Iterator

from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Document, revised
from safefetch.text.neutralise import neutralise_by_pieces
from safefetch.text.structure import BlockKind, Role, Structure

_BLANK = "\0"
"""Content is neutralised, so it has none of its own."""
_TARGET = re.compile(b"%c++" % Role.TARGET)
_BEFORE_HREF, _AFTER_HREF = len(' href="'), len('"')
# These two characters would read as markup if the bracket between them were removed.
_JOINS_INTO_MARKUP = re.compile(r"\][(:]|<\S|&[\w#]|([`*_~$])\1")
_OPENS_A_BLOCK = re.compile(r"[0-9]{1,9}[.)](?:\s|$)|[-+*#=_:]++(?:\s|$)|[>|]|\[[ x]\]")
_LOOK_AHEAD = 12


def reach(structure: Structure, start: int, shown: int) -> int:
    """The length of the range from `start` that has at most `shown` characters beside its targets."""
    end = start + shown
    for target in _targets(structure, start):
        if target.start() > end:
            break
        end += target.end() - target.start()
    return end - start


def blanked(document: Document) -> Document:
    pieces = _html_pieces if document.syntax == "html" else _markdown_pieces
    content = "".join(pieces(document.structure))
    return revised(document, markdown=content, outside=document.outside and blanked(document.outside))


def without_blanks(text: str) -> str:
    # Taking a target out can join the halves of a control token.
    return neutralise_by_pieces(text.replace(_BLANK, ""))


def _targets(structure: Structure, start: int = 0) -> Iterator[re.Match[bytes]]:
    """`find` crosses a long text without links many times as fast as a pattern's own search."""
    roles = structure.roles
    while (start := roles.find(Role.TARGET, start)) >= 0 and (target := _TARGET.match(roles, start)):
        checkpoint()
        yield target
        start = target.end()


def _html_pieces(structure: Structure) -> Iterator[str]:
    done = 0
    for target in _targets(structure):
        start, end = target.start() - _BEFORE_HREF, target.end() + _AFTER_HREF
        yield structure.content[done:start] + _BLANK * (end - start)
        done = end
    yield structure.content[done:]


def _markdown_pieces(structure: Structure) -> Iterator[str]:
    """Each `[label](target)` becomes its label, which keeps its brackets only where it would be markup."""
    content, roles = structure.content, structure.roles
    done, last_shown = 0, "\n"
    for target in _targets(structure):
        closing, end = target.start() - len("]("), target.end() + len(")")
        opening = content.rfind("[", done, closing)
        while opening > done and roles[opening] != Role.MARKUP:
            checkpoint()
            opening = content.rfind("[", done, opening)
        opening = max(opening, done)
        before, label = content[done:opening], content[opening + 1 : closing]
        last_shown, following = before[-1:] or last_shown, content[end : end + _LOOK_AHEAD]
        if (
            (_OPENS_A_BLOCK.match(label[:_LOOK_AHEAD] + following) and _starts_line(structure, opening))
            or _JOINS_INTO_MARKUP.match(last_shown + label[:1])
            or _JOINS_INTO_MARKUP.match(label[-1:] + following[:1])
        ):
            shown = f"[{label}]\\" if following.startswith(("(", ":")) else f"[{label}]"
        else:
            shown = _BLANK + label
        yield before + shown.ljust(end - opening, _BLANK)
        done, last_shown = end, shown[-1]
    yield content[done:]


def _starts_line(structure: Structure, index: int) -> bool:
    """Whether at most a bullet, a number or a quote's sign comes before `index` in a line of a paragraph."""
    block = structure.block_at(index)
    if block is None or block.kind not in (BlockKind.PARAGRAPH, BlockKind.LIST_ITEM):
        return False
    before = structure.content[index - 1] if index else "\n"
    return before == "\n" or (before == " " and structure.roles[index - 1] != Role.TEXT)
