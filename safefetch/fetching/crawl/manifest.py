"""`manifest.jsonl`: a line with the format's version, and then a `Record` on each line.

The file is also the crawl's journal. A run appends a line that says when it began, and then each record as it
comes, so a later line replaces an earlier one for the same URL. A finished run writes the file anew, with
one line for each URL. The records after a `run_began` line are therefore those of a run that was cut short.
"""

import json
import os
import time
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from safefetch.errors import FetchError
from safefetch.fetching.crawl.file_names import folded, is_safe_name
from safefetch.fetching.crawl.folder import Folder
from safefetch.fetching.crawl.records import Record
from safefetch.fetching.crawl.scratch import scratch_database
from safefetch.fetching.crawl.urls import key_of
from safefetch.policy.target import parse_url

NAME = "manifest.jsonl"
VERSION = 1
_HEADER = json.dumps({"format": "safefetch-crawl", "version": VERSION, "trust": "untrusted"}).encode() + b"\n"
_RESUMED_WITHIN_SECONDS = 86_400
_SCHEMA = """
create table records (key text primary key, url text, file text, text text, is_recent int, line blob);
create index by_file on records (file); create index by_text on records (text)
"""


class Manifest:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._path = folder, folder.root / NAME
        self._database = scratch_database(_SCHEMA)
        self._run = self._database.execute
        self._journal: BinaryIO | None = None
        self._is_resumed = False
        self._whole_bytes = 0
        try:
            if os.path.lexists(self._path):
                self._load()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._journal:
            self._journal.close()
        self._database.close()

    def get(self, key: str) -> Record | None:
        row = self._run("select line from records where key = ?", [key]).fetchone()
        return Record.model_validate_json(row[0]) if row else None

    def is_recent(self, key: str) -> bool:
        """Whether the record comes from this run, or from the unfinished one that it resumes."""
        return bool(self._run("select 1 from records where key = ? and is_recent", [key]).fetchone())

    def has_file(self, name: str) -> bool:
        return bool(self._run("select 1 from records where file = ?", [folded(name)]).fetchone())

    def url_with_text(self, digest: str) -> str | None:
        row = self._run("select url from records where text = ? and file not null", [digest]).fetchone()
        return row[0] if row else None

    def earlier_urls(self) -> Iterator[str]:
        """Those that have a file."""
        return (url for (url,) in self._run("select url from records where file not null"))

    def put(self, record: Record) -> None:
        # Links on the page's own origin are written as paths, which halves the file.
        origin = parse_url(record.url).origin
        links = tuple(
            link[len(origin) :]
            if link.startswith(f"{origin}/") and link[len(origin) + 1 :][:1] != "/"
            else link
            for link in record.links
        )
        fields = {"url": record.url, "status": record.status}
        fields |= record.model_copy(update={"links": links}).model_dump(exclude_defaults=True)
        line = json.dumps(fields, separators=(",", ":")).encode() + b"\n"
        journal = self._journal or self._begin()
        journal.write(line)
        journal.flush()
        self._index(record, line, is_recent=True)

    def finish(self) -> None:
        """Write one line for each URL that this run met or that has a file. The next run starts afresh."""
        if self._journal:
            self._journal.close()
        elif not self._whole_bytes:
            return
        lines = self._run("select line from records where is_recent or file not null order by key")
        self._folder.write(NAME, chain([_HEADER], (line for (line,) in lines)), durable=True)

    def _begin(self) -> BinaryIO:
        if self._whole_bytes:
            os.truncate(self._path, self._whole_bytes)  # A kill may have cut the last line short.
        else:
            self._folder.write(NAME, [_HEADER], durable=True)
        self._journal = self._path.open("ab")
        if not self._is_resumed:
            self._journal.write(json.dumps({"run_began": int(time.time())}).encode() + b"\n")
        return self._journal

    def _load(self) -> None:
        if self._path.is_symlink() or not self._path.is_file():
            raise _refusal("is not one that safefetch wrote")
        with self._path.open("rb") as file:
            _check_header(file.readline(1000))
            self._whole_bytes = file.tell()
            for number, line in enumerate(file, 2):
                if not line.endswith(b"\n"):
                    break
                self._whole_bytes += len(line)
                try:
                    self._load_line(line)
                except (ValueError, TypeError, KeyError, OverflowError, RecursionError, FetchError):
                    raise _refusal(f"is damaged at line {number}") from None

    def _load_line(self, line: bytes) -> None:
        if line.startswith(b'{"run_began"'):
            self._is_resumed = 0 <= time.time() - json.loads(line)["run_began"] < _RESUMED_WITHIN_SECONDS
            self._run("update records set is_recent = 0 where is_recent")
        elif line.strip():
            record = Record.model_validate_json(line)
            if record.file is not None and not is_safe_name(record.file):
                raise ValueError("not a name of ours")
            self._index(record, line, is_recent=self._is_resumed)

    def _index(self, record: Record, line: bytes, *, is_recent: bool) -> None:
        key, text = key_of(parse_url(record.url)), record.likeness and record.likeness.text
        values = [key, record.url, record.file and folded(record.file), text or None, is_recent, line]
        self._run("replace into records values (?, ?, ?, ?, ?, ?)", values)


def _check_header(line: bytes) -> None:
    try:
        header = json.loads(line)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != "safefetch-crawl" or line[-1:] != b"\n":
        raise _refusal("is not one that safefetch wrote")
    if header.get("version") != VERSION:
        raise _refusal("comes from a later version of safefetch")


def _refusal(fault: str) -> FetchError:
    return FetchError("invalid_arguments", f"The folder's {NAME} {fault}.", "Choose another folder.")
