"""Markdown, feeds and PDFs are rendered as HTML and read as a page is, so that all cross one boundary."""

from dataclasses import replace

from safefetch.extraction.html.read import read_html
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Resources
from safefetch.text.document import Document, revised
from safefetch.text.neutralise import one_line

FIELD_LENGTH = 300


def read_rendered(html: str, options: Options, **metadata: str | None) -> Document:
    """All of `html` is content. `metadata` takes the place of what would be guessed from a page."""
    whole = replace(options, mode="html" if options.mode == "html" else "full", resources=Resources())
    document = read_html(f"<!doctype html><body>{html}", whole, walls=False)
    fields = {name: one_line(value or "", FIELD_LENGTH) or None for name, value in metadata.items()}
    return revised(
        document,
        title=fields.get("title"),
        author=fields.get("author"),
        date=fields.get("date"),
        language=fields.get("language"),
        refresh=None,
    )
