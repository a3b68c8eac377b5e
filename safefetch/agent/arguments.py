"""Validating what a model sent as a tool's arguments. Some frameworks pass it on unchecked."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json, to_jsonable_python

from safefetch.errors import FetchError
from safefetch.text.neutralise import one_line

MAX_ARGUMENTS = 200_000
_REPORTED_FAULTS = 4

Arguments = Mapping[str, Any] | str | bytes | None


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
    except (TypeError, ValueError, RecursionError):
        data = False
    if data is not None and not isinstance(data, dict):
        raise FetchError(
            "invalid_arguments",
            "The arguments are not a JSON object.",
            "Send one object of names and values.",
        )
    return data or {}


def validate(model: type[BaseModel], data: dict[str, Any]) -> BaseModel:
    """Validate `data`. Models send null for "left out", so a null that its field refuses is deleted."""
    while True:
        try:
            return model.model_validate_json(json.dumps(data), extra="forbid")
        except ValidationError as error:
            faults = error.errors(include_url=False)
        if not sum(_drop_null(data, fault) for fault in faults):
            names = ", ".join(field.alias or name for name, field in model.model_fields.items())
            raise FetchError(
                "invalid_arguments",
                " ".join(map(_describe, faults[:_REPORTED_FAULTS])),
                f"Correct this and call again. The arguments are: {names or 'none'}.",
            )


def _drop_null(data: Any, fault: ErrorDetails) -> bool:
    if fault["input"] is not None or fault["type"] == "extra_forbidden":
        return False
    for step in fault["loc"]:
        if isinstance(data, dict) and step in data:
            if data[step] is None:
                del data[step]
                return True
            data = data[step]
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
        # Any other step names a branch of a union.
    return False


def _describe(fault: ErrorDetails) -> str:
    problem = "Unknown argument" if fault["type"] == "extra_forbidden" else fault["msg"]
    return f"{one_line('.'.join(map(str, fault['loc'])), 60)}: {one_line(problem, 160)}."
