"""Cleaning an answer while the model is still writing it.

Plain words and fenced code go out as they come. From the first phrase that might need an edit, text is
held until its block ends, and is then cleaned after what was released. A link such as [text][label] whose
definition has not come yet holds the rest of the answer. Every choice is made on whole phrases, so the
result does not depend on the pieces.
"""

import re
from collections.abc import Collection

from safefetch.agent.answer_context import AnswerContext
from safefetch.agent.answer_phrases import LIST_MARKER, PhraseCutter, is_inert
from safefetch.agent.inline_cleaning import PermittedUrls

_LINE_START = re.compile(
    rf"(?P<opening>(?P<indent>[ \t]*+)(?P<item>{LIST_MARKER}[ \t]++(?!\n))?)"
    r"(?:(?P<blank>\n)|(?P<fence>```|~~~))?"
)
# To keep the time linear, blocks stay held while the parser has read more than this many times the length
# of the answer, plus an allowance for short answers.
_MAX_PARSES = 4
_PARSE_ALLOWANCE = 4000


class AnswerStream:
    """Cleans one answer, piece by piece. The outputs, joined, are what `clean` makes of the whole.

    After each call, what has been returned so far is safe to render.
    """

    def __init__(self, known: Collection[str]) -> None:
        self._phrases = PhraseCutter()
        self._context = AnswerContext(PermittedUrls(known))
        self._held: list[str] = []
        self._output: list[str] = []
        self._length = 0
        self._code_indent: str | None = None  # In fenced code, lines with this indent are code too.
        self._fence_line_indent: str | None = None  # This is set if the current line looks like a fence.
        self._at_line_start = True
        self._after_blank_line = self._after_carriage_return = self._finished = False

    def feed(self, piece: str) -> str:
        """The cleaned text that `piece` makes final, which may be none."""
        self._require_unfinished()
        for phrase in self._phrases.feed(piece):
            self._take(phrase)
        return self._flush()

    def finish(self) -> str:
        """The rest of the cleaned answer."""
        self._require_unfinished()
        self._finished = True
        self._held.append(self._phrases.unfinished())
        self._release_held(self._context.clean_end(_normalised("".join(self._held))))
        return self._flush()

    def _require_unfinished(self) -> None:
        if self._finished:  # The end was cleaned as an end, and more text could join it into a link.
            raise ValueError("This answer is finished. Start a new stream for the next one.")

    def _take(self, written: str) -> None:
        phrase = _normalised(written)
        self._length += len(phrase)
        if self._at_line_start and (line := _LINE_START.match(phrase)):
            self._start_line(line)
        if self._code_indent is not None or (not self._held and is_inert(phrase)):
            self._context.add(phrase)
            self._release(written)
        else:
            self._held.append(written)
        self._at_line_start = phrase.endswith("\n")
        if self._at_line_start and self._fence_line_indent is not None:
            # Only the parser can tell whether this line opened a fence, closed one or did neither.
            self._end_blocks(self._fence_line_indent, self._fence_line_indent)

    def _start_line(self, line: re.Match[str]) -> None:
        if not line["blank"]:
            may_start_block = line["item"] or self._after_blank_line
            if self._code_indent is None and may_start_block:
                self._end_blocks(line["indent"], line["opening"])
            if line["fence"] or not line["indent"].startswith(self._code_indent or ""):
                self._code_indent = None
        self._after_blank_line = bool(line["blank"])
        self._fence_line_indent = re.sub(r"\S", " ", line["opening"]) if line["fence"] else None

    def _end_blocks(self, next_indent: str, next_opening: str) -> None:
        """Release the lines that are held, unless the next line could change how they are cleaned."""
        if self._context.awaits_definitions:  # They come last, so the rest is cleaned in one go.
            return
        if self._context.parsed_length > _MAX_PARSES * self._length + _PARSE_ALLOWANCE:
            return
        cleaned = self._context.clean_blocks(_normalised("".join(self._held)), next_opening)
        if cleaned is not None:
            self._release_held(cleaned)
            self._code_indent = next_indent if self._context.in_fence else None

    def _release_held(self, cleaned: str) -> None:
        written = "".join(self._held)
        self._held.clear()
        self._release(written if cleaned == _normalised(written) else cleaned)

    def _release(self, text: str) -> None:
        if self._after_carriage_return and text.startswith("\n"):
            text = f"\n{text}"  # Otherwise two line endings would merge into one CRLF.
        if text:
            self._after_carriage_return = text.endswith("\r")
            self._output.append(text)

    def _flush(self) -> str:
        output, self._output = "".join(self._output), []
        return output


def _normalised(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
