"""Builders of minimal, valid files. Each takes XML snippets, in which the usual prefixes are declared."""

from tests.documents.files.archive import png, zipped
from tests.documents.files.books import epub, xhtml
from tests.documents.files.ooxml import Sheet, Slide, docx, part, pptx, rels, theme, xlsx
from tests.documents.files.opendocument import odp, ods, odt

__all__ = [
    "Sheet",
    "Slide",
    "docx",
    "epub",
    "odp",
    "ods",
    "odt",
    "part",
    "png",
    "pptx",
    "rels",
    "theme",
    "xhtml",
    "xlsx",
    "zipped",
]
