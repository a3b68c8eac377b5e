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
from safefetch.text.structure import Role, Structure
from safefetch.text.turns import in_turns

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
    for target in _TARGET.finditer(structure.roles, start):
        checkpoint()
        if target.start() > end:
            break
        end += target.end() - target.start()
    return end - start


def blanked(document: Document) -> Document:
    content = "".join(_pieces(document))
    return revised(document, markdown=content, outside=document.outside and blanked(document.outside))


async def blanked_in_turns(document: Document) -> Document:
    content = "".join([piece async for piece in in_turns(_pieces(document))])
    outside = document.outside and await blanked_in_turns(document.outside)
    return revised(document, markdown=content, outside=outside)


def without_blanks(text: str) -> str:
    # Taking a target out can join the halves of a control token.
    return neutralise_by_pieces(text.replace(_BLANK, ""))


def _pieces(document: Document) -> Iterator[str]:
    return (_html_pieces if document.syntax == "html" else _markdown_pieces)(document.structure)


def _html_pieces(structure: Structure) -> Iterator[str]:
    done = 0
    for target in _TARGET.finditer(structure.roles):
        checkpoint()
        start, end = target.start() - _BEFORE_HREF, target.end() + _AFTER_HREF
        yield structure.content[done:start] + _BLANK * (end - start)
        done = end
    yield structure.content[done:]


def _markdown_pieces(structure: Structure) -> Iterator[str]:
    """Each `[label](target)` becomes its label, which keeps its brackets only where it would be markup."""
    content, roles = structure.content, structure.roles
    done, last_shown = 0, "\n"
    for target in _TARGET.finditer(roles):
        checkpoint()
        closing, end = target.start() - len("]("), target.end() + len(")")
        opening = content.rfind("[", done, closing)
        while opening > done and roles[opening] != Role.MARKUP:
            yield ""  # A label may hold a million brackets, so the caller must be able to pause here.
            opening = content.rfind("[", done, opening)
        opening = max(opening, done)
        before, label = content[done:opening], content[opening + 1 : closing]
        last_shown, following = before[-1:] or last_shown, content[end : end + _LOOK_AHEAD]
        # Only a bullet, a number or a quote's sign stands between the start of a line and its first word.
        starts_line = last_shown == "\n" or (last_shown == " " and roles[opening - 1] == Role.LABEL)
        if (
            (starts_line and _OPENS_A_BLOCK.match(label[:_LOOK_AHEAD] + following))
            or _JOINS_INTO_MARKUP.match(last_shown + label[:1])
            or _JOINS_INTO_MARKUP.match(label[-1:] + following[:1])
        ):
            shown = f"[{label}]\\" if following.startswith(("(", ":")) else f"[{label}]"
        else:
            shown = _BLANK + label
        yield before + shown.ljust(end - opening, _BLANK)
        done, last_shown = end, shown[-1]
    yield content[done:]
