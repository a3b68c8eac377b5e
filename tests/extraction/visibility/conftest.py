import pytest
import turbohtml

from safefetch.extraction.html.visibility import COLLAPSED, remove_hidden


class Reading:
    """A page after `remove_hidden`."""

    def __init__(self, html, *, strict=False):
        self.tree = turbohtml.parse(html, scripting=True, allow_declarative_shadow_roots=False)
        self.notices = remove_hidden(self.tree, strict=strict)
        self.body = self.tree.select_one("body")
        self.text = " ".join(self.body.text.split())
        self.collapsed = [element.text for element in self.tree.select(f"[{COLLAPSED}]")]


@pytest.fixture(scope="session")
def read():
    return Reading
