"""Known values: those that the user wrote, whole, and those that the host added from its own records.

Nothing that a page or a tool returns is ever looked at here. In doubt a value is not known, which costs a
question and nothing more.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from safefetch.agent.links import canonical
from safefetch.agent.typed_urls import urls_typed_in
from safefetch.policy.target import MAX_URL_LENGTH

WIDE_PUNCTUATION = "、。，；：！？（）「」『』【】《》〈〉"
# Thai, Chinese, Japanese and Korean text stands beside an address with no space between.
_UNSPACED = r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_BREAK = rf"[\s—…{WIDE_PUNCTUATION}]"
_OPENERS = r"""[(\[{"'`*“‘«„]*"""
_CLOSERS = r"""[)\]}"'`*”’»“]"""
_CONTEXT = 24
_BEFORE = re.compile(rf"(?:{_BREAK}|[,;|<]|&lt;|[\s<(]mailto:){_OPENERS}\Z")
_END_OF_WORD = re.compile(rf"(?:{_CLOSERS}|[.,;:!?>]|&gt;)*+{_BREAK}")
_END_OF_ITEM = re.compile(rf"{_CLOSERS}*+(?:[;|>]|(?<!\d),|,(?!\d)|\]\()")
_IS_UNSPACED = re.compile(_UNSPACED)
_URL_SIGN = re.compile(r"://|www\.|\.[a-z]{2,24}[/?#]", re.IGNORECASE)
_BEYOND_A_URL = re.compile(rf"[\s<>{WIDE_PUNCTUATION}]")


@dataclass
class KnownValues:
    messages: Collection[str]
    added: Collection[str]
    in_policy: Collection[str]

    def __contains__(self, value: object) -> bool:
        if isinstance(value, float):
            return repr(value) in self or (value.is_integer() and int(value) in self)
        if isinstance(value, bool) or not isinstance(value, str | int):
            return False
        text = str(value)
        if text in self.added or text in self.in_policy:
            return True
        # Punctuation alone, such as "/" or "*", stands in many sentences and means "everything" to a tool.
        if text != text.strip() or not any(map(str.isalnum, text)):
            return False
        return any(_stands_whole(text, f" {message} ") for message in self.messages if text in message)

    def has_url(self, url: str) -> bool:
        """Whether `url` is known, or is another spelling of a URL that the user gave."""
        return url in self or canonical(url if "://" in url else f"https://{url}") in self._typed_urls

    @cached_property
    def _typed_urls(self) -> set[str]:
        urls = (url for message in self.messages for url in urls_typed_in(message))
        return set(filter(None, map(canonical, urls)))


def _stands_whole(text: str, message: str) -> bool:
    start = message.find(text)
    while start >= 0:
        if _ends_at(message, start + len(text), text) and _starts_at(message, start, text):
            return True
        start = message.find(text, start + 1)
    return False


def _starts_at(message: str, start: int, text: str) -> bool:
    before = message[max(0, start - _CONTEXT) : start]
    if before[-2:-1].isdigit() and before.endswith(",") and text[0].isdigit():  # as in 1,000
        return False
    if not (_BEFORE.search(before) or (text[0].isascii() and _IS_UNSPACED.match(before[-1]))):
        return False
    # The user may have copied a URL from anywhere, and its query can list any address.
    earlier = message[max(0, start - MAX_URL_LENGTH) : start][::-1]
    return not _URL_SIGN.search(_BEYOND_A_URL.split(earlier, 1)[0][::-1])


def _ends_at(message: str, end: int, text: str) -> bool:
    if _END_OF_WORD.match(message, end):
        return True
    if "://" in text:  # A URL goes on after a comma, and its path may be in any script.
        return False
    return bool(_END_OF_ITEM.match(message, end) or (text[-1].isascii() and _IS_UNSPACED.match(message, end)))
