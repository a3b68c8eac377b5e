"""The inline content of one block.

Text is gathered as runs that share a style, and markup is made from the runs at the end. So empty and
repeated tags leave nothing, and a word that tags split is whole again before it is neutralised.
"""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Literal
from unicodedata import category

from safefetch.extraction.html.links import Links
from safefetch.extraction.html.markdown.escape import (
    PIECE,
    STAR,
    TILDE,
    code_span,
    escape_definition,
    escape_inline,
    escape_line_starts,
)
from safefetch.text.marking import AS_MARKUP, AS_SIGN, AS_TARGET, AS_TEXT, BACKSLASH, markup, unmarked
from safefetch.text.neutralise import defuse_tokens, neutralise

ITALIC, BOLD, STRUCK = STAR, STAR * 2, TILDE * 2

Kind = Literal["text", "code", "piece", "break"]
Style = tuple[str, ...]
"""Emphasis marks and at most one link target, outermost first."""

_MARKS = frozenset((ITALIC, BOLD, STRUCK))
_GAPS = re.compile(r"[ \n]{2,}")
_HARD_BREAK = markup("  ") + "\n"
_MARKED_STAR, _MARKED_TILDE = markup("*"), f"{AS_SIGN}~{AS_TEXT}"
_CITATION = re.compile(r"\[[^\W_]{1,4}\]")
_PLAIN_LABEL = re.compile(r"[-\n\t A-Za-z0-9.,:;!?'/()\xc0-\u024f’]++")
"""Link text with nothing to neutralise or escape."""
_PLAIN_BLOCK = re.compile(
    r"(?![0-9]*+[.)]|[-+#>|=:])(?:[ -%'-)+-;=-Z^a-}\xa1-\xac\xae-\u024f\u2010-\u2027]++|& )++"
)
_ENTITY = re.compile(r"&(?=#?[A-Za-z0-9]+;)")


@dataclass(slots=True)
class _Run:
    kind: Kind
    style: Style
    parts: list[str]


