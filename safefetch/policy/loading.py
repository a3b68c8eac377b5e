"""Policy files: finding them, following `extends`, and saying what is wrong with one."""

import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from safefetch.errors import FetchError

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

PRESETS = ("default", "strict", "research")
_MAX_FILE_BYTES = 5_000_000
_PATH_KEYS = (("network", "ca_file"), ("cache", "directory"))
_FIXES = {
    "missing": "This key is required. Add it",
    "tuple_type": "Write a list, in square brackets",
    "model_type": "Write a table of keys and values",
    "too_short": "Give at least one entry",
}


def read_layers(source: str | os.PathLike[str]) -> list[tuple[str, dict[str, Any]]]:
    """The name and settings of each file in the chain of `extends`, the base first and `source` last."""
    if not isinstance(source, str | os.PathLike):
        raise _invalid("The policy is not a Policy, a preset's name or a path.", "Pass one of those.")
    layers: dict[str, dict[str, Any]] = {}
    path = _locate(source, Path())
    while True:
        settings = layers[str(path)] = _read(path)
        parent = settings.pop("extends", None)
        if parent is None:
            return list(reversed(layers.items()))
        if not isinstance(parent, str):
            raise _invalid(f"{path}: `extends` is not a string.", "Give one preset's name or one path.")
        child, path = path, _locate(parent, path.parent)
        if str(path) in layers:
            raise _invalid(f"{child}: `extends` goes round in a circle.", "Extend a preset or another file.")
        if not os.path.exists(path):
            raise _invalid(f"{child}: `extends` names {parent!r}, which is not there.", _where_to_look())


def merge(base: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge, deny lists add up, and everything else is replaced."""
    merged = dict(base)
    for key, value in layer.items():
        if isinstance(value, Mapping):
            merged[key] = merge(base.get(key, {}), value)
        elif key == "deny_domains":
            merged[key] = tuple(dict.fromkeys([*base.get(key, ()), *value]))
        else:
            merged[key] = value
    return merged


def explain(error: "ValidationError", name: str, model: type["BaseModel"]) -> FetchError:
    """The first fault, as the file, the key and the fix."""
    fault = error.errors()[0]
    location = [part for part in fault["loc"] if part != "[key]"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if fault["type"] == "extra_forbidden":
        return _invalid(f"{name}: unknown key `{key}`.", _suggest(location, model))
    if key == "version":
        return _invalid(
            f"{name}: this release cannot read that `version`.", "Write `version = 1`, or upgrade."
        )
    fix = _FIXES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return _invalid(f"{name}: bad value for `{key}`.", f"{fix}.")


def _suggest(location: list[int | str], model: type["BaseModel"]) -> str:
    *tables, key = (part for part in location if isinstance(part, str))
    if key in ("extends", "version"):
        return "It belongs at the top of a file, before any [table]."
    if tables[:1] == ["tools"]:
        keys = list(get_args(model.model_fields["tools"].annotation)[1].model_fields)
        quote = 'A name with a dot needs quotes, as in [tools."git.git_log"].'
        return _nearest(key, keys) + (f" {quote}" if "." not in tables[1] else "")
    for table, field in model.model_fields.items():
        if key in getattr(field.annotation, "model_fields", ()):
            return f"It belongs under [{table}]."
    known: Any = model
    for table in tables:
        annotation = known.model_fields[table].annotation
        known = (get_args(annotation) or [annotation])[0]
    return _nearest(key, [*known.model_fields, *([] if tables else ["extends"])])


def _nearest(key: str, keys: list[str]) -> str:
    close = get_close_matches(key.lower(), keys, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Remove it. The keys here are: {', '.join(keys)}."


def _locate(source: str | os.PathLike[str], folder: Path) -> Path:
    if isinstance(source, str) and (preset := source.strip().lower()) in PRESETS:
        package = Path(__file__).parent.parent
        # A wheel holds the presets inside the package, and a checkout beside it.
        presets = package / "policies" if (package / "policies").is_dir() else package.parent / "policies"
        return presets / f"{preset}.toml"
    return Path(os.path.abspath(folder / os.path.expanduser(os.fspath(source).strip())))


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "not a valid path"
        raise _invalid(f"Cannot read the policy {path}: {reason}.", _where_to_look()) from None
    if len(data) > _MAX_FILE_BYTES:
        raise _invalid(f"{path} is over {_MAX_FILE_BYTES:,} bytes.", "Is it the right file?")
    try:
        settings = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _invalid(f"{path} is not UTF-8 text.", "Save it as UTF-8, as TOML requires.") from None
    except (ValueError, RecursionError) as error:
        hint = "Correct that line." + (" Put a Windows path in single quotes." if b"\\" in data else "")
        raise _invalid(f"{path} is not valid TOML: {error}.", hint) from None
    if not settings:  # A failed write leaves such a file, and the defaults would drop its allow list.
        raise _invalid(
            f"{path} is empty: it has no settings.", "Restore it. For the defaults, write `version = 1`."
        )
    for table, key in _PATH_KEYS:
        if isinstance(settings.get(table), dict) and isinstance(value := settings[table].get(key), str):
            settings[table][key] = path.parent / os.path.expanduser(value.strip())
    rendering = settings.get("rendering")
    # A name with no folder in it is looked for on PATH.
    if (
        isinstance(rendering, dict)
        and isinstance(name := rendering.get("browser"), str)
        and os.path.dirname(name)
    ):
        rendering["browser"] = str(path.parent / os.path.expanduser(name.strip()))
    return settings


def _where_to_look() -> str:
    return f"Give the path of a TOML file, or a preset: {', '.join(PRESETS)}."


def _invalid(message: str, hint: str) -> FetchError:
    return FetchError("invalid_policy", message, hint)
