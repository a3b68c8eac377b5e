"""Rewriting a response's head and chunk framing into the strictest HTTP/1.1, before the parser sees them.

There are two reasons. Ordinary servers break the grammar in small ways that browsers and curl forgive, and
the parser (h11) does not. And the parser runs on the event loop, where its patterns take quadratic time on
some invalid lines, such as a header of many spaces and a NUL.

Nothing that bears on where a body ends is guessed. What cannot be repaired is replaced by a short line that
the parser refuses, or is refused here. A connection is not used again after a head whose names or framing
were irregular, since the server may then disagree with us about where its next response begins.
"""

import re
import sys

from safefetch.errors import FetchError

MAX_LINES = 2000
"""In a response's head, with any interim responses before it, and again in its trailers."""
_MAX_FIELD_BYTES = 100_000
_MAX_HEAD_BYTES = 250_000
_INVALID = b"!\r\n\r\n"
_STATUS = re.compile(rb"HTTP/(\d(?:\.\d)?) ++(\d{3})(?!\d)", re.IGNORECASE)
_FIELD_NAME = re.compile(rb"[ \t]*+([-!#$%&'*+.^_`|~\w]++)[ \t]*+:")
_CHUNK_SIZE = re.compile(rb"[ \t]*+([0-9a-fA-F]{1,16}+)[ \t]*+(?:;|\Z)")
_ONE_LENGTH = re.compile(rb"(\d{1,20}+)(?:[ \t]*+,[ \t]*+\1)*+")
_ONLY_CHUNKED = re.compile(rb"(?:chunked|identity|[ \t,]++)*+")
_NAMES_FRAMING = re.compile(rb"(?:^|\r)[^\w\r]*+(?:content-length|transfer-encoding)", re.IGNORECASE)
# RFC 9110, 5.5 lets a recipient replace these with spaces.
_NOT_IN_VALUES = bytes.maketrans(b"\0\r\v\f", b"    ")


class ResponseTidier:
    """For one response. It does no I/O: `feed` takes bytes from the server and returns the parser's."""

    def __init__(self) -> None:
        self._on_line = self._status_line
        self._line = bytearray()
        self._lines_seen, self._head_bytes = 0, 0
        self._verbatim = 0
        """How many bytes of the body to pass on before the next line of framing."""
        self._version, self._status = b"", 0
        self._fields: list[bytearray] = []

    def feed(self, data: bytes) -> bytes:
        output, position = [], 0
        while position < len(data):
            if self._verbatim:
                output.append(data[position : position + self._verbatim])
                position += len(output[-1])
                self._verbatim -= len(output[-1])
                continue
            end = data.find(b"\n", position) + 1
            self._line += data[position : end or None]
            if not end:
                # A server that speaks another protocol may never send a line break.
                if not self._status and not b"HTTP/".startswith(self._line[:5].strip().upper()):
                    output.append(self._give_up())
                break
            output.append(self._on_line(self._line.rstrip(b"\r\n")))
            self._line, position = bytearray(), end
        return b"".join(output)

    def _status_line(self, line: bytearray) -> bytes:
        self._count_line()
        if not line:  # The end of the previous response on this connection may have had a stray line break.
            return b""
        if not (found := _STATUS.match(line)):
            return self._give_up()
        self._version, self._status = b"1.0" if found[1] == b"1.0" else b"1.1", int(found[2])
        self._fields, self._on_line = [], self._field_line
        return b""

    def _field_line(self, line: bytearray) -> bytes:
        self._count_line()
        self._head_bytes += len(line)
        if self._head_bytes > _MAX_HEAD_BYTES:
            raise _refusal("too_large", f"The response has more than {_MAX_HEAD_BYTES:,} bytes of headers.")
        if line.startswith((b" ", b"\t")) and self._fields:  # A folded value (RFC 9112, 5.2).
            self._fields[-1] += b" " + line.lstrip()
        elif line:
            self._fields.append(line)
        else:
            return self._head()
        if len(self._fields[-1]) > _MAX_FIELD_BYTES:
            raise _refusal("too_large", f"The response has a header of more than {_MAX_FIELD_BYTES:,} bytes.")
        return b""

    def _head(self) -> bytes:
        fields, is_chunked = _tidy_fields(self._fields)
        if self._status < 200 and self._status != 101:
            self._on_line = self._status_line
        elif is_chunked:
            self._on_line, self._lines_seen = self._chunk_size_line, 0
        else:
            self._verbatim = sys.maxsize
        lines = b"".join(b"%s: %s\r\n" % field for field in fields)
        return b"HTTP/%s %03d \r\n%s\r\n" % (self._version, self._status, lines)

    def _chunk_size_line(self, line: bytearray) -> bytes:
        """Chunk extensions are dropped, as are trailers. Nothing reads them."""
        if not (found := _CHUNK_SIZE.match(line)):
            return self._give_up()
        self._verbatim = int(found[1], 16)
        self._on_line = self._chunk_end_line if self._verbatim else self._trailer_line
        return b"%x\r\n" % self._verbatim

    def _chunk_end_line(self, line: bytearray) -> bytes:
        self._on_line = self._chunk_size_line
        return self._give_up() if line else b"\r\n"

    def _trailer_line(self, line: bytearray) -> bytes:
        self._count_line()
        if line:
            return b""
        self._verbatim = sys.maxsize
        return b"\r\n"

    def _give_up(self) -> bytes:
        """The parser stops at the invalid line, so it never reads what is passed on after it."""
        self._verbatim = sys.maxsize
        return _INVALID

    def _count_line(self) -> None:
        self._lines_seen += 1
        if self._lines_seen > MAX_LINES:
            raise _refusal("too_large", f"The response has more than {MAX_LINES:,} lines of headers.")


def _tidy_fields(lines: list[bytearray]) -> tuple[list[tuple[bytes, bytes]], bool]:
    """The fields that have a valid name, and whether the body is chunked."""
    fields, is_irregular = [], False
    framing: dict[bytes, list[bytes]] = {b"transfer-encoding": [], b"content-length": [], b"connection": []}
    for line in lines:
        found = _FIELD_NAME.match(line)
        if (not found or b"\r" in line) and _NAMES_FRAMING.search(line):
            raise _refusal("bad_response", "The header that gives the response's length is damaged.")
        is_irregular |= not found or found.end() != len(found[1]) + 1
        if found:
            name, value = bytes(found[1]), bytes(line[found.end() :]).translate(_NOT_IN_VALUES).strip()
            if name.lower() in framing:
                framing[name.lower()].append(value.lower())
            else:
                fields.append((name, value))

    codings, lengths, connection = (b",".join(values) for values in framing.values())
    if not _ONLY_CHUNKED.fullmatch(codings):
        raise _refusal("bad_response", "The response has a Transfer-Encoding that was not asked for.")
    if is_chunked := b"chunked" in codings:  # RFC 9112, 6.3: chunks outrank a length.
        fields.append((b"Transfer-Encoding", b"chunked"))
    elif length := _ONE_LENGTH.fullmatch(lengths):
        fields.append((b"Content-Length", length[1]))
    elif lengths:
        raise _refusal("bad_response", "The response's Content-Length is not one number.")
    if is_irregular or b"close" in connection or (codings and (lengths or codings != b"chunked")):
        fields.append((b"Connection", b"close"))
    return fields, is_chunked


def _refusal(code: str, message: str) -> FetchError:
    return FetchError(code, message, "The server is at fault. Try another source.")
