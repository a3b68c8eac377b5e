"""What a grant can say of an argument in place of one value: `Known()`, `OneOf(...)` or `Between(...)`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from safefetch.agent.known import KnownValues
from safefetch.agent.state import Condition, as_json, is_value
from safefetch.agent.tools import HostTool
from safefetch.errors import FetchError

Bound = int | float | Decimal | date | datetime

_NUMBER = re.compile(r"-?[0-9]{1,400}(?:\.[0-9]{1,400})?(?:[eE][+-]?[0-9]{1,3})?")


@dataclass(frozen=True)
class Known:
    """Any value that the user wrote or that the host added with `add_known`."""


@dataclass(frozen=True, init=False)
class OneOf:
    """Any of these values. An argument that is a list may hold several of them."""

    values: tuple[Any, ...]

    def __init__(self, *values: Any) -> None:
        if not values:
            raise ValueError("OneOf needs at least one value")
        object.__setattr__(self, "values", values)


@dataclass(frozen=True)
class Between:
    """A number, a date or a time from `low` to `high`, both included."""

    low: Bound
    high: Bound

    def __post_init__(self) -> None:
        kind = _kind(self.low)
        if kind is None or kind != _kind(self.high):
            raise TypeError("Between takes two finite numbers, two dates or two datetimes")
        if not _within(kind, str(self.low), str(self.high), str(self.low)):
            raise ValueError(
                "Between needs its low bound first, and a time zone on both bounds or on neither"
            )


def split_values(tool: HostTool, values: dict[str, Any]) -> tuple[dict[str, str], dict[str, Condition]]:
    """A grant's fixed values and its conditions, in the forms that the state saves."""
    tool.require_arguments(values)
    conditions = {name: found for name, value in values.items() if (found := _condition(tool, name, value))}
    return tool.pin({name: value for name, value in values.items() if name not in conditions}), conditions


def meets(
    tool: HostTool, name: str, condition: Condition, arguments: Mapping[str, Any], known: KnownValues
) -> bool:
    if condition.kind == "known":
        return tool.destination(name).is_known(arguments, known)
    value = arguments.get(name)
    items = value if isinstance(value, list) and value else [value]
    if condition.kind == "one_of":
        if not isinstance(value, list):
            return any(is_value(choice, value) for choice in condition.values)
        listed = set(condition.values)
        return as_json(value) in listed or (bool(value) and all(as_json([item]) in listed for item in value))
    low, high = condition.values
    return all(_kind(item) == "number" or isinstance(item, str) for item in items) and all(
        _within(condition.kind, low, high, str(item)) for item in items
    )


def _condition(tool: HostTool, name: str, value: object) -> Condition | None:
    match value:
        case Known():
            return Condition(kind="known", values=[])
        case OneOf(choices):
            return Condition(kind="one_of", values=[_choice(tool, name, choice) for choice in choices])
        case Between(low, high):
            return Condition.model_validate({"kind": _kind(low), "values": [str(low), str(high)]})
    if value is Known:
        raise FetchError("invalid_arguments", "Write Known(), with the brackets.")
    return None


def _choice(tool: HostTool, name: str, value: object) -> str:
    """A choice for a list is kept as a list of that one item."""
    try:
        return tool.pin({name: value})[name]
    except FetchError:
        with suppress(FetchError):
            return tool.pin({name: [value]})[name]
        raise


def _kind(bound: object) -> str | None:
    if isinstance(bound, date):
        return "datetime" if isinstance(bound, datetime) else "date"
    is_number = isinstance(bound, int | float | Decimal) and _NUMBER.fullmatch(str(bound))
    return "number" if is_number else None


def _within(kind: str, low: str, high: str, value: str) -> bool:
    try:
        if kind == "number":
            return bool(_NUMBER.fullmatch(value)) and Decimal(low) <= Decimal(value) <= Decimal(high)
        first, last, moment = map(datetime.fromisoformat, (low, high, value))
        return first.date() <= moment.date() <= last.date() if kind == "date" else first <= moment <= last
    except (TypeError, ValueError):  # A time with a zone cannot be compared with one that has none.
        return False
