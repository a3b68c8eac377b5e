import pytest

from safefetch.extraction.html.settle import parse_page, settle
from safefetch.extraction.html.sheets import find_sheets
from safefetch.extraction.html.table import TEXT, build_table
from safefetch.extraction.html.visibility import judge_visibility, visible_part
from safefetch.extraction.options import Options


class Reading:
    """What a reader sees of a page."""

    def __init__(self, html, *, strict=False):
        self.tree = parse_page(html)
        root = settle(self.tree, typeset=False, strict=strict)
        sheets = find_sheets(self.tree, Options())
        page = build_table(root)
        verdicts, self.notices = judge_visibility(page, sheets, strict=strict)
        self.seen = visible_part(page, verdicts)
        self.text = " ".join(self.seen.text_of(0).split())
        self.collapsed = [self.seen.text_of(row) for row, marks in self.seen.marks.items() if marks.collapsed]

    def markup(self, row=0):
        """The tags and text inside a row."""
        seen = self.seen
        return "".join(
            seen.text[child] if (tag := seen.tag[child]) == TEXT else f"<{tag}>{self.markup(child)}</{tag}>"
            for child in seen.children(row)
        )


@pytest.fixture(scope="session")
def read():
    return Reading
