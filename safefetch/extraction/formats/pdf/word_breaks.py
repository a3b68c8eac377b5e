"""Where a page's words start and end.

PDFium's spaces and line breaks are mostly right. But it can take a sparse page for vertical writing, and then
breaks the line after each letter and not at the line's end.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from safefetch.extraction.formats.pdf.characters import Characters
from safefetch.extraction.formats.pdf.drawing import Box
from safefetch.extraction.formats.pdf.hyphenation import BREAK
from safefetch.extraction.loops import checked

_WORD = re.compile(rf"[^\s{BREAK}]+{BREAK}?|{BREAK}")
_WIDEST_KERN = 0.1  # times the height of a line


class WordSpan(NamedTuple):
    characters: list[int]
    first: Box
    last: Box


def word_spans(characters: Characters) -> Iterator[WordSpan]:
    text = "".join([piece[:1] or " " for piece in characters.pieces])
    held: WordSpan | None = None
    for match in checked(_WORD.finditer(text)):
        for span in _by_lines(list(range(*match.span())), characters):
            if held and text[held.characters[-1] + 1 : span.characters[0]] == "\r\n" and _adjoins(held, span):
                held.characters.extend(span.characters)
                held = held._replace(last=span.last)
                continue
            if held:
                yield held
            held = span
    if held:
        yield held


def _by_lines(indexes: list[int], characters: Characters) -> list[WordSpan]:
    first, last = characters.box(indexes[0]), characters.box(indexes[-1])
    if not _is_lower(last, first):
        return [WordSpan(indexes, first, last)]
    boxes = [characters.box(index) for index in indexes]
    cuts = [at for at in range(1, len(boxes)) if _starts_a_line(boxes[at - 1], boxes[at])]
    edges = pairwise([0, *cuts, len(boxes)])
    return [WordSpan(indexes[start:end], boxes[start], boxes[end - 1]) for start, end in edges]


def _starts_a_line(box: Box, following: Box) -> bool:
    """In vertical writing the next letter is lower too, but directly under the last."""
    is_apart = following[2] < box[0] or box[1] - following[3] > (box[3] - box[1]) / 3
    return _is_lower(following, box) and is_apart


def _is_lower(box: Box, other: Box) -> bool:
    return (box[1] + box[3]) / 2 < other[1]


def _adjoins(span: WordSpan, following: WordSpan) -> bool:
    box, next_box = span.last, following.first
    leeway = (box[3] - box[1]) * _WIDEST_KERN
    return abs(next_box[0] - box[2]) < leeway and abs(next_box[1] - box[1]) < leeway
