"""Making a validator of a tool's JSON Schema, which another program may have written."""

import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache, partial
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
# Unions that refer to each other can take time that is exponential in the depth of a value.
_MAX_REFERENCES = 15_000

_references_left: ContextVar[Iterator[int]] = ContextVar("safefetch_references_left")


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
        keywords: dict[str, Any] = {
            "pattern": _pattern,
            "uniqueItems": _unique_items,
            "multipleOf": _multiple_of,
        }
        keywords["properties"] = partial(_properties, dialect.VALIDATORS["properties"])
        for reference in dialect.VALIDATORS.keys() & {"$ref", "$dynamicRef", "$recursiveRef"}:
            keywords[reference] = partial(_counted, dialect.VALIDATORS[reference])
        extended = validators.extend(dialect, keywords, type_checker=types)  # type: ignore[no-untyped-call]
        # Without a registry of its own, the library downloads a remote reference, which bypasses the guard.
        validator: Validator = extended(body, registry=Registry(), format_checker=_FORMATS)
        faults_in({}, validator)
    except SchemaError as error:
        raise ValueError(one_line(f"at {error.json_path}, {error.message}", 300)) from None
    except Unresolvable as error:
        raise ValueError(f"the reference {one_line(error.ref, 200)!r} is not within the schema") from None
    except re.error as error:
        raise ValueError(f"a pattern is not a regular expression: {one_line(str(error), 200)}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply, or refers to itself without end") from None
    return validator


def faults_in(value: Any, validator: Validator) -> list[ValidationError]:
    """Raises a RecursionError if `value` is too deep, or takes too many steps to check."""
    token = _references_left.set(iter(range(min(_MAX_REFERENCES, 500 + 2 * len(as_json(value))))))
    try:
        return list(validator.iter_errors(value))
    finally:
        _references_left.reset(token)


def _counted(follow: Any, *arguments: Any) -> Iterator[ValidationError]:
    if next(_references_left.get(), None) is None:
        raise RecursionError
    yield from follow(*arguments)


def _properties(check: Any, validator: Validator, declared: Schema, *rest: Any) -> Iterator[ValidationError]:
    """A wrong constant shows that this is the wrong branch of a union, so the rest need not be checked."""
    tags = {name: node for name, node in declared.items() if isinstance(node, dict) and "const" in node}
    yield from list(check(validator, tags, *rest)) or check(validator, declared, *rest)


def _multiple_of(
    _validator: Validator, step: float, value: Any, _schema: Schema
) -> Iterator[ValidationError]:
    """In binary floating point, 19.99 is no multiple of 0.01."""
    if type(value) in (int, float) and Fraction(repr(value)) % Fraction(repr(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _check_parts(resource: Resource[Any], resolver: Any) -> None:
    if isinstance(node := resource.contents, dict):
        if "$ref" in node and not isinstance(resolver.lookup(node["$ref"]).contents, dict | bool):
            raise ValueError(f"the reference {one_line(node['$ref'], 200)!r} does not lead to a schema")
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
