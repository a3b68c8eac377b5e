"""What styles say about the meaning of text that is shown: struck, raised, preformatted, or set apart.

These questions are asked of few elements, and their answers hide nothing. So they use an element's own
winning declarations, without working out variables or what it inherits.
"""

import re
from contextlib import suppress

from turbohtml import Element

from safefetch.errors import FetchError
from safefetch.extraction.css.properties import PENDING, Declarations
from safefetch.extraction.css.quantities import length
from safefetch.extraction.css.winners import CascadeEntries
from safefetch.extraction.html.edits import REST, Edits, NewRow
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import ending_by

_SPACE_WIDTH = 4.0  # px
_INDEX_TAGS = {"sub": "sub", "super": "sup"}
_LONGEST_INDEX = 30
_IN_LINE = ("inline", "contents", "ruby", "math", "-webkit-inline")
_HAS_ITS_OWN_READER = "pre, math, svg, .katex, mjx-container, .MathJax"
_NOT_IN_CODE = "pre, p, div, table, ul, ol, img, h1, h2, h3, h4, h5, h6"
_ONE_LINE = "h1, h2, h3, h4, h5, h6, summary, dt, a, button"
_INDENTED_LINES = re.compile(r"\n?\S[^\n]*+\n(?:[^\n]*+\n)*?[ \t]++\S")


class Typesetting:
    def __init__(self, cascade: Cascade, *, is_complete: bool, deadline: float) -> None:
        self.is_complete = is_complete
        """Whether every stylesheet was read."""
        self._cascade, self._deadline = cascade, deadline
        self._merged: dict[CascadeEntries, Declarations] = {}
        self._declared: dict[Element, Declarations] = {}

    def _of(self, element: Element) -> Declarations:
        if element not in self._declared:
            entries: CascadeEntries = ()
            # The page has been judged by now, so styles that cost too much are done without.
            with suppress(FetchError), ending_by(self._deadline):
                entries = self._cascade.entries(element)
            if entries not in self._merged:
                self._merged[entries] = {k: v for entry in entries for k, v in entry.properties.items()}
            self._declared[element] = self._merged[entries]
        return self._declared[element]

    def floats(self, element: Element) -> bool:
        return self._of(element).get("float") in ("left", "right", "inline-start", "inline-end")

    def leaves_the_line(self, element: Element, default: str = "inline") -> bool:
        """Whether its computed `display` is that of a block (CSS Display 3, section 2.7)."""
        declared = self._of(element)
        display = declared.get("display", default)
        if display == "contents":
            return False
        return (
            not display.startswith((*_IN_LINE, "initial", "unset", "revert", PENDING))
            or declared.get("position") in ("absolute", "fixed")
            or self.floats(element)
            or (
                isinstance(element.parent, Element)
                and self._of(element.parent).get("display", "").endswith(("flex", "grid"))
            )
        )

    def has_gap(self, element: Element, side: str) -> bool:
        """Whether a space's width lies on that side. Padding on a mere highlight does not count."""
        declared = self._of(element)
        edges = ("margin", "padding") if declared.get("display", "").startswith("inline-") else ("margin",)
        values = [declared[name] for edge in edges if (name := f"{edge}-{side}") in declared]
        return sum(_SPACE_WIDTH if v[0] == PENDING else length(v) or 0 for v in values) >= _SPACE_WIDTH

    def spell_out(self, edits: Edits, is_shown: memoryview) -> None:
        """Give each element that is styled as a tag that tag, which is all that the writers know."""
        page, examined_until = edits.table, 0
        for row in checked(sorted(page.rows_of(self._cascade.may_be_typeset))):
            if (
                not is_shown[row]
                or page.tag[row] in ("html", "body")
                or page.closest(row, _HAS_ITS_OWN_READER)
            ):
                continue
            tag, element = page.tag[row], page.element[row]
            declared = self._of(element)
            is_block = self.leaves_the_line(element, "block" if tag in ("div", "p") else "inline")
            if "line-through" in declared.get("text-decoration-line", "") and tag not in (
                "s",
                "del",
                "strike",
            ):
                edits.prepend(row, NewRow("s", holds=REST))
            index = _INDEX_TAGS.get(declared.get("vertical-align", ""))
            if index and not is_block and tag not in ("sub", "sup") and _is_short(page, row):
                edits.prepend(row, NewRow(index, holds=REST))
            if tag == "div" and not is_block and declared.get("display") == "inline":
                edits.rename(row, "span")
            elif is_block and row >= examined_until and _may_be_code(page, row, declared):
                examined_until = page.end[row]
                if _has_lines_of_code(page, row, declared):
                    edits.rename(row, "pre")


def _is_short(page: PageTable, row: int) -> bool:
    return page.end[row] - row < 10 and 0 < len(page.text_of(row).strip()) <= _LONGEST_INDEX


def _may_be_code(page: PageTable, row: int, declared: Declarations) -> bool:
    keeps_white_space = declared.get("white-space") in ("pre", "pre-wrap", "break-spaces")
    is_box = page.tag[row] in ("div", "p", "code", "samp")
    return (
        keeps_white_space
        and is_box
        and not page.first(_NOT_IN_CODE, row)
        and not page.closest(row, _ONE_LINE)
    )


def _has_lines_of_code(page: PageTable, row: int, declared: Declarations) -> bool:
    """Prose is often set to keep its line breaks and still wrap, so such a box must also look like code."""
    text = page.text_of(row)
    is_marked = declared["white-space"] == "pre" or page.tag[row] in ("code", "samp")
    return "\n" in text.strip() and (is_marked or _INDENTED_LINES.match(text) is not None)
