"""Cache storage in memory or on disk. Both are bounded in bytes, and a failed read counts as a miss."""

import logging
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from safefetch.audit.events import emit
from safefetch.transport.client.lru import Lru
from safefetch.transport.threads import Threads

_OVERHEAD_BYTES = 500
_threads = Threads("cache", 8)
_OUR_FILES = re.compile(r"[0-9a-f]{64}\.entry|entry-\w+\.part")


class CacheStorage(Protocol):
    async def get(self, key: str) -> bytes | None: ...
    async def put(self, key: str, entry: bytes) -> None: ...
    async def delete(self, key: str) -> None: ...


class MemoryStorage:
    def __init__(self, max_bytes: int) -> None:
        self._entries: Lru[bytes] = Lru(max_bytes)

    async def get(self, key: str) -> bytes | None:
        return self._entries.get(key)

    async def put(self, key: str, entry: bytes) -> None:
        self._entries.put(key, entry, len(entry) + _OVERHEAD_BYTES)

    async def delete(self, key: str) -> None:
        self._entries.delete(key)


class DiskStorage:
    """One owner-only file for each entry. Writes are atomic renames, so processes can share the folder."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._room = 0
        self._warned = False

    async def get(self, key: str) -> bytes | None:
        return await _threads.run(lambda: self._read(self._path(key)))

    async def put(self, key: str, entry: bytes) -> None:
        try:
            await _threads.run(lambda: self._write(self._path(key), entry))
        except OSError as error:
            if not self._warned:
                self._warned = True
                emit("cache_unwritable", level=logging.WARNING, reason=error.strerror)

    async def delete(self, key: str) -> None:
        with suppress(OSError):
            await _threads.run(self._path(key).unlink)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.entry"

    def _read(self, path: Path) -> bytes | None:
        try:
            os.utime(path)
            with path.open("rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, self._max_bytes))
        except OSError:
            return None

    def _write(self, path: Path, entry: bytes) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(".part", "entry-", self._folder)
        with open(descriptor, "wb") as file:
            file.write(entry)
        os.replace(partial, path)
        self._room -= len(entry) + _OVERHEAD_BYTES
        if self._room < 0:
            self._make_room()

    def _make_room(self) -> None:
        """Delete the least recently used files until a tenth of the space is free.

        Freeing that much at once means that the folder is listed only once in many writes.
        """
        self._room = self._max_bytes // 10
        files = []
        for path in self._folder.iterdir():
            with suppress(OSError):
                if _OUR_FILES.fullmatch(path.name):
                    files.append((path.stat(), path))
        kept = self._room
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            kept += status.st_size + _OVERHEAD_BYTES
            if kept > self._max_bytes:
                path.unlink(missing_ok=True)
