"""The URLs that a crawl knows of, and the order in which it takes them.

Plain breadth-first order lets a calendar or a page of filters fill the queue. So URLs of one shape share a
clock, as flows do in fair queueing. Each new URL advances its clock and is due at that time, and the URL that
is due first goes next. A shape that keeps leading to more of itself has a fast clock, and so falls behind all
the others. The first URL of each shape uses the clock of its section of the site, so no section starves the
rest either.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from safefetch.fetching.crawl.scratch import scratch_database

Kind = Literal["page", "sitemap", "llms"]

_STEP = 1.0
_REPEATING_STEP = 20.0
_ENDLESS_STEP = 200.0
_LAST = 1e12
_SCHEMA = """
create table urls (key text primary key, url text, kind text, depth int, public_only int, is_optional int,
    duplicates int, shape text, is_repeat int, due real, gives_way int, parent text, state text);
create index by_due on urls (due) where state = 'queued';
create index by_parent on urls (parent);
create table clocks (name text primary key, time real) without rowid
"""
_COLUMNS = "key, url, kind, depth, public_only, is_optional, duplicates, shape, is_repeat, due, gives_way"


@dataclass(frozen=True)
class Entry:
    key: str
    url: str
    kind: Kind = "page"
    depth: int = 0
    public_only: bool = False
    """A public page led here, so the policy's exceptions for private addresses do not apply."""
    is_optional: bool = False
    """No link leads here, so it is no failure if there is no such page."""
    duplicates: int = 0
    """How many duplicate pages in a row led here."""
    shape: str = ""
    is_repeat: bool = False
    """An earlier URL had the same shape."""
    due: float = 0.0
    gives_way: bool = False
    """It waits for the ordinary pages that are due before it, since they may lead to more of their kind."""


class Frontier:
    def __init__(self, max_depth: int, max_size: int) -> None:
        self._database = scratch_database(_SCHEMA)
        self._run = self._database.execute
        self._max_depth, self._room = max_depth, max_size
        self.queued = 0
        self.dropped = 0
        """How many URLs there was no room for."""

    def close(self) -> None:
        self._database.close()

    def add(self, entry: Entry, source: Entry, section: str, *, may_be_endless: bool, is_last: bool) -> None:
        """Queue a URL that `source` led to, unless it is known."""
        known = self._run("select depth, is_optional from urls where key = ?", [entry.key]).fetchone()
        if known:
            if known[1] and not entry.is_optional:
                self._run("update urls set is_optional = 0 where key = ?", [entry.key])
            if entry.depth < known[0]:
                self._run("update urls set parent = ? where key = ?", [source.key, entry.key])
                self._raise_to(entry.key, entry.depth)
            return
        time = self._time(entry.shape)
        # The second half of the room is kept for new shapes, which a trap soon runs out of.
        if self._room <= (0 if time is None else self.queued):
            self.dropped += 1
            return
        if time is None:
            due = (self._time(section) or 0.0) + (_REPEATING_STEP if entry.duplicates else _STEP)
            self._run("replace into clocks values (?, ?)", [section, due])
        elif source.is_repeat or source.shape == entry.shape or entry.duplicates:
            due = time + (_ENDLESS_STEP if may_be_endless else _REPEATING_STEP)
        else:
            due = time + (_REPEATING_STEP if may_be_endless else _STEP)
        self._run("replace into clocks values (?, ?)", [entry.shape, due])
        state = "queued" if entry.depth <= self._max_depth else "too deep"
        is_repeat = time is not None
        gives_way = is_last or (is_repeat and may_be_endless)
        fields = vars(entry) | {"is_repeat": is_repeat, "due": due + _LAST * is_last, "gives_way": gives_way}
        values = [*fields.values(), source.key, state]
        self._run("insert into urls values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        self._room -= 1
        self.queued += state == "queued"

    def pop(self, running: Iterable[Entry]) -> Entry | None:
        """The next URL, if there is one that may start beside those that are `running`."""
        query = f"select {_COLUMNS} from urls where state = 'queued' order by due, rowid limit 1"
        if not (row := self._run(query).fetchone()):
            return None
        entry = Entry(*row)
        if entry.gives_way and any(not each.gives_way and each.due < entry.due for each in running):
            return None
        self.mark(entry.key, "started")
        return entry

    def current(self, entry: Entry) -> Entry:
        """The entry as it is now. A shorter way to it may have been found since it was taken."""
        row = self._run(f"select {_COLUMNS} from urls where key = ? and url not null", [entry.key]).fetchone()
        return Entry(*row) if row else entry

    def hurry(self, key: str) -> None:
        self._run("update urls set due = 0 where key = ?", [key])

    def state(self, key: str) -> str | None:
        row = self._run("select state from urls where key = ?", [key]).fetchone()
        return row[0] if row else None

    def mark(self, key: str, state: str) -> None:
        self.queued += (state == "queued") - (self.state(key) == "queued")
        self._run(
            "insert into urls (key, depth, state) values (?, 0, ?) "
            "on conflict (key) do update set state = excluded.state",
            [key, state],
        )

    def pass_over(self, key: str, reason: str) -> None:
        """Count a URL as skipped, once, without keeping a sitemap or a redirect from leading to it."""
        if self._room > self.queued:
            marked = self._run("insert or ignore into urls (key, state) values (?, ?)", [f" {key}", reason])
            self._room -= marked.rowcount

    def count(self, state: str) -> int:
        query = "select count(*) from urls where state = ? and kind is not 'sitemap' and kind is not 'llms'"
        return int(self._run(query, [state]).fetchone()[0])

    def _time(self, name: str) -> float | None:
        row = self._run("select time from clocks where name = ?", [name]).fetchone()
        return row[0] if row else None

    def _raise_to(self, key: str, depth: int) -> None:
        """Pages are not taken strictly by depth, so a shorter way also shortens the ways that go on."""
        pending = [(key, depth)]
        while pending:
            key, depth = pending.pop()
            self._run("update urls set depth = ? where key = ?", [depth, key])
            if depth <= self._max_depth and self.state(key) == "too deep":
                self.mark(key, "queued")
            children = self._run("select key from urls where parent = ? and depth > ?", [key, depth + 1])
            pending += [(child, depth + 1) for (child,) in children]
