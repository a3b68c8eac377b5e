"""Finds the marked menus, which are left out before anything is measured.

They are about a quarter of a page's nodes, and the model is not needed to recognise them.
"""

from itertools import compress

import numpy as np

from safefetch.extraction.html.table import Numbers, PageTable
from safefetch.extraction.loops import checked

_MENUS = "nav, [role=navigation], footer:not(main *, article *, section *, blockquote *, figure *)"
_CONTENT = "main, [role=main], article, h1, pre"
_WORDS_A_LINK = 10


def outside_menus(seen: PageTable) -> Numbers:
    """Whether each row stays. A landmark with more than links in it does, as does a page of only menus."""
    menus = [
        row
        for row in checked(seen.outermost(_MENUS))
        if row != 0
        and not seen.first(_CONTENT, row)
        and len(seen.text_of(row).split()) < _WORDS_A_LINK * len(seen.select("a", row))
    ]
    outside = ~seen.inside(menus)
    return outside if any(map(str.strip, compress(seen.text, outside))) else np.ones(len(seen), bool)
