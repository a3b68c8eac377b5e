"""The way in to extraction: find the body's row in the table of formats, and run its reader."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pkgutil import resolve_name
from typing import get_args

from safefetch.errors import FetchError
from safefetch.extraction.formats.table import TEXT, format_of
from safefetch.extraction.options import Options
from safefetch.extraction.refresh import MAX_STUB_TEXT, header_target
from safefetch.extraction.resources import Need, ResourcesNeeded
from safefetch.text.document import Document, Mode, Notice, revised

_MODES = get_args(Mode)
_SELECTOR_IGNORED = Notice("selector_ignored", "The content is not HTML, so the selector was not applied.")


def extract(body: bytes, options: Options) -> Document:
    """Read `body` in this process. Raises only `FetchError`, or `ResourcesNeeded` if the job may ask."""
    if options.mode not in _MODES:
        raise FetchError("invalid_arguments", "The mode is not known.", f"Use one of: {', '.join(_MODES)}.")
    with reported_as_fetch_errors():
        return _read(body, options)


@contextmanager
def reported_as_fetch_errors() -> Iterator[None]:
    try:
        yield
    except (FetchError, ResourcesNeeded):
        raise
    except MemoryError:
        raise FetchError("too_large", "Reading the content needs more memory than is allowed.") from None
    except Exception as error:
        # A parser's message may quote the page, so only the name of its class is passed on.
        raise FetchError(
            "extraction_failed", f"The content could not be read ({type(error).__name__})."
        ) from error


def _read(body: bytes, options: Options) -> Document:
    # A body this short is a stub in any format. A longer page is judged by what a reader sees of it.
    if len(body) <= MAX_STUB_TEXT and (target := header_target(options)):
        options.resources.require(Need(target, replaces_page=True))
    row = format_of(body, options.content_type)
    if options.mode == "raw" and row.source_is_text:
        row = TEXT
    selector = options.selector if row.takes_selector else None
    document: Document = resolve_name(row.reader)(
        body, replace(options, selector=selector, limits=row.limits)
    )
    if options.selector and not row.takes_selector:
        return revised(document, warnings=(*document.warnings, _SELECTOR_IGNORED))
    return document
