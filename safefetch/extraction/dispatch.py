"""The way in to extraction: pick the reader for a body, and let nothing but FetchError out.

The fetcher's own process imports this module, so each parser is imported only when it is needed.
"""

from dataclasses import replace
from typing import get_args

from safefetch.errors import FetchError
from safefetch.extraction.media import Format, decode, format_of
from safefetch.extraction.options import Options
from safefetch.text.document import Document, Mode, Notice, revised
from safefetch.text.neutralise import neutralise

_MODES = get_args(Mode)
_UNFILTERED = Notice(
    "unfiltered", "This is the body as it was served. Text that a reader cannot see is in it."
)
_SELECTOR_IGNORED = Notice("selector_ignored", "The content is not HTML, so the selector was not applied.")


def needs_worker(body: bytes, options: Options) -> bool:
    """Whether a parser would run. Raises `unsupported_content` for a binary, as `extract` does."""
    return format_of(body, options.content_type) != "text"


def extract(body: bytes, options: Options) -> Document:
    """Read `body` in this process."""
    if options.mode not in _MODES:
        raise FetchError("invalid_arguments", "The mode is not known.", f"Use one of: {', '.join(_MODES)}.")
    try:
        return _read(body, format_of(body, options.content_type), options)
    except FetchError:
        raise
    except MemoryError:
        raise FetchError("too_large", "Reading the content needs more memory than is allowed.") from None
    except Exception as error:
        # A parser's message may quote the page, so only the name of its class is passed on.
        raise FetchError(
            "extraction_failed", f"The content could not be read ({type(error).__name__})."
        ) from error


def _read(body: bytes, found: Format, options: Options) -> Document:
    if found == "html":
        from safefetch.extraction.html.read import read_html

        return read_html(body, options)

    document = _read_other(body, found, replace(options, selector=None))
    if options.selector:
        return revised(document, warnings=(*document.warnings, _SELECTOR_IGNORED))
    return document


def _read_other(body: bytes, found: Format, options: Options) -> Document:
    if found == "pdf":  # in raw mode too: its bytes are of no use to a model
        from safefetch.extraction.formats.pdf.read import read_pdf

        return read_pdf(body, options)
    if found == "xml" and options.mode != "raw":
        from safefetch.extraction.formats.xml import read_xml

        return read_xml(body, options)

    text = decode(body, options.content_type)
    if found == "markdown" and options.mode != "raw":
        from safefetch.extraction.formats.markdown import read_markdown

        return read_markdown(text, options)
    return Document(neutralise(text), "text", warnings=(_UNFILTERED,) if options.mode == "raw" else ())
