"""The processes in which pages are parsed and searched, so that a deadline can end that work."""
