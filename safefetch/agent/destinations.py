"""Destinations: the arguments that say where a call's effect lands, such as a recipient or an account."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from safefetch.agent.known import KnownValues
from safefetch.agent.schema_tree import SchemaTree


@dataclass(frozen=True)
class Destination:
    path: tuple[str, ...]
    required: bool
    field_names: frozenset[str]
    """The names that the tool's schema declares. Any other key may be a recipient, or an alias for one."""

    def __str__(self) -> str:
        return ".".join(self.path)

    def is_known(self, arguments: Mapping[str, Any], known: KnownValues) -> bool:
        """Whether each of its values is. An optional one may have none, as an empty `cc` has."""
        values = list(self._values(arguments, self.path))
        return all(value in known for value in values) if values else not self.required

    def _values(self, value: Any, path: tuple[str, ...]) -> Iterator[Any]:
        if isinstance(value, list):
            for item in value:
                yield from self._values(item, path)
        elif isinstance(value, Mapping):
            yield from value.keys() - self.field_names
            yield from self._values(value.get(path[0]) if path else list(value.values()), path[1:])
        elif value is not None and value != "":
            yield value


def find_destination(tool: str, name: str, tree: SchemaTree) -> Destination:
    """`name` is an argument, or a path with dots into one, as in `message.to`."""
    if not isinstance(name, str):
        raise TypeError("destinations must be a list of argument names")
    if name in tree.names:
        return Destination((name,), name in tree.required, tree.names_at_any_depth)
    path, nodes, required = tuple(name.split(".")), [tree.root], True
    for step in path:
        nodes, is_required = tree.step(nodes, step)
        required &= is_required
    if not nodes:
        names = ", ".join(tree.names) or "none"
        raise ValueError(f"The destination {name!r} is not an argument of {tool}, which has: {names}")
    return Destination(path, required, tree.names_at_any_depth)
