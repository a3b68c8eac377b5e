"""All that a conversation remembers, as the data that `Conversation.state()` saves.

Every collection that a model or a page can add to is bounded. Forgetting a URL can make the gate ask
about a fetch that it would have allowed, but never the reverse.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from safefetch.agent.gate import Flags
from safefetch.agent.links import canonical, page_of, spellings
from safefetch.errors import FetchError
from safefetch.text.neutralise import one_line

MAX_URLS = 5000
MAX_URL_CHARACTERS = 2_000_000
MAX_OFFERED = 20_000
MAX_RECORDS = 200
MAX_MESSAGE_CHARACTERS = 400_000

Value = TypeVar("Value")
Cover = TypeVar("Cover", bound="Allowance")
Step = tuple[str, int]
"""The start or the end of a call: the name of the object that made it, and that object's count of steps."""


def _unless_empty(default: Any) -> Any:
    """A field that is saved only if it is used. Code from before the field can open all other states."""
    return Field(default=default, exclude_if=lambda value: not value)


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class FrozenCall(_Record):
    """A validated call. Its arguments are JSON text, so nobody who holds it can change them."""

    id: str
    tool: str
    sent: str
    """The arguments as the model sent them."""
    arguments: str
    """What they came to after validation, defaults included."""
    flags: Flags | None = Field(default=None, exclude=True)
    """The flags when the model wrote it, if they are known. They are judged in place of the present ones."""

    @field_validator("sent", "arguments")
    @classmethod
    def _is_json_object(cls, text: str) -> str:
        if not isinstance(json.loads(text), dict):
            raise ValueError("not a JSON object")
        return text


class PendingCall(_Record):
    call: FrozenCall
    rule: str
    sources: list[str]
    expires_at: float
    dry_run: str | None = None
    note: str | None = _unless_empty(None)


class Allowance(_Record):
    tool: str
    values: dict[str, str]
    """JSON text by argument name, so that `1`, `"1"` and `true` differ."""
    uses: Annotated[int, Field(ge=1)]

    def matches(self, tool: str, arguments: Mapping[str, Any]) -> bool:
        return self.tool == tool and all(
            is_value(text, arguments.get(name)) for name, text in self.values.items()
        )

    @property
    def narrowness(self) -> tuple[int, int]:
        return len(self.values), 0


class Condition(_Record):
    kind: Literal["known", "one_of", "number", "date", "datetime"]
    values: list[str]
    """The choices as JSON text, or the two bounds of a range."""


class Grant(Allowance):
    """What the host allows."""

    conditions: dict[str, Condition] = _unless_empty({})

    @property
    def narrowness(self) -> tuple[int, int]:
        return len(self.values), len(self.conditions)


class Reservation(Allowance):
    """What the model has planned."""

    plan: str
    """The id of the `plan` call."""
    expires_at: float


class FrameworkCall(_Record):
    """A call that a framework may make again, when it resumes a run."""

    request: str
    """A fingerprint of the tool's name and the arguments."""
    flags: Flags | None = None
    """The flags when the model wrote it, until it starts."""
    approval: str | None = None
    """The id of the approval that it waits for."""
    paused: bool = False
    """The gate allowed it, and the tool itself has paused the run."""
    settled: bool = False
    """It has run, or was refused."""
    answers: Annotated[int, Field(ge=0)] = 0
    """How many answers the framework has stored for earlier questions about it."""


class FailureHistory(_Record):
    code: str
    times: list[float]


