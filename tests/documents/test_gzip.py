import gzip
import io
import tarfile

import pytest

import safefetch
from tests.documents.pdf_files import pdf, text
from tests.helpers import failure, refusal

SITEMAP = b'<?xml version="1.0"?><urlset><url><loc>https://a.test/one</loc></url></urlset>'
FILES = {
    "/sitemap.xml.gz": (SITEMAP, "https://a.test/one"),
    "/notes.txt.gz": (b"<b>plain</b> *text*", "<b>plain</b> *text*"),
    "/paper.pdf.gz": (pdf(text("Hello reader")), "## Page 1\n\nHello reader"),
    "/README.MD.GZ": (b"Title\n=====\n<!-- SECRET -->", "# Title"),
    "/download": (b"<html><p>Shown<p hidden>SECRET", "Shown"),
}


@pytest.mark.parametrize(
    "content_type", ["application/gzip", "application/x-gzip", "application/octet-stream"]
)
@pytest.mark.parametrize("path", FILES)
def test_what_is_inside_is_read_as_itself(site, path, content_type):
    inner, expected = FILES[path]
    page = safefetch.fetch(site.add(path, gzip.compress(inner), content_type=content_type), site.policy())
    assert expected in page.content
    assert "SECRET" not in page.content


def test_the_type_may_be_that_of_the_inside():
    assert (
        safefetch.extract(gzip.compress("é".encode("latin-1")), "text/plain; charset=latin-1").markdown == "é"
    )


def test_a_server_may_have_taken_the_layer_off():
    assert "a.test/one" in safefetch.extract(SITEMAP, "application/gzip").markdown


def test_the_byte_cap_holds_inside(site):
    policy = site.policy(limits={"max_bytes": 5000})
    fits, over = (site.add(f"/{size}.gz", gzip.compress(b"a" * size)) for size in (5000, 5001))
    assert safefetch.fetch(fits, policy).total_length == 5000
    assert refusal(over, policy).code == "too_large"


def test_archives_and_second_layers_are_refused():
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("a.txt"))
    for body in (archive.getvalue(), gzip.compress(gzip.compress(b"text"))):
        assert failure(safefetch.extract, body, "application/gzip").code == "unsupported_content"


def test_a_file_that_is_cut_short_is_damaged():
    error = failure(safefetch.extract, gzip.compress(SITEMAP)[:-12], "")
    assert (error.code, "damaged" in error.message) == ("extraction_failed", True)


def test_a_long_archive_is_refused_from_its_headers(site):
    url = site.add("/big.zip", b"PK\3\4" + bytes(9000), content_type="application/zip")
    assert refusal(url, site.policy(limits={"max_bytes": 5000})).code == "unsupported_content"
