"""A server's definitions and results as the host gets them, whichever protocol revision each side speaks."""

import json
from collections.abc import Iterator

from mcp import types

from safefetch.agent.foreign import Output
from safefetch.integrations.mcp.declarations import annotations_of
from safefetch.integrations.mcp.gateway.catalogue import ServedTool
from safefetch.integrations.mcp.gateway.connection import Reply
from safefetch.integrations.mcp.gateway.host_schemas import input_schema_for_host, output_schema_for_host


def declare_served(tool: ServedTool, *, modern: bool) -> types.Tool:
    """The server's title and icons are left out. A host shows them in place of the name, which is ours."""
    return types.Tool(
        name=tool.gated.name,
        description=tool.gated.description or None,
        input_schema=input_schema_for_host(tool.definition.input_schema),
        output_schema=output_schema_for_host(tool.definition.output_schema, modern=modern),
        annotations=annotations_of(tool.gated),
    )


def for_gate(reply: Reply) -> Output:
    if isinstance(reply, types.ErrorData):
        return Output(reply, reply.message, failed=True)
    return Output(reply, "\n".join(_texts(reply)), failed=reply.is_error)


def _texts(result: types.CallToolResult) -> Iterator[str]:
    for block in result.content:
        if isinstance(block, types.TextContent):
            yield block.text
        elif isinstance(block, types.ResourceLink):
            yield block.uri
        elif isinstance(block, types.EmbeddedResource):
            yield getattr(block.resource, "text", "")
    if result.structured_content is not None and not result.content:
        yield json.dumps(result.structured_content, ensure_ascii=False)


def for_host(result: types.CallToolResult, *, modern: bool) -> types.CallToolResult:
    # This key names the server that the host is talking to, so the SDK must fill it in with our name.
    meta = {key: value for key, value in (result.meta or {}).items() if key != types.SERVER_INFO_META_KEY}
    result = result.model_copy(update={"meta": meta or None})
    if not modern and not isinstance(result.structured_content, dict | None):
        result.content = result.content or [types.TextContent(text="".join(_texts(result)))]
        result.structured_content = None
    return result
