"""Known values: those that the user wrote, whole, and those that the host added from its own records.

Nothing that a page or a tool returns is ever looked at here. In doubt a value is not known, which costs a
question and nothing more.
"""

import re
from collections.abc import Collection
from functools import cached_property

from safefetch.agent.links import canonical
from safefetch.agent.typed_urls import urls_typed_in
from safefetch.policy.target import MAX_URL_LENGTH

_WIDE_PUNCTUATION = "、。，；：！？（）「」『』【】《》〈〉"
# Thai, Chinese, Japanese and Korean text stands beside an address with no space between. Numerals do not.
_UNSPACED = re.compile(
    r"(?![十百千万萬億亿십백천만억])[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
)
_BREAK = rf"[\s—…\u200e\u200f\u2600-\u27bf\U0001f000-\U0001faff{_WIDE_PUNCTUATION}]"
_OPENERS = r"""[(\[{"'`*“‘«„]*"""
_CLOSERS = r"""[)\]}"'`*”’»“]"""
_CONTEXT = 24
_BEFORE = re.compile(rf"(?:{_BREAK}|[,;|<]|&lt;){_OPENERS}\Z")
_LABEL = re.compile(r"[\s<(][A-Za-z]+:\Z")
_END_OF_WORD = re.compile(rf"(?:{_CLOSERS}|[.,;:!?>]|&gt;){{0,{_CONTEXT}}}{_BREAK}|['’]s[.,]?\s")
_END_OF_ITEM = re.compile(rf"{_CLOSERS}{{0,{_CONTEXT}}}(?:[,;|>]|\]\()")
_DIGIT_GROUPS = re.compile(r"\d[,\u00a0\u2009\u202f]\d")
_URL_SIGN = re.compile(r"://|www\.|\.[a-z0-9]{1,24}(?::\d{1,5})?[/?#]", re.IGNORECASE)
_BEYOND_A_URL = re.compile(rf"[\s<>{_WIDE_PUNCTUATION}]")
# The model chooses what is looked up, and the conversation is locked meanwhile.
_MAX_SEARCHED_CHARACTERS = 100_000_000
_MAX_PLACES = 5000


class KnownValues:
    """Answers for one decision. Past its limits of work, nothing further is found in the messages."""

    def __init__(self, messages: Collection[str], added: Collection[str], in_policy: Collection[str]) -> None:
        self._messages = messages
        self._added = added
        self._in_policy = in_policy
        self._written: dict[str, bool] = {}
        self._searched = self._places = 0

    def __contains__(self, value: object) -> bool:
        if isinstance(value, float):
            spellings = {repr(value), f"{value:.2f}", f"{value:.0f}"}
            return any(spelling in self for spelling in spellings if float(spelling) == value)
        if isinstance(value, bool) or not isinstance(value, str | int):
            return False
        text = str(value)
        if text in self._added or text in self._in_policy:
            return True
        if text not in self._written:
            self._written[text] = self._was_written(text)
        return self._written[text]

    def has_url(self, url: str) -> bool:
        """Whether `url` is known, or is one that the user gave but for the case of its host or a last `/`.

        No other spelling counts. A client may send `/secret/../` as it stands.
        """
        whole = url if "://" in url else f"https://{url}"
        normal = canonical(whole) or ""
        is_respelt = normal.lower() in (whole.lower(), f"{whole.lower()}/") and normal in self._typed_urls
        return is_respelt or whole in self._typed_urls or url in self

    @cached_property
    def _typed_urls(self) -> set[str]:
        urls = {url for message in self._messages for url in urls_typed_in(message)}
        return urls | set(filter(None, map(canonical, urls)))

    @cached_property
    def _text(self) -> str:
        """No message holds a NUL, so no value can reach from one into the next."""
        return " " + " \0 ".join(self._messages) + " "

    def _was_written(self, text: str) -> bool:
        # Punctuation alone, such as "/" or "*", stands in many sentences and means "everything" to a tool.
        if text != text.strip() or "\0" in text or not any(map(str.isalnum, text)):
            return False
        self._searched += len(self._text)
        start = self._text.find(text) if self._searched <= _MAX_SEARCHED_CHARACTERS else -1
        while start >= 0 and self._places < _MAX_PLACES:
            self._places += 1
            if _ends_at(self._text, start + len(text), text) and _starts_at(self._text, start, text):
                return True
            start = self._text.find(text, start + 1)
        return False


def _starts_at(message: str, start: int, text: str) -> bool:
    before = message[max(0, start - _CONTEXT) : start]
    if _DIGIT_GROUPS.fullmatch(before[-2:] + text[0]):  # as in 1,000
        return False
    if text[0].isdigit():
        before = before.removesuffix("$").removesuffix("€").removesuffix("£")
    is_labelled = "@" in text and _LABEL.search(before)  # as in to:ann@example.com
    if not (_BEFORE.search(before) or is_labelled or (text[0].isascii() and _UNSPACED.match(before[-1]))):
        return False
    # The user may have copied a URL from anywhere, and its query can list any address.
    earlier = message[max(0, start - MAX_URL_LENGTH) : start][::-1]
    return not _URL_SIGN.search(_BEYOND_A_URL.split(earlier, 1)[0][::-1])


def _ends_at(message: str, end: int, text: str) -> bool:
    if _DIGIT_GROUPS.match(message, end - 1):
        return False
    if _END_OF_WORD.match(message, end):
        return True
    if "://" in text:  # A URL goes on after a comma, and its path may be in any script.
        return False
    return bool(_END_OF_ITEM.match(message, end) or (text[-1].isascii() and _UNSPACED.match(message, end)))
