"""A block of declarations, read once, with what can be known about it before any page is seen."""

import re
from functools import lru_cache
from typing import NamedTuple

from safefetch.extraction.css.budget import check_length
from safefetch.extraction.css.harmless import ALWAYS_HARMLESS, is_harmless
from safefetch.extraction.css.properties import PENDING, PROPERTIES, Declarations, expand
from safefetch.extraction.css.syntax import SPACE

_SHORT = 100
"""Blocks and declarations of up to this many characters recur from sheet to sheet, and are remembered."""
_ESCAPED_NAME = re.compile(r"[^ \t\n]++(?:(?<=[0-9a-f]) [^ ]++)*+")
_IMPORTANT = re.compile(r"![ \t\n]*important[ \t\n]*\Z", re.I)
_MEANINGFUL = frozenset(
    {("display", "inline"), ("vertical-align", "sub"), ("vertical-align", "super")}
    | {("white-space", value) for value in ("pre", "pre-wrap", "break-spaces")}
)
_CAN_HIDE, _CHANGES_MEANING, _WAITS = 1, 2, 4


class Declared(NamedTuple):
    """A block's declarations of one importance."""

    important: bool
    properties: Declarations
    custom: Declarations


class Block(NamedTuple):
    """It is shared between pages, and must not be changed."""

    parts: list[Declared]
    can_hide: bool = False
    pending: tuple[str, ...] = ()
    """The values that could hide text or not, depending on their variables."""
    changes_meaning: bool = False
    """It could strike text out, raise or lower it, keep its white space, or join it to its neighbours."""

    @property
    def normal(self) -> Declarations:
        return self.parts[0].properties if self.parts and not self.parts[0].important else {}


NO_DECLARATIONS = Block([])


def read_block(text: str, quirks: bool) -> Block:
    """The declarations of a normalised block."""
    return _read_short_block(text, quirks) if len(text) <= _SHORT else _read_block(text, quirks)


def _read_block(text: str, quirks: bool) -> Block:
    properties: tuple[Declarations, Declarations] = ({}, {})
    custom: tuple[Declarations, Declarations] = ({}, {})
    all_traits, may_define = 0, "--" in text
    for declaration in text.split(";"):
        if may_define and declaration.lstrip(SPACE)[:2] == "--":
            name, colon, value = declaration.partition(":")
            name = name.strip(SPACE)
            if colon and ((name.isprintable() and " " not in name) or _ESCAPED_NAME.fullmatch(name)):
                value, important = _IMPORTANT.subn("", value) if "!" in value else (value, 0)
                custom[important][name] = value
        elif found := (_read_short if len(declaration) <= _SHORT else _read)(declaration, quirks):
            important, longhands, traits = found
            properties[important].update(longhands)
            all_traits |= traits
    parts = [Declared(False, properties[0], custom[0])] if properties[0] or custom[0] else []
    if properties[1] or custom[1]:
        parts.append(Declared(True, properties[1], custom[1]))
    pending = _pending(parts) if all_traits & _WAITS else ()
    return Block(parts, bool(all_traits & _CAN_HIDE), pending, bool(all_traits & _CHANGES_MEANING))


def _read(declaration: str, quirks: bool) -> tuple[int, Declarations, int] | None:
    """Whether it is important, its longhands and their traits. None if it is invalid or of no interest."""
    name, _, value = declaration.partition(":")
    known = PROPERTIES.get(name.strip(SPACE).lower())
    if known is None:
        return None
    value, important = _IMPORTANT.subn("", value) if "!" in value else (value, 0)
    check_length(len(value))
    longhands, traits = expand(known, value, quirks), 0
    for name, value in longhands.items():
        if (name, value) in _MEANINGFUL or (name == "text-decoration-line" and "line-through" in value):
            traits |= _CHANGES_MEANING
        if name not in ALWAYS_HARMLESS:
            traits |= _WAITS if value[0] == PENDING else 0 if is_harmless(name, value) else _CAN_HIDE
    return important, longhands, traits


def _pending(parts: list[Declared]) -> tuple[str, ...]:
    declared = (each for part in parts for each in part.properties.items())
    return tuple(
        {value: 0 for name, value in declared if value[0] == PENDING and name not in ALWAYS_HARMLESS}
    )


_read_short_block = lru_cache(maxsize=1024)(_read_block)
_read_short = lru_cache(maxsize=8192)(_read)
