"""The stylesheets that lie beside a saved page.

The page chooses the paths, so only `.css` files of the saved site are read. That site is the page's folder,
and any folder above it that has an `index.html`.
"""

import posixpath
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ada_url import URL, check_url

from safefetch.extraction.resources import NO_URL, Resource, handed_sheet


class SavedSheets:
    def __init__(self, page: str, url: str | None, max_bytes: int) -> None:
        self._folder = Path(page).resolve().parent
        self._tops = [self._folder, *(top for top in self._folder.parents if _has_index(top))]
        self._url, self._bytes_left = urlsplit(URL(url).href if url and check_url(url) else NO_URL), max_bytes

    def find(self, url: str) -> Resource | None:
        """The file that stands to the saved page as `url` does to the page's URL."""
        wanted = urlsplit(url)
        path = unquote(wanted.path)
        # On Windows, a backslash or a drive could name another machine's share, which opening would contact.
        if wanted.netloc != self._url.netloc or not path.lower().endswith(".css") or "\\" in path:
            return None
        relative = posixpath.relpath(
            f"/{path.lstrip('/')}", posixpath.dirname(unquote(self._url.path)) or "/"
        )
        for top, name in ((self._folder, relative), *((top, path.lstrip("/")) for top in self._tops)):
            if ":" not in name and (body := self._read(top / name)) is not None:
                return handed_sheet(url, body)
        return None

    def _read(self, path: Path) -> bytes | None:
        with suppress(OSError, ValueError, RuntimeError):  # The last two are a null byte and a symlink loop.
            path = path.resolve()
            if path.is_relative_to(self._tops[-1]) and path.is_file():
                with path.open("rb") as file:
                    body = file.read(self._bytes_left + 1)
                if len(body) <= self._bytes_left:
                    self._bytes_left -= len(body)
                    return body
        return None


def _has_index(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / "index.html").is_file()
    return False
