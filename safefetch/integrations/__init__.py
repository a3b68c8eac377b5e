"""One module per framework. Each has `tools(conversation)`, and sends every call through its gate."""
