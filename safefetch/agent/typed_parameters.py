"""Arguments that Python types declare, validated by pydantic."""

import inspect
import json
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from safefetch.agent.arguments import drop_null_text, validate
from safefetch.agent.schema_tree import Schema, SchemaTree
from safefetch.agent.schemas import portable
from safefetch.agent.state import FrozenCall, as_json
from safefetch.errors import FetchError

KEY_PARAMETER = "idempotency_key"
_MASKED = "**********"  # how pydantic dumps any secret
_CONFIG = ConfigDict(allow_inf_nan=False)


class TypedParameters:
    def __init__(self, model: type[BaseModel]) -> None:
        self.model = model

    @cached_property
    def tree(self) -> SchemaTree:
        # An argument that pydantic leaves out of the schema is still one that a call may send.
        names: Schema = {field.alias or name: {} for name, field in self.model.model_fields.items()}
        schema = self.model.model_json_schema()
        return SchemaTree(schema | {"properties": names | schema["properties"]})

    def portable_schema(self) -> Schema:
        return portable(self.model.model_json_schema())

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        drop_null_text(self.model, data)
        return _dump(self._parse(data), data)

    def validate_some(self, data: dict[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {
            name: (field.annotation, field)
            for name, field in self.model.model_fields.items()
            if (field.alias or name) in data
        }
        return TypedParameters(create_model("Arguments", __config__=_CONFIG, **fields)).validate(data)

    def thaw(self, call: FrozenCall) -> dict[str, Any]:
        frozen = json.loads(call.arguments)
        sent = json.loads(call.sent)
        parsed = self._parse(sent)
        if (now := _dump(parsed, sent)) != frozen:
            parsed = self._parse(_with_defaults(sent, frozen, now))
            now = _dump(parsed, sent)
        if _unordered(now) != _unordered(frozen):
            raise FetchError(
                "invalid_arguments", "The arguments no longer validate to the same values.", "Call it again."
            )
        return {field.alias or name: getattr(parsed, name) for name, field in self.model.model_fields.items()}

    def _parse(self, data: dict[str, Any]) -> BaseModel:
        try:
            return validate(self.model, data)
        except FetchError:
            raise
        except Exception as error:  # pydantic passes on all but ValueError from the host's validators
            raise FetchError("invalid_arguments", "The arguments were refused.", "Revise them.") from error


def _dump(parsed: BaseModel, sent: dict[str, Any]) -> dict[str, Any]:
    dumped = json.loads(parsed.model_dump_json(round_trip=True, by_alias=True))
    return dict(_with_hidden_values(dumped, sent))


def _with_hidden_values(dumped: Any, sent: Any) -> Any:
    """`dumped`, plus what pydantic masked or excluded: a preview must show it, and a grant compare it."""
    match dumped, sent:
        case dict(), dict():
            excluded = {name: value for name, value in sent.items() if name not in dumped}
            return {
                name: _with_hidden_values(value, sent.get(name)) for name, value in dumped.items()
            } | excluded
        case list(), list() if len(dumped) == len(sent):
            return list(map(_with_hidden_values, dumped, sent))
    return sent if dumped == _MASKED and sent is not None else dumped


def _unordered(value: Any) -> Any:
    """`value` with its lists sorted. A set is dumped as a list, in an order that varies by process."""
    match value:
        case dict():
            return {name: _unordered(item) for name, item in value.items()}
        case list():
            return sorted(map(_unordered, value), key=as_json)
    return value


def _with_defaults(sent: Any, frozen: Any, now: Any) -> Any:
    """`sent`, plus the frozen value of each default that has come out differently `now`.

    A default factory, such as one for the time or a random id, gives a new value at each validation. The
    function must get the value that was judged and previewed.
    """
    match sent, frozen, now:
        case dict(), dict(), dict():
            return sent | {
                name: _with_defaults(sent[name], value, now.get(name)) if name in sent else value
                for name, value in frozen.items()
                if value != now.get(name)
            }
        case list(), list(), list() if len(sent) == len(frozen) == len(now):
            return list(map(_with_defaults, sent, frozen, now))
    return sent


def parameters_of(function: Callable[..., Any]) -> TypedParameters:
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if name == KEY_PARAMETER:
            continue
        by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if not by_name or parameter.annotation is parameter.empty:
            raise TypeError(f"A tool's parameters need a name and a type, and {parameter} lacks one")
        default = ... if parameter.default is parameter.empty else parameter.default
        # The parameter's name is only an alias, since pydantic reserves field names such as `schema`.
        fields[f"argument {name}"] = (Annotated[parameter.annotation, Field(alias=name)], default)
    return TypedParameters(create_model("Arguments", __config__=_CONFIG, **fields))
