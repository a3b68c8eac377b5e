"""Kinds of character, and words as 32-bit hashes, found for a whole page in a few array passes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from safefetch.extraction.html.table import Numbers, integers

OTHER, SPACE, LOWER, UPPER, WIDE, DIGIT, STOP, COMMA, COLON, QUOTE, CURRENCY, DIVIDER, BRACKET, ELLIPSIS = (
    range(14)
)
CHARACTER_KINDS = ELLIPSIS + 1
_SIGNS = {
    SPACE: " ",
    STOP: ".!?。！？؟।۔",
    COMMA: ",;，、；،",
    COLON: ":：",
    QUOTE: '"“”„«»「」『』',
    CURRENCY: "$€£¥₹₩₽%",
    DIVIDER: "|·•›→>/©@#",
    BRACKET: "()[]{}（）",
    ELLIPSIS: "…",
}
_WIDE_RANGES = ((0x3040, 0x3100), (0x3400, 0xA000), (0xAC00, 0xD7A4))  # kana, Han, Hangul
_OPENING_LENGTH = 64
_PLACE_FACTORS = np.cumprod(np.full(32, 0x9E3779B1, np.uint32), dtype=np.uint32)
# "<nav>" and "role=main" are one word each.
_NAME_LETTERS = np.array([chr(code).isalpha() or chr(code) in "<=>" for code in range(128)])


@cache
def _character_kinds() -> Numbers:
    characters = np.arange(0x10000, dtype=np.uint32).view("U1")
    kinds = np.zeros(0x10000, np.uint8)
    kinds[np.strings.isalpha(characters)] = LOWER
    kinds[np.strings.isupper(characters)] = UPPER
    kinds[np.strings.isdigit(characters)] = DIGIT
    for start, stop in _WIDE_RANGES:
        kinds[start:stop] = WIDE
    for kind, signs in _SIGNS.items():
        kinds[list(map(ord, signs))] = kind
    return kinds


def _codes(text: str) -> Numbers:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def kinds_of(text: str) -> Numbers:
    return _character_kinds().take(_codes(text), mode="clip")


@dataclass(frozen=True)
class Bags:
    """The words of several strings: `words[i]` is in string number `bag[i]`."""

    words: Numbers
    bag: Numbers
    sizes: Numbers


def numbered(words: Numbers, vocabulary: Numbers) -> Numbers:
    """Each word's place in the sorted `vocabulary`, counting from 1. Unknown words get 0."""
    rows = np.searchsorted(vocabulary, words, side="right")
    known: Numbers = rows * (vocabulary[rows - 1] == words)
    return known


def name_words(names: list[str]) -> Bags:
    """Runs of ASCII letters, split at camelCase and folded to lower case."""
    codes = np.frombuffer(" ".join(["", *names]).encode("ascii", "replace"), np.uint8)
    letter = _NAME_LETTERS.take(codes)
    hump = (codes[1:] < ord("a")) & (codes[1:] >= ord("A")) & (codes[:-1] >= ord("a"))
    return _bags(names, codes[1:] | 32, letter[1:], letter[1:] & (~letter[:-1] | hump))


def opening_words(texts: list[str]) -> Bags:
    """The first words, signs and wide characters of each text, with every number read as 0."""
    openings = [text[:_OPENING_LENGTH].lower() for text in texts]
    codes = _codes(" ".join(["", *openings]))
    kinds = _character_kinds().take(codes, mode="clip")
    kind, repeated = kinds[1:], kinds[1:] == kinds[:-1]
    counted = (kind != SPACE) & ~((kind == DIGIT) & repeated)
    codes = np.where(kind == DIGIT, ord("0"), codes[1:])
    return _bags(openings, codes, counted, counted & ~((kind == LOWER) & repeated))


def _bags(strings: list[str], codes: Numbers, in_word: Numbers, starts_word: Numbers) -> Bags:
    """The arrays run over the characters of `strings`, joined by spaces."""
    positions = np.flatnonzero(in_word)
    starts = np.flatnonzero(starts_word.take(positions))
    place = np.arange(len(positions)) - starts.repeat(np.append(starts, len(positions))[1:] - starts)
    terms = codes.take(positions) * _PLACE_FACTORS.take(place, mode="clip")
    ends = np.cumsum(integers(map(len, strings)) + 1)
    sizes = np.searchsorted(positions[starts], ends)
    sizes[1:] -= sizes[:-1]
    return Bags(
        np.add.reduceat(terms, starts, dtype=np.uint32), np.repeat(np.arange(len(strings)), sizes), sizes
    )
