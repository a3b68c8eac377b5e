"""Cutting a streamed answer into phrases, which are the same however the text arrives.

A phrase ends with its line, or with its first word that has a letter. So the first phrase of a line holds
its indent and its markers.
"""

import re
from collections.abc import Iterator

from safefetch.agent.inline_cleaning import is_plain

# Chinese and Japanese have no spaces, so their punctuation ends a word too.
_WORD_ENDS = " \r\n、。，；：！？"
_WORD = re.compile(rf"[^{_WORD_ENDS}]++(?:\r\n|.)?|\r\n|.", re.DOTALL)
_LETTER = re.compile(r"[^\W\d_]")

LIST_MARKER = r"(?:[-*+]|[0-9]{1,9}[.)])"
_CONTAINERS = re.compile(rf"(?:[ \t>]|{LIST_MARKER}(?=\s))*+")
_MAX_CONTAINER_COLUMNS = 32  # A line that starts further in could be nested too deep to parse.
# Backticks that are doubled, or that touch no word, may open no code and then need an escape.
_LIKELY_STRAY_BACKTICKS = re.compile(r"""``|(?<![^\s("'])`(?![^\s)"'])""")
_CITATION_OR_TASK_BOX = re.compile(r"\[(?:\^?[0-9, –-]*+|[xX])\](?!:)")


class PhraseCutter:
    def __init__(self) -> None:
        self._words: list[str] = []
        self._has_letter = False
        self._carriage_return = ""

    def feed(self, piece: str) -> Iterator[str]:
        """The phrases that `piece` completes."""
        text = self._carriage_return + piece.replace("\0", "\ufffd")
        self._carriage_return = "\r" if text.endswith("\r") else ""  # It may be half of a CRLF.
        for word in _WORD.findall(text.removesuffix("\r")):
            self._words.append(word)
            self._has_letter = self._has_letter or bool(_LETTER.search(word))
            if word[-1] in (_WORD_ENDS if self._has_letter else "\r\n"):
                phrase, self._words, self._has_letter = "".join(self._words), [], False
                yield phrase

    def unfinished(self) -> str:
        return "".join(self._words) + self._carriage_return


def is_inert(phrase: str) -> bool:
    """Whether `phrase` needs no edit in any kind of block, and opens nothing that later text could close."""
    containers = _CONTAINERS.match(phrase)
    return (
        "<" not in phrase
        and not _LIKELY_STRAY_BACKTICKS.search(phrase)
        and "[" not in _CITATION_OR_TASK_BOX.sub("", phrase)
        and not (containers and len(containers[0].expandtabs(4)) > _MAX_CONTAINER_COLUMNS)
        and is_plain(phrase)
    )
