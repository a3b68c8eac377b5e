"""Finding a URL that the user did not give in the text of a planned call.

The recipient's client may load such a URL by itself, to show an image or a preview, and so send an
attacker whatever the model wrote into it. The URLs that the user gave are taken out first. Anything in the
rest that a client could read as a URL then counts, even without a scheme or behind escapes.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from html import unescape
from typing import Any
from urllib.parse import unquote

from safefetch.agent.bare_names import DOTTED_WORD, end_of_address
from safefetch.agent.known import WIDE_PUNCTUATION, KnownValues
from safefetch.text.neutralise import neutralise

_CANDIDATE = re.compile(
    rf"(?:https?://|(?![^\s.]{{0,200}}?https?://){DOTTED_WORD})(?:(?!\]\()[^\s<>{WIDE_PUNCTUATION}])*+",
    re.IGNORECASE,
)
_TRAILING = ".,;:!?'\"`*_~)]}”’»"
_MAX_TRAILING = 6
_MAX_LOOK_UPS = 2000
_SCHEME = re.compile(
    r"[a-z0-9]:[/\\]{2}|(?<![a-z])(?:https?|ftps?|wss?|file|mailto|javascript):[^\s*]|(?<![a-z])data:\w+/"
    r"|(?<![\w/\\])[/\\]{2}[\w\[%]|(?<![a-z])www\.\w",
    re.IGNORECASE,
)
_DOTTED_WORD = re.compile(DOTTED_WORD)
_EMAIL = re.compile(r"[\w.+-]++@[\w.-]++")
_ESCAPED = re.compile(r"\\(?=[^\w\s])")


def holds_foreign_url(value: Any, known: KnownValues) -> bool:
    """Whether any string in the JSON data `value` does."""
    verdicts: dict[str, bool] = {}

    def is_given(url: str) -> bool:
        # Each look-up reads the user's messages, so their number is limited.
        if url not in verdicts and len(verdicts) < _MAX_LOOK_UPS:
            verdicts[url] = known.has_url(url)
        return verdicts.get(url, False)

    def unless_given(found: re.Match[str]) -> str:
        url = found[0]
        ends = range(len(url), max(len(url.rstrip(_TRAILING)), len(url) - _MAX_TRAILING) - 1, -1)
        return " " if any(is_given(url[:end]) for end in ends) else url

    def is_foreign(text: str) -> bool:
        return _has_url(text) and text not in known and _has_url(_CANDIDATE.sub(unless_given, text))

    return any(map(is_foreign, set(_strings(value))))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _strings([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _has_url(text: str) -> bool:
    decoded = unicodedata.normalize("NFKC", neutralise(_ESCAPED.sub("", unquote(unescape(text)))))
    return any(_SCHEME.search(form) or _has_bare_address(form) for form in {text, decoded})


def _has_bare_address(text: str) -> bool:
    """An email address is not one: no client sends a request for it."""
    for word in _DOTTED_WORD.finditer(text):
        end = end_of_address(text, *word.span())
        if end is not None and not _EMAIL.fullmatch(text, word.start(), end):
            return True
    return False
