"""Office files and books that are built from XML snippets, and cases of what a reader sees in them."""
