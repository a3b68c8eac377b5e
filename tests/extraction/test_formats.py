import gzip
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.errors import FetchError
from safefetch.extraction.extract import extract
from safefetch.extraction.formats.table import accept_header, declared_format, format_of
from safefetch.extraction.options import Options
from safefetch.workers.jobs import ExtractJob
from tests.helpers import failure

NOISE = random.Random(0).randbytes(4000)


@pytest.mark.parametrize(
    ("content_type", "content"),
    [
        ("application/json", '{"tpl":"<html><b>x</b></html>"}'),
        ("application/problem+json", '{ "a" :\t1.0 }\n'),
        ("text/plain", "a_b*c\n\n\n  <!-- kept --> ![x](y)  \n"),
        ("text/plain", "<html><p hidden>source</p>"),
        ("text/x-python", "def f():\n\treturn 1\n"),
        ("application/x-sh", "#!/bin/sh\necho <a >b\n"),
        ("application/octet-stream", "plain\n"),
        ("application/json", '"naïve"'),
        ("video/mp2t", "const n: number = 1;\n"),
        ("application/vnd.ms-excel", "a,b\n1,2\n"),
        ("audio/x-mod", "module example.com/m\n"),
        ("", '{"tpl":"<p>x</p>"}'),
        ("text/csv", ""),
    ],
)
def test_text_is_unchanged_and_needs_no_worker(content_type, content):
    document = extract(content.encode(), Options(content_type))
    assert (document.markdown, document.text, document.warnings) == (content, content, ())
    assert ExtractJob(content.encode(), Options(content_type)).is_quick


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ((b"G@\0\x10" + bytes(184)) * 5, "video/mp2t"),
        (b"\xd0\xcf\x11\xe0" + bytes(500), "application/vnd.ms-excel"),
    ],
)
def test_a_real_binary_under_a_type_that_text_shares_is_refused(body, content_type):
    assert failure(extract, body, Options(content_type)).code == "unsupported_content"


@pytest.mark.parametrize("content_type", ["text/plain", "text/csv", "text/markdown", ""])
@pytest.mark.parametrize(
    ("content", "codec", "warnings"),
    [
        ("Größe und Maße für Türen, café crème.", "latin-1", ["charset_guessed"]),
        ("東京都の人口は、およそ千四百万人です。大阪府がそれに続きます。", "cp932", ["charset_guessed"]),
        ("Съешь же ещё этих мягких французских булок.", "cp1251", ["charset_guessed"]),
        ('Write `<meta charset="koi8-r">` für Größe.', "utf-8", []),
    ],
)
def test_text_with_no_charset_is_detected_in_a_worker(content_type, content, codec, warnings):
    job = ExtractJob(content.encode(codec), Options(content_type))
    assert (job.run().markdown.strip(), [each.code for each in job.run().warnings]) == (content, warnings)
    assert job.needs_isolation
    assert not job.is_quick


def test_bytes_that_the_declared_charset_cannot_hold_get_a_warning():
    document = extract("Größe".encode("latin-1"), Options("text/plain; charset=utf-8"))
    assert [warning.code for warning in document.warnings] == ["charset_mismatch"]


@pytest.mark.parametrize(
    ("parameters", "codec", "content"),
    [
        ("; charset=Shift_JIS", "cp932", "日本語①"),
        (' ;CHARSET="windows-1251"', "cp1251", "Привет"),
        ("; charset=iso-8859-1", "cp1252", "“café”"),
        ("; charset=utf-16le", "utf-16-le", "wide " * 100),
        ("; charset=iso-8859-1", "utf-8-sig", "café"),
        ("", "utf-16", "wide " * 100),
        ("; charset=bogus", "utf-8", "café"),
        ("; charset=unicode_escape", "utf-8", "\\u0041"),
        ("; charset=", "utf-8", "café"),
    ],
)
def test_charsets(parameters, codec, content):
    assert extract(content.encode(codec), Options(f"Text/Plain{parameters}")).markdown == content


