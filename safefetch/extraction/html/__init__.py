"""HTML to a Document: what is visible, what is main content, and how it is written."""
