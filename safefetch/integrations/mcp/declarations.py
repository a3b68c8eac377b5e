"""What an MCP client is told about our tools, and the further arguments that clients send."""

from typing import Any

from mcp import types
from pydantic import TypeAdapter, ValidationError

from safefetch.agent.arguments import folded, means_nothing
from safefetch.agent.fetch_tool import FETCH, MAX_LENGTH
from safefetch.agent.tools import Tool
from safefetch.errors import FetchError

_PEER_MAX_LENGTH = 999_999
_BOOL = TypeAdapter(bool)
_ADDED_BY_HOSTS = ("toolCallId", "tool_call_id", "sessionId", "_sessionID", "chatInput")

FETCH_PROMPT = types.Prompt(
    name="fetch",
    description="Fetch a URL and add it to the chat as untrusted evidence.",
    arguments=[types.PromptArgument(name="url", description="The https:// URL.", required=True)],
)


def declare(tool: Tool) -> types.Tool:
    """The tool as MCP lists it. It has no output schema, since results have no `structuredContent`."""
    schema = tool.schema
    if tool.name == FETCH.name:
        schema["properties"]["raw"] = {"type": "boolean", "description": 'The same as mode "raw".'}
        length = schema["properties"]["max_length"]
        length["maximum"] = _PEER_MAX_LENGTH
        length["description"] += f" One call returns at most {MAX_LENGTH}."
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=schema, annotations=annotations_of(tool)
    )


def annotations_of(tool: Tool) -> types.ToolAnnotations:
    return types.ToolAnnotations(
        read_only_hint=tool.effect in ("read", "outbound"),
        destructive_hint=tool.effect == "destructive",
        open_world_hint=tool.effect != "read",
    )


def added_by_host(tool: Tool, sent: dict[str, Any]) -> list[str]:
    """The names in `sent` that some hosts put in every call, unless the tool has such an argument.

    Any other unknown name is still refused: the model may believe that it limits what the call does.
    """
    names = [name for name in _ADDED_BY_HOSTS if name in sent]
    if "chatInput" in sent and sent.get("action") == "sendMessage":  # n8n's chat trigger adds both.
        names.append("action")
    return [name for name in names if name not in tool.schema["properties"]]


def warning_about(ignored: list[str]) -> list[types.TextContent]:
    warning = f"Warning: ignored {', '.join(ignored)}, which this tool does not take."
    return [types.TextContent(text=warning)] if ignored else []


def fetch_arguments(sent: dict[str, Any]) -> dict[str, Any]:
    """`sent` in the terms of our own fetch tool, which then validates it."""
    arguments = dict(sent)
    raw, mode = arguments.pop("raw", None), arguments.get("mode")
    try:
        raw = not means_nothing(raw) and _BOOL.validate_python(raw)
    except ValidationError:
        raise FetchError(
            "invalid_arguments", "raw must be true or false.", "Correct it and call again."
        ) from None
    if raw:
        # Some hosts fill in every default, so "main" may not be the model's choice, and `raw` overrides it.
        if not means_nothing(mode) and folded(mode) not in ("main", "raw"):
            raise FetchError("invalid_arguments", "raw and mode disagree.", "Send only one of them.")
        arguments["mode"] = "raw"
    length = arguments.get("max_length")
    if isinstance(length, str) and len(length) < 20 and length.strip().isdecimal():
        length = int(length)
    if isinstance(length, int | float) and MAX_LENGTH < length <= _PEER_MAX_LENGTH:
        arguments["max_length"] = MAX_LENGTH
    return arguments
