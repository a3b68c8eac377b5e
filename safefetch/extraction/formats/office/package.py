"""The zip that holds a document. Every part is read through here, within the limits below.

A size is checked against the zip's directory before anything is inflated, and no more than that size is then
inflated. Parts are found by name inside the zip, so a reference can never lead to a file or to the network.
"""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import IO, NoReturn
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, iterparse
from xml.parsers import expat

from safefetch.errors import FetchError
from safefetch.extraction.formats.office.markup import Names
from safefetch.text.cancellation import checkpoint

MAX_ENTRIES = 10_000
MAX_PART_BYTES = 50_000_000
MAX_BYTES = 250_000_000
"""Of all parts that are read, and of one that holds rows, which are not kept."""
MAX_EXPANSION = 200
MAX_ELEMENTS = 2_000_000
"""Held at one time from one part."""
_ALWAYS_ALLOWED_BYTES = 10_000_000
_ENCRYPTED_FLAG = 1


class Package:
    def __init__(self, body: bytes) -> None:
        # Each entry of the directory starts with this signature.
        if body.count(b"PK\1\2") > MAX_ENTRIES:
            raise FetchError("too_large", f"The file has more than {MAX_ENTRIES:,} parts.")
        with _faults_as_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(body))
        self._entries = {_key(entry.filename): entry for entry in self._zip.infolist()}
        self._has_twins = len(self._entries) < len(self._zip.infolist())
        self._allowed = min(max(MAX_EXPANSION * len(body), _ALWAYS_ALLOWED_BYTES), MAX_BYTES)
        self._bytes_read = 0
        self._names = Names()

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def read(self, name: str) -> bytes:
        with self._open(name, MAX_PART_BYTES) as file:
            # Asked for everything, `zipfile` would inflate all of a part whose stated size is false.
            return file.read(self._entries[_key(name)].file_size)

    def xml(self, name: str | None) -> Element:
        """A part that is missing is an empty element."""
        if name is None or name not in self:
            return Element("")
        *_, root = self._elements(name, (), MAX_PART_BYTES)
        return self.shortened(root)

    def stream(self, name: str, tags: Collection[str]) -> Iterator[Element]:
        """Each element with one of these tags as soon as it ends, and then the root.

        The caller empties each one, so that memory does not grow with the part. Names are as the file has
        them, until they are `shortened`.
        """
        return self._elements(name, tags, MAX_BYTES)

    def shortened(self, root: Element) -> Element:
        return self._names.shorten(root)

    def _elements(self, name: str, tags: Collection[str], most_bytes: int) -> Iterator[Element]:
        names, held = self._names, 0
        with self._open(name, most_bytes) as file:
            _refuse_declarations(file)
            file.seek(0)
            for count, (_, element) in enumerate(iterparse(file)):
                held += 1
                if not count % 4096:
                    checkpoint()
                    if held > MAX_ELEMENTS:
                        raise FetchError("too_large", f"A part has more than {MAX_ELEMENTS:,} elements.")
                if names[element.tag] in tags:
                    held -= len(list(element.iter())) - 1
                    yield element
            yield element

    @contextmanager
    def _open(self, name: str, most_bytes: int) -> Iterator[IO[bytes]]:
        entry = self._entries.get(_key(name))
        # Programs disagree on which of two parts with one name counts. Other methods inflate without bounds.
        if entry is None or self._has_twins:
            raise damaged()
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise encrypted()
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged()
        if entry.file_size > most_bytes:
            raise FetchError("too_large", f"A part of the file expands to more than {most_bytes:,} bytes.")
        self._bytes_read += entry.file_size
        if self._bytes_read > self._allowed:
            limit = (
                f"{MAX_BYTES:,} bytes" if self._allowed == MAX_BYTES else f"{MAX_EXPANSION} times its size"
            )
            raise FetchError("too_large", f"The file expands to more than {limit}.")
        with _faults_as_damage(), self._zip.open(entry) as file:
            yield file


def resolve(reference: str, part: str) -> str:
    """The name of the part that `reference` leads to from `part`."""
    path = posixpath.join("/", posixpath.dirname(part), unquote(reference.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


def damaged() -> FetchError:
    return FetchError("extraction_failed", "The document is damaged or incomplete.")


def too_deep() -> FetchError:
    return FetchError("too_large", "The document's elements, fields or styles are nested too deeply.")


def encrypted() -> FetchError:
    return FetchError("password_required", "The document is encrypted.", "Look for an unprotected copy.")


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()


@contextmanager
def _faults_as_damage() -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        ParseError,
        expat.ExpatError,
        EOFError,
        ValueError,
        LookupError,
        NotImplementedError,
    ):
        raise damaged() from None


class _RootReached(Exception):
    pass


def _refuse_declarations(file: IO[bytes]) -> None:
    """A DOCTYPE can declare entities that multiply. No office program writes one that declares anything."""

    def doctype(name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            raise damaged()

    def root(*_: object) -> NoReturn:
        raise _RootReached

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler, parser.StartElementHandler = doctype, root
    with suppress(_RootReached):
        parser.ParseFile(file)
