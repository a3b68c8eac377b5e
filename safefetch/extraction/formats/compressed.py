"""One layer of gzip around a file, as in `sitemap.xml.gz`. This is not a Content-Encoding."""

import gzip
import io
import zlib
from dataclasses import replace
from urllib.parse import urlsplit

from safefetch.errors import FetchError
from safefetch.extraction.extract import extract
from safefetch.extraction.formats.table import (
    GZIP,
    HEAD_BYTES,
    declared_format,
    format_of,
    type_from_name,
    unsupported,
)
from safefetch.extraction.options import Options
from safefetch.text.document import Document


def read_gzip(body: bytes, options: Options) -> Document:
    content_type = options.content_type
    if declared_format(content_type) in (GZIP, None):
        content_type = type_from_name(urlsplit(options.url or "").path.lower().removesuffix(".gz"))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            # The start tells an archive from a document, before the rest is inflated.
            head = file.read(HEAD_BYTES)
            if format_of(head, content_type) is GZIP:
                raise unsupported()
            inner = head + file.read(max(options.max_bytes + 1 - len(head), 0))
    except (OSError, EOFError, zlib.error):
        raise FetchError("extraction_failed", "The gzip file is damaged or incomplete.") from None
    if len(inner) > options.max_bytes:
        message = f"The gzip file holds more than {options.max_bytes:,} bytes."
        raise FetchError("too_large", message, "Raise `limits.max_bytes` in the policy.")
    return extract(inner, replace(options, content_type=content_type))
