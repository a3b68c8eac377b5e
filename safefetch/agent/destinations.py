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
    defaults: tuple[Any, ...]
    """What the schema says that each step of the path is if it is left out, in each branch of a union."""
    field_names: frozenset[str]
    """The names that the tool's schema declares. Any other key of an object may be a recipient."""

    def __str__(self) -> str:
        return ".".join(self.path)

    def is_known(self, arguments: Mapping[str, Any], known: KnownValues) -> bool:
        """Whether each of its values is. An optional one may have none, as an empty `cc` has."""
        values = list(self._values(arguments, 0))
        return all(value in known for value in values) if values else not self.required

    def _values(self, value: Any, depth: int) -> Iterator[Any]:
        if isinstance(value, list):
            for item in value:
                yield from self._values(item, depth)
        elif isinstance(value, Mapping) and depth < len(self.path):
            yield from self._values(value.get(self.path[depth], self.defaults[depth]), depth + 1)
        elif isinstance(value, Mapping):
            yield from value.keys() - self.field_names
            yield from self._values(list(value.values()), depth)
        elif value is not None and value != "":
            yield value


def destination_at(path: tuple[str, ...], tree: SchemaTree) -> Destination:
    nodes, required, defaults = [tree.root], True, []
    for step in path:
        nodes, is_required = tree.step(nodes, step)
        required &= is_required
        defaults.append([node["default"] for node in tree.forms(nodes) if "default" in node])
    return Destination(path, required, tuple(defaults), tree.names_at_any_depth)


def find_destination(tool: str, name: str, tree: SchemaTree) -> Destination:
    """`name` is an argument, or a path with dots into one, as in `message.to`."""
    if not isinstance(name, str):
        raise TypeError("destinations must be a list of argument names")
    if name in tree.names:
        return destination_at((name,), tree)
    path, nodes = tuple(name.split(".")), [tree.root]
    for step in path:
        nodes, _ = tree.step(nodes, step)
    if not nodes:
        names = ", ".join(tree.names) or "none"
        raise ValueError(f"The destination {name!r} is not an argument of {tool}, which has: {names}")
    return destination_at(path, tree)
