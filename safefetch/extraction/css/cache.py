"""Compiled stylesheets, kept by the hash of their text so that a site's next page compiles nothing.

The cache holds a bounded number of bytes and drops the sheet that was used least recently. It saves time
and changes no result: a compiled sheet depends only on its text, and a sheet that is refused is not kept.
"""

from collections import OrderedDict
from hashlib import sha256
from threading import Lock

from safefetch.extraction.css.compiler import compile_sheet
from safefetch.extraction.css.stylesheet import Stylesheet

MAX_BYTES = 32 << 20


class StylesheetCache:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes, self._bytes = max_bytes, 0
        self._sheets: OrderedDict[bytes, Stylesheet] = OrderedDict()
        self._lock = Lock()  # Without workers, pages are read on several threads.

    def get(self, css: str) -> Stylesheet:
        digest = sha256(css.encode(errors="surrogatepass")).digest()
        with self._lock:
            if digest in self._sheets:
                self._sheets.move_to_end(digest)
                return self._sheets[digest]
        sheet = compile_sheet(css)
        with self._lock:
            if sheet.size <= self._max_bytes and digest not in self._sheets:
                self._sheets[digest] = sheet
                self._bytes += sheet.size
                while self._bytes > self._max_bytes:
                    self._bytes -= self._sheets.popitem(last=False)[1].size
        return sheet


stylesheet_of = StylesheetCache(MAX_BYTES).get
