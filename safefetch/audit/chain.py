"""The audit file: JSON Lines in which each record holds the hash of the one before it.

Changing, removing or moving a record breaks the chain, which `verify` finds. A file that was cut short
or rewritten to its end is found only by comparing it with a hash kept elsewhere, the `known_head`.

The file is only ever appended to, so a crash can damage nothing but the line being written. That torn
line stays where it is, and the next record holds its hash, so `verify` can tell a crash from tampering.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from safefetch.audit.backlog import WAIT_SECONDS, Backlog, Receipt, audit_failed

VERSION = 1
GENESIS = "0" * 64
_RECORD_START = b'{"version":'
_MAX_LINE = 1 << 20

_Entry = tuple[str, Mapping[str, Any]]


class AuditLog:
    """Appends to the file at `path`. Any number of threads and processes may share the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # It is not left to the writing thread, because a fork during an import hangs the child's own import.
        from filelock import FileLock

        # Resolved, so that two spellings of one file take the same lock.
        self.path = Path(path).expanduser().resolve()
        self._new_lock = partial(FileLock, f"{self.path}.lock", timeout=WAIT_SECONDS, poll_interval=0.002)
        self._backlogs: dict[int, Backlog[_Entry]] = {}

    def append(self, event: str, fields: Mapping[str, Any]) -> None:
        """Return once the record is in the file, or raise `audit_failed`."""
        self.submit(event, fields).wait()

    def submit(self, event: str, fields: Mapping[str, Any]) -> Receipt:
        """Queue the record, without waiting. Records reach the file in the order of these calls."""
        # This is checked here, so that one bad record cannot fail the others that are written with it.
        if len(json.dumps([event, fields])) > _MAX_LINE // 2:
            raise audit_failed("the record is too large")
        process = os.getpid()  # A fork copies the parent's records and locks, but not its writing thread.
        backlog = self._backlogs.get(process) or self._backlogs.setdefault(process, Backlog(self._write))
        return backlog.add((event, fields))

    def _write(self, entries: list[_Entry]) -> str | None:
        try:
            # It has no buffer, which a forked child could write a second time.
            with open(self.path, "a+b", buffering=0, opener=_owner_only) as file, self._new_lock():
                lines = _next_lines(file, entries)
                while lines:
                    lines = lines[file.write(lines) :]
        except OSError as error:
            return error.strerror or "it is locked by another process"
        except _NotAnAuditLog:
            return "the file holds something other than audit records"
        return None


class _NotAnAuditLog(Exception):
    pass


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _next_lines(file: BinaryIO, entries: list[_Entry]) -> bytes:
    last, torn, ends_in_newline = _tail(file)
    lines = [] if ends_in_newline else [b""]
    for event, fields in entries:
        record = {
            "version": VERSION,
            "seq": last["seq"] + 1 if last else 1,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "event": event,
            "data": fields,
            "prev": last["hash"] if last else GENESIS,
        }
        if torn:
            record["torn"] = hashlib.sha256(b"".join(line + b"\n" for line in torn)).hexdigest()
        record["hash"] = _digest(record)
        lines.append(json.dumps(record, separators=(",", ":")).encode())
        last, torn = record, []
    return b"\n".join(lines) + b"\n"


def _tail(file: BinaryIO) -> tuple[dict[str, Any] | None, list[bytes], bool]:
    """The last whole record, the torn lines after it, and whether the file ends a line."""
    size = file.seek(0, os.SEEK_END)
    for window in (4096, _MAX_LINE):
        file.seek(max(0, size - window))
        data = file.read()
        ends_in_newline = not data or data.endswith(b"\n")
        lines = [line for line in map(bytes.strip, data.split(b"\n")) if line]
        for index in reversed(range(len(lines))):
            if record := _parse(lines[index]):
                return record, lines[index + 1 :], ends_in_newline
        if size <= window and all(map(_starts_like_a_record, lines)):
            return None, lines, ends_in_newline
    raise _NotAnAuditLog


def _starts_like_a_record(line: bytes) -> bool:
    return _RECORD_START.startswith(line[: len(_RECORD_START)])


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return None
    match record:
        case {"version": int(), "seq": int(), "prev": str(), "hash": str()}:
            return dict(record)
    return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key would let a reader see one value while the hash covers another."""
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise ValueError("repeated key")
    return fields


def _digest(record: Mapping[str, Any]) -> str:
    covered = {name: value for name, value in record.items() if name != "hash"}
    return hashlib.sha256(json.dumps(covered, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


@dataclass
class Report:
    """What `verify` found. `records` and `head` describe the intact part before any break."""

    records: int = 0
    head: str = GENESIS
    broken_line: int | None = None
    problem: str | None = None
    torn_writes: int = 0
    known_head_at: int | None = None
    """The number of the record whose hash is the `known_head` given to `verify`."""


def verify(path: str | os.PathLike[str], known_head: str | None = None) -> Report:
    """Follow the chain to its end or its first break, in constant memory."""
    with open(path, "rb") as file:
        return _follow(iter(lambda: file.readline(_MAX_LINE), b""), known_head)


def _follow(lines: Iterable[bytes], known_head: str | None) -> Report:
    report = Report(known_head_at=0 if known_head == GENESIS else None)
    torn, torn_from, foreign, cut_short = hashlib.sha256(), None, False, False
    for number, raw in enumerate(lines, 1):
        if not (line := raw.strip()):
            continue
        record = _parse(line)
        if record is None:
            torn.update(line + b"\n")
            torn_from = torn_from or number
            foreign = foreign or not _starts_like_a_record(line)
            cut_short = not foreign and not raw.endswith(b"\n")
            continue
        if torn_from and record.get("torn") != torn.hexdigest():
            cut_short = False
            break
        if problem := _fault(record, report, after_torn=bool(torn_from)):
            report.broken_line, report.problem = number, problem
            return report
        report.records, report.head = record["seq"], record["hash"]
        report.torn_writes += bool(torn_from)
        if report.head == known_head:
            report.known_head_at = report.records
        torn, torn_from, foreign = hashlib.sha256(), None, False
    if torn_from and cut_short:
        report.torn_writes += 1
    elif torn_from:
        report.broken_line, report.problem = torn_from, "it is not an audit record"
    return report


def _fault(record: Mapping[str, Any], before: Report, *, after_torn: bool) -> str | None:
    if record["version"] != VERSION:
        return f"its format is not version {VERSION}"
    if record["hash"] != _digest(record):
        return "its content does not match its hash"
    if record["prev"] != before.head or record["seq"] != before.records + 1:
        return "it does not follow the record before it: one was removed, added, moved or replaced"
    if "torn" in record and not after_torn:
        return "the torn line before it was removed"
    return None