class Inline:
    def __init__(self, links: Links) -> None:
        self.style: Style = ()
        self.kind: Kind = "text"
        self.runs: list[_Run] = []
        self._links = links
        self._pieces: list[str] = []

    def add_text(self, text: str) -> None:
        if self.runs:
            last = self.runs[-1]
            if last.kind == self.kind and last.style == self.style:
                last.parts.append(text)
                return
        elif text.isspace():
            return
        self.runs.append(_Run(self.kind, self.style, [text]))

    def add_piece(self, markdown: str) -> None:
        self.runs.append(_Run("piece", self.style, [markdown]))

    def add_break(self) -> None:
        self.runs.append(_Run("break", self.style, []))

    def drop(self, mark: str) -> None:
        """Take `mark` off the runs so far."""
        if len(self.runs) == 1 and not self.runs[0].style:
            return
        for run in self._take_runs():
            run.style = without(run.style, mark)
            last = self.runs[-1] if self.runs else None
            if last and last.kind == run.kind != "piece" and last.style == run.style:
                last.parts += run.parts
            else:
                self.runs.append(run)

    def last_text(self) -> str:
        """The latest text node, if nothing else has come since."""
        return self.runs[-1].parts[-1] if self.runs and self.runs[-1].kind in ("text", "code") else ""

    def has_words(self, mark: str) -> bool:
        return any(
            mark in run.style and run.kind != "piece" and "".join(run.parts).strip() for run in self.runs
        )

    def ends_with_break(self) -> bool:
        for run in reversed(self.runs):
            if run.kind == "break" or not all(map(str.isspace, reversed(run.parts))):
                return run.kind == "break"
        return False

    def take(self, *, paragraph: bool) -> str:
        """Empty the buffer into Markdown. Only a `paragraph` has line starts, and can have several."""
        runs = self._take_runs()
        is_one_text = len(runs) == 1 and runs[0].kind == "text" and not runs[0].style
        if is_one_text and (text := plain_block("".join(runs[0].parts))):
            return text
        if len(runs) > 1 and runs[-1].kind == "text" and "".join(runs[-1].parts).isspace():
            runs.pop()  # the source's indentation, which would cost a lone link its short path
        text = self._outline(runs, 0).strip(" \n")
        if not text:
            return ""
        if text == PIECE:  # A lone link, as in most menus and lists, has nothing around it to escape.
            return escape_definition(self._pieces.pop()) if paragraph else self._pieces.pop()
        if "\n" in text:
            text = _close_gaps(text)
        while "  " in text:
            text = text.replace("  ", " ")
        text = escape_inline(text)
        if not paragraph:
            return self._fill(text)
        return escape_definition(self._fill(escape_line_starts(text))).replace("\n", _HARD_BREAK)

    def _take_runs(self) -> list[_Run]:
        runs = self.runs.copy()
        self.runs.clear()  # The writer holds on to the list.
        return runs

    def _outline(self, runs: list[_Run], depth: int) -> str:
        """Unescaped text, with stand-ins for markup. A style has at most four marks, which bounds `depth`."""
        if len(runs) == 1:
            style = runs[0].style
            if len(style) == depth:
                return self._content(runs[0])
            if style[depth] not in _MARKS:
                return self._link(style[depth], runs, depth + 1)
        groups: list[tuple[str, str]] = []
        for mark, group in groupby(runs, lambda run: run.style[depth] if len(run.style) > depth else ""):
            if not mark:
                text = "".join(map(self._content, group))
            elif mark in _MARKS:
                text = self._outline(list(group), depth + 1)
            else:
                mark, text = "", self._link(mark, list(group), depth + 1)
            if text:
                groups.append((mark, text))
        return _emphasise(groups)

    def _content(self, run: _Run) -> str:
        if run.kind == "break":
            return "\n"
        if run.kind == "piece":
            self._pieces.append(run.parts[0])
            return PIECE
        text = "".join(run.parts)
        if not text.strip(" \t\n"):
            return " " if text else ""
        text = neutralise(text)
        words = text.strip()
        if "  " in words or not words.isprintable():  # The space is the only printable white space.
            words = " ".join(words.split())
        if not words:
            return " " if text else ""
        # Even in a code span, `]:` would make a link that opens a paragraph read as a definition.
        if run.kind == "code" and not ("]:" in words and not _MARKS.issuperset(run.style)):
            self._pieces.append(code_span(words))
            words = PIECE
        return f"{' ' if text[0].isspace() else ''}{words}{' ' if text[-1].isspace() else ''}"

    def _link(self, url: str, runs: list[_Run], depth: int) -> str:
        only = runs[0]
        if len(runs) == 1 and only.kind == "text" and len(only.style) == depth:
            text = "".join(only.parts)
            if _PLAIN_LABEL.fullmatch(text) and (label := " ".join(text.split())):
                self._links.record(url, label)
                self._add_link(label, url)
                return f"{' ' if text[0].isspace() else ''}{PIECE}{' ' if text[-1].isspace() else ''}"
        outer_pieces, self._pieces = self._pieces, []
        before, label, after = _split_margins(self._outline(runs, depth))
        if label and not _CITATION.fullmatch(label):
            label = self._fill(escape_inline(" ".join(label.split()), in_link=True))
        self._pieces = outer_pieces
        if not label:
            return before
        self._links.record(url, "".join([_written(run) or " " for run in runs]))
        self._add_link(label, url)
        return f"{before}{PIECE}{after}"

    def _add_link(self, label: str, url: str) -> None:
        if " " not in label and defuse_tokens(bracketed := f"[{unmarked(label)}]") != bracketed:
            label += " "  # our brackets would make a control token of it
        target = _ENTITY.sub(r"\\&", url) if ";" in url else url
        self._pieces.append(
            f"{AS_MARKUP}[{AS_TEXT}{label}{AS_MARKUP}]({AS_TARGET}{target}{AS_MARKUP}){AS_TEXT}"
        )

    def _fill(self, text: str) -> str:
        """Swap the stand-ins for their markup, and keep what meets at a seam from joining into more."""
        if STAR in text or TILDE in text:
            text = text.replace(STAR, _MARKED_STAR).replace(TILDE, _MARKED_TILDE)
        if not self._pieces:
            return text
        if text == PIECE:
            return self._pieces.pop()
        first, *gaps = text.split(PIECE)
        parts = [first]
        for piece, gap in zip(self._pieces, gaps, strict=True):
            opening, closing = piece[1], piece[-2]  # inside the marks
            if opening == "[" and parts[-1].endswith("!"):
                parts[-1] = f"{parts[-1][:-1]}{BACKSLASH}!"
            elif opening in "`$" and parts[-1].endswith((opening, opening + AS_TEXT)):
                parts.append(" ")
            parts.append(piece)
            if gap:
                parts.append(BACKSLASH + gap if closing == "]" and gap[0] in "(:" else gap)
        self._pieces.clear()
        return "".join(parts)


