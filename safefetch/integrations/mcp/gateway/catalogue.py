"""The servers behind the gateway, and those of their tools that are registered with the gate."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from mcp import types

from safefetch.agent import foreign
from safefetch.agent.conversation import Conversation
from safefetch.agent.schema_validator import validator_of
from safefetch.agent.tools import Tool
from safefetch.integrations.mcp.gateway.host_file import HostFile
from safefetch.integrations.mcp.gateway.log import warn
from safefetch.integrations.mcp.gateway.names import served_name
from safefetch.integrations.mcp.gateway.pins import Pins
from safefetch.integrations.mcp.gateway.rules import OTHER_TOOLS, owner_of, rules_for, tables_of
from safefetch.integrations.mcp.gateway.schema_time import TooSlow, time_limit
from safefetch.integrations.mcp.gateway.upstream import Upstream
from safefetch.policy.models import ToolRules
from safefetch.text.neutralise import neutralise

_START_WAIT_SECONDS = 8.0  # Some hosts give up on a server that has not listed its tools in ten.
_CHECK_WAIT_SECONDS = 1.0
_MAX_DEFINITIONS_BYTES = 1_000_000  # All servers share one list, which a host refuses if it is too long.


@dataclass(frozen=True)
class ServedTool:
    upstream: Upstream
    definition: types.Tool
    """As the server first gave it, under the server's own name for it."""
    rules: ToolRules
    gated: Tool


class Catalogue:
    def __init__(self, chat: Conversation, host_file: HostFile, tool_timeout: float) -> None:
        self.chat = chat
        self.server_names = host_file.names
        self.upstreams = [
            Upstream(config, chat.policy, tool_timeout, self._take_in) for config in host_file.servers
        ]
        self.on_listed: Callable[[], Awaitable[None]] | None = None
        self.tools: dict[str, ServedTool] = {}
        self._registered: set[str] = set()
        self._wait_until = time.monotonic() + min(_START_WAIT_SECONDS, tool_timeout)

    def start(self) -> None:
        for key in self.chat.policy.tools:
            if owner_of(key, self.server_names) is None:
                warn(f'the policy\'s [tools."{key}"] matches no server. Write "SERVER.TOOL".')
        for upstream in self.upstreams:
            upstream.start_check()

    async def aclose(self) -> None:
        await asyncio.gather(*(upstream.aclose() for upstream in self.upstreams))

    def available(self) -> list[ServedTool]:
        """In the file's order, whichever server started first: a changed order would spoil a prompt cache."""
        tools = [tool for tool in self.tools.values() if not tool.upstream.withholds(tool.definition.name)]
        return sorted(tools, key=lambda tool: self.upstreams.index(tool.upstream))

    async def find(self, name: str) -> ServedTool | None:
        """A host that remembers the list of tools may call one before its server has started."""
        while name not in self.tools and await self._wait_for_a_start():
            pass
        return self.tools.get(name)

    async def wait_for_start(self) -> None:
        while await self._wait_for_a_start():
            pass

    async def wait_for_all(self) -> None:
        await asyncio.gather(*(upstream.check for upstream in self.upstreams if upstream.check))

    async def refresh(self) -> None:
        """Ask each server for its tools again. One that still owes an answer is not waited for again."""
        checks = [upstream.start_check() for upstream in self.upstreams if upstream.check is None]
        if checks:
            await asyncio.wait(checks, timeout=_CHECK_WAIT_SECONDS)
        await self.wait_for_start()

    async def _wait_for_a_start(self) -> bool:
        starting = [upstream.check for upstream in self.upstreams if upstream.check and not upstream.pins]
        seconds = self._wait_until - time.monotonic()
        if not starting or seconds <= 0:
            return False
        await asyncio.wait(starting, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return True

    async def _take_in(self, upstream: Upstream, pins: Pins) -> None:
        if upstream.name not in self._registered:
            self._registered.add(upstream.name)
            self._register(upstream, pins)
        if self.on_listed:
            await self.on_listed()

    def _register(self, upstream: Upstream, pins: Pins) -> None:
        tables = tables_of(upstream.name, self.chat.policy.tools, self.server_names)
        for unmatched in sorted(tables.keys() - pins.tools.keys() - {OTHER_TOOLS}):
            upstream.warn(f'the policy\'s [tools."{upstream.name}.{unmatched}"] matches no tool.')
        room = _MAX_DEFINITIONS_BYTES
        try:
            with time_limit():
                for definition in pins.tools.values():
                    try:
                        if (size := _size_of(definition)) > room:
                            raise ValueError("The server's definitions are too large")
                        self._add(upstream, definition, tables)
                        room -= size
                    except Exception as error:  # A hostile schema makes libraries raise all kinds.
                        upstream.warn(f"the tool {definition.name!r} is withheld. {error}.")
        except TooSlow:
            upstream.warn(f"the tools from {definition.name!r} on are withheld. Their schemas take too long.")

    def _add(self, upstream: Upstream, definition: types.Tool, tables: dict[str, ToolRules]) -> None:
        name = served_name(upstream.name, definition.name)
        if name in self.tools:
            raise ValueError("Another tool has its name")
        if definition.output_schema is not None:
            _check_output_schema(definition.output_schema)
        description = neutralise(definition.description or "")
        rules = rules_for(definition, tables)
        gated = foreign.register(self.chat, name, description, definition.input_schema, rules)
        self.tools[name] = ServedTool(upstream, definition, rules, gated)


def _size_of(definition: types.Tool) -> int:
    """Raises a ValueError for a number that JSON cannot hold, since a host would get null in its place."""
    served = [definition.name, definition.description, definition.input_schema, definition.output_schema]
    return len(json.dumps(served, allow_nan=False))


def _check_output_schema(schema: dict[str, object]) -> None:
    """Some hosts compile every output schema in a list, and refuse the whole list for one bad schema."""
    try:
        validator_of(schema)
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"Its output schema is not usable: {error}") from None
