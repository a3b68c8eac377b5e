"""Arguments that a JSON Schema declares. They are mended in the same ways as typed ones (arguments.py)."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby, islice
from math import isfinite
from typing import Any

from jsonschema import ValidationError
from pydantic_core import from_json

from safefetch.agent.arguments import REPORTED_FAULTS, folded, means_nothing
from safefetch.agent.schema_tree import Schema, SchemaTree, properties
from safefetch.agent.schema_validator import faults_in, validator_of
from safefetch.agent.schemas import portable
from safefetch.agent.state import FrozenCall
from safefetch.errors import FetchError
from safefetch.text.neutralise import one_line

_MENDING_ROUNDS = 4
_MENDABLE = ("type", "enum", "const", "anyOf", "oneOf")


class SchemaParameters:
    model = None

    def __init__(self, tool: str, schema: Mapping[str, Any]) -> None:
        try:
            if not isinstance(schema, Mapping) or schema.get("type", "object") != "object":
                raise ValueError('it must be a mapping whose type is "object"')
            copy: Schema = json.loads(json.dumps(dict(schema)), object_hook=_without_infinities)
            self._validator = validator_of(copy)
            self.tree = SchemaTree(copy)
        except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
            raise ValueError(f"The JSON Schema of {one_line(tool, 100)} is not usable: {error}") from None
        declared = properties(self.tree.forms([copy], ("allOf",)))
        self._defaults = {
            name: node["default"] for name, node in declared if isinstance(node, dict) and "default" in node
        }

    def portable_schema(self) -> Schema:
        schema = portable(self.tree.root, keep_open=True)
        # Providers take only a plain object at the top, so the alternatives' properties are listed together.
        offered = {**dict(properties(schema.pop("anyOf", ()))), **schema.get("properties", {})}
        offered |= {name: {} for name in self.tree.names if name not in offered}
        others = schema.get("additionalProperties") or self.tree.is_open
        return schema | {"type": "object", "properties": offered, "additionalProperties": others}

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        self._check(data, whole=True)
        return data | {name: value for name, value in self._defaults.items() if name not in data}

    def validate_some(self, data: dict[str, Any]) -> dict[str, Any]:
        names = list(data)
        self._check(data, whole=False)
        if emptied := sorted(self.tree.required.intersection(names) - data.keys()):
            raise self._refusal(f"{one_line(name, 60)}: It needs a value." for name in emptied)
        return {name: data.get(name, self._defaults.get(name)) for name in names}

    def thaw(self, call: FrozenCall) -> dict[str, Any]:
        """Only what was sent. A schema's default describes what the tool does without the argument."""
        sent: dict[str, Any] = json.loads(call.sent)
        if self.validate(sent) != json.loads(call.arguments):
            raise FetchError(
                "invalid_arguments", "The arguments no longer validate to the same values.", "Call it again."
            )
        return sent

    def _check(self, data: dict[str, Any], *, whole: bool) -> None:
        if unknown := self.tree.refused(data):
            raise self._refusal(f"{one_line(name, 60)}: Unknown argument." for name in unknown)
        try:
            for rounds_left in reversed(range(_MENDING_ROUNDS + 1)):
                faults = list(_causes(faults_in(data, self._validator)))
                faults = [fault for fault in faults if whole or fault.absolute_path]
                if not faults:
                    return
                if not (rounds_left and sum(self._mend(data, fault) for fault in faults)):
                    raise self._refusal(map(_describe, faults))
        except RecursionError:
            raise self._refusal(["The arguments are too deep or too many to check."]) from None

    def _refusal(self, faults: Iterable[str]) -> FetchError:
        names = one_line(", ".join(self.tree.names), 500)
        return FetchError(
            "invalid_arguments",
            " ".join(islice(faults, REPORTED_FAULTS)),
            f"Correct this and call again. The arguments are: {names or 'none'}.",
        )

    def _mend(self, data: dict[str, Any], fault: ValidationError) -> bool:
        """Replace or delete the value that `fault` refuses, if it is clear what was meant."""
        sent = fault.instance
        if not fault.absolute_path or isinstance(sent, dict | list) or fault.validator not in _MENDABLE:
            return False
        *steps, key = fault.absolute_path
        holder: Any = data
        for step in steps:
            holder = holder[step]
        if (isinstance(holder, dict) and key not in holder) or holder[key] is not sent:
            return False  # Another fault about the same value has mended it.
        here = self._validator.evolve(schema=fault.schema)
        meanings = self._meanings(sent, fault.schema)
        # A list or an object may need mending itself, which the next round sees to.
        meant = {
            json.dumps(each): each
            for each in meanings
            if isinstance(each, dict | list) or not faults_in(each, here)
        }
        if len(meant) == 1:
            (holder[key],) = meant.values()
        elif means_nothing(sent) and isinstance(holder, dict):
            del holder[key]
        else:
            return False
        return True

    def _meanings(self, sent: Any, schema: Any) -> Iterator[Any]:
        if isinstance(sent, str) and not means_nothing(sent):
            with suppress(ValueError):
                is_truth = folded(sent) in ("true", "false")
                sent = from_json(folded(sent) if is_truth else sent, allow_inf_nan=False)
                if not isinstance(sent, str):
                    yield int(sent) if isinstance(sent, float) and sent.is_integer() else sent
        elif isinstance(sent, float) and sent.is_integer():
            yield int(sent)
        if sent is not None:
            choices = (choice for node in self.tree.forms([schema]) for choice in node.get("enum", ()))
            yield from (choice for choice in choices if folded(choice) == folded(sent))


def _without_infinities(node: Schema) -> Schema:
    """A Python default or bound can be infinite, which JSON cannot say."""
    return {key: value for key, value in node.items() if not isinstance(value, float) or isfinite(value)}


def _causes(faults: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """`faults`, with each about a union replaced by those of the branch that was clearly meant."""
    for fault in faults:
        branches = (list(group) for _, group in groupby(fault.context, lambda f: f.relative_schema_path[0]))
        near = [branch for branch in branches if not any(map(_rules_out_branch, branch))]
        # A strict schema has a model send null for all that it leaves out.
        near = [branch for branch in near if all(each.instance is None for each in branch)][:1] or near
        yield from _causes(near[0]) if len(near) == 1 else [fault]


def _rules_out_branch(fault: ValidationError) -> bool:
    return (fault.validator, len(fault.relative_path)) in (("type", 0), ("const", 1))


def _describe(fault: ValidationError) -> str:
    # The library's message begins with the whole value, which would crowd out what is wrong with it.
    problem = fault.message.replace(repr(fault.instance), "The value", 1)
    place = one_line(".".join(map(str, fault.absolute_path)), 60)
    return f"{place}{': ' if place else ''}{one_line(problem, 160)}."
