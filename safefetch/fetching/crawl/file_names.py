"""The file that a URL's page is written to. A site chooses its URLs, so no part of one is trusted.

A name is safe on Linux, macOS and Windows alike. Folders never end in `.md` and files always do, so the two
cannot clash. Whenever a name loses something of its URL, it gains a hash of that URL.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from urllib.parse import unquote

from safefetch.policy.target import parse_url

_UNSAFE = re.compile(r"[^\w.-]+|^[.-]+|\.+$")
_PAGE_ENDING = re.compile(r"(?<=.)\.(?:x?html?|md)$", re.IGNORECASE)
_DEVICE = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³])(?:\.|$)", re.IGNORECASE)
_FILE_ENDINGS = (".md", ".jsonl")
_INSTRUCTIONS = ("agent", "agents", "claude", "gemini", "skill", "copilot-instructions")
"""Coding agents obey a Markdown file with one of these names, or a variant such as `AGENTS.override.md`."""
_NAME_BYTES = 60
_FOLDER_BYTES = 100
"""With the name, this leaves 80 of Windows' 260 characters for the output folder."""


def file_names(url: str) -> Iterator[str]:
    """The best name first, and then ever others, for when that one is taken."""
    target = parse_url(url)
    *folders, last = (unquote(segment) for segment in target.path.split("/")[1:])
    wanted = [target.host, *folders, _PAGE_ENDING.sub("", last) or "index"]
    extras = unquote(" ".join(filter(None, (target.query, target.fragment))))
    *path, name = (_safe(part) for part in (*wanted[:-1], f"{wanted[-1]} {extras}" if extras else wanted[-1]))
    path = [f"{folder}_" if folded(folder).endswith(_FILE_ENDINGS) else folder for folder in path]
    while len("/".join(path).encode()) > _FOLDER_BYTES:
        path.pop()
    if [*path, name] == wanted and folded(name).partition(".")[0] not in _INSTRUCTIONS:
        yield "/".join([*path, f"{name}.md"])
    digest = hashlib.sha256(url.encode()).hexdigest()[:10]
    yield "/".join([*path, f"{name}-{digest}.md"])
    # A link or a file may stand where a folder should be, so the rest need no folder.
    yield from (f"{name}-{digest}-{number}.md" for number in count(1))


def is_safe_name(name: str) -> bool:
    """Whether a name that was read from a manifest is one that `file_names` could have given."""
    parts = name.split("/")
    return name.endswith(".md") and all(
        part and not (_UNSAFE.search(part) or _DEVICE.match(part)) for part in parts
    )


def folded(name: str) -> str:
    """The same for names that some file system takes for one."""
    return unicodedata.normalize("NFKC", name.upper().casefold())


def _safe(part: str) -> str:
    short = unicodedata.normalize("NFC", part).encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
    name = _UNSAFE.sub("_", short) or "_"
    return f"_{name}" if _DEVICE.match(name) else name
