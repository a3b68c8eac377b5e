"""Bytes to `Document`. Knows no network. Imports nothing here: parsers load only where they run."""
