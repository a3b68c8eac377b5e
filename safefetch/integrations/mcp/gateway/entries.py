"""One server's entry in a host's file, in the spellings of the common hosts, and what it comes to."""

import os
import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from safefetch.integrations.mcp.gateway.variables import Unavailable, Variables, read_env_file, required

Protocol = Literal["http", "sse"]

_PROTOCOLS: dict[str, tuple[Protocol, ...]] = {
    "": ("http", "sse"),
    "http": ("http",),
    "streamablehttp": ("http",),
    "sse": ("sse",),
}
_OUR_COMMAND = re.compile(r"\bsafefetch\b\S*\s+mcp\s(.*\s)?--servers\b", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Program:
    command: str
    args: list[str]
    env: dict[str, str]
    cwd: str | None


@dataclass(frozen=True, repr=False)
class Remote:
    url: str
    headers: dict[str, str]
    protocols: tuple[Protocol, ...]
    """What to try, in order."""


@dataclass(frozen=True)
class ServerConfig:
    name: str
    location: Program | Remote
    only: list[str] | None = None
    excluded: list[str] = field(default_factory=list)

    def offers(self, tool: str) -> bool:
        return tool not in self.excluded and (self.only is None or tool in self.only)


def _as_text(value: Any) -> Any:
    """People write a port as a number, and a switch as `true`."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class Entry(BaseModel):
    """Keys that mean something only to the host, such as `autoApprove`, are ignored."""

    type: str = Field("", validation_alias=AliasChoices("type", "transportType"))
    command: str = ""
    args: list[Text] = []
    env: dict[str, Text | None] = {}
    env_vars: list[str] = []
    env_file: str = Field("", validation_alias="envFile")
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices("httpUrl", "url", "serverUrl"))
    headers: dict[str, Text] = Field({}, validation_alias=AliasChoices("headers", "http_headers"))
    env_http_headers: dict[str, str] = {}
    bearer_token_env_var: str = ""
    only: list[str] | None = Field(None, validation_alias=AliasChoices("includeTools", "enabled_tools"))
    excluded: list[str] = Field(
        [], validation_alias=AliasChoices("excludeTools", "disabledTools", "disabled_tools")
    )
    disabled: bool = False
    enabled: bool = True

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {key: v for key, v in data.items() if v is not None} if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _has_one_location(self) -> Self:
        if self.is_on and bool(self.command) == bool(self.url):
            raise ValueError("Give either `command` or `url`")
        return self

    @property
    def is_on(self) -> bool:
        return self.enabled and not self.disabled

    @property
    def is_a_gateway(self) -> bool:
        return bool(_OUR_COMMAND.search(" ".join([self.command, *self.args])))

    def resolve(self, name: str, variables: Variables) -> ServerConfig:
        location = self._program(variables) if self.command else self._remote(variables)
        return ServerConfig(name, location, self.only, self.excluded)

    def _program(self, variables: Variables) -> Program:
        env = read_env_file(variables.expand(self.env_file)) if self.env_file else {}
        env |= {name: os.environ[name] for name in self.env_vars if name in os.environ}
        env |= {name: variables.expand_setting(text) for name, text in self.env.items() if text is not None}
        # Programs such as mcp-remote expand their own arguments, which keeps a secret out of process lists.
        own = {name for name in env if name not in os.environ}
        return Program(
            os.path.expanduser(variables.expand(self.command)),
            [variables.expand(argument, left_to_server=own) for argument in self.args],
            env,
            os.path.expanduser(variables.expand(self.cwd)) or None,
        )

    def _remote(self, variables: Variables) -> Remote:
        protocols = _PROTOCOLS.get(re.sub("[-_]", "", self.type.lower()))
        if protocols is None:
            raise Unavailable("its `type` is neither http nor sse")
        headers = {name: variables.expand_setting(text) for name, text in self.headers.items()}
        headers |= {name: os.environ[key] for name, key in self.env_http_headers.items() if key in os.environ}
        if self.bearer_token_env_var:
            headers["Authorization"] = f"Bearer {required(self.bearer_token_env_var)}"
        headers = {name: text.strip() for name, text in headers.items()}
        if not all(text.isascii() and text.isprintable() for text in (*headers, *headers.values())):
            raise Unavailable("one of its headers is not printable ASCII")
        return Remote(variables.expand(self.url).strip(), headers, protocols)
