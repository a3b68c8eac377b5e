"""A conversation as an MCP server: `asyncio.run(serve_stdio(create_server(chat)))`."""

from safefetch.errors import require

require("mcp", "mcp")

from safefetch.integrations.mcp.server import create_server, serve_stdio, shared_conversation  # noqa: E402

__all__ = ["create_server", "serve_stdio", "shared_conversation"]
