"""safefetch and its peers, each as a function from a document's bytes to Markdown."""

import io
from collections.abc import Callable

Reader = Callable[[bytes, str], str]
"""It takes the file's extension too."""
PDF_READERS = ("safefetch", "liteparse", "markitdown")
OFFICE_READERS = ("safefetch", "anydoc", "markitdown")


def load(name: str) -> Reader:
    """Imports only that reader, so that the others don't count towards its memory."""
    if name == "liteparse":
        from liteparse import LiteParse

        parser = LiteParse(ocr_enabled=False, output_format="markdown", keep_headers_footers=True, quiet=True)
        return lambda body, extension: parser.parse(body).text
    if name == "anydoc":
        import anydoc

        return lambda body, extension: anydoc.to_markdown_bytes(body)
    if name == "markitdown":
        from markitdown import MarkItDown

        converter = MarkItDown()
        return lambda body, extension: (
            converter.convert_stream(io.BytesIO(body), file_extension=extension).markdown
        )
    import safefetch

    policy = safefetch.Policy().replace(limits={"max_bytes": 50_000_000})
    return lambda body, extension: safefetch.extract(body, "", policy=policy).markdown


def attempt(reader: Reader, body: bytes, extension: str) -> str | None:
    """None if the reader refuses the file or fails on it."""
    try:
        return reader(body, extension)
    except Exception:
        return None
