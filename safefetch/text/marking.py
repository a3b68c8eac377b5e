"""How a writer says which of its characters are markup.

A page's text is neutralised before it is written, so it holds no control character. Writers use a few
of them as marks: each switches the role of what follows. Marked strings can be joined and indented like
any other, and `unmarking.py` takes the marks out when the page is finished.
"""

import re

from safefetch.text.structure import Role

COLLAPSED_MARKER = "[collapsed]"
FRAME_LABEL = "embedded frame"
IMAGE_MARKER = "[image: "
ADMONITION_KINDS = ("note", "tip", "important", "warning", "caution", "danger")

FIRST_SWITCH = 0x10
MARKER_ROLE = len(Role)
"""Only while a page is written. A marker is a label that also takes the spaces beside it along."""
# One for each role, in the order of their values.
AS_TEXT, AS_MARKUP, AS_LABEL, AS_TARGET, AS_ESCAPE, AS_ENTITY, _, AS_TAB, AS_NEWLINE, AS_SIGN, AS_MARKER = (
    chr(FIRST_SWITCH + role) for role in range(MARKER_ROLE + 1)
)
BACKSLASH = "\3"
"""Becomes a backslash that escapes the next character, whatever the role around it."""
LESS_THAN = "\4lt;"
"""Becomes `&lt;`."""

_UNMARK = dict.fromkeys(range(FIRST_SWITCH, ord(AS_MARKER) + 1)) | {3: "\\", 4: "&"}
_UNSEEN = bytes([Role.MARKUP, Role.LABEL, Role.TARGET, MARKER_ROLE])
_UNSEEN_RUN = re.compile(b"[%s]++" % _UNSEEN)
_AS_LABELS = bytes.maketrans(bytes([Role.TEXT, MARKER_ROLE]), bytes([Role.LABEL] * 2))


def markup(text: str) -> str:
    return f"{AS_MARKUP}{text}{AS_TEXT}"


def label(text: str) -> str:
    return f"{AS_LABEL}{text}{AS_TEXT}"


def marker(text: str) -> str:
    """Our own note in the text, such as `[collapsed]`."""
    return f"{AS_MARKER}{text}{AS_TEXT}"


def unmarked(marked: str) -> str:
    """The characters that a marked string will be written as."""
    return marked if marked.isprintable() else marked.translate(_UNMARK)


def close_up_markers(text: str, roles: bytearray, block_start: int, block_end: int) -> None:
    """In plain text a marker and the spaces around it are one space, or none at a block's or cell's edge."""
    end = block_start
    while (first := roles.find(MARKER_ROLE, end, block_end)) >= 0:
        start = end = first
        while start > block_start and (roles[start - 1] in _UNSEEN or _is_space(text, roles, start - 1)):
            start -= 1
        while end < block_end:
            if unseen := _UNSEEN_RUN.match(roles, end, block_end):
                end = unseen.end()
            elif _is_space(text, roles, end):
                end += 1
            else:
                break
        roles[start:end] = roles[start:end].translate(_AS_LABELS)
        if start > block_start and end < block_end and Role.TAB not in (roles[start - 1], roles[end]):
            roles[first] = Role.SPACE


def _is_space(text: str, roles: bytearray, index: int) -> bool:
    return text[index] == " " and roles[index] == Role.TEXT
