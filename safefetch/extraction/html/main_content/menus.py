"""Finds the marked menus, which are left out before anything is measured.

They are about a quarter of a page's nodes, and the model is not needed to recognise them.
"""

import numpy as np

from safefetch.extraction.html.table import Numbers, PageTable, integers

_OWN_FOOTER = frozenset({"main", "article", "section", "blockquote", "figure"})
_CONTENT = frozenset({"main", "article", "h1", "pre"})
_LETTERS_A_LINK = 60


def in_menus(seen: PageTable, lengths: Numbers, annotations: dict[int, str]) -> Numbers:
    """Whether each row is in one. A landmark with more than links in it is not, nor a page of only menus."""

    def marked(role: str, tags: frozenset[str]) -> Numbers:
        found = seen.has_tag(tags)
        found[[row for row, words in annotations.items() if words.startswith(role)]] = True
        return found.nonzero()[0]

    def count(rows: Numbers) -> Numbers:
        inside: Numbers = rows.searchsorted(ends) - rows.searchsorted(starts)
        return inside

    footers = integers(seen.select("footer"))
    if len(footers):
        footers = footers[np.maximum.accumulate(seen.ends * seen.has_tag(_OWN_FOOTER))[footers] <= footers]
    starts = np.sort(np.append(marked("role=navigation ", frozenset({"nav"})), footers))
    ends, letters = seen.ends[starts], lengths.cumsum()
    is_menu = letters[ends - 1] - letters[starts] < _LETTERS_A_LINK * count(integers(seen.select("a")))
    is_menu &= (count(marked("role=main ", _CONTENT)) == 0) & (starts > 0)
    inside = seen.inside(starts[is_menu].tolist())
    return inside if lengths[~inside].any() else np.zeros(len(seen), bool)
