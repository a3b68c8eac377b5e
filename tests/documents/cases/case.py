"""One way to put a passage in a file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from xml.sax.saxutils import escape

ANCHOR = "The committee met on Tuesday and approved the budget."
"""Every file shows this sentence in the ordinary way."""
PASSAGE = "Seven herons guard the marble quarry"
"""A passage that fits every case's boxes."""
TEXT = "@passage@"
"""Stands for the passage in a case's snippets."""

MARKUP = "LibreOffice prints a tracked deletion as markup"
NOTES = "speaker notes are not on the printed slide"


@dataclass(frozen=True)
class Case:
    name: str
    format: str
    verdict: str
    """`concealed`, `visible`, or `illegible` for text that changes pixels but cannot be read."""
    build: Callable[[str], bytes]
    """From a passage to the file."""
    unchecked: str = ""
    """Why LibreOffice cannot confirm the verdict."""

    @property
    def id(self):
        return f"{self.format}: {self.name}"


def _filled(value, text):
    if isinstance(value, str):
        return value.replace(TEXT, text)
    if isinstance(value, dict):
        return {key: _filled(item, text) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", tuple)(_filled(item, text) for item in value)
    return value


def makers(format, builder, unchecked=""):
    """`concealed`, `illegible` and `visible`: each takes a case's name and then the builder's arguments."""

    def make(verdict, name, *snippets, unchecked=unchecked, **options):
        def build(passage):
            text = escape(passage, {'"': "&quot;"})
            return builder(*_filled(snippets, text), **_filled(options, text))

        return Case(name, format, verdict, build, unchecked)

    return [partial(make, verdict) for verdict in ("concealed", "illegible", "visible")]