def test_text_is_neutralised():
    assert extract("a\x1b[31m\x00\x07b\u202ec\r\n".encode(), Options("text/plain")).markdown == "abc\n"


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        (b"\xef\xbb\xbf\n <!DOCTYPE html><p>x", "", "html"),
        (b"<!-- c --><div>x</div>", "application/octet-stream", "html"),
        (b"<p>x", "binary/octet-stream", "html"),
        (b"Error page <b>x</b>", "application/pdf", "pdf"),
        (b"<html><p>Please log in", "application/pdf", "html"),
        (b"junk\n%PDF-1.4", "application/pdf", "pdf"),
        (b"A PDF starts with %PDF-1.4", "text/plain", "text"),
        (b'<?xml version="1.0"?><project/>', "", "xml"),
        (b'<?xml version="1.0"?>\n<rss version="2.0">', "text/html", "xml"),
        (b'<?xml version="1.0"?><!DOCTYPE html><html xmlns="x">', "application/xml", "xhtml"),
        (b"<html><table>", "application/vnd.ms-excel", "html"),
        (b"# Title", "TEXT/Markdown ; variant=GFM", "markdown"),
        (b"plain", "text/html, text/html", "html"),
    ],
)
def test_formats(body, content_type, expected):
    assert format_of(body, content_type).name == expected


@pytest.mark.parametrize("content_type", ["", "application/octet-stream", "text/plain", "text/html"])
@pytest.mark.parametrize(
    "body", [NOISE, gzip.compress(NOISE), b"\x89PNG\r\n\x1a\n", b"PK\3\4", bytes(100)], ids=len
)
@pytest.mark.parametrize("mode", ["main", "raw"])
def test_binaries_never_come_back_as_text(body, content_type, mode):
    with pytest.raises(FetchError, match="unsupported_content"):
        extract(body, Options(content_type, mode=mode))


@pytest.mark.parametrize(
    "content_type",
    [
        "image/png",
        "image/svg+xml",
        "Video/MP4; codecs=EVIL",
        "application/java-archive",
        "application/x-7z-compressed",
        "application/x-tar",
        "application/vnd.ms-outlook",
    ],
)
def test_binaries_are_refused_from_the_header(content_type):
    with pytest.raises(FetchError, match="unsupported_content") as caught:
        declared_format(content_type)
    assert "EVIL" not in str(caught.value)


def test_markdown_is_asked_for_first_unless_markup_is_wanted():
    assert accept_header("main", None).startswith("text/markdown,")
    assert accept_header("full", None).startswith("text/markdown,")
    for mode, selector in [("html", None), ("raw", None), ("main", "article")]:
        assert "markdown" not in accept_header(mode, selector)


@pytest.mark.parametrize("content_type", ["text/markdown", "application/xml", "text/plain"])
def test_raw_is_the_decoded_body_with_a_warning(content_type):
    document = extract(b"<a><!-- x --></a>", Options(content_type, mode="raw"))
    assert document.markdown == "<a><!-- x --></a>"
    assert [notice.code for notice in document.warnings] == ["unfiltered"]


def test_a_selector_on_something_else_than_html_is_reported():
    document = extract(b"{}", Options("application/json", selector="main"))
    assert [notice.code for notice in document.warnings] == ["selector_ignored"]


def test_an_unknown_mode_is_refused():
    with pytest.raises(FetchError, match="invalid_arguments"):
        extract(b"x", Options("text/plain", mode="everything"))


def test_a_parser_fault_becomes_an_error_that_does_not_quote_it(monkeypatch):
    def fail(*_):
        raise ValueError("words from the page")

    monkeypatch.setattr("safefetch.extraction.html.read.read_html", fail)
    with pytest.raises(FetchError, match="extraction_failed") as caught:
        extract(b"<p>x", Options())
    assert "words" not in str(caught.value)


PIECES = [
    "<rss>",
    "<feed>",
    "<channel>",
    "<item>",
    "<entry>",
    "<title>",
    "</title>",
    "<link>",
    "</link>",
    "x",
]
PIECES += [
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "<!DOCTYPE [",
    "&a;",
    "&#0;",
    "http://[",
    "\n",
    "---\n",
    "a: b\n",
]
PIECES += [
    "# ",
    "> ",
    "- ",
    "[",
    "](",
    ")",
    "]: ",
    "[^",
    "$",
    "```",
    "<Tab>",
    "</Tab>",
    "|",
    "\\",
    "é",
    "{#a}",
]


@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["text/markdown", "text/xml", ""]))
def test_no_reader_trips_over_odd_input(pieces, content_type):
    document = extract("".join(pieces).encode(), Options(content_type, "https://a.test/"))
    assert all(0 <= at <= len(document.markdown) for at in document.anchors.values())


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        (
            "import safefetch.fetching.fetcher",
            "numpy turbohtml pypdfium2 markdown_it",
        ),
        (
            "import safefetch.workers.main, safefetch.extraction.formats.markdown",
            "pydantic httpx asyncio",
        ),
    ],
)
def test_each_process_imports_only_what_it_needs(program, unwanted):
    listing = subprocess.check_output([sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"])
    assert not set(unwanted.split()) & set(listing.decode().split())
