"""Number formats, which cells and charts use."""
