"""How a writer says which of its characters are markup, and how that becomes a `Structure`.

A page's text is neutralised before it is written, so it holds no control character. Writers use a few
of them as marks: each switches the role of what follows. Marked strings can be joined and indented like
any other, and `StructureBuilder` takes the marks out when a block is finished.
"""

import re
from array import array
from operator import mul

from safefetch.text.neutralise import defuse_tokens, without_invisible
from safefetch.text.structure import BlockKind, Role, Structure

COLLAPSED_MARKER = "[collapsed]"
IMAGE_MARKER = "[image: "
ADMONITION_KINDS = ("note", "tip", "important", "warning", "caution", "danger")

_FIRST_SWITCH = 0x10
MARKER_ROLE = len(Role)
"""Only while a block is written. A marker is a label that also takes the spaces beside it along."""
AS_TEXT, AS_MARKUP, AS_LABEL, AS_TARGET, AS_TAB, AS_MARKER = (
    chr(_FIRST_SWITCH + role)
    for role in (Role.TEXT, Role.MARKUP, Role.LABEL, Role.TARGET, Role.TAB, MARKER_ROLE)
)
BACKSLASH = "\3"
"""Becomes a backslash that escapes the next character, whatever the role around it."""
LESS_THAN = "\4lt;"
"""Becomes `&lt;`."""

_SWITCH = re.compile("([\x10-\x19])")
_ROLE_OF = {chr(_FIRST_SWITCH + role): bytes([role]) for role in range(MARKER_ROLE + 1)}
_STAND_IN = re.compile("[\3\4]")
_UNMARK = dict.fromkeys(map(ord, _ROLE_OF)) | {3: "\\", 4: "&"}
_ENTITY_ROLES = bytes([Role.ENTITY, *[Role.ESCAPE] * 3])
_UNSEEN = bytes([Role.MARKUP, Role.LABEL, Role.TARGET, MARKER_ROLE])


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


class StructureBuilder:
    def __init__(self) -> None:
        self.roles = bytearray()
        """One for each character written so far."""
        self._parts: list[str] = []
        self._kinds = bytearray()
        self._edges = array("I")
        self._section_starts = array("I")

    def append(self, text: str, roles: bytes | bytearray) -> None:
        self._parts.append(text)
        self.roles += roles

    def append_marked(self, marked: str) -> None:
        parts = _SWITCH.split(marked)
        if len(parts) == 1:
            text, roles = marked, bytearray(len(marked))
        else:
            text, roles = "".join(parts[::2]), bytearray(len(parts[0]))
            roles += b"".join(map(mul, map(_ROLE_OF.__getitem__, parts[1::2]), map(len, parts[2::2])))
        if BACKSLASH in text or LESS_THAN in text:
            text = _fill_stand_ins(text, roles)
        if not text.isascii() and len(clean := without_invisible(text)) < len(text):
            text, roles = clean, _roles_left(text, roles, clean)
        if AS_MARKER in marked:
            close_up_markers(text, roles)
        self.append(text, roles)

    def end_block(self, kind: BlockKind, start: int, *, nested: bool = False) -> None:
        """Make all that was written from `start` on one block. A `nested` one is in a list or a quote."""
        self._kinds.append(kind)
        self._edges.extend((start, len(self.roles)))
        if not nested and kind.is_heading:
            self._section_starts.append(start)

    def finish(self, content: str | None = None) -> Structure:
        """`content` is the text that was appended, if it already exists and must stay as it is."""
        if content is None:  # A control token can span two runs of text.
            content = defuse_tokens("".join(self._parts))
        return Structure(content, bytes(self.roles), bytes(self._kinds), self._edges, self._section_starts)


def _fill_stand_ins(text: str, roles: bytearray) -> str:
    for stand_in in _STAND_IN.finditer(text):
        at = stand_in.start()
        if stand_in[0] == BACKSLASH:
            roles[at] = Role.ESCAPE
        elif roles[at] == Role.TEXT:
            roles[at : at + len(LESS_THAN)] = _ENTITY_ROLES
    return text.replace(BACKSLASH, "\\").replace(LESS_THAN, "&lt;")


def _roles_left(text: str, roles: bytearray, clean: str) -> bytearray:
    """Two runs that meet can put invisible characters side by side, of which `clean` has kept only one."""
    left = bytearray()
    for character, role in zip(text, roles, strict=True):
        if clean.startswith(character, len(left)):
            left.append(role)
    return left.ljust(len(clean), bytes([Role.TEXT]))


def close_up_markers(text: str, roles: bytearray) -> None:
    """In plain text a marker and the spaces around it are one space, or none at a block's or cell's edge."""

    def is_blank(index: int) -> bool:
        return roles[index] in _UNSEEN or (roles[index] == Role.TEXT and text[index] == " ")

    end = 0
    while (first := roles.find(MARKER_ROLE, end)) >= 0:
        start = end = first
        while start and is_blank(start - 1):
            start -= 1
        while end < len(text) and is_blank(end):
            end += 1
        for index in range(start, end):
            if roles[index] in (Role.TEXT, MARKER_ROLE):
                roles[index] = Role.LABEL
        if start and end < len(text) and Role.TAB not in (roles[start - 1], roles[end]):
            roles[first] = Role.SPACE
