"""Recognising a zipped document, and refusing one that is encrypted, damaged or past a limit."""

import asyncio
import gzip
import io
import struct
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import safefetch
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.workers.jobs import ExtractJob
from safefetch.workers.pool import shared_pool
from tests.documents.cases import CASES, PASSAGE, excel, powerpoint, word
from tests.documents.cases import opendocument as odf
from tests.documents.files import Sheet, docx, epub, ods, odt, pptx, xlsx, zipped
from tests.helpers import failure

SAMPLES = {
    case.format: case.build(PASSAGE)
    for case in CASES[::-1]
    if case.verdict == "visible" and not case.unchecked
}
SAMPLES["epub"] = epub(f"<p>{PASSAGE}</p>")
DOCX = docx(word.para(word.run(text="Hello")))
WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


def parts_of(body):
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed(body, name, change):
    parts = parts_of(body)
    return zipped(parts | {name: change(parts.get(name, b""))})


def refusal(body, content_type=""):
    error = failure(safefetch.extract, body, content_type)
    return error.code, error.message


@pytest.mark.parametrize(
    "content_type",
    ["", "application/octet-stream", "application/zip", "application/msword", "text/html", WORD_TYPE],
)
@pytest.mark.parametrize("kind", SAMPLES)
def test_the_bytes_decide(kind, content_type):
    assert PASSAGE in safefetch.extract(SAMPLES[kind], content_type).text


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_worker_reads_it_alike(kind):
    job = ExtractJob(SAMPLES[kind], Options(""))
    assert job.needs_isolation
    assert asyncio.run(shared_pool().run(job)) == extract(SAMPLES[kind], Options(""))


@pytest.mark.parametrize("name", ["Letter.DOCX", "letter", "letter.docx.gz"])
def test_the_command_reads_a_saved_file(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(DOCX) if name.endswith(".gz") else DOCX)
    done = subprocess.run(
        [sys.executable, "-m", "safefetch", "extract", tmp_path / name], capture_output=True, text=True
    )
    assert "\nHello\n" in done.stdout


def test_the_strict_edition_is_read():
    def strict(xml):
        return xml.replace(
            b"schemas.openxmlformats.org/wordprocessingml/2006", b"purl.oclc.org/ooxml/wordprocessingml"
        )

    assert safefetch.extract(changed(DOCX, "word/document.xml", strict), "").text == "Hello"


def test_an_error_page_in_the_files_place_is_read_as_a_page():
    assert safefetch.extract(b"<html><p>Please sign in.", WORD_TYPE).text == "Please sign in."


@pytest.mark.parametrize(
    "body",
    [zipped({"a.txt": "text"}), zipped({"META-INF/MANIFEST.MF": ""}), COMPOUND],
    ids=["zip", "jar", "doc"],
)
def test_other_archives_and_older_formats_are_unsupported(body):
    assert refusal(body)[0] == "unsupported_content"


def with_entry_field(body, name, offset, value):
    """Overwrite a field of an entry in the zip's directory."""
    at = body.rindex(name.encode()) - 46 + offset
    return body[:at] + value + body[at + len(value) :]


LOCK = (
    '<encryption xmlns:e="http://www.w3.org/2001/04/xmlenc#"><e:CipherReference URI="EPUB/{}"/></encryption>'
)
ENCRYPTED = {
    "office": COMPOUND + "EncryptedPackage".encode("utf-16-le"),
    "zip": with_entry_field(DOCX, "word/document.xml", 8, b"\1\0"),
    "opendocument": changed(
        SAMPLES["odt"],
        "META-INF/manifest.xml",
        lambda xml: xml.replace(b"/>", b"><manifest:encryption-data/></manifest:file-entry>", 1),
    ),
    "epub": changed(SAMPLES["epub"], "META-INF/encryption.xml", lambda _: LOCK.format("text/chapter1.xhtml")),
}


@pytest.mark.parametrize("kind", ENCRYPTED)
def test_encrypted(kind):
    assert refusal(ENCRYPTED[kind]) == ("password_required", "The document is encrypted.")


def test_a_book_with_obfuscated_fonts_is_not_encrypted():
    body = changed(SAMPLES["epub"], "META-INF/encryption.xml", lambda _: LOCK.format("font.otf"))
    assert PASSAGE in safefetch.extract(body, "").text


