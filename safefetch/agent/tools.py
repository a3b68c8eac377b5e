"""What the gate knows of a tool, wherever the tool comes from.

`freeze` validates a call's arguments and keeps them as JSON text, which the gate judges, a person
previews and the state saves. `thaw` turns that text back into Python values just before the tool runs.
"""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, get_args

from pydantic import BaseModel

from safefetch.agent.arguments import read_arguments
from safefetch.agent.destinations import Destination, destination_at, find_destination
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.schema_tree import Schema, SchemaTree
from safefetch.agent.state import FrozenCall, as_json
from safefetch.errors import FetchError
from safefetch.policy.models import Effect
from safefetch.text.neutralise import one_line


class Parameters(Protocol):
    """A tool's arguments, as a typed function or a JSON Schema declares them."""

    @property
    def model(self) -> type[BaseModel] | None: ...

    @property
    def tree(self) -> SchemaTree: ...

    def portable_schema(self) -> Schema: ...

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        """Mend `data` in place, and return the JSON values that it comes to, defaults included."""

    def validate_some(self, data: dict[str, Any]) -> dict[str, Any]:
        """The same for only the arguments in `data`. None stands for one that is left out."""

    def thaw(self, call: FrozenCall) -> dict[str, Any]:
        """Fresh Python values for a frozen call, which must be the ones that were judged and previewed."""


@dataclass(frozen=True)
class Tool:
    """What a model is told about a tool, for any provider."""

    name: str
    description: str
    effect: Effect
    parameters: Parameters

    @property
    def schema(self) -> Schema:
        """The JSON Schema of the arguments."""
        return self.parameters.portable_schema()

    @property
    def model(self) -> type[BaseModel] | None:
        """The pydantic model of the arguments, unless they were declared by a JSON Schema."""
        return self.parameters.model

    def freeze(self, call_id: str, data: dict[str, Any]) -> FrozenCall:
        arguments = json.dumps(self.parameters.validate(data), ensure_ascii=False)
        return FrozenCall(id=call_id, tool=self.name, sent=json.dumps(data), arguments=arguments)

    def pin(self, values: dict[str, Any]) -> dict[str, str]:
        """Validate the arguments that a grant or a plan fixes, so that they compare equal to a call's."""
        self.require_arguments(values)
        pinned = self.parameters.validate_some(read_arguments(values))
        return {name: as_json(value) for name, value in pinned.items()}

    def require_arguments(self, values: dict[str, Any]) -> None:
        if unknown := self.parameters.tree.refused(values):
            names = one_line(", ".join(unknown), 200)
            raise FetchError("invalid_arguments", f"{self.name} has no argument {names}.")


@dataclass(frozen=True)
class HostTool(Tool, ABC):
    """Any tool but our own `fetch` and `plan`. The host declares its effect and what its results hold."""

    private: bool
    untrusted: bool
    links: bool
    destinations: tuple[str, ...] | None
    """None if nothing was declared about the tool. Every argument of a call is then a destination."""

    def __post_init__(self) -> None:
        if self.effect not in get_args(Effect):
            raise ValueError(f"effect must be one of: {', '.join(get_args(Effect))}")
        _ = self.declared_destinations  # A misspelt destination would go unchecked, so it fails now.

    @cached_property
    def declared_destinations(self) -> list[Destination]:
        return [find_destination(self.name, name, self.parameters.tree) for name in self.destinations or ()]

    def destinations_of(self, call: FrozenCall) -> list[Destination]:
        if self.destinations is None:
            return [self.destination(name) for name in json.loads(call.sent)]
        return self.declared_destinations

    def destination(self, name: str) -> Destination:
        """The argument `name`, taken as a destination."""
        return destination_at((name,), self.parameters.tree)

    @abstractmethod
    async def execute(self, call: FrozenCall, run: Run) -> ToolResult: ...

    async def preview(self, call: FrozenCall, run: Run) -> str | None:
        """Further text for the person who is asked."""
        return None
