"""The Document and its structure, and making text harmless to show. Pure."""
