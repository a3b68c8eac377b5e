"""The last step for Markdown, feeds and documents, which their readers first render as HTML.

That HTML is read like any page, so hidden text, unsafe links and control tokens are handled by the same code
for all of these formats.
"""

from dataclasses import replace

from safefetch.extraction.html.read import read_html
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Resources
from safefetch.text.document import Document, revised
from safefetch.text.neutralise import one_line

FIELD_LENGTH = 300


def read_rendered(html: str, options: Options, **metadata: str | None) -> Document:
    """Read all of `html`, without picking out main content. `metadata` replaces the guessed metadata."""
    whole = replace(
        options, mode="html" if options.mode == "html" else "full", refresh="", resources=Resources()
    )
    return described(read_html(f"<!doctype html><body>{html}", whole, is_page=False), **metadata)


def described(document: Document, **metadata: str | None) -> Document:
    fields = {name: one_line(value or "", FIELD_LENGTH) or None for name, value in metadata.items()}
    return revised(
        document,
        title=fields.get("title"),
        author=fields.get("author"),
        date=fields.get("date"),
        language=fields.get("language"),
        refresh=None,
    )
