"""Temporary tables for what grows with a site, so that a crawl's memory does not."""

import sqlite3

_CACHE_KIB = 1000


def scratch_database(schema: str) -> sqlite3.Connection:
    """SQLite keeps a database with no name in a private file, which goes when it is closed."""
    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    database.executescript(f"pragma journal_mode = off; pragma cache_size = -{_CACHE_KIB}; {schema}; begin")
    return database
