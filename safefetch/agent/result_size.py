"""Keeping a default slice small enough that no host cuts it.

A host that cuts a result removes its middle and keeps `next_index`, so the model would skip text unawares.
Gemini CLI cuts at 40,000 characters, Claude Code at 50,000 characters or 25,000 tokens, and Codex at 10,000
tokens, which it counts as four bytes each. So the limit here is on bytes, and holds in any script.
"""

import json
from bisect import bisect_right

MAX_RESULT_BYTES = 32_000


def length_that_fits(result: str, content: str) -> int | None:
    """How many characters of `content` there is room for in `result`. None if it fits as it is."""
    excess = _size(result) - MAX_RESULT_BYTES
    if excess <= 0 or len(content) <= 1:
        return None
    room = _size(content) - excess
    return max(1, bisect_right(range(len(content)), room, key=lambda length: _size(content[:length])) - 1)


def _size(text: str) -> int:
    """Some hosts measure a result as JSON, in which a line break or a quotation mark takes two bytes."""
    return len(json.dumps(text, ensure_ascii=False).encode(errors="replace"))
