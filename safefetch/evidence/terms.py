"""Words as ranking sees them: folded, stemmed, and split where they are identifiers."""

import re
import unicodedata

_SOUTHEAST_ASIAN = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_HAN = r"\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
UNSPACED = rf"{_SOUTHEAST_ASIAN}{_HAN}\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
"""Scripts that put no spaces between words."""
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"  # `\w` leaves these out.
LETTER = rf"(?:[^\W{UNSPACED}]|[{_MARKS}])"
"""A character of a word in any other script."""
WORD = re.compile(rf"{LETTER}+|[{UNSPACED}]+")


def terms(word: str) -> list[str]:
    return [unicodedata.normalize("NFKC", word).casefold()]
