"""Making a validator of a tool's JSON Schema, which another program may have written."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from jsonschema.protocols import Validator
from pydantic_core import SchemaError as UnsupportedPattern
from pydantic_core import SchemaValidator, core_schema
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from safefetch.agent.schema_tree import Schema
from safefetch.agent.state import as_json
from safefetch.text.neutralise import one_line

# The library checks further formats only if other packages happen to be installed.
_FORMATS = FormatChecker(("date", "email", "ipv4", "ipv6", "uuid"))


def validator_of(schema: Schema) -> Validator:
    """Raises a ValueError if `schema` is not valid, or could not be applied to every call."""
    dialect: Any = validators.validator_for(schema, default=Draft202012Validator)
    # With `$schema`, a reference to the root would go back to the library's own keywords.
    body = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
    try:
        dialect.check_schema(schema, format_checker=None)
        resource = specification_with(dialect.ID_OF(dialect.META_SCHEMA) or "").create_resource(body)
        _check_parts(resource, Registry().resolver_with_root(resource))
        # JSON Schema calls 1.0 an integer. It is mended to 1, since a function may count with it.
        types = dialect.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
        keywords = {"pattern": _pattern, "uniqueItems": _unique_items}
        extended = validators.extend(dialect, keywords, type_checker=types)  # type: ignore[no-untyped-call]
        # Without a registry of its own, the library downloads a remote reference, which bypasses the guard.
        validator: Validator = extended(body, registry=Registry(), format_checker=_FORMATS)
        list(validator.iter_errors({}))
    except SchemaError as error:
        raise ValueError(one_line(f"at {error.json_path}, {error.message}", 300)) from None
    except Unresolvable as error:
        raise ValueError(f"the reference {one_line(error.ref, 200)!r} is not within the schema") from None
    except re.error as error:
        raise ValueError(f"a pattern is not a regular expression: {one_line(str(error), 200)}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply, or refers to itself without end") from None
    return validator


def _check_parts(resource: Resource[Any], resolver: Any) -> None:
    if isinstance(node := resource.contents, dict):
        if "$ref" in node:
            resolver.lookup(node["$ref"])
        if "pattern" in node:
            _matcher(node["pattern"])
        for pattern in node.get("patternProperties", ()):
            re.compile(pattern)
    for part in resource.subresources():
        _check_parts(part, resolver.in_subresource(part))


@lru_cache(maxsize=1024)
def _matcher(pattern: str) -> Callable[[str], object]:
    """Pydantic's engine takes linear time on any text. Python's is for look-arounds and back-references."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except UnsupportedPattern:
        return re.compile(pattern).search


def _pattern(_validator: Validator, pattern: str, value: Any, _schema: Schema) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matcher(pattern)(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _unique_items(_validator: Validator, on: bool, value: Any, _schema: Schema) -> Iterator[ValidationError]:
    """The library compares each pair of objects, which takes minutes for a long list."""
    if on and isinstance(value, list) and len(set(map(as_json, value))) < len(value):
        yield ValidationError(f"{value!r} has items that repeat")
