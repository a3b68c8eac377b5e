"""A server's schemas in a form that hosts take. The TypeScript SDK refuses the whole list for one tool."""

import re
from typing import Any

from safefetch.agent.schema_tree import Schema

_ESCAPED = r"\\[nrt^$\\.*+?()\[\]{}|/]"
_CLASS = rf"\[(?:{_ESCAPED}|\\-|\\[dDsSwW](?!-[^\]])|-(?!\\[dDsSwW])|[^\\\]-])++\]"
_REPEAT = r"(?:[*+?]|\{\d+(?:,\d*)?\})(?!\+)"
# Python takes much that JavaScript's Unicode mode refuses, such as `\-`, `\Z` and `(?P<name>`.
_PORTABLE_PATTERN = re.compile(
    rf"(?:{_ESCAPED}|\\[bBdDsSwW]|{_CLASS}|{_REPEAT}|\((?:\?[:=!]|(?!\?))|[^\\\[\]{{}}(*+?])*+"
)


def input_schema_for_host(schema: Schema) -> Schema:
    """The properties `true` and `false` are spelt as objects that mean the same."""
    if not isinstance(properties := schema.get("properties"), dict):
        return schema
    spelt: Schema = {n: {} if p is True else {"not": {}} if p is False else p for n, p in properties.items()}
    return {**schema, "properties": spelt}


def output_schema_for_host(schema: Schema | None, *, modern: bool) -> Schema | None:
    """A host compiles this one. It can do without it, so one that might not compile is left out."""
    # Before revision 2026-07-28, structured content is always an object.
    if schema is None or not (modern or schema.get("type") == "object") or not _has_portable_patterns(schema):
        return None
    return input_schema_for_host(schema)


def _has_portable_patterns(node: Any) -> bool:
    if isinstance(node, list):
        return all(map(_has_portable_patterns, node))
    if not isinstance(node, dict):
        return True
    by_name = node.get("patternProperties")
    patterns = [node.get("pattern"), *(by_name if isinstance(by_name, dict) else ())]
    return all(
        _PORTABLE_PATTERN.fullmatch(pattern) for pattern in patterns if isinstance(pattern, str)
    ) and all(map(_has_portable_patterns, node.values()))
