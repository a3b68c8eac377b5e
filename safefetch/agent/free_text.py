"""Finding a URL that the user did not give in the text of a planned call.

The recipient's client may load such a URL by itself, to show an image or a preview, and so send an
attacker whatever the model wrote into it. A URL that the user gave is taken out first, but only where no
client would read on past its end: that site may be the attacker's. Anything in the rest that could be read
as a URL then counts, even without a scheme or behind escapes.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from html import unescape
from typing import Any
from urllib.parse import unquote

from safefetch.agent.bare_names import DOTTED_WORD, end_of_address
from safefetch.agent.known import KnownValues
from safefetch.text.neutralise import neutralise

_CANDIDATE = re.compile(rf"(?:https?://|{DOTTED_WORD}(?!:/))(?:(?!\]\()[^ \t\r\n<>])*+", re.IGNORECASE)
_TRAILING = ".,;:!?'\"`*_)]}”’»。，；！？）」"
_MAX_TRAILING = 4
_LOOK_BACK = 200
_CLOSER_OF = {"<": ">", "(": ")", '"': '"', "'": "'"}
_AFTER_A_URL = re.compile(r"[ \t\r\n]|\Z|\]\(https?://|</?[a-z]{1,10} ?/?>", re.IGNORECASE)
# A quoted attribute and a destination in angle brackets are one URL, spaces and all. A browser then drops
# the tabs and line breaks in it.
_ENCLOSED = re.compile(r"""=\s*+(?=("[^"]*+|'[^']*+))|\][(:]\s*+(?=(<[^<>]*+))""")
_AS_ONE_WORD = str.maketrans(" ", "%", "\t\r\n")
_SCHEME = re.compile(
    r"[a-z0-9]:[/\\]{2}|(?<![a-z])(?:https?|ftps?|wss?|mailto|javascript|tel|sms|magnet):[^ \t\r\n]"
    r"|(?<![a-z])(?:data:(?:\w++/|[,;])|file:[/\\]|www\.\w)|(?<![\w/\\])[/\\]{2,}+[^ \t\r\n]",
    re.IGNORECASE,
)
_DOTTED_WORD = re.compile(DOTTED_WORD)
_EMAIL = re.compile(r"[\w.+-]++@[\w.-]++")
_ESCAPED = re.compile(r"\\(?=[^\w\s])")
_WIDE_DOT = re.compile("(?<=[A-Za-z0-9])。(?=[A-Za-z0-9])")
# Normalising takes quadratic time in a run of combining marks, so it is given short pieces.
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{1,50}")


def holds_foreign_url(value: Any, known: KnownValues) -> bool:
    """Whether any string in the JSON data `value` does."""
    return any(_is_foreign(text, known) for text in set(_strings(value)))


def _is_foreign(text: str, known: KnownValues) -> bool:
    if "<base" in text.lower():  # It would turn any word into a URL of that site.
        return True
    quoted = {(found[1] or found[2])[1:] for found in _ENCLOSED.finditer(text)} if "<" in text else ()
    if any(_has_url(value.translate(_AS_ONE_WORD)) and not known.has_url(value) for value in quoted):
        return True
    if not _has_url(text) or text in known:
        return False
    return _has_url(_CANDIDATE.sub(lambda found: " " if _is_given(found, known) else found[0], text))


def _is_given(found: re.Match[str], known: KnownValues) -> bool:
    word, text = found[0], found.string
    shortest = max(len(word.rstrip(_TRAILING)), len(word) - _MAX_TRAILING)
    length = next((n for n in range(shortest, len(word) + 1) if known.has_url(word[:n])), None)
    if length is None:
        return False
    before, end = text[max(0, found.start() - _LOOK_BACK) : found.start()], found.start() + length
    if before.endswith(("/", "\\", ";", ":")):  # It goes on from another URL, or from an escape.
        return False
    if len(before) == _LOOK_BACK and len(before.strip()) < len("url("):  # Spaces may hide what opens it.
        return False
    if "://" not in word[:length] and before[-1:] not in ("", *" \n([<*\"'"):  # It may end a longer name.
        return False
    is_opened = before.rstrip().lower().endswith(("<", "](", "url("))
    opener = before.rstrip()[-1:] if is_opened else before[-1:].strip("(")
    if opener in _CLOSER_OF and not text.startswith(_CLOSER_OF[opener], end):
        return False
    # An attribute with no quotes and a Markdown definition take any punctuation for part of the URL.
    if before.rstrip().endswith(("=", "]:")):
        return text[end : end + 1] in ("", " ", "\n")
    ends_a_tag = opener in ("<", '"', "'") and text.startswith(">", found.end())
    return ends_a_tag or bool(_AFTER_A_URL.match(text, found.end()))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _strings([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _has_url(text: str) -> bool:
    distinct = set(re.split("[ \t\r\n]+", text))
    words, as_html = " ".join(distinct), " ".join(unescape(word).translate(_AS_ONE_WORD) for word in distinct)
    return any(
        _SCHEME.search(form) or _has_bare_address(form) for form in {words, as_html, _decoded(as_html)}
    )


def _decoded(text: str) -> str:
    text = neutralise(_ESCAPED.sub("", unquote(text)))
    return _WIDE_DOT.sub(".", _NOT_ASCII.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text))


def _has_bare_address(text: str) -> bool:
    """An email address is not one: no client sends a request for it."""
    for word in _DOTTED_WORD.finditer(text):
        end = end_of_address(text, *word.span())
        if end is not None and not _EMAIL.fullmatch(text, word.start(), end):
            return True
    return False
