"""Tool schemas in each provider's shape.

One keyword that a provider dislikes fails its whole request, so only those that all of them take are
kept. Other constraints move into the description; our own validation enforces them in any case.
"""

import json
from collections.abc import Iterator
from typing import Any, Literal, get_args

from safefetch.agent.schema_tree import Schema, resolve
from safefetch.errors import FetchError

Provider = Literal["openai", "openai-responses", "anthropic", "gemini"]
PROVIDERS: tuple[Provider, ...] = get_args(Provider)

_MAX_INLINED = 1000  # Definitions that refer to each other would otherwise grow without bound.
_KEPT = ("type", "description", "enum", "required", "minimum", "maximum")
_DESCRIBED = (
    *("format", "pattern", "minLength", "maxLength", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems", "uniqueItems", "default"),
)


def portable(schema: Schema, *, keep_open: bool = False) -> Schema:
    """`schema` with references inlined and only the common keywords.

    An object with properties takes no others, unless it says that it does and `keep_open` is set.
    """
    return _portable(schema, schema, (), keep_open, iter(range(_MAX_INLINED)))


def _portable(
    node: Any, root: Schema, within: tuple[str, ...], keep_open: bool, room: Iterator[int]
) -> Schema:
    if not isinstance(node, dict):  # `true` and `false` are schemas too.
        return {}
    if reference := node.get("$ref"):
        if reference in within or next(room, None) is None:
            return {"type": "object"}  # a recursive type cannot be inlined any further
        beside = {key: value for key, value in node.items() if key != "$ref"}
        return _portable(resolve(root, reference) | beside, root, (*within, reference), keep_open, room)

    def convert(child: Any) -> Schema:
        return _portable(child, root, within, keep_open, room)

    if isinstance(node.get("type"), list):
        shared = {key: node[key] for key in ("description", "default") if key in node}
        rest = {key: value for key, value in node.items() if key not in shared}
        branches = [{"type": kind} if kind == "null" else rest | {"type": kind} for kind in node["type"]]
        return convert(shared | {"anyOf": branches})
    result = {key: node[key] for key in _KEPT if key in node}
    if "const" in node:
        result["enum"] = [node["const"]]
    others = node.get("additionalProperties", node is not root and node.get("properties") == {})
    if "properties" in node:
        result["properties"] = {name: convert(child) for name, child in node["properties"].items()}
        result["additionalProperties"] = keep_open and others is not False and (convert(others) or True)
    elif isinstance(others, dict):
        result["additionalProperties"] = convert(others)
    if node.get("type") == "array":
        items = node.get("prefixItems") or node.get("items") or {}
        result["items"] = _any_of([convert(item) for item in (items if isinstance(items, list) else [items])])
    if branches := node.get("anyOf") or node.get("oneOf") or []:
        if node.get("default", ...) is None:  # leaving it out says the same as null
            branches = [branch for branch in branches if branch != {"type": "null"}] or branches
        result = _both(_any_of([convert(branch) for branch in branches]), result)
    for part in node.get("allOf", ()):
        result = _both(convert(part), result)
    notes = [
        f"{key}: {json.dumps(node[key], ensure_ascii=False)}"
        for key in _DESCRIBED
        if node.get(key) is not None
    ]
    if notes:
        result["description"] = f"{result.get('description', '')} ({', '.join(notes)})".lstrip()
    return result


def _both(first: Schema, second: Schema) -> Schema:
    merged = first | second
    if "properties" in first and "properties" in second:
        merged["properties"] = first["properties"] | second["properties"]
    if "required" in first and "required" in second:
        merged["required"] = list(dict.fromkeys([*first["required"], *second["required"]]))
    return merged


def _any_of(branches: list[Schema]) -> Schema:
    return branches[0] if all(branch == branches[0] for branch in branches) else {"anyOf": branches}


def _nodes(schema: Schema) -> Iterator[Schema]:
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for child in (*children, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(child, dict):
            yield from _nodes(child)


def enum_values(schema: Schema) -> Iterator[Any]:
    """The values of all of a portable schema's enums."""
    return (value for node in _nodes(schema) for value in node.get("enum", ()))


def with_string_enums_only(schema: Schema) -> Schema:
    """A copy of a portable schema in which the values of any other enum are listed in its description."""
    copy: Schema = json.loads(json.dumps(schema))
    for node in _nodes(copy):
        if not all(isinstance(value, str) for value in node.get("enum", ())):
            values = json.dumps(node.pop("enum"), ensure_ascii=False)
            node["description"] = f"{node.get('description', '')} (enum: {values})".lstrip()
    return copy


def _strict(schema: Schema) -> Schema | None:
    """OpenAI's strict form, in which all is required and null stands for "left out".

    None for a schema that has no such form: one with a free-form object or an untyped value.
    """
    strict: Schema = json.loads(json.dumps(schema))
    for node in reversed(list(_nodes(strict))):  # children first: _allow_null moves their keywords
        if "anyOf" not in node and node.get("type", "object") == "object" and "properties" not in node:
            return None
        if "properties" in node:
            if node["additionalProperties"] is not False:
                return None
            for name in node["properties"].keys() - node.get("required", ()):
                _allow_null(node["properties"][name])
            node["required"] = list(node["properties"])
    return strict


def _allow_null(node: Schema) -> None:
    if "anyOf" in node:
        if {"type": "null"} not in node["anyOf"]:
            node["anyOf"].append({"type": "null"})
    elif node.get("type", "null") != "null":
        value = {key: node.pop(key) for key in list(node) if key != "description"}
        node["anyOf"] = [value, {"type": "null"}]


def declaration(provider: str, name: str, description: str, schema: Schema) -> Schema:
    head = {"name": name, "description": description}
    match provider.strip().lower():
        case "anthropic":
            return head | {"input_schema": schema}
        case "gemini":
            return head | _gemini_parameters(schema)
        case "openai":
            return {"type": "function", "function": head | _openai_parameters(schema)}
        case "openai-responses":
            return {"type": "function"} | head | _openai_parameters(schema)
    raise FetchError(
        "invalid_arguments", "There is no such provider.", f"Use one of: {', '.join(PROVIDERS)}."
    )


def _openai_parameters(schema: Schema) -> Schema:
    strict = _strict(schema)
    return {"parameters": strict or schema, "strict": strict is not None}


def _gemini_parameters(schema: Schema) -> Schema:
    """Gemini's `parameters` takes a subset of OpenAPI. Other schemas go in `parameters_json_schema`."""
    if not (schema["properties"] or schema["additionalProperties"]):
        return {}
    if _strict(schema) is None or not all(isinstance(value, str) for value in enum_values(schema)):
        return {"parameters_json_schema": schema}
    for node in list(_nodes(schema)):
        node.pop("additionalProperties", None)
    return {"parameters": schema}
