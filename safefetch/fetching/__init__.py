"""The pipeline from a URL to evidence, and the ways to call it."""
