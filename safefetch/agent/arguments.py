"""Validating what a model sent as a tool's arguments. Some frameworks pass it on unchecked.

Models and hosts misspell values in a few common ways. Those are mended before the call is frozen, so the
gate, the person who approves and the tool all see the same values.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json, to_jsonable_python

from safefetch.agent.schemas import enum_values, portable
from safefetch.errors import FetchError
from safefetch.text.neutralise import one_line

MAX_ARGUMENTS = 200_000
REPORTED_FAULTS = 4
_NOTHING = ("", "null", "NULL", "None", "undefined")
"""Not "none", which a model may well mean as a choice."""

Arguments = Mapping[str, Any] | str | bytes | None
_Choices = dict[str, dict[str, Any]]
"""The values of a tool's enums, by their folded spelling and then by their `repr`."""


def read_arguments(arguments: Arguments) -> dict[str, Any]:
    """A copy as plain JSON data, which shares nothing with the caller's."""
    try:
        if not isinstance(arguments, str | bytes):
            given = dict(arguments) if isinstance(arguments, Mapping) else arguments
            arguments = json.dumps(given, ensure_ascii=False, default=to_jsonable_python)
        if len(arguments) > MAX_ARGUMENTS:
            raise FetchError(
                "invalid_arguments",
                "The arguments are too long.",
                f"Send at most {MAX_ARGUMENTS} characters.",
            )
        data = from_json(arguments.strip() or "null", allow_inf_nan=False)
        if isinstance(data, str):  # Some models encode the object twice.
            data = from_json(data, allow_inf_nan=False)
    except (TypeError, ValueError, RecursionError):
        data = False
    if data is not None and not isinstance(data, dict):
        raise FetchError(
            "invalid_arguments",
            "The arguments are not a JSON object.",
            "Send one object of names and values.",
        )
    return data or {}


def means_nothing(value: object) -> bool:
    """Whether `value` is one of the ways in which models and hosts write "left out"."""
    return value is None or (isinstance(value, str) and value.strip() in _NOTHING)


def folded(value: object) -> str:
    """`value` as text that ignores letter case, surrounding spaces, and whether a number is quoted."""
    return (value if isinstance(value, str) else json.dumps(value)).strip().casefold()


def drop_null_text(model: type[BaseModel], data: dict[str, Any]) -> None:
    """An optional string accepts "null", so no fault shows that it was meant to be left out."""
    for name, field in model.model_fields.items():
        if (
            field.annotation == str | None
            and field.default is None
            and data.get(field.alias or name) == "null"
        ):
            del data[field.alias or name]


def validate(model: type[BaseModel], data: dict[str, Any]) -> BaseModel:
    """Validate `data`, and mend it in place. A value that its field accepts is kept."""
    mended: set[tuple[int | str, ...]] = set()
    while True:
        try:
            return model.model_validate_json(json.dumps(data), extra="forbid")
        except ValidationError as error:
            faults = error.errors(include_url=False)
        choices = _choices(model) if any(map(_is_choice, faults)) else {}
        # No place is mended twice, or two rules that disagree could change it back and forth for ever.
        changed = {f["loc"] for f in faults if f["loc"] not in mended and _mend(data, f, choices)}
        mended |= changed
        if not changed:
            names = ", ".join(field.alias or name for name, field in model.model_fields.items())
            raise FetchError(
                "invalid_arguments",
                " ".join(map(_describe, faults[:REPORTED_FAULTS])),
                f"Correct this and call again. The arguments are: {names or 'none'}.",
            )


def _is_choice(fault: ErrorDetails) -> bool:
    return fault["type"] in ("enum", "literal_error")


def _choices(model: type[BaseModel]) -> _Choices:
    choices: _Choices = {}
    for value in enum_values(portable(model.model_json_schema())):
        choices.setdefault(folded(value), {})[repr(value)] = value
    return choices


def _mend(data: dict[str, Any], fault: ErrorDetails, choices: _Choices) -> bool:
    """Replace or delete the value that `fault` refuses, if it is clear what was meant."""
    sent = fault["input"]
    holder, key, is_in_branch = _locate(data, fault)
    if isinstance(sent, dict | list) or fault["type"] == "extra_forbidden" or holder[key] != sent:
        return False
    # Another branch of the union may accept the value, and a string parameter gets what was sent.
    if sent is not None and (is_in_branch or fault["type"].startswith("string_")):
        return False
    if meant := _meanings(fault, choices):
        holder[key] = meant[0]
    elif means_nothing(sent) and isinstance(holder, dict):
        del holder[key]
    else:
        return False
    return True


def _meanings(fault: ErrorDetails, choices: _Choices) -> list[Any]:
    """The one value that the refused one stands for, in a list, or an empty list."""
    sent = fault["input"]
    if _is_choice(fault) and sent is not None:
        # A fault lists its field's choices only as text, so the values come from the tool's schema.
        alike = choices.get(folded(sent), {})
        fitting = [value for text, value in alike.items() if text in fault["ctx"]["expected"]]
        return fitting if len(fitting) == 1 and fitting != [sent] else []
    if fault["type"].endswith("_type") and isinstance(sent, str) and sent.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return [from_json(sent, allow_inf_nan=False)]
    return []


def _locate(data: dict[str, Any], fault: ErrorDetails) -> tuple[Any, Any, bool]:
    """What holds the value that `fault` is about, the value's key, and whether it lies inside a union."""
    holder: Any = [data]
    key: Any = 0
    passed_branch = is_in_branch = False
    for step in fault["loc"]:
        value = holder[key]
        if (isinstance(value, dict) and step in value) or (
            isinstance(value, list) and isinstance(step, int) and step < len(value)
        ):
            holder, key, is_in_branch = value, step, passed_branch
        else:  # Any other step names a branch of a union.
            passed_branch = True
    return holder, key, is_in_branch


def _describe(fault: ErrorDetails) -> str:
    problem = "Unknown argument" if fault["type"] == "extra_forbidden" else fault["msg"]
    return f"{one_line('.'.join(map(str, fault['loc'])), 60)}: {one_line(problem, 160)}."
