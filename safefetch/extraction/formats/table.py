"""The formats that can be read: how each is recognised, what it may cost, and which function reads it.

To add one, add a row and a file with its reader. Each reader is named by a string and not imported, because
the fetcher's own process imports this module and should not have to load the parsers.
"""

import mimetypes
import re
from dataclasses import dataclass, field

from safefetch.errors import FetchError
from safefetch.extraction.charsets import decode_start
from safefetch.extraction.options import FormatLimits
from safefetch.text.document import Mode

_NEVER = "(?!)"


@dataclass(frozen=True)
class Format:
    name: str
    reader: str
    """`module:function`. The function takes the body and the `Options`, and returns a `Document`."""
    media_types: str
    """A pattern for the Content-Types that declare it."""
    signature: bytes = b""
    """What the file starts with. It outranks any Content-Type."""
    roots: frozenset[str] = frozenset()
    """Names of the first element that show this format, even under another format's Content-Type."""
    opening: str = _NEVER
    """A pattern for how the text starts, used when the Content-Type says nothing."""
    trusts_type: bool = False
    """True if the format's text can look like any other, so the Content-Type outranks the first element."""
    source_is_text: bool = False
    """Mode `raw` returns the decoded body, and the reader is not run."""
    takes_selector: bool = False
    limits: FormatLimits = field(default_factory=FormatLimits)
    quick_bytes: int = 0
    """A body smaller than this is read in milliseconds and by no parser, so it needs no worker."""


FEED_ROOTS = frozenset(["rss", "feed", "rdf:rdf", "urlset", "sitemapindex"])
TEXT = Format(
    "text",
    "safefetch.extraction.formats.plain:read_plain",
    r"text/.+|model/.+json|application/(.*(json|yaml|toml)|(x-)?javascript)",
    trusts_type=True,
    source_is_text=True,
    quick_bytes=100_000,
)
XHTML = Format(
    "xhtml", "safefetch.extraction.formats.xhtml:read_xhtml", r"application/xhtml\+xml", takes_selector=True
)
XML = Format(
    "xml",
    "safefetch.extraction.formats.xml:read_xml",
    r"(text|application)/(.+\+)?xml",
    roots=FEED_ROOTS,
    opening=r"<\?xml",
    source_is_text=True,
)
_DOCUMENT_LIMITS = FormatLimits(characters=25_000_000)
OFFICE = Format(
    "office",
    "safefetch.extraction.formats.office.read:read_office",
    r"application/(epub\+zip|vnd\.(openxmlformats-officedocument\..+|ms-(word|excel|powerpoint)\..*macroenabled.*"
    r"|oasis\.opendocument\.(text|spreadsheet|presentation|graphics)(-template)?))",
    signature=b"PK\3\4",
    limits=_DOCUMENT_LIMITS,
)
NOTEBOOK = Format(
    "notebook",
    "safefetch.extraction.formats.notebook:read_notebook",
    r"application/(x-)?ipynb(\+json)?",
    trusts_type=True,
    source_is_text=True,
    limits=_DOCUMENT_LIMITS,
)
GZIP = Format(
    "gzip",
    "safefetch.extraction.formats.compressed:read_gzip",
    r"application/(x-)?(gzip|gunzip)",
    signature=b"\x1f\x8b",
    takes_selector=True,
)
# Where two rows match, the first wins.
FORMATS = [
    Format(
        "html",
        "safefetch.extraction.html.read:read_html",
        r"text/html",
        roots=frozenset(["html"]),
        opening=r"(?i)<(!doctype html|!--|(html|head|body|meta|link|title|script|style|iframe|main|article"
        r"|section|div|span|table|font|h[1-6]|[uo]l|br|[abp])[\s/>])",
        takes_selector=True,
    ),
    XHTML,
    Format(
        "markdown",
        "safefetch.extraction.formats.markdown:read_markdown",
        r"(text|application)/(x-)?(markdown|mdx?)",
        trusts_type=True,
        source_is_text=True,
        limits=FormatLimits(characters=5_000_000),
    ),
    XML,
    Format(
        "pdf",
        "safefetch.extraction.formats.pdf.read:read_pdf",
        r"application/(x-)?pdf",
        signature=b"%PDF-",
        limits=FormatLimits(characters=10_000_000, pages=2000),
    ),
    OFFICE,
    Format(
        "compound file",
        "safefetch.extraction.formats.office.read:refuse_compound_file",
        _NEVER,
        signature=b"\xd0\xcf\x11\xe0",
    ),
    NOTEBOOK,
    GZIP,
    TEXT,
]

