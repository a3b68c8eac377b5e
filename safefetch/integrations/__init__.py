"""One module per framework. Each takes a conversation, and sends every call through its gate."""