class State(_Record):
    version: Literal[1] = 1
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    revision: int = 0
    steps: list[Step] = []
    """The last step of each `Conversation` object, latest last. A store may reorder a dict's keys."""
    untrusted: bool = False
    private: bool = False

    # Dicts with no values are sets that keep their order, oldest first.
    given: dict[str, None] = {}
    """URLs that the user gave or approved."""
    shown: dict[str, None] = {}
    """Links that the model was shown."""
    citable: dict[str, None] = {}
    """Further URLs that an answer may link to, which give no right to fetch."""
    offered: dict[str, None] = {}
    """A fingerprint of each link on a page that was read, shown or not."""
    offered_overflow: Annotated[int, Field(ge=0)] = 0
    bits_spent: Annotated[float, Field(ge=0)] = 0.0

    fetch_times: list[float] = []
    tried: dict[str, str] = {}
    """The latest outcome for each URL."""
    versions: dict[str, str] = {}
    """Each page's last evidence id. It shows whether a page changed after its snapshot was dropped.

    It also marks the pages that were rendered. A field for those would keep older code from opening a state.
    """
    failures: dict[str, FailureHistory] = {}
    sources: dict[str, None] = {}
    grants: list[Grant] = []
    pending: dict[str, PendingCall] = {}
    rejection_times: list[float] = []

    messages: list[str] = _unless_empty([])
    """The user's latest messages, in which known values are looked up."""
    known: dict[str, None] = _unless_empty({})
    """Values that the host has added."""
    sites: dict[str, None] = _unless_empty({})
    """Origins that the user has allowed."""
    reservations: list[Reservation] = _unless_empty([])
    framework_calls: dict[str, FrameworkCall] = _unless_empty({})
    """By a fingerprint of the framework's id for the call."""
    seen_calls: dict[str, None] = _unless_empty({})
    """The same fingerprints for all calls that passed the gate, until both flags are set."""
    handed_over: bool = _unless_empty(False)
    """A tool has steered the framework, so the next message in the user's role may be the tool's."""

    @classmethod
    def parse(cls, saved: Mapping[str, Any] | str | bytes) -> Self:
        try:
            text = saved if isinstance(saved, str | bytes) else json.dumps(saved)
            state = cls.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            raise _unusable(f"{'.'.join(map(str, first['loc'])) or 'value'}: {first['msg']}") from None
        except (TypeError, ValueError):
            raise _unusable("it is not JSON") from None
        # A default in place of a lost field would refill a budget or clear a flag. The first states of
        # version 1 have no `steps`, and a state that lacks them never passes for a later one.
        always_saved = {name for name, field in cls.model_fields.items() if field.exclude_if is None}
        if missing := sorted(always_saved - state.model_fields_set - {"steps"}):
            raise _unusable(f"it lacks {', '.join(missing)}")
        return state

    @property
    def last_step(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    def take(self, step: Step) -> None:
        self.steps = [*(each for each in self.steps if each[0] != step[0]), step][-MAX_RECORDS:]

    def includes(self, step: Step | None) -> bool:
        """Whether this state comes from one in which `step` had been taken."""
        return step is None or dict(self.steps).get(step[0], 0) >= step[1]

    @property
    def flags(self) -> Flags:
        return Flags(untrusted=self.untrusted, private=self.private)

    def mark(self, *, untrusted: bool = False, private: bool = False) -> None:
        self.untrusted |= untrusted
        self.private |= private

    def offer(self, urls: Collection[str], *, whole: bool) -> None:
        """Count `urls` among the links that the model could choose from, which sets the price of one.

        With `whole`, links that differ only in their fragments count apart.
        Beyond `MAX_OFFERED`, a link may be counted more than once. That errs towards a higher price.
        """
        self.offered_overflow += max(0, len(urls) - MAX_OFFERED)
        for url in islice(urls, MAX_OFFERED):
            key = fingerprint(url if whole else page_of(url))
            if key in self.offered or len(self.offered) < MAX_OFFERED:
                self.offered[key] = None
            else:
                self.offered_overflow += 1

    @property
    def links_on_offer(self) -> int:
        """Never fewer than were shown, whatever a restored state says, so that no link is free."""
        return max(len(self.offered) + self.offered_overflow, len(self.shown))

    def note_urls(self, into: dict[str, None], urls: Iterable[str], *, whole: bool = False) -> None:
        """Add each URL to `into`, and with `whole` its fragment too, which only a page's scripts can see.

        An answer may link to a URL with or without its fragment, so the other form is noted as citable.
        """
        for url in filter(None, map(canonical, urls)):
            page, _, fragment = url.partition("#")
            noted, other = (url, page) if whole and fragment else (page, url)
            remember(into, noted, None, MAX_URLS)
            if other != noted:
                remember(self.citable, other, None, MAX_URLS)
        for recent in (into, self.citable):
            excess = sum(map(len, recent)) - MAX_URL_CHARACTERS
            while excess > 0:
                excess -= len(oldest := next(iter(recent)))
                del recent[oldest]

    def note_messages(self, messages: Iterable[str]) -> None:
        """A message is kept whole or not at all. Cutting one could turn a part of a value into a whole."""
        kept: dict[str, None] = {}
        room = MAX_MESSAGE_CHARACTERS
        for message in reversed([*self.messages, *messages]):
            if message not in kept and len(message) <= room and len(kept) < MAX_RECORDS:
                kept[message] = None
                room -= len(message)
        self.messages = list(reversed(kept))

    def live_reservations(self) -> list[Reservation]:
        now = time.time()
        return [each for each in self.reservations if each.expires_at > now]

    def reservations_for(self, tool: str, arguments: Mapping[str, Any]) -> list[Reservation]:
        return [each for each in self.live_reservations() if each.matches(tool, arguments)]

    def allowance_for_url(self, url: str, arguments: Mapping[str, Any]) -> Allowance | None:
        """The reservation, or else the grant, that covers a fetch of `url` with these other arguments."""
        arguments = {**arguments, "url": url}
        grants = (grant for grant in self.grants if grant.matches("fetch", arguments))
        return narrowest(self.reservations_for("fetch", arguments)) or narrowest(grants)

    def allowance_for_page(self, page: str, arguments: Mapping[str, Any]) -> Allowance | None:
        """The same, whatever fragment it names."""
        fetches = (each for each in (*self.reservations, *self.grants) if each.tool == "fetch")
        urls = (json.loads(each.values.get("url", '""')) for each in fetches)
        covering = (self.allowance_for_url(url, arguments) for url in urls if page_of(url) == page)
        return next(filter(None, covering), None)

    def use(self, allowance: Allowance) -> None:
        allowance.uses -= 1
        self.grants = [kept for kept in self.grants if kept.uses]
        self.reservations = [kept for kept in self.reservations if kept.uses]


def narrowest(covering: Iterable[Cover]) -> Cover | None:
    """The one that says most about a call, so that wider ones are kept for calls that need them."""
    return max(covering, key=lambda each: each.narrowness, default=None)


def contains_url(urls: Mapping[str, None], url: str) -> bool:
    return any(spelling in urls for spelling in spellings(url))


def contains_page(urls: Mapping[str, None], page: str) -> bool:
    """Whether `page` is among `urls`, with any fragment or none."""
    with_fragments = spellings(f"{page}#")
    return contains_url(urls, page) or any(url.startswith(with_fragments) for url in urls)


def remember(recent: dict[str, Value], key: str, value: Value, limit: int = MAX_RECORDS) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def as_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def is_value(text: str, value: object) -> bool:
    """Whether JSON `text` is `value`. In JSON, 10 and 10.0 are one number."""
    if type(value) in (int, float):
        return type(other := json.loads(text)) in (int, float) and other == value
    return as_json(value) == text


def _unusable(reason: str) -> FetchError:
    return FetchError(
        "invalid_arguments",
        f"This is not a saved conversation of version 1: {one_line(reason, 300)}.",
        "Pass restore() what state() returned, unchanged.",
    )
