"""Decompressing a response body, a small piece at a time.

A few kilobytes can expand to gigabytes (a decompression bomb). The reader checks its limit after each
piece, so it stops such a body early. Stacked codings multiply the expansion, and are refused.
"""

import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import brotli
import webencodings

from safefetch.errors import FetchError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_STEP = 65_536
_MAX_LABELS = 8
# RFC 9659 limits the window to 8 MB. By default a frame could make us allocate 128 MB before any output.
_ZSTD_WINDOW_LOG = 23
_GZIP_SIGNATURES = (b"\x1f\x8b",)
# A frame, or one of the sixteen kinds of skippable frame (RFC 8878, 3.1).
_ZSTD_SIGNATURES = (b"\x28\xb5\x2f\xfd", *(bytes([kind]) + b"\x2a\x4d\x18" for kind in range(0x50, 0x60)))
_ZLIB_SIGNATURES = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_PADDING = b"\0\t\r\n "
_NO_CODING = re.compile(r"|identity|none|null|false|binary|[78]bit|plain|raw|text(/\w+)?|aws-chunked")


class Decoder:
    """Passes an uncompressed body through. In subclasses, `feed` yields pieces of bounded size."""

    complete = True

    def feed(self, data: bytes) -> Iterator[bytes]:
        yield data


class _Framed(Decoder):
    """gzip members or zstd frames, one after another.

    Bytes after a whole frame that do not begin another are ignored, as in browsers and curl. They are often
    a line break or a comment that a script printed after its compressed output.
    """

    def __init__(self, start_frame: Callable[[], Any], first_bytes: tuple[bytes, ...] = ()) -> None:
        self._start_frame, self._first_bytes = start_frame, first_bytes
        self._frame = start_frame()
        self._after_frame = b""

    def feed(self, data: bytes) -> Iterator[bytes]:
        while True:
            if self._frame.eof:
                data = (self._after_frame + data).lstrip(_PADDING)
                if not data.startswith(self._first_bytes):
                    # Keep enough to decide on the next read, which may bring the rest of a signature.
                    self._after_frame = data[:8]
                    self.complete = not (data and any(each.startswith(data) for each in self._first_bytes))
                    return
                self._frame, self._after_frame = self._start_frame(), b""
            piece = self._frame.decompress(data, _STEP)
            self.complete = self._frame.eof
            yield piece
            # zlib hands back the input that it has not read; zstd keeps it.
            data = self._frame.unused_data if self.complete else getattr(self._frame, "unconsumed_tail", b"")
            if not (data or piece):
                return


class _Deflate(_Framed):
    """`deflate` should have a zlib wrapper, but some servers leave it off (RFC 9110, 8.4.1.2)."""

    def __init__(self) -> None:
        super().__init__(zlib.decompressobj, _ZLIB_SIGNATURES)
        self._start: bytes | None = b""
        self._checksum = zlib.adler32(b"")

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self._start is not None:
            data = self._start = self._start + data
            if len(data) < 2:
                self.complete = False
                return
            self._start = None
            if data[0] & 0x0F != 8 or int.from_bytes(data[:2]) % 31:  # RFC 1950, 2.2
                self._frame, self._first_bytes = zlib.decompressobj(-zlib.MAX_WBITS), ()
        for piece in super().feed(data):
            self._checksum = zlib.adler32(piece, self._checksum)
            yield piece
        if self._frame.eof and not self._first_bytes:
            # Plain text often begins like a whole stream with no wrapper. So only a checksum may follow one.
            self.complete = self._after_frame in (b"", self._checksum.to_bytes(4).lstrip(_PADDING))


class _Brotli(Decoder):
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        while True:
            piece = self._stream.process(data, output_buffer_limit=_STEP)
            self.complete = self._stream.is_finished()
            yield piece
            if self.complete or (not piece and self._stream.can_accept_more_data()):
                return
            data = b""


CORRUPT_DATA = (zlib.error, zstd.ZstdError, brotli.error)


def _names_no_coding(label: str) -> bool:
    """Servers put `none`, `binary` or a charset in Content-Encoding by mistake, and browsers ignore those."""
    return bool(_NO_CODING.fullmatch(label) or webencodings.lookup(label))


def decoder_for(content_encoding: str) -> Decoder:
    codings = [coding.strip() for coding in content_encoding.lower().split(",", _MAX_LABELS)]
    match [coding for coding in codings if not _names_no_coding(coding)]:
        case []:
            return Decoder()
        case ["gzip" | "x-gzip"]:
            return _Framed(lambda: zlib.decompressobj(zlib.MAX_WBITS | 16), _GZIP_SIGNATURES)
        case ["deflate"]:
            return _Deflate()
        case ["br"]:
            return _Brotli()
        case ["zstd"]:
            window = {int(zstd.DecompressionParameter.window_log_max): _ZSTD_WINDOW_LOG}
            return _Framed(lambda: zstd.ZstdDecompressor(options=window), _ZSTD_SIGNATURES)
    raise FetchError(
        "bad_response",
        "The body is compressed more than once, or in a way that was not asked for.",
        "The server is at fault. Try another source.",
    )
