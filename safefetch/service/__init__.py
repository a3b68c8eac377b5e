"""`safefetch serve`: the fetcher and the MCP server over HTTP. Needs the `serve` extra."""