# A type that is in no row, and not among these, is judged by its bytes.
_BINARY_TYPE = re.compile(
    r"(image|audio|video|font|model)/.+"
    r"|application/(x-)?("
    r".*(zip2?|compress(ed)?|archive|package|executable|diskimage|-image|protobuf|msgpack|cbor|sqlite3?)"
    r"|g?tar|xz|zstd|lzma|rar|rpm|deb|wasm|ogg|mp4|msi|msdownload|msdos-program|font-.+|java-vm"
    r"|postscript|shockwave-flash|bittorrent|parquet|hdf5?"
    r"|vnd\.(ms-.+|openxmlformats-.+|oasis\.opendocument\..+|rar|apache\.parquet))"
)
# Servers choose a type by a file's extension, and text files share these types' extensions: .ts and .mts
# (TypeScript), .csv, go.mod, .m3u8, .pls, .obj, .rs (Rust) and .bat. Office files are often sent as a zip,
# or under the types of their older formats.
_AMBIGUOUS_TYPE = re.compile(
    r"video/(mp2t|vnd\.dlna\.mpeg-tts)|audio/(x-)?(mod|mpegurl|scpls)|model/(vnd\.mts|obj)"
    r"|application/(vnd\.ms-(excel|powerpoint)|(x-)?zip(-compressed)?|rls-services\+xml|x-msdos-program)"
)
HEAD_BYTES = 1024
_BINARY_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x7fELF")
# The MIME Sniffing Standard's binary data bytes, except backspace, which terminal logs contain.
_CONTROL = re.compile(r"[\x00-\x07\x0b\x0e-\x1a\x1c-\x1f]")
_MAX_STRAY_CONTROLS = 32  # Compressed data has about 100 in HEAD_BYTES.
_NOTEBOOK_START = re.compile(r'\{\s*"(cells|metadata|nbformat|nbformat_minor)"\s*:')
_FIRST_TAG = re.compile(r"(?:\s|<\?[^>]*>|<!--.*?-->|<!doctype[^>]*>)*+<([\w:-]+)", re.I | re.S)


def format_of(body: bytes, content_type: str) -> Format:
    """The format to read `body` as. Raises `unsupported_content` for a binary, however it is labelled."""
    declared, head = declared_format(content_type), body[:HEAD_BYTES]
    first_bytes = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    for row in FORMATS:
        if row.signature and (
            first_bytes.startswith(row.signature) or (row is declared and row.signature in head)
        ):
            return row

    start = decode_start(head, content_type).lstrip()
    stray_controls = _MAX_STRAY_CONTROLS if declared else 0
    if head.startswith(_BINARY_SIGNATURES) or len(_CONTROL.findall(start)) > stray_controls:
        raise unsupported()
    if declared in (None, TEXT) and _NOTEBOOK_START.match(start) and b'"nbformat"' in body:
        return NOTEBOOK
    if declared and declared.trusts_type:
        return declared

    root = root_tag(start)
    if root == "html" and declared in (XHTML, XML):  # It is shown as a page, so it can conceal text as one.
        return XHTML
    if by_root := next((row for row in FORMATS if root in row.roots), None):
        return by_root
    if declared and not declared.signature:  # A missing signature suggests an error page in the file's place.
        return declared
    return next(
        (row for row in FORMATS if re.match(row.opening, start)),
        TEXT if declared is GZIP else declared or TEXT,
    )


def declared_format(content_type: str) -> Format | None:
    """Raises `unsupported_content` if the header alone shows that the body is not worth downloading."""
    essence = content_type[:255].partition(";")[0].partition(",")[0].strip().lower()
    if _AMBIGUOUS_TYPE.fullmatch(essence):
        return None
    for row in FORMATS:
        if re.fullmatch(row.media_types, essence):
            return row
    if _BINARY_TYPE.fullmatch(essence):
        raise unsupported()
    return None


def refuse_unreadable(content_type: str, *, is_too_long: bool) -> None:
    """Judge a response by its headers. A zip that is too long to be read is most likely an archive."""
    if declared_format(content_type) is None and is_too_long and "zip" in content_type.lower():
        raise unsupported()


def type_from_name(name: str) -> str:
    """Empty if the name does not say."""
    types = mimetypes.MimeTypes()  # Python's own table, the same on every machine
    types.add_type("text/markdown", ".md")
    return types.guess_type(name)[0] or ""


def root_tag(markup: str) -> str:
    """The first element's name in lower case, or "" if anything but a prologue comes before it."""
    tag = _FIRST_TAG.match(markup)
    return tag[1].lower() if tag else ""


def accept_header(mode: Mode, selector: str | None) -> str:
    """Markdown is offered first, unless the caller wants the page's own markup.

    It gets the same rank as HTML, because resolvers such as doi.org send a caller who prefers anything to
    HTML to a record of metadata instead of to the page.
    """
    others = "application/xhtml+xml;q=0.9, */*;q=0.8"
    if mode in ("html", "raw") or selector:
        return f"text/html, {others}"
    return f"text/markdown, text/html, {others}"


def unsupported() -> FetchError:
    return FetchError(
        "unsupported_content",
        "The content is an image, an archive or another binary format.",
        "Look for a version in HTML, Markdown, PDF, an office format, EPUB, XML, JSON or plain text.",
    )
