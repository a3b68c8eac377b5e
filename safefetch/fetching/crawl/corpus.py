"""A folder of pages that stays in step with a site, from one run to the next.

A record goes into the manifest before its file is written, and a file is removed before its record goes. So
wherever a run is killed, each of our files is one that the manifest names. A file is replaced or removed only
if it still has the hash that the manifest gives, so nothing that the user wrote or edited is lost.
"""

import hashlib
import os
from collections import Counter

from safefetch.evidence.model import Evidence
from safefetch.fetching.crawl.file_names import file_names
from safefetch.fetching.crawl.folder import Folder
from safefetch.fetching.crawl.manifest import Manifest
from safefetch.fetching.crawl.page_file import page_file
from safefetch.fetching.crawl.records import Record

_ABOUT_THE_FILE = ("file", "file_sha256", "replaced_sha256", "fetched_at")


class Corpus:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = Folder(path)
        try:
            self.manifest = Manifest(self._folder)
        except BaseException:
            self._folder.close()
            raise
        self.changes: Counter[str] = Counter()
        """How many files were written, left unchanged and removed."""

    def close(self) -> None:
        self.manifest.close()
        self._folder.close()

    def is_in_place(self, record: Record) -> bool:
        """Whether the record's version of the page was written, and is still there. It may be edited."""
        digest = self._folder.sha256(record.file) if record.file else None
        return digest is not None and (digest == record.file_sha256 or digest != record.replaced_sha256)

    def keep(self, key: str, record: Record, evidence: Evidence | None) -> None:
        """Store a page. Without `evidence`, the record is that of a file which is in place."""
        earlier = self.manifest.get(key)
        is_same = earlier and (earlier.id, earlier.title) == (record.id, record.title)
        if earlier and (evidence is None or (is_same and self.is_in_place(earlier))):
            kept = record.model_copy(update={name: getattr(earlier, name) for name in _ABOUT_THE_FILE})
            if kept != earlier or not self.manifest.is_recent(key):
                self.manifest.put(kept)
            self.changes["unchanged"] += 1
            return
        assert evidence
        content, replaced = page_file(evidence), self._own_sha256(earlier)
        if earlier and earlier.file and (replaced or self._folder.is_free(earlier.file)):
            name = earlier.file
        else:
            names = file_names(record.url)
            name = next(n for n in names if not self.manifest.has_file(n) and self._folder.is_free(n))
        about = {
            "file": name,
            "file_sha256": hashlib.sha256(content).hexdigest(),
            "replaced_sha256": replaced,
        }
        self.manifest.put(record.model_copy(update=about))
        self._folder.write(name, [content])
        self.changes["written"] += 1

    def drop(self, key: str, record: Record) -> None:
        """Note that a URL is not a page of its own, and remove any file from when it was."""
        earlier = self.manifest.get(key)
        if earlier and earlier.file and self._own_sha256(earlier):
            self._folder.remove(earlier.file)
            self.changes["removed"] += 1
        self.manifest.put(record.model_copy(update=dict.fromkeys(_ABOUT_THE_FILE)))

    def note(self, key: str, record: Record) -> Record | None:
        """Note that a URL could not be read this time. An earlier copy stays, and its record is returned."""
        earlier = self.manifest.get(key)
        if not (earlier and earlier.file):
            self.manifest.put(record)
            return None
        self.manifest.put(earlier.model_copy(update={"status": record.status, "reason": record.reason}))
        return earlier

    def _own_sha256(self, record: Record | None) -> str | None:
        """The hash of the record's file, if that is as a crawl left it."""
        digest = self._folder.sha256(record.file) if record and record.file else None
        return digest if record and digest in (record.file_sha256, record.replaced_sha256) else None
