"""Counts the hidden passages of a page, for a notice that gives their size and never their text."""

import re
from collections.abc import Iterable

from safefetch.extraction.html.table import OTHER, PageTable
from safefetch.extraction.loops import checked
from safefetch.text.document import Notice
from safefetch.text.hidden import Hidden

_TAG = re.compile(r"<[^<>]*+>")


class Tally:
    def __init__(self, page: PageTable) -> None:
        self._page = page
        self._uncounted = page.texts.copy()
        self._hidden = Hidden()

    def discard(self, rows: Iterable[int]) -> None:
        """Make sure that the text in these rows is not counted, as part of any passage."""
        for row in rows:
            self._uncounted[row : self._page.end[row]] = ""

    def count(self, rows: Iterable[int]) -> None:
        """Count each row as a passage, if it has words that were not counted before."""
        page = self._page
        for row in checked(rows):
            if page.tag[row] == OTHER:
                text = getattr(page.tree.nodes[row], "data", "")
            else:
                text = "".join(self._uncounted[row : page.end[row]].tolist())
                if text:
                    self.discard([row])
            # Comments and elements such as <noscript> hold markup, which is not text.
            self._hidden.add(_TAG.sub("", text) if "<" in text else text)

    def notices(self) -> list[Notice]:
        return self._hidden.notices()
