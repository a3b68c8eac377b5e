"""The files in a crawl's output folder. Each is written whole or not at all, and no link is followed."""

import hashlib
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from safefetch.errors import FetchError

_LOCK, _PARTIAL = ".safefetch-lock", ".safefetch-partial"


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Create the folder and lock it. The system drops the lock if this process is killed."""
        self.root = Path(os.path.realpath(os.path.expanduser(path)))
        self._lock = FileLock(self.root / _LOCK, timeout=0, thread_local=False)
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            if (self.root / _LOCK).is_symlink():
                raise OSError(0, f"{_LOCK} is a link")
            self._lock.acquire()
            (self.root / _PARTIAL).unlink(missing_ok=True)
        except Timeout:
            hint = "Wait for it to end, or choose another folder."
            raise FetchError("invalid_arguments", "Another crawl is writing to this folder.", hint) from None
        except OSError as error:
            message = f"Cannot write to the folder {os.fspath(path)!r}: {error.strerror}."
            raise FetchError("invalid_arguments", message, "Choose another folder.") from None

    def close(self) -> None:
        self._lock.release()

    def is_free(self, name: str) -> bool:
        return self._is_inside(name) and not os.path.lexists(self.root / name)

    def sha256(self, name: str) -> str | None:
        """None unless a plain file has this name."""
        with suppress(OSError):
            if self._is_inside(name) and stat.S_ISREG((self.root / name).lstat().st_mode):
                with open(self.root / name, "rb") as file:
                    return hashlib.file_digest(file, "sha256").hexdigest()
        return None

    def write(self, name: str, pieces: Iterable[bytes], *, durable: bool = False) -> None:
        path, partial = self.root / name, self.root / _PARTIAL
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, "xb") as file:
                file.writelines(pieces)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            os.replace(partial, path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise

    def remove(self, name: str) -> None:
        (self.root / name).unlink()
        with suppress(OSError):  # Only an empty folder can be removed.
            for parent in Path(name).parents[:-1]:
                (self.root / parent).rmdir()

    def _is_inside(self, name: str) -> bool:
        """Whether each folder on the way is a real one, or does not exist yet."""
        for parent in reversed(Path(name).parents[:-1]):
            try:
                status = (self.root / parent).lstat()
            except FileNotFoundError:
                return True
            # A junction on Windows is a folder that leads elsewhere.
            if not stat.S_ISDIR(status.st_mode) or getattr(status, "st_reparse_tag", False):
                return False
        return True