ENTITIES = b'<!DOCTYPE w:document [<!ENTITY a "text"><!ENTITY b SYSTEM "file:///etc/hostname">]><w:document'
DAMAGED = {
    **{f"{kind} cut short": body[: len(body) // 2] for kind, body in SAMPLES.items()},
    "broken XML": changed(DOCX, "word/document.xml", lambda xml: xml[:-9]),
    "entities": changed(DOCX, "word/document.xml", lambda xml: xml.replace(b"<w:document", ENTITIES)),
    "no main part": zipped(
        {name: part for name, part in parts_of(DOCX).items() if name != "word/document.xml"}
    ),
    "two main parts": zipped(parts_of(DOCX) | {"WORD/document.xml": "<a/>"}),
    "a false size": with_entry_field(docx(" " * 1_000_000), "word/document.xml", 24, struct.pack("<I", 900)),
    "bzip2": with_entry_field(DOCX, "word/document.xml", 10, b"\x0c\0"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_damaged(kind):
    assert refusal(DAMAGED[kind]) == ("extraction_failed", "The document is damaged or incomplete.")


def repeated(cell):
    cells = odf.cell(cell, 'table:number-columns-repeated="16384"')
    return ods(odf.table(odf.row(cells, 'table:number-rows-repeated="1048576"')))


SHARED = '<c t="s"><v>0</v></c>'
TOO_LARGE = {
    "200 times its size": lambda: docx(" " * 12_000_000),
    "50,000,000 bytes": lambda: with_entry_field(DOCX, "word/document.xml", 24, struct.pack("<I", 10**9)),
    "10,000 parts": lambda: zipped(parts_of(DOCX) | {str(number): "" for number in range(10_000)}),
    "2,000,000 cells": lambda: repeated(odf.para("a")),
    "25,000,000 characters": lambda: xlsx(
        f"<row>{SHARED * 1000}</row>", shared_strings=[f"<t>{'a' * 30_000}</t>"]
    ),
    "1,000 sheets": lambda: xlsx(*[""] * 1001),
    "5,000 shapes": lambda: pptx(powerpoint.shape() * 5001),
    "nested too deeply": lambda: odt("<text:section>" * 5000 + "</text:section>" * 5000),
}


@pytest.mark.parametrize("limit", TOO_LARGE)
def test_past_a_limit(limit):
    code, message = refusal(TOO_LARGE[limit]())
    assert (code, limit in message) == ("too_large", True)


def test_a_cell_in_the_far_corner_is_one_cell():
    rows = excel.row(excel.cell("A1", "near"), number=1) + excel.row(
        excel.cell("XFD1048576", "far"), number=1048576
    )
    merged = excel.merge("B2:XFC1048575")
    assert safefetch.extract(xlsx(Sheet(rows, after=merged)), "").markdown == "## Sheet1\n\nnear\n\nfar"


def test_empty_cells_that_repeat_to_the_corner_cost_nothing():
    filler = odf.row(
        '<table:table-cell table:number-columns-repeated="16384"/>', 'table:number-rows-repeated="1048575"'
    )
    assert safefetch.extract(ods(odf.table(filler + odf.row(odf.cell(odf.para("far"))))), "").text.endswith(
        "far"
    )


ODD_VALUES = ["", "-1", "0", "1e400", "nan", "9" * 30, "-9999999999", "x", "50%", "²", "../../a", "1"]


@given(st.sampled_from(CASES), st.randoms(use_true_random=False))
def test_odd_attributes_are_read_or_refused_in_our_words(case, random):
    parts = parts_of(case.build(PASSAGE))
    for name in [name for name in parts if name.endswith(".xml") and b'="' in parts[name]]:
        pieces = parts[name].split(b'"')
        for at in range(7, len(pieces), 2):
            if b"://" not in pieces[at] and b"urn:" not in pieces[at] and random.random() < 0.05:
                pieces[at] = random.choice(ODD_VALUES).encode()
        parts[name] = b'"'.join(pieces)
    try:
        safefetch.extract(zipped(parts), "")
    except safefetch.FetchError as error:
        assert error.__cause__ is None
