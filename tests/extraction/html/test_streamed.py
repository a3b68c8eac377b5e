import pytest

import safefetch

HOLDER = '<template id="B:0"></template>'
SEGMENT = '<div hidden id="S:0"><h2>Loading cargo</h2><p>Cranes lift it.</p></div>'


@pytest.mark.parametrize(
    "shell",
    [
        f"<main><!--$?-->{HOLDER}<p>One second</p><!--/$--></main>",
        f"<main><!--$?-->\n  {HOLDER}\n  <p>One second</p><!--/$--></main>",
        f"<main>{HOLDER}<div><p>Loading article</p></div></main>",
        f"<main>Loading…{HOLDER}</main>",
        f"<title>Port</title><!--$?-->{HOLDER}<p>Loading…</p><!--/$-->",
        "<main>Loading...</main>",
    ],
)
def test_a_streamed_article_has_no_placeholder_above_it(shell):
    assert safefetch.extract(shell + SEGMENT, mode="full").text == "Loading cargo\n\nCranes lift it."


def test_text_beside_an_unmarked_holder_stays():
    page = f"<main>{HOLDER}<p>By the harbour master.</p></main>{SEGMENT}"
    assert safefetch.extract(page, mode="full").text.endswith("By the harbour master.")
