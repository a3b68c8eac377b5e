import json

import pytest

import safefetch
from tests.helpers import failure

PLOT = {
    "output_type": "display_data",
    "data": {"image/png": "iVBORw0KGgoAAAA" * 99, "text/plain": "<Figure>"},
}


def notebook(*cells, **first):
    metadata = {"kernelspec": {"language": "python"}}
    return json.dumps({**first, "cells": cells, "metadata": metadata, "nbformat": 4}, indent=1).encode()


def prose(source):
    return {"cell_type": "markdown", "source": source}


def code(source, *outputs, **metadata):
    return {"cell_type": "code", "source": source, "outputs": outputs, "metadata": metadata}


def printed(text):
    return {"output_type": "stream", "text": text}


@pytest.mark.parametrize("content_type", ["", "text/plain", "application/json", "application/x-ipynb+json"])
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf\r\n"])
def test_cells_and_text_output(content_type, start):
    body = notebook(
        prose(["# Tides\n", "By *hour*."]), code(["x = [1]\n", "plot(x)"], printed(["1\n"]), PLOT)
    )
    document = safefetch.extract(start + body, content_type)
    expected = "# Tides\n\nBy *hour*.\n\n```python\nx = [1]\nplot(x)\n```\n\n"
    expected += "Output:\n\n```\n1\n```\n\n[image: output]"
    assert (document.markdown, document.title) == (expected, "Tides")


def test_only_the_form_that_is_shown_is_read():
    html = "<table><tr><th>a<th>b<tr><td>1<td>2</table><p hidden>SECRET"
    result = {"output_type": "execute_result", "data": {"text/html": html, "text/plain": "SECRET"}}
    document = safefetch.extract(
        notebook(prose("Shown <!-- SECRET -->"), code("df", result, note="SECRET")), ""
    )
    assert "| 1 | 2 |" in document.markdown
    assert "SECRET" not in repr(document)
    assert [warning.message[:18] for warning in document.warnings] == ["Removed 2 passages"]


def test_a_cell_cannot_reach_into_the_next():
    body = notebook(prose("<div hidden>"), code("```\n# not a heading"), prose("```"), prose("## Last"))
    assert [heading.text for heading in safefetch.extract(body, "").soup().select("h1, h2")] == ["Last"]


def test_output_reads_as_on_the_screen():
    error = {"output_type": "error", "traceback": ["\x1b[31mValueError\x1b[0m: no", "line 2"]}
    text = safefetch.extract(notebook(code("go()", printed("10%\r100%\r\ndone"), error)), "").text
    assert text.endswith("100%\ndone\n\nValueError: no\nline 2")


@pytest.mark.parametrize(("preset", "kept"), [("default", True), ("strict", False)])
def test_collapsed_parts_are_a_click_away(preset, kept):
    body = notebook(
        prose("Top"),
        code("folded()", printed("tucked"), jupyter={"source_hidden": True, "outputs_hidden": True}),
    )
    text = safefetch.extract(body, "", policy=preset).text
    assert ("folded" in text, "tucked" in text) == (kept, kept)


@pytest.mark.parametrize(
    "body", [b'{"cells": [1, 2], "nbformat": 4}', b'{"metadata": "nbformat"}', b'{"cells": [], "nbformat"']
)
def test_other_json_is_unchanged_unless_it_is_said_to_be_a_notebook(body):
    assert safefetch.extract(body, "application/json").markdown == body.decode()
    assert failure(safefetch.extract, body, "application/x-ipynb+json").code == "extraction_failed"


def test_raw_is_the_source():
    body = notebook(prose("a"))
    assert safefetch.extract(body, "", mode="raw").markdown == body.decode()


def test_too_many_cells():
    assert failure(safefetch.extract, notebook(*[prose("a")] * 10_001), "").code == "too_large"


@pytest.mark.parametrize("content_type", ["text/html", "text/markdown"])
def test_a_page_cannot_escape_its_filter_by_starting_as_a_notebook_does(content_type):
    body = b'{"metadata": <span hidden>SECRET "nbformat"</span> shown'
    assert "SECRET" not in safefetch.extract(body, content_type, mode="full").markdown


def test_maths_keeps_its_backslashes():
    assert r"\{x\} \\ a_{i} < y" in safefetch.extract(notebook(prose(r"$$\{x\} \\ a_{i} < y$$")), "").markdown
