"""What to write between inline elements that a browser sets apart by position alone."""

from safefetch.extraction.html.table import PageTable


def starts_new_word(before: str, table: PageTable, row: int) -> bool:
    """Whether an element that touches the one before it is set apart by CSS, as in `Price` `Free`."""
    tag = table.tag[row]
    if len(before) < 2 or not (before[-1].isalnum() or before[-1] in ".:)") or tag in ("sub", "sup"):
        return False
    first = table.text_of(row)[:1]
    if first.isupper() and not before[-1].isupper():
        return True
    if tag == "a" and (left := next(table.previous_siblings(row), None)) and table.tag[left] == "a":
        return first.isalnum()
    styled = tag == "a" or bool(table.attr(row, "class"))
    return styled and before[-1].isalnum() and (first.isupper() or first.isdigit())
