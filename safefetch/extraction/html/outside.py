"""What a reader sees outside the main content: menus, comments, teasers and footers. A query searches it too.

It is cut from the table of what a reader sees and written like the content, so it holds no concealed text.
"""

import numpy as np

from safefetch.errors import FetchError
from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.elements import BLOCKS, UNWRITTEN
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.markdown import write_markdown
from safefetch.extraction.html.table import Numbers, PageTable
from safefetch.text.document import Document, Notice, with_structure

_TABLE_ROWS, _PICTURES = frozenset(("tr",)), frozenset(("img", "iframe"))
_TOO_LARGE = Notice(
    "outside_too_large", "The text outside the main content is too large, so a query does not search it."
)


def rows_outside(seen: PageTable, is_main: Numbers) -> Numbers:
    """The words that the main content left out, the elements around them, and what is in a line with them."""
    is_words = np.frombuffer(bytes(map(bool, map(str.strip, seen.text))), bool)
    is_words = is_words & ~seen.inside(_rows(seen.has_tag(UNWRITTEN)))
    keep = seen.around(_rows(is_words & ~is_main))
    is_line = keep & seen.has_tag(_TABLE_ROWS)
    is_line[seen.parents[1:][(keep & ~seen.has_tag(BLOCKS))[1:]]] = True
    in_line = is_line[seen.parents]
    in_line[0] = False
    # A space, a line break, a picture or an empty cell stays whole. An element of the main content stays
    # without its words, so that the words on either side of it do not run together.
    beside = seen.inside(_rows(in_line & ~seen.around(_rows(is_words)))) | (in_line & ~is_words)
    rows: Numbers = keep | (beside & ~(is_main & seen.has_tag(_PICTURES)))
    return rows


def write_outside(
    table: PageTable, links: Links, limit: OutputLimit, warnings: list[Notice]
) -> Document | None:
    """The caller asked for the main content, so too much text outside it gives a warning and no error."""
    try:
        structure = write_markdown(table, links, Anchors(), limit)
    except FetchError as error:
        if error.code != "too_large":
            raise
        warnings.append(_TOO_LARGE)
        return None
    return with_structure(Document(structure.content), structure) if structure.content else None


def _rows(marked: Numbers) -> list[int]:
    rows: list[int] = marked.nonzero()[0].tolist()
    return rows
