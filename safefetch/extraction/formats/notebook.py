"""A Jupyter notebook, as its Markdown cells, its code, and the text that the code gave. Nothing is run.

Each piece of Markdown or HTML is read apart, as Jupyter shows it, so that a tag left open ends with its cell.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from safefetch.errors import FetchError
from safefetch.extraction.charsets import decode
from safefetch.extraction.formats.flow import code_block
from safefetch.extraction.formats.joining import joined
from safefetch.extraction.formats.markdown import read_markdown
from safefetch.extraction.formats.plain import read_plain
from safefetch.extraction.formats.rendered import read_rendered
from safefetch.extraction.formats.table import NOTEBOOK, declared_format
from safefetch.extraction.options import Options
from safefetch.text.document import Document, revised
from safefetch.text.hidden import Hidden

_MAX_PIECES = 10_000
"""Cells and outputs, together."""
_PICTURE = '<img alt="output">'
_OUTPUT_LABEL = "<p>Output:</p>"


def read_notebook(body: bytes, options: Options) -> Document:
    notebook = _parsed(body)
    if notebook is None:
        if declared_format(options.content_type) is NOTEBOOK:
            hint = "Use the `raw` mode."
            raise FetchError("extraction_failed", "The notebook is damaged, or older than version 4.", hint)
        return read_plain(body, options)
    cells = [(cell, _listed(cell.get("outputs"))) for cell in notebook["cells"]]
    if len(cells) + sum(len(outputs) for _, outputs in cells) > _MAX_PIECES:
        raise FetchError("too_large", f"The notebook has more than {_MAX_PIECES:,} cells and outputs.")
    language = _field(notebook, "metadata", "language_info", "name") or _field(
        notebook, "metadata", "kernelspec", "language"
    )
    reader = _CellReader(replace(options, content_type="text/markdown; charset=utf-8"), _text(language))
    parts = [part for cell, outputs in cells for part in reader.parts(cell, outputs)]
    first = next((part for part in parts if part.markdown), None)
    document = joined(parts, options, reader.hidden.notices())
    return revised(document, title=first and first.title)


def _parsed(body: bytes) -> Any:
    """None for JSON that is no notebook."""
    try:
        notebook = json.loads(decode(body, "application/json")[0])
    except (ValueError, RecursionError):
        return None
    cells = _field(notebook, "cells")
    has_cells = isinstance(cells, list) and all(_field(cell, "cell_type") for cell in cells)
    return notebook if has_cells and isinstance(notebook.get("nbformat"), int) else None


class _CellReader:
    def __init__(self, options: Options, language: str) -> None:
        self.hidden = Hidden()
        self._options, self._language = options, language

    def parts(self, cell: dict[str, Any], outputs: list[Any]) -> Iterator[Document]:
        source = _text(cell.get("source"))
        if self._is_dropped(cell, "source_hidden"):
            self.hidden.add(source)
        elif cell["cell_type"] == "markdown":
            yield self._markdown(source)
        elif source.strip():
            yield self._html(code_block(source, self._language if cell["cell_type"] == "code" else ""))
        if self._is_dropped(cell, "outputs_hidden"):
            for output in outputs:
                self.hidden.add(self._output(output).text)
        elif cell["cell_type"] == "code":
            shown = [self._output(output) for output in outputs]
            if any(part.markdown for part in shown):
                yield self._html(_OUTPUT_LABEL)
            yield from shown

    def _is_dropped(self, cell: dict[str, Any], flag: str) -> bool:
        """A collapsed part is a click away, so only `strict` drops it."""
        return self._options.strict and bool(_field(cell, "metadata", "jupyter", flag))

    def _output(self, output: Any) -> Document:
        """An output comes in several forms, and a reader is shown only the richest."""
        forms = _field(output, "data")
        forms = forms if isinstance(forms, dict) else {}
        if "text/html" in forms:
            shown = self._html(_text(forms["text/html"]))
            # A widget or a plot that a script draws has no text.
            return shown if shown.markdown else revised(self._html(_PICTURE), warnings=shown.warnings)
        if "text/markdown" in forms:
            return self._markdown(_text(forms["text/markdown"]))
        if any(name.startswith("image/") for name in forms):
            return self._html(_PICTURE)
        if _field(output, "output_type") == "error":
            lines = _field(output, "traceback") or [
                f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}"
            ]
            text = _text(lines, "\n")
        else:
            text = _text(forms.get("text/latex") or forms.get("text/plain") or _field(output, "text"))
        # A progress bar writes over its own line, and only the last version stays.
        last = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
        return self._html(code_block(last))

    def _markdown(self, source: str) -> Document:
        return read_markdown(source.encode(errors="replace"), self._options)

    def _html(self, html: str) -> Document:
        return read_rendered(html, self._options)


def _field(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _text(value: Any, between: str = "") -> str:
    """A notebook gives text as a string, or as a list of lines."""
    return (
        between.join([line for line in _listed(value) if isinstance(line, str)])
        .encode(errors="replace")
        .decode()
    )
