"""Refuses a page that conceals an element at the parser's greatest depth.

At that depth the parser leaves each element empty and puts its text beside it. A browser keeps the text
inside, so for us the text would escape whatever conceals the element.
"""

from collections.abc import Iterable

from safefetch.extraction.css.budget import too_complex
from safefetch.extraction.html.table import PageTable, integers

MAX_DEPTH = 512
"""Levels of elements that the parser keeps."""


def check_not_flattened(table: PageTable, concealed: Iterable[int]) -> None:
    rows = integers(concealed)
    deepest = rows[(table.depths[rows] >= MAX_DEPTH - 2) & table.is_element[rows]]
    if not all(map(len, table.elements[deepest])):
        raise too_complex(f"a concealed element is nested more than {MAX_DEPTH} levels deep")
