"""Reading a host's list of servers. The file holds secrets, so no message quotes a value from it."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from safefetch.errors import FetchError
from safefetch.integrations.mcp.gateway.entries import Entry, ServerConfig
from safefetch.integrations.mcp.gateway.log import warn
from safefetch.integrations.mcp.gateway.variables import Unavailable, Variables

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")
_SHAPE = (
    'Write {"mcpServers": {"NAME": {"command": "...", "args": []}}}, or give the file that your host reads.'
)


@dataclass(frozen=True)
class HostFile:
    servers: list[ServerConfig]
    names: list[str]
    """Also those that are off, so that turning a server off does not hand its policy keys to another."""


class _Settings(BaseModel):
    servers: dict[str, Entry] = Field(
        validation_alias=AliasChoices("mcpServers", "servers", "mcp_servers", AliasPath("mcp", "servers"))
    )
    allowed: list[str] | None = Field(None, validation_alias=AliasPath("mcp", "allowed"))
    excluded: list[str] = Field([], validation_alias=AliasPath("mcp", "excluded"))

    def permits(self, name: str) -> bool:
        return name not in self.excluded and (self.allowed is None or name in self.allowed)


def read_host_file(file: str) -> HostFile:
    """A malformed file is an error. A server that only lacks something here is left out, with a warning."""
    path = Path(file).expanduser()
    settings, variables, servers = _validate(path, _parse(path)), Variables(path), []
    for name, entry in settings.servers.items():
        if not (entry.is_on and settings.permits(name)):
            continue
        if entry.is_a_gateway:
            warn(
                f"{name} is skipped, since it is this gateway. If your host reads {path} too, it also starts "
                "the other servers itself, outside the gate. Move them to a file of their own."
            )
            continue
        try:
            servers.append(entry.resolve(name, variables))
        except Unavailable as reason:
            warn(f"{name} is left out: {reason}.")
    return HostFile(servers, list(settings.servers))


def _parse(path: Path) -> Any:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))  # Windows PowerShell saves UTF-16.
    except OSError as error:
        raise _invalid(f"Cannot read {path}: {error.strerror}.", "Give the file's full path.") from None
    except UnicodeDecodeError:
        raise _invalid(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    if not text.strip():
        raise _invalid(f"{path} is empty.", _SHAPE)
    is_toml = path.suffix.lower() == ".toml"
    try:
        return tomllib.loads(text) if is_toml else json.loads(_plain_json(text))
    except (ValueError, RecursionError) as error:
        hint = "Correct that line." + (" Write a backslash twice." if "\\" in text else "")
        raise _invalid(f"{path} is not valid {'TOML' if is_toml else 'JSON'}: {error}.", hint) from None


def _plain_json(text: str) -> str:
    """Comments and trailing commas become spaces, so that an error's line and column stay true."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    return text


def _validate(path: Path, data: Any) -> _Settings:
    try:
        return _Settings.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["type"] == "missing" or not fault["loc"]:
        raise _invalid(f"{path} has no `mcpServers`, `servers` or `mcp_servers`.", _SHAPE)
    fix = _SHAPE if fault["type"] == "model_type" else f"{fault['msg'].removeprefix('Value error, ')}."
    raise _invalid(f"{path}: bad value for `{'.'.join(map(str, fault['loc']))}`.", fix)


def _invalid(message: str, hint: str) -> FetchError:
    return FetchError("invalid_arguments", message, hint)
