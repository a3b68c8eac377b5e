"""Gathers the marked strings of a page, and turns them into a `Structure` in one pass.

Taking marks out moves everything after them, so no offset is known while a page is written. The edges of
blocks, and the places that a writer wants to find again, are therefore marks too.
"""

import re
from array import array
from bisect import bisect_left, bisect_right

import numpy as np

from safefetch.text.cancellation import checkpoint
from safefetch.text.marking import BACKSLASH, FIRST_SWITCH, LESS_THAN, MARKER_ROLE, close_up_markers
from safefetch.text.neutralise import defuse_tokens, without_invisible
from safefetch.text.structure import BlockKind, Role, Structure

EDGE, PLACE = chr(FIRST_SWITCH - 2), chr(FIRST_SWITCH - 1)
"""Where a block starts or ends, and where an anchor leads. Each also switches to `Role.TEXT`."""
MOST_MARKS = 3
"""The most marks that a writer uses for each character."""

_ROLE_OF_MARK = np.array([Role.TEXT, Role.TEXT, *range(MARKER_ROLE + 1)], np.uint8)
_STAND_IN = re.compile("[\3\4]")
_ENTITY_ROLES = bytes([Role.ENTITY, *[Role.ESCAPE] * 3])
_HEADINGS = frozenset(kind for kind in BlockKind if kind.is_heading)
_AT_ONCE = 1 << 18
_COMPARED_AT_ONCE = 256


class MarkedText:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.places: list[int] = []
        """The offset of each `PLACE`, once the text is finished."""
        self._kinds = bytearray()
        self._sections: list[int] = []

    def note_block(self, kind: BlockKind, quoted: bool) -> None:
        """Describe the next block, in the order of their edges. A `quoted` heading is not the page's own."""
        if not quoted and kind in _HEADINGS:
            self._sections.append(len(self._kinds))
        self._kinds.append(kind)

    def finish(self) -> Structure:
        text, roles, edges, self.places = _without_marks("".join(self.parts))
        self.parts.clear()
        if BACKSLASH in text or LESS_THAN in text:
            text = _fill_stand_ins(text, roles)
        # Two runs that meet can put invisible characters side by side.
        if not text.isascii() and len(clean := without_invisible(text)) < len(text):
            gone = _removed(text, clean)
            text, roles = clean, bytearray(np.delete(np.frombuffer(roles, np.uint8), gone).data)
            edges, self.places = (
                [at - bisect_left(gone, at) for at in each] for each in (edges, self.places)
            )
        end = 0
        while (marker := roles.find(MARKER_ROLE, end)) >= 0:
            after = bisect_right(edges, marker)
            end = edges[after]
            close_up_markers(text, roles, edges[after - 1], end)
        sections = array("I", [edges[2 * number] for number in self._sections])
        # A control token can span two runs as well.
        return Structure(defuse_tokens(text), bytes(roles), bytes(self._kinds), array("I", edges), sections)


def _without_marks(marked: str) -> tuple[str, bytearray, list[int], list[int]]:
    """The text, the role of each of its characters, and the offsets of the edges and of the places."""
    texts, roles, role = [], bytearray(), _ROLE_OF_MARK[:1]
    edges: list[int] = []
    places: list[int] = []
    for start in range(0, len(marked), _AT_ONCE):
        checkpoint()
        codes = np.frombuffer(marked[start : start + _AT_ONCE].encode("utf-32-le"), "<u4")
        is_mark = codes - np.uint32(ord(EDGE)) < len(_ROLE_OF_MARK)  # Smaller codes wrap around.
        found = is_mark.nonzero()[0]
        marks, offsets = codes[found], found - np.arange(len(found)) + len(roles)
        edges += offsets[marks == ord(EDGE)].tolist()
        places += offsets[marks == ord(PLACE)].tolist()
        texts.append(codes[~is_mark].tobytes().decode("utf-32-le"))
        run_roles = np.concatenate((role, _ROLE_OF_MARK[marks - ord(EDGE)]))
        borders = np.concatenate(([len(roles)], offsets, [len(roles) + len(texts[-1])]))
        roles += run_roles.repeat(borders[1:] - borders[:-1]).data
        role = run_roles[-1:]
    return "".join(texts), roles, edges, places


def _fill_stand_ins(text: str, roles: bytearray) -> str:
    for stand_in in _STAND_IN.finditer(text):
        at = stand_in.start()
        if stand_in[0] == BACKSLASH:
            roles[at] = Role.ESCAPE
        elif roles[at] == Role.TEXT:
            roles[at : at + len(LESS_THAN)] = _ENTITY_ROLES
    return text.replace(BACKSLASH, "\\").replace(LESS_THAN, "&lt;")


def _removed(text: str, clean: str) -> list[int]:
    """The indexes of the characters of `text` that `clean` lacks."""
    gone: list[int] = []
    for start in range(0, len(text), _COMPARED_AT_ONCE):
        checkpoint()
        piece = text[start : start + _COMPARED_AT_ONCE]
        if not clean.startswith(piece, start - len(gone)):
            for index, character in enumerate(piece, start):
                if not clean.startswith(character, index - len(gone)):
                    gone.append(index)
    return gone
