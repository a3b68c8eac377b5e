"""Fields (ECMA-376, 17.16). A field has a code, which is not shown, and the result that was last worked out.

Only that result is read. A field may span paragraphs, and another may stand in its code.
"""

import re
from dataclasses import dataclass

_LINK = re.compile(r'\s*HYPERLINK\s+"?([a-z][^\s"]+)', re.IGNORECASE)
_WITHOUT_RESULT = re.compile(r"\s*(?:SET|ASK|XE|TC|TA|RD|PRIVATE)\b", re.IGNORECASE)
_LONGEST_CODE = 3000
_DEEPEST = 64


@dataclass
class _Field:
    code: str = ""
    has_result: bool = False


class Fields:
    def __init__(self) -> None:
        self._open: list[_Field] = []
        self.hides_text = False
        self.url: str | None = None

    def mark(self, kind: str | None) -> None:
        if kind == "begin":
            if len(self._open) == _DEEPEST:
                raise RecursionError
            self._open.append(_Field())
        elif self._open and kind == "separate":
            self._open[-1].has_result = not _WITHOUT_RESULT.match(self._open[-1].code)
        elif self._open and kind == "end":
            self._open.pop()
        self.hides_text = not all(field.has_result for field in self._open)
        self.url = next((link[1] for field in self._open if (link := _LINK.match(field.code))), None)

    def add_code(self, code: str) -> None:
        if self._open:
            self._open[-1].code = (self._open[-1].code + code)[:_LONGEST_CODE]
