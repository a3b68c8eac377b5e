"""Text without its markup, and the way back from an index in it to an index in the source.

A Markdown parser gives no offsets for inline text, so this is a scanner. Every pattern is bounded or
stops where its next attempt would start, which keeps the scan linear.
"""

import html
import io
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from safefetch.text.plaintext import COLLAPSED_MARKER, IMAGE_MARKER

Edit = tuple[int, int, str]
"""The start and end of a piece of markup, and what a reader sees in its place."""

LINK_TARGET = r"\]\((?:[^()\\\n]|\\.|\([^()\n]*+\)){0,4000}+\)"
_ENTITY = r"(?P<entity>&#?\w{1,32};)"
_INLINE_TAG = (
    r"</?(?:a|abbr|b|cite|code|del|em|i|ins|kbd|mark|q|s|samp|small|span|strong|time|u|var)\b[^<>]*+>"
)
_HTML = re.compile(rf"{_ENTITY}|{_INLINE_TAG}|(?P<gap><[/!a-zA-Z][^<>]*+>)")
_MARKDOWN = re.compile(
    r"(?:^|(?=[\\`*|<&\[\]!~_]))(?:"  # Most places fail here, before any alternative is tried.
    r"^(?P<prefix>(?:[ \t]*+(?:>|[-*+][ \t]|\d{1,3}[.)][ \t])){0,20}+[ \t]*+)"
    r"(?:(?P<fence>`{3,}+(?!.*`)|~{3,}+).*|(?P<rule>[-=:|*_ ]{3,}+$)|#{1,6}[ \t]|(?<=[ \t>]))"
    r"|\\(?P<escaped>[!-/:-@\[-`{-~\n])"
    r"|(?P<ticks>`{1,8}+)(?P<code>(?:[^`\n]|(?!(?P=ticks)(?!`))`++){1,500}+)(?P=ticks)"
    rf"|(?P<marker>{re.escape(IMAGE_MARKER)}[^\[\]\n]*+\]|{re.escape(COLLAPSED_MARKER)})(?!\()"
    r"|(?P<stars>\*++)"
    r"|(?P<gap>\||<br ?/?>)"
    rf"|{_ENTITY}|{LINK_TARGET}|!?\[(?=(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+\]\()"
    r"|`++|~~|(?<!\w)_++(?=\S)|(?<=[^\s_])_++(?!\w)"
    r"|</?(?:b|code|em|i|kbd|mark|strong|u)>|<(?=https?://[^\s<>]*+>))",
    re.MULTILINE,
)
_FENCE_LINE = re.compile(r"^[ \t>]*+(`{3,}+|~{3,}+)[ \t]*+$", re.MULTILINE)
_QUOTED = re.compile(r"^(?:[ \t]*+>)++", re.MULTILINE)
_EMPHASIS_REACH = 200


class Visible:
    """What is left of `source` after `edits`, which are in order and do not overlap."""

    def __init__(self, source: str, edits: Iterable[Edit]) -> None:
        # Where each piece starts, in the source and in the text. Kept text and replacements alternate.
        self._in_source = array("I", [0])
        self._in_text = array("I", [0])
        text = io.StringIO()
        for start, end, replacement in edits:
            length = self._in_text[-1] + text.write(source[self._in_source[-1] : start])
            self._in_source.extend((start, end))
            self._in_text.extend((length, length + text.write(replacement)))
        text.write(source[self._in_source[-1] :])
        self.text = text.getvalue()

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the source."""
        first, last = bisect_right(self._in_text, start) - 1, bisect_right(self._in_text, end - 1) - 1
        return (
            self._in_source[first] + (0 if first % 2 else start - self._in_text[first]),
            self._in_source[last + 1] if last % 2 else self._in_source[last] + end - self._in_text[last],
        )

    def between(self, start: int, end: int) -> str:
        """What a reader sees of `source[start:end]`."""
        return self.text[self._text_index(start) : self._text_index(end)]

    def _text_index(self, index: int) -> int:
        piece = bisect_right(self._in_source, index) - 1
        return self._in_text[piece] + (0 if piece % 2 else index - self._in_source[piece])


def html_markup(source: str) -> Iterator[Edit]:
    for found in _HTML.finditer(source):
        yield *found.span(), html.unescape(found[0]) if found["entity"] else "\n" if found["gap"] else ""


def markdown_markup(source: str, *, keep_markers: bool = False) -> Iterator[Edit]:
    """`keep_markers` keeps bullets, numbers, `#`, `>`, a fence's language and an image's description."""
    position = 0
    while found := _MARKDOWN.search(source, position):
        start, position = found.span()
        if found["fence"]:
            yield (*found.span("fence"), "") if keep_markers else (start, position, "")
            closing = _closing_fence(source, found["fence"], position)
            if closing is None:
                return
            if ">" in found["prefix"] and not keep_markers:
                yield from (
                    (*marks.span(), "") for marks in _QUOTED.finditer(source, position, closing.start())
                )
            position = closing.end()
            yield *closing.span(), ""
        elif found["prefix"] is not None or found["marker"]:
            if not keep_markers:
                yield start, position, ""
        elif found["code"]:
            yield start, found.start("code"), ""
            yield found.end("code"), position, ""
        elif found["escaped"] or found["entity"]:
            yield start, position, found["escaped"] or html.unescape(found[0])
        elif not found["stars"] or _is_emphasis(source, start, position):
            yield start, position, "\n" if found["gap"] else ""


def _closing_fence(source: str, fence: str, position: int) -> re.Match[str] | None:
    return next((line for line in _FENCE_LINE.finditer(source, position) if line[1].startswith(fence)), None)


def _is_emphasis(source: str, start: int, end: int) -> bool:
    """Tell emphasis from multiplication: `2*3` must never read as `23`."""
    sides = source[start - 1 : start] + source[end : end + 1]
    if len(sides) < 2:
        return True
    if sides.isspace() or sides.isdigit():
        return False
    nearby = source[max(start - _EMPHASIS_REACH, 0) : start] + source[end : end + _EMPHASIS_REACH]
    return not sides.isalnum() or "*" in nearby
