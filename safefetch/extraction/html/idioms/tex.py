"""How much a formula's TeX says in words. A reader never sees the TeX, so it could carry a message."""

import re

from safefetch.text.neutralise import neutralise

MAX_TEX = 2000
"""The longest source that is used in place of what a reader sees."""
_MAX_UNCHECKED_WORDS = 12

_NOT_WORDS = re.compile(
    r"\\begin\{array\}\{[lcr| ]*+\}|\\(?:begin|end|(?:text)?color)\{\w{1,12}\*?\}|\\[A-Za-z]{1,18}"
)
_GROUP = re.compile(r"\{[^{}]*+\}")
_WORD = re.compile(r"[^\W\d_]{4,}")


def words_of(tex: str) -> list[str]:
    return _WORD.findall(_NOT_WORDS.sub(" ", neutralise(tex)))


def has_loose_words(text: str) -> bool:
    """Whether it has words outside braces, as prose does and TeX does not."""
    return bool(words_of(_GROUP.sub("{}", text[:MAX_TEX])))


def is_sparing(tex: str) -> bool:
    """Whether a source has few enough words to be used when there is no visible text to check it against."""
    return 0 < len(tex) <= MAX_TEX and len(words_of(tex)) <= _MAX_UNCHECKED_WORDS
