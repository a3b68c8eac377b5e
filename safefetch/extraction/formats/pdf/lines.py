"""Words as lines, and lines as text."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise
from statistics import median

from safefetch.extraction.formats.flow import link
from safefetch.extraction.formats.pdf.drawing import Box
from safefetch.extraction.formats.pdf.hyphenation import BREAK
from safefetch.extraction.formats.pdf.layout import NOWHERE
from safefetch.extraction.formats.pdf.words import Run, Word

Line = list[Word]

WIDEST_LEADING = 1.6
"""How far apart two lines of one table cell can be, in times the size of the type."""
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff]")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_WIDEST_SPACE = 0.75  # times the size of the type
_NARROWEST_GUTTER = 2
_WIDEST_INDENT = 120


def drawn_lines(words: list[Word]) -> list[Line]:
    """In the order in which the file draws them. PDFium has put each line's words in reading order."""
    lines: list[Line] = []
    for word in words:
        if lines and word.number == lines[-1][-1].number + 1 and _continues(lines[-1][-1], word):
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines


def column_numbers(columns: list[Line]) -> dict[Word, int]:
    return {word: number for number, column in enumerate(columns) for word in column}


def phrases(words: list[Word]) -> list[Line]:
    """The drawn lines, parted wherever a gap is wider than a space."""
    parts: list[Line] = []
    for line in drawn_lines(words):
        parts.append([line[0]])
        for last, word in pairwise(line):
            if max(word.left - last.right, last.left - word.right) > _WIDEST_SPACE * max(
                word.size, last.size
            ):
                parts.append([])
            parts[-1].append(word)
    return parts


def side_by_side(pieces: list[Line]) -> list[Line]:
    """The words of each column, from the left. Pieces that overlap across the page are in one column."""
    columns: list[Line] = []
    edge = 0.0
    for piece in sorted(pieces, key=left_of):
        if not columns or left_of(piece) > edge:
            columns.append([])
        columns[-1] += piece
        edge = max(edge, right_of(piece))
    return [sorted(column, key=lambda word: word.number) for column in columns]


def is_right_to_left(words: list[Word]) -> bool:
    return 2 * sum(bool(_RIGHT_TO_LEFT.search(word.text)) for word in words) > len(words)


def shown_lines(words: list[Word]) -> list[Line]:
    """As they are drawn if a reader could go that way. Otherwise from the top down."""
    pieces = drawn_lines(words)
    if all(map(_may_follow, pieces, pieces[1:])) or not all(word.is_upright for word in words):
        return pieces
    rows: list[list[Line]] = []
    for piece in sorted(pieces, key=lambda piece: tallest(piece).middle):
        if rows and is_level(tallest(rows[-1][0]), tallest(piece)):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    backwards = is_right_to_left(words)
    return [[word for piece in sorted(row, key=left_of, reverse=backwards) for word in piece] for row in rows]


def _may_follow(line: Line, following: Line) -> bool:
    """Whether it is the next line down, or the top of another column or cell."""
    mark, next_mark = tallest(line), tallest(following)
    if is_level(mark, next_mark):
        return False
    is_far_up = mark.middle - next_mark.middle > 3 * mark.size
    is_to_the_left = right_of(following) <= left_of(line)
    return (
        next_mark.middle > mark.middle
        or left_of(following) >= right_of(line)
        or (is_to_the_left and is_far_up)
    )


def _continues(last: Word, word: Word) -> bool:
    if last.text.endswith(BREAK):
        return False
    if not (last.is_upright or word.is_upright or is_level(last, word)):
        return min(last.right, word.right) > max(last.left, word.left)
    return is_level(last, word)


def is_level(one: Word, other: Word) -> bool:
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    return shared > min(one.bottom - one.top, other.bottom - other.top) / 2


def tallest(line: Line) -> Word:
    return max(line, key=lambda word: word.size)


def left_of(line: Line) -> float:
    return min(word.left for word in line)


def right_of(line: Line) -> float:
    return max(word.right for word in line)


def box_of(words: list[Word]) -> Box:
    if not words:
        return NOWHERE
    return (
        left_of(words),
        min(word.top for word in words),
        right_of(words),
        max(word.bottom for word in words),
    )


def plain_text(lines: list[Line]) -> str:
    return " ".join([word.text for line in lines for word in line]).replace(f"{BREAK} ", "")


def prose(lines: list[Line], *, marks_code: bool, keeps_breaks: bool = False) -> str:
    """The lines as HTML. With `keeps_breaks`, a line that ends long before it has to ends in a break."""
    parts = []
    for (url, is_code), runs in groupby(_runs(lines, keeps_breaks), lambda run: (run.url, run.is_monospace)):
        html = escape("".join([run.text for run in runs]), quote=False).replace("\n", "<br>")
        parts.append(link(url, f"<code>{html}</code>" if is_code and marks_code else html))
    return "".join(parts)


def _runs(lines: list[Line], keeps_breaks: bool) -> Iterator[Run]:
    left, right = min(map(left_of, lines), default=0), max(map(right_of, lines), default=0)
    last: Run | None = None
    for above, line in pairwise([[], *map(_from_the_left, lines)]):
        for word in line:
            first, gap = word.runs[0], " "
            if last and word is line[0]:
                room = max(right - right_of(above), left_of(above) - left)
                if last.text.endswith(BREAK):
                    gap = ""
                elif keeps_breaks and (
                    room > (word.right - word.left) + (right - left) / 5 or _is_row(above)
                ):
                    gap = "\n"
                elif _UNSPACED.match(last.text[-1]) and _UNSPACED.match(first.text):
                    gap = ""
            if last and gap:
                yield first._replace(text=gap) if last[1:] == first[1:] else Run(gap)
            yield from word.runs
            last = word.runs[-1]


def _from_the_left(line: Line) -> Line:
    """A form may draw its boxes first and their labels afterwards."""
    if not any(word.right < last.left for last, word in pairwise(line)):
        return line
    is_flat = all(abs(word.middle - line[0].middle) < word.size / 3 for word in line)
    runs_rightwards = all(word.is_upright and not _RIGHT_TO_LEFT.search(word.text) for word in line)
    return sorted(line, key=lambda word: word.left) if is_flat and runs_rightwards else line


def _is_row(line: Line) -> bool:
    """A line of a table, or of a table of contents, is full and yet does not run on."""
    has_gap = any(word.left - last.right > _NARROWEST_GUTTER * word.size for last, word in pairwise(line[1:]))
    is_figures = 2 * sum(not any(map(str.isalpha, word.text)) for word in line) > len(line)
    return (
        has_gap
        or is_figures
        or "".join([word.text for word in line[-6:]]).rstrip("0123456789ivx").endswith("....")
    )


def code(lines: list[Line]) -> str:
    """Monospace lines, with the indents, gaps and blank lines that their places imply."""
    pitch = max(median((word.right - word.left) / len(word.text) for line in lines for word in line), 1.0)
    margin, written = min(map(left_of, lines)), []
    for above, line in pairwise([[], *lines]):
        if above and line[0].middle - above[0].middle > 1.8 * line[0].size:
            written.append("")
        parts: list[str] = []
        edge = margin
        for word in line:
            spaces = min(max(round((word.left - edge) / pitch), len(parts) > 0), _WIDEST_INDENT)
            parts.append(" " * spaces + word.text)
            edge = word.right
        written.append("".join(parts))
    return "\n".join(written).replace(BREAK, "-")
