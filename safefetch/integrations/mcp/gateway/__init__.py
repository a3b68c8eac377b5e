"""The gateway: other MCP servers' tools, served beside `fetch` and behind the same gate.

A call goes from handlers.py through the conversation's gate to upstream.py, which compares the tool with its
pinned definition and then sends the call over a connection.py. catalogue.py knows which tools are served.
"""