def plain_block(text: str) -> str:
    """The text as a whole block, if it has nothing to neutralise, fold or escape. Otherwise empty."""
    text = text.strip()
    return text if _PLAIN_BLOCK.fullmatch(text) and "  " not in text else ""


def without(style: Style, mark: str) -> Style:
    if mark not in style:
        return style
    index = style.index(mark)
    return style[:index] + style[index + 1 :]


def _written(run: _Run) -> str:
    return unmarked(run.parts[0]) if run.kind == "piece" else "".join(run.parts)


def _close_gaps(text: str) -> str:
    return _GAPS.sub(lambda gap: "\n" if "\n" in gap[0] else " ", text)


def _split_margins(text: str) -> tuple[str, str, str]:
    core = text.strip(" \n")
    start = len(text) - len(text.lstrip(" \n"))
    return text[:start], core, text[start + len(core) :]


def _emphasise(groups: list[tuple[str, str]]) -> str:
    """Join the groups. A mark that CommonMark would not read as emphasis where it stands is left out.

    Striking changes the meaning, so it is never left out. It gets the spaces that it needs instead.
    """
    parts: list[str] = []
    for index, (mark, text) in enumerate(groups):
        if mark:
            before, core, after = _split_margins(text)
            previous = before or (parts[-1][-1] if parts else " ")
            following = after or (groups[index + 1][1][0] if index + 1 < len(groups) else " ")
            if core and mark == STRUCK:
                before, after = (
                    before or _space_between(previous, core[0]),
                    after or _space_between(following, core[-1]),
                )
                text = f"{before}{mark}{core}{mark}{after}"
            elif core and _can_border(previous, core[0]) and _can_border(following, core[-1]):
                if core[0] == mark[0] and (core.count(STAR) + 2 * len(mark)) > 6:
                    core = core.replace(STAR, "")  # after `***`, a later `*` may close the wrong one
                text = f"{before}{mark}{core}{mark}{after}"
            else:  # The marks inside were judged with this one around them.
                text = text.replace(STAR, "")
                text = f"{' ' * text.startswith(TILDE)}{text}{' ' * text.endswith(TILDE)}"
        parts.append(text)
    return "".join(parts)


def _space_between(outside: str, inside: str) -> str:
    """An old price and a new one are two numbers, though one letter of a word may be struck."""
    return "" if _can_border(outside, inside) and not (inside.isdigit() and outside.isalnum()) else " "


def _can_border(outside: str, inside: str) -> bool:
    if outside in (STAR, TILDE):
        return False
    return inside.isalnum() or outside[0] in " \n\0" or _is_punctuation(outside)


def _is_punctuation(character: str) -> bool:
    return category(character)[0] == "P" or (character.isascii() and not character.isalnum())
