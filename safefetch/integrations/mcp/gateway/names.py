"""The name under which a server's tool is served.

It depends on nothing but the server's name and the tool's, so it is the same in every run. It always holds
`__`, so it is never `fetch` or `plan`.
"""

import hashlib
import json
import re

_MAX_LENGTH = 64
_HASH_LENGTH = 12
_MAX_SERVER_LENGTH = 20
_FORBIDDEN = re.compile(r"[^A-Za-z0-9_-]")
_LOOKS_HASHED = re.compile(rf"_[0-9a-f]{{{_HASH_LENGTH}}}$")


def served_name(server: str, tool: str) -> str:
    """`server__tool`. If that is not a valid name, or another pair could have it, a hash ends it."""
    name = f"{server}__{tool}"
    # Otherwise the tool `b__c` of the server `a` could pose as the tool `c` of the server `a__b`.
    splits_one_way = name.partition("__")[0] == server
    if (
        splits_one_way
        and len(name) <= _MAX_LENGTH
        and not (_FORBIDDEN.search(name) or _LOOKS_HASHED.search(name))
    ):
        return name
    digest = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:_HASH_LENGTH]
    readable = _FORBIDDEN.sub("_", f"{server[:_MAX_SERVER_LENGTH]}__{tool}")
    return f"{readable[: _MAX_LENGTH - _HASH_LENGTH - 1]}_{digest}"
