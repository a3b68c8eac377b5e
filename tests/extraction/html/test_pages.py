"""Each folder in pages/ is a case: `source.html`, and the Markdown that `full` mode makes of it.

That file is named `expected.txt` because ruff would reformat the code in a `.md` file.
"""

from pathlib import Path

import pytest

from safefetch.extraction.html.read import read_html
from safefetch.extraction.options import Options

CASES = sorted(source.parent for source in Path(__file__).parent.glob("pages/*/source.html"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_page(case):
    options = Options(url="https://example.com/docs/page.html", mode="full")
    document = read_html((case / "source.html").read_bytes(), options)
    assert document.markdown + "\n" == (case / "expected.txt").read_text("utf-8")
