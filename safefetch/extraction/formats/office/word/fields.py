"""Fields (ECMA-376, 17.16). A field has a code, which is not shown, and the result that was last worked out.

Only that result is read. A field may span paragraphs, and another may stand in its code.
"""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.markup import child, integer
from safefetch.extraction.formats.office.package import too_deep
from safefetch.extraction.formats.office.word.styles import is_on, overlaid, value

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
                raise too_deep()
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


def form_answer(form: Element) -> str | None:
    """A check box or a drop-down list keeps its state in its field's first mark, and has no result."""
    box, choices = overlaid(child(form, "w-checkBox")), child(form, "w-ddList")
    if form.find("w-checkBox") is not None:
        return "☒" if is_on(box, "w-checked" if "w-checked" in box else "w-default") else "☐"
    entries, settings = choices.findall("w-listEntry"), overlaid(choices)
    chosen = integer(value(settings, "w-result") or value(settings, "w-default"))
    return entries[chosen].get("w-val") if 0 <= chosen < len(entries) else None
