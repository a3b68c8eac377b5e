"""The warning that text was removed. It gives the size of that text, and never the text."""

import re
from collections.abc import Iterable

from safefetch.text.document import Notice

_CODE = "hidden_text_removed"
_COUNT = re.compile(r"\d[\d,]*")


class Hidden:
    """Counts the passages that a reader would not see."""

    def __init__(self) -> None:
        self._passages = self._characters = 0

    def add(self, text: str) -> None:
        text = text.strip()
        if any(map(str.isalnum, text)):
            self._passages += 1
            self._characters += len(text)

    def notices(self) -> list[Notice]:
        if not self._passages:
            return []
        passages = "1 passage" if self._passages == 1 else f"{self._passages:,} passages"
        message = (
            f"Removed {passages} ({self._characters:,} characters) that a reader of the page would not see."
        )
        return [Notice(_CODE, message)]

    @classmethod
    def merged(cls, warnings: Iterable[Notice]) -> tuple[Notice, ...]:
        """The warnings of a document's parts, each once, with the counts of hidden text added up."""
        total = cls()
        others: dict[Notice, None] = {}
        for warning in warnings:
            if warning.code != _CODE:
                others[warning] = None
                continue
            passages, characters = (int(count.replace(",", "")) for count in _COUNT.findall(warning.message))
            total._passages += passages
            total._characters += characters
        return (*total.notices(), *others)
