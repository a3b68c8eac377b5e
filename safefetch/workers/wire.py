"""What travels between the pool and a worker: frames of bytes, each behind its length.

    worker: an empty frame, once it has loaded its parsers
    pool:   the options as JSON, then the body
    worker: an empty frame on receipt, then {"document": ...} or {"error": ...} as JSON

Both ends are the same installed code, and nothing is stored, so there is no version.
"""

import struct
from typing import IO

MAX_REPLY_BYTES = 128 * 2**20

_LENGTH = struct.Struct(">Q")


class BrokenFrame(OSError):
    """The other end went away, or announced more than it may send."""


def send(pipe: IO[bytes], payload: bytes = b"") -> None:
    for part in (_LENGTH.pack(len(payload)), payload):
        rest = memoryview(part)
        while rest:
            rest = rest[pipe.write(rest) :]


def receive(pipe: IO[bytes], limit: int | None) -> bytes:
    (length,) = _LENGTH.unpack(_read_exactly(pipe, _LENGTH.size))
    if limit is not None and length > limit:
        raise BrokenFrame("frame over the limit")
    return _read_exactly(pipe, length)


def _read_exactly(pipe: IO[bytes], length: int) -> bytes:
    chunks = []
    while length:
        chunk = pipe.read(min(length, 2**16))
        if not chunk:
            raise BrokenFrame("pipe closed")
        chunks.append(chunk)
        length -= len(chunk)
    return b"".join(chunks)
