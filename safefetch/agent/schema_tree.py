"""Reading a JSON Schema's structure: which names it declares, through references and combinations."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

_COMBINATIONS = ("allOf", "anyOf", "oneOf", "then", "else")
_ITEMS = ("items", "prefixItems")
_OPENINGS = ("additionalProperties", "patternProperties", "unevaluatedProperties")


def resolve(root: Schema, reference: str) -> Schema:
    """What a reference such as `#/$defs/Address` points to. Any other kind gives a schema of no names."""
    if reference != "#" and not reference.startswith("#/"):
        return {}
    node: Any = root
    try:
        for step in unquote(reference).split("/")[1:]:
            node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return {}
    return node if isinstance(node, dict) else {}


class SchemaTree:
    def __init__(self, root: Schema) -> None:
        self.root = root
        top = list(self.forms([root]))
        self.required = frozenset(_required(self.forms([root], ("allOf",))))
        self.names = list(dict.fromkeys([*(name for name, _ in properties(top)), *_required(top)]))
        self.is_open = not any("properties" in node for node in top) or any(
            node.get(keyword, False) is not False for node in top for keyword in _OPENINGS
        )
        """Whether the schema asks for arguments that it does not name."""

    def refused(self, names: Iterable[str]) -> list[str]:
        """JSON Schema lets unknown names pass. We do not, or a model could add a `bcc` that nobody checks."""
        return [] if self.is_open else sorted(set(names) - set(self.names))

    def forms(self, nodes: Iterable[Any], through: tuple[str, ...] = _COMBINATIONS) -> Iterator[Schema]:
        """`nodes`, and each schema that they refer to or hold under the keywords in `through`, once."""
        waiting, seen = list(nodes)[::-1], set()
        while waiting:
            node = waiting.pop()
            if isinstance(node, list):
                waiting += node[::-1]
            elif isinstance(node, dict) and node and id(node) not in seen:
                seen.add(id(node))
                yield node
                waiting += [node.get(keyword) for keyword in through]
                waiting += [resolve(self.root, node["$ref"])] if "$ref" in node else []

    def step(self, nodes: list[Any], name: str) -> tuple[list[Any], bool]:
        """The schemas of the property `name` of `nodes` or of their items, and whether it is required."""
        forms = list(self.forms(nodes, (*_COMBINATIONS, *_ITEMS)))
        return [child for key, child in properties(forms) if key == name], name in _required(forms)

    def has_unnamed_key(self, values: list[Any], nodes: list[Any]) -> bool:
        """Whether any of `values`, whose schemas are `nodes`, has a key that its schema does not name."""
        objects = list(_objects(values))
        forms = list(self.forms(nodes, (*_COMBINATIONS, *_ITEMS)))
        names = {*(name for name, _ in properties(forms)), *_required(forms)}
        keys = {key for each in objects for key in each}
        if not (names and keys):  # An object with no declared names is the tool's own free data.
            return False
        return not keys <= names or any(
            self.has_unnamed_key([each[key] for each in objects if key in each], self.step(nodes, key)[0])
            for key in keys
        )

    @cached_property
    def names_at_any_depth(self) -> frozenset[str]:
        names: set[str] = set()
        level: list[Any] = [self.root]
        seen: set[int] = set()
        while forms := [n for n in self.forms(level, (*_COMBINATIONS, *_ITEMS)) if id(n) not in seen]:
            seen.update(map(id, forms))
            names.update(name for name, _ in properties(forms))
            level = [child for _, child in properties(forms)]
        return frozenset(names)


def properties(nodes: Iterable[Schema]) -> Iterator[tuple[str, Any]]:
    return (item for node in nodes for item in node.get("properties", {}).items())


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _objects(item)


def _required(nodes: Iterable[Schema]) -> list[str]:
    return [name for node in nodes if isinstance(node.get("required"), list) for name in node["required"]]
