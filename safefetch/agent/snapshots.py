"""The pages that a conversation has read, kept so that reading on sends no request."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from safefetch.evidence.model import Evidence
    from safefetch.fetching.kept_page import KeptPage

RECENT_SECONDS = 300
_MAX_SNAPSHOTS = 200
_MAX_SELECTIONS = 32
_BYTES_PER_LINK = 200

SnapshotKey = tuple[str, str]
"""A normalised URL and a mode. Only a rendered page's URL has a fragment."""


@dataclass(frozen=True, eq=False)
class HeldPage:
    keys: set[SnapshotKey]
    """The URL that was requested and the one that its redirects ended at, each with the mode."""
    evidence: "Evidence"
    links: set[str]
    outside_version: str
    source: "KeptPage | None" = None
    """None if the page has no elements for a selector to match."""
    selections: dict[str, "Evidence"] = field(default_factory=dict)
    """What each selector has matched, oldest first."""
    taken_at: float = field(default_factory=lambda: time.time())

    @property
    def version(self) -> tuple[str, str]:
        return self.evidence.id, self.outside_version

    @property
    def is_recent(self) -> bool:
        """Whether it may still stand for the page as it is now."""
        return time.time() - self.taken_at < RECENT_SECONDS

    @property
    def size(self) -> int:
        """The bytes that it takes, apart from its source."""
        texts = sum(each.snapshot_size for each in (self.evidence, *self.selections.values()))
        return texts + _BYTES_PER_LINK * len(self.links)


class Snapshots:
    """Least recently used first. The caller holds the conversation's lock."""

    def __init__(self, max_bytes: int, lifetime: float | None) -> None:
        self._max_bytes = max_bytes
        self._lifetime = lifetime
        self._held: list[HeldPage] = []

    def add(self, snapshot: HeldPage, requested: list[SnapshotKey]) -> None:
        """Replace the snapshot of `requested`. The old one stays for checking quotations, if it differs."""
        self._trim()
        for held in self._held:
            if not held.keys.isdisjoint(requested):
                held.keys.difference_update(snapshot.keys, requested)
            else:
                # Any other URL keeps its snapshot, because the model's start indexes refer to that text.
                snapshot.keys.difference_update(held.keys)
        self._held = [
            held for held in self._held if held.keys or held.selections or held.version != snapshot.version
        ]
        self._held.append(snapshot)
        self._trim()

    def add_selection(self, page: HeldPage, selector: str, selected: "Evidence") -> None:
        """The page's oldest selections go before any other page does, since they can be made again."""
        selections = page.selections
        selections[selector] = selected
        while len(selections) > _MAX_SELECTIONS or (len(selections) > 1 and page.size > self._max_bytes // 2):
            del selections[next(iter(selections))]
        self._trim()

    def get(self, key: SnapshotKey) -> HeldPage | None:
        self._trim()
        found = next((snapshot for snapshot in self._held if key in snapshot.keys), None)
        if found:
            self._held.remove(found)
            self._held.append(found)
        return found

    def all(self) -> list[HeldPage]:
        self._trim()
        return list(self._held)

    def evidence(self, evidence_id: str) -> list["Evidence"]:
        """The copies with this id, latest used first. They may differ outside their main content."""
        self._trim()
        copies = {held.version: held.evidence for held in self._held if held.evidence.id == evidence_id}
        selections = (each for held in self._held for each in held.selections.values())
        return [*reversed(copies.values()), *(each for each in selections if each.id == evidence_id)]

    def clear(self) -> None:
        self._held.clear()

    def _trim(self) -> None:
        if self._lifetime is not None:
            self._held = [held for held in self._held if time.time() - held.taken_at < self._lifetime]
        size, counted = 0, set[int]()
        for newer, held in enumerate(reversed(self._held)):
            buffers = {id(buffer): len(buffer) for buffer in held.source.buffers} if held.source else {}
            size += held.size + sum(length for key, length in buffers.items() if key not in counted)
            counted.update(buffers)
            # The newest stays whatever its size, or a large page would be fetched once for each slice.
            if newer == _MAX_SNAPSHOTS or (newer and size > self._max_bytes):
                del self._held[:-newer]
                break
