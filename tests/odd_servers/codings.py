"""Odd compression, and odd names for it."""

import gzip
import sys
import zlib

from tests.odd_servers.case import USER_REPORT, VARIANT, Case, Refusal
from tests.odd_servers.wire import HALVES, PAGE, redirect, response

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP = gzip.compress(PAGE)
_ZLIB = zlib.compress(PAGE)


def _encoded(coding: str, body: bytes) -> bytes:
    return response(f"Content-Encoding: {coding}", body=body)


CASES = [
    Case("`Content-Encoding: none`", "curl#2298", _encoded("none", PAGE)),
    Case("`Content-Encoding: UTF-8`", USER_REPORT, _encoded("UTF-8", PAGE)),
    Case("`Content-Encoding: binary`", USER_REPORT, _encoded("binary", PAGE)),
    Case("`Content-Encoding: x-gzip`", "urllib3#3174", _encoded("x-gzip", _GZIP)),
    Case("`Content-Encoding: gzip, identity`", "urllib3#5189", _encoded("gzip, identity", _GZIP)),
    Case(
        "Deflated twice",
        "urllib3#1441",
        _encoded("deflate, deflate", zlib.compress(_ZLIB)),
        refused=Refusal("bad_response", "Each layer multiplies a decompression bomb, so only one is read."),
    ),
    Case(
        "Gzipped twice",
        VARIANT,
        _encoded("gzip, gzip", gzip.compress(_GZIP)),
        refused=Refusal("bad_response", "Each layer multiplies a decompression bomb, so only one is read."),
    ),
    Case("Deflate with no zlib wrapper", "curl#2068", _encoded("deflate", _ZLIB[2:-4])),
    Case("Deflate with zlib's checksum but not its header", VARIANT, _encoded("deflate", _ZLIB[2:])),
    Case("Gzip in two members", "urllib3#1285", _encoded("gzip", b"".join(map(gzip.compress, HALVES)))),
    Case("Gzip, then an empty member", "curl#3796", _encoded("gzip", _GZIP + gzip.compress(b""))),
    Case("Whole gzip with bytes after it", "urllib3#5271", _encoded("gzip", _GZIP + b"\n<!-- cached -->")),
    Case(
        "Gzip with no trailer",
        VARIANT,
        _encoded("gzip", _GZIP[:-8]),
        refused=Refusal("bad_response", "With no checksum or length, nothing shows that the body is whole."),
    ),
    Case("Gzip with a wrong checksum", "requests#3849", _encoded("gzip", _GZIP[:-8] + bytes(4) + _GZIP[-4:])),
    Case("Plain body labelled as gzip", "curl#8928", _encoded("gzip", PAGE)),
    Case(
        "Empty redirect labelled as gzip",
        VARIANT,
        redirect("/page", "Content-Encoding: gzip"),
        {"/page": response()},
    ),
    Case("Zstandard in two frames", "urllib3#3008", _encoded("zstd", b"".join(map(zstd.compress, HALVES)))),
]
