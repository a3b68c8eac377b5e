"""`emit` reports an event to the host's logging and, if there is one, to the audit file.

Logging is the host's to configure: nothing here writes to a stream or imports structlog. Callers pass no
credentials and no payloads, and URLs only in their `loggable_url` form.
"""

import json
import logging
import sys
from typing import Any

from safefetch.audit.backlog import Receipt
from safefetch.audit.chain import AuditLog

_MAX_TEXT = 1000
_MAX_ITEMS = 32
_logger = logging.getLogger("safefetch")
_logger.addHandler(logging.NullHandler())  # or Python would print our warnings unasked


def emit(
    event: str, log: AuditLog | None = None, /, *, level: int = logging.INFO, **fields: object
) -> Receipt | None:
    """Report `event`. With a `log`, wait for the receipt before doing what the record announces."""
    structlog = sys.modules.get("structlog")
    # Another thread may be half way through importing it.
    if not (structlog and hasattr(structlog, "is_configured") and structlog.is_configured()):
        structlog = None
    if log is None and structlog is None and not _logger.isEnabledFor(level):
        return None
    plain = {name: _plain(value) for name, value in fields.items()}
    if structlog:
        structlog.get_logger("safefetch").log(level, event, **plain)
    else:
        _logger.log(level, "%s %s", event, json.dumps(plain))
    if log and type(log).append is not AuditLog.append:  # A host's subclass must still see every record.
        log.append(event, plain)
        return None
    return None if log is None else log.submit(event, plain)


def _plain(value: object) -> Any:
    """`value` as bounded JSON data that cannot start a new log line or drive a terminal."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value[:_MAX_ITEMS]]
    if isinstance(value, dict):
        return {_plain(str(key)): _plain(item) for key, item in list(value.items())[:_MAX_ITEMS]}
    text = str(value)[:_MAX_TEXT]
    return text if text.isprintable() else text.encode("unicode_escape").decode("ascii")
