"""Plain text and JSON, and the source of any other text format: neutralised, but not rewritten."""

from safefetch.extraction.charsets import decode
from safefetch.extraction.formats.plain_layout import layout_of
from safefetch.extraction.options import Options
from safefetch.text.document import Document, Notice, with_structure
from safefetch.text.neutralise import neutralise_by_pieces

_UNFILTERED = Notice(
    "unfiltered", "This is the body as it was served. Text that a reader cannot see is in it."
)


def read_plain(body: bytes, options: Options) -> Document:
    text, warnings = decode(body, options.content_type)
    if options.mode == "raw":
        warnings = (_UNFILTERED, *warnings)
    document = Document(neutralise_by_pieces(text), "text", warnings=warnings)
    if options.mode == "raw":
        return document
    return with_structure(document, layout_of(document.markdown, options.content_type, options.url))
