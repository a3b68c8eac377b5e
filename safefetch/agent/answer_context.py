"""The released part of an answer, after which the rest has to come clean."""

import re

from safefetch.agent.answer_references import has_undefined_reference
from safefetch.agent.block_cleaning import Block, Cleaned, Uncleanable, clean_after
from safefetch.agent.inline_cleaning import PermittedUrls


class AnswerContext:
    """Cleans each further part of an answer, and keeps as much of the earlier text as bears on it."""

    def __init__(self, permitted: PermittedUrls) -> None:
        self.in_fence = False
        self.awaits_definitions = False
        self.parsed_length = 0
        self._permitted = permitted
        self._closed: list[str] = []  # These blocks have no bearing on how the next one is parsed.
        self._recent: list[str] = []
        self._has_definition = False

    def add(self, text: str) -> None:
        """Take in released text that needed no cleaning."""
        self._recent.append(text)

    def clean_blocks(self, lines: str, next_opening: str) -> str | None:
        """Clean `lines` and take them in, or return None if they cannot be cleaned without what follows.

        `next_opening` is the indent and the list marker of the next line. The parser is shown a stand-in
        for that line, and so tells whether it starts a block of its own, and whether it is fenced code.
        """
        stand_in = f"{next_opening}x"
        try:
            start, (text, readings) = self._clean_or_fence(lines, stand_in)
        except Uncleanable:
            return None
        if has_undefined_reference(readings[0]):
            self.awaits_definitions = True
            return None
        end = len(text) - len(stand_in)
        spanning = [
            {block.token.type for block in each if block.start < end < block.end} for each in readings
        ]
        continues_prose = any("inline" in types for types in spanning)
        last_line = _line_before(text, end).rstrip()
        may_head_table = "|" in last_line and not next_opening.strip()
        may_start_definition = last_line.endswith("]:")
        stand_in_was_edited = not text.endswith(f"\n{stand_in}")
        if continues_prose or may_head_table or may_start_definition or stand_in_was_edited:
            return None
        self.in_fence = all("fence" in types for types in spanning)
        fresh = 0 if self._has_definition else _last_fresh_start(text[:end], readings)
        self._closed.append(text[:fresh])
        self._recent = [text[fresh:end]]
        return text[start:end]

    def clean_end(self, rest: str) -> str:
        """Clean the last of the answer."""
        try:
            start, cleaned = self._clean_or_fence(rest, "")
        except Uncleanable:
            return "\n\n(text removed)"
        return cleaned.text[start:]

    def _clean_or_fence(self, rest: str, next_line: str) -> tuple[int, Cleaned]:
        """Like `_clean`, but `rest` becomes a code block if it will not come clean."""
        after = f"\n{next_line}" if next_line else ""
        try:
            return self._clean(rest + next_line)
        except Uncleanable as failure:
            released = "".join(self._recent)
            code = failure.text[len(released) :].removesuffix(after)
        # A renderer links nothing in a code block. It is checked too, since an open fence would undo it.
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
        before = "\n" if released and not released.endswith("\n") else ""
        return self._clean(f"{before}{fence}text\n{code}\n{fence}{after}")

    def _clean(self, rest: str) -> tuple[int, Cleaned]:
        """The offset at which `rest` starts in the cleaned text, and that text."""
        released = "".join(self._recent)
        self.parsed_length += len(released) + len(rest)
        cleaned = clean_after(released, rest, self._permitted)
        tokens = (block.token for blocks in cleaned.readings for block in blocks)
        if not self._has_definition and any(token.type == "definition" for token in tokens):
            # A definition bears on the whole answer, so from here on all of it is parsed.
            self._has_definition = True
            self._recent = [*self._closed, released]
            return self._clean(rest)
        return len(released), cleaned


def _last_fresh_start(text: str, readings: list[list[Block]]) -> int:
    """The last offset from which `text`, and whatever follows, reads the same without what comes before."""
    starts = [{block.start for block in blocks if _starts_afresh(text, block)} for blocks in readings]
    return max(set.intersection(*starts), default=0)


def _starts_afresh(text: str, block: Block) -> bool:
    token, start, _ = block
    if start >= len(text):
        return False
    if (token.type, token.level) in (("list_item_open", 1), ("fence", 0)):
        return "|" not in text[start : text.index("\n", start)]  # By itself it could be a table's header.
    return token.level == 0 and not _line_before(text, start).strip(" \t\n")


def _line_before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, max(offset - 1, 0)) + 1 : offset]
