"""Describes the public interface as data. At a release, `python -m tests.released.interface` pins it."""

import argparse
import dataclasses
import inspect
import json
import pkgutil
from importlib import import_module
from pathlib import Path

import pydantic

import safefetch
from safefetch import Conversation, Evidence, Policy, cli, errors, integrations, testing
from safefetch.service.api import openapi

PINNED = Path(__file__).with_name("interface.json")
COMMANDS = ("fetch", "extract", "check", "policy", "audit", "schema", "mcp", "serve", "demo", "crawl")


def parameters(function):
    """Each as `kind name`, and `kind name=default` if it may be left out."""

    def default(value):
        if value is inspect.Parameter.empty:
            return ""
        return f"={value!r}" if isinstance(value, str | int | float | tuple | None) else "=..."

    listed = inspect.signature(function).parameters.values()
    return [f"{each.kind.name.lower()} {each.name}{default(each.default)}" for each in listed]


def is_ours(value):
    return getattr(value, "__module__", "").startswith("safefetch")


def public_objects():
    for module in (safefetch, testing):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__)
    for found in pkgutil.iter_modules(integrations.__path__, "safefetch.integrations."):
        if "._" in found.name:
            continue
        module = import_module(found.name)
        own = [name for name, value in vars(module).items() if getattr(value, "__module__", "") == found.name]
        names = [name for name in getattr(module, "__all__", own) if not name.startswith("_")]
        yield from ((f"{found.name}.{name}", getattr(module, name)) for name in names)


def members(cls):
    for base in filter(is_ours, cls.__mro__):
        for name, value in vars(base).items():
            if not name.startswith(("_", "model_config")) or (name[:2] == "__" and inspect.isfunction(value)):
                yield name, getattr(cls, name, None)
    if issubclass(cls, pydantic.BaseModel):
        yield from dict.fromkeys(cls.model_fields).items()
    if dataclasses.is_dataclass(cls):
        yield from ((field.name, None) for field in dataclasses.fields(cls))


def flags(parser, prefix):
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for name, inner in action.choices.items():
                yield from flags(inner, f"{prefix} {name}")
            continue
        for flag in action.option_strings or [action.dest]:
            yield from (f"{prefix} {flag} {choice}".rstrip() for choice in ("", *(action.choices or ())))


def fields(schema):
    for name, model in {"": schema, **schema.get("$defs", {})}.items():
        yield from (f"{name}.{field}".lstrip(".") for field in model.get("properties", ()))


def describe():
    names, signatures = [], {}
    for path, value in public_objects():
        inner = members(value) if inspect.isclass(value) else ()
        for name, member in [(path, value), *((f"{path}.{name}", member) for name, member in inner)]:
            names.append(name)
            if inspect.isfunction(member) or inspect.ismethod(member):
                waits = inspect.iscoroutinefunction(member) or inspect.isasyncgenfunction(member)
                names += [f"async {name}"] * waits
                signatures[name] = parameters(member)
    for command in COMMANDS:
        parser = argparse.ArgumentParser()
        import_module(f"{cli.__name__}.{command}").configure(parser)
        names += flags(parser, f"command {command}")
    names += [f"error {code} {kind} {errors.EXIT_CODES[kind]}" for code, kind in errors.KINDS.items()]
    names += [f"result {field}" for field in fields(Evidence.model_json_schema(mode="serialization"))]
    names += [f"policy {field}" for field in fields(Policy.model_json_schema(mode="serialization"))]
    names += [f"tool {field}" for field in fields(Conversation(private=False).tools[0].schema)]
    service = openapi(authenticated=True)
    names += [f"route {method} {path}" for path, methods in service["paths"].items() for method in methods]
    names += [f"service {field}" for field in fields({"$defs": service["components"]["schemas"]})]
    return {"names": sorted(set(names)), "signatures": signatures}


if __name__ == "__main__":
    PINNED.write_text(json.dumps(describe(), indent=1) + "\n", encoding="utf-8")
