"""What all the formats share."""

import struct
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'


def zipped(parts):
    """The same bytes each time. `parts` maps names to text or bytes, and `mimetype` is not compressed."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in parts.items():
            archive.writestr(ZipInfo(name), content, ZIP_STORED if name == "mimetype" else ZIP_DEFLATED)
    return buffer.getvalue()


def png(colour, alpha=255):
    """A small picture that is all one colour, given as `RRGGBB`."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    opaque = alpha == 255
    pixel = bytes.fromhex(colour) + (b"" if opaque else bytes([alpha]))
    head = b"IHDR" + struct.pack(">IIBBBBB", 16, 16, 8, 2 if opaque else 6, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + pixel * 16) * 16)
    return b"\x89PNG\r\n\x1a\n" + chunk(head) + chunk(pixels) + chunk(b"IEND")
