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
_SLOT_BITS = 16
_FACTOR = 0x9E3779B1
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


@cache
def _folded_codes() -> Numbers:
    """Each character in lower case, and each digit as 0."""
    codes = np.arange(0x10000, dtype=np.uint32)
    capitals = (_character_kinds() == UPPER).nonzero()[0]
    codes[capitals] = [ord(chr(code).lower()[0]) for code in capitals.tolist()]
    codes[_character_kinds() == DIGIT] = ord("0")
    return codes


def _powers(count: int) -> tuple[Numbers, Numbers]:
    """The factor of each place, and what a word that starts there is multiplied by to undo it."""
    powers, inverses = (
        np.full(count, factor, np.uint32).cumprod(dtype=np.uint32)
        for factor in (_FACTOR, pow(_FACTOR, -1, 2**32))
    )
    return powers, inverses * np.uint32(_FACTOR)


_POWERS = _powers(2**16)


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


class Vocabulary:
    """Looks words up by their top bits, which is much quicker than a search. No two may share those."""

    def __init__(self, words: Numbers) -> None:
        self._words = np.append(np.uint32(0), words)
        self._rows = np.zeros(2**_SLOT_BITS, np.uint16)
        self._rows[slots(words)] = np.arange(1, len(words) + 1)
        if np.count_nonzero(self._rows) < len(words):
            raise ValueError("two words share a slot")

    def __len__(self) -> int:
        return len(self._words)

    def rows(self, words: Numbers) -> Numbers:
        """Each word's place, counting from 1. Unknown words get 0."""
        rows = self._rows.take(slots(words))
        known: Numbers = rows * (self._words.take(rows) == words)
        return known


def slots(words: Numbers) -> Numbers:
    top: Numbers = words >> (32 - _SLOT_BITS)
    return top


def name_words(names: list[str]) -> Bags:
    """Runs of ASCII letters, split at camelCase and folded to lower case."""
    codes = np.frombuffer(" ".join(["", *names]).encode("ascii", "replace"), np.uint8)
    letter = _NAME_LETTERS.take(codes)
    hump = (codes[1:] < ord("a")) & (codes[1:] >= ord("A")) & (codes[:-1] >= ord("a"))
    return _bags(
        integers(map(len, names)) + 1, codes[1:] | 32, letter[1:], letter[1:] & (~letter[:-1] | hump)
    )


@dataclass(frozen=True)
class Openings:
    """The first characters of each of several texts, which stand for the whole."""

    words: Bags
    """Words, signs and wide characters, with every number read as 0."""
    characters: Numbers
    """The share of each kind of character: a row a kind."""
    first_character: Numbers


def read_openings(texts: list[str]) -> Openings:
    openings = [text[:_OPENING_LENGTH] for text in texts]
    lengths = integers(map(len, openings)) + 1
    codes = _codes(" ".join(["", *openings]))
    kinds = _character_kinds().take(codes, mode="clip")
    cells = np.arange(0, len(texts) * CHARACTER_KINDS, CHARACTER_KINDS).repeat(lengths) + kinds
    characters = np.bincount(cells, minlength=len(texts) * CHARACTER_KINDS).reshape(-1, CHARACTER_KINDS).T
    characters[SPACE] -= 1
    first_character = kinds.take(lengths.cumsum() - lengths + 1)

    kinds[kinds == UPPER] = LOWER
    kind, repeated = kinds[1:], kinds[1:] == kinds[:-1]
    counted = (kind != SPACE) & ~((kind == DIGIT) & repeated)
    folded = _folded_codes().take(codes[1:], mode="clip")
    words = _bags(lengths, folded, counted, counted & ~((kind == LOWER) & repeated))
    return Openings(words, characters / (lengths - 1), first_character)


def _bags(lengths: Numbers, codes: Numbers, in_word: Numbers, starts_word: Numbers) -> Bags:
    """The arrays run over the characters of some strings, joined by spaces. `lengths` include the spaces."""
    starts = starts_word.nonzero()[0]
    # A word is a polynomial of its characters. One pass sums them all, and each is then moved to place 0.
    powers, inverses = _powers(len(codes)) if len(codes) > len(_POWERS[0]) else _POWERS
    words = np.add.reduceat(codes * in_word * powers[: len(codes)], starts, dtype=np.uint32)
    sizes = starts.searchsorted(lengths.cumsum())
    sizes[1:] -= sizes[:-1]
    return Bags(words * inverses.take(starts), np.arange(len(lengths)).repeat(sizes), sizes)
