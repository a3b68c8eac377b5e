"""What travels between the pool and a worker: messages, each a list of byte strings.

    worker: an empty message, once it has loaded its parsers
    pool:   a job's name, its arguments as JSON, and its large parts
    worker: an empty message on receipt, then the result as JSON and its large parts

Large texts travel beside the JSON and are converted a piece at a time, because encoding or parsing
megabytes in one call would hold the caller's interpreter. Both ends are the same installed code, and
nothing is stored, so there is no version.
"""

import codecs
import struct
from collections.abc import Sequence
from io import RawIOBase

MAX_REPLY_BYTES = 128 * 2**20

_MAX_PARTS = 1000
_PIECE = 2**18
_LENGTH = struct.Struct(">Q")

Part = str | bytes


class BrokenMessage(OSError):
    """The other end went away, or sent what it may not."""


def encode(parts: Sequence[Part]) -> list[bytes]:
    """The number of parts, the length of each, and then the parts."""
    encoded = [_pieces(part) for part in parts]
    lengths = [len(parts), *(sum(map(len, pieces)) for pieces in encoded)]
    chunks = [b"".join(map(_LENGTH.pack, lengths)), *(piece for pieces in encoded for piece in pieces)]
    return [b"".join(chunks)] if sum(lengths) < _PIECE else chunks


def send(pipe: RawIOBase, chunks: Sequence[bytes]) -> None:
    for chunk in chunks:
        rest = memoryview(chunk)
        while rest:
            rest = rest[pipe.write(rest) :]


def receive(pipe: RawIOBase, limit: int | None) -> list[memoryview]:
    (count,) = _LENGTH.unpack(_read_exactly(pipe, _LENGTH.size))
    if count > _MAX_PARTS:
        raise BrokenMessage("too many parts")
    lengths = [length for (length,) in _LENGTH.iter_unpack(_read_exactly(pipe, count * _LENGTH.size))]
    if limit is not None and sum(lengths) > limit:
        raise BrokenMessage("message over the limit")
    rest, parts = _read_exactly(pipe, sum(lengths)), []
    for length in lengths:
        parts.append(rest[:length])
        rest = rest[length:]
    return parts


def text_of(part: memoryview) -> str:
    pieces = (bytes(part[start : start + _PIECE]) for start in range(0, len(part), _PIECE))
    return "".join(list(codecs.iterdecode(pieces, "utf-8")))


def _pieces(part: Part) -> list[bytes]:
    if isinstance(part, bytes):
        return [part]
    return [part[start : start + _PIECE].encode(errors="replace") for start in range(0, len(part), _PIECE)]


def _read_exactly(pipe: RawIOBase, length: int) -> memoryview:
    whole = rest = memoryview(bytearray(length))
    while rest:
        count = pipe.readinto(rest)
        if not count:
            raise BrokenMessage("pipe closed")
        rest = rest[count:]
    return whole
