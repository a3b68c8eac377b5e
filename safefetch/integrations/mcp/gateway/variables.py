"""The variables that hosts expand in a server's entry."""

import os
import re
from collections.abc import Container
from pathlib import Path

_BRACED = re.compile(r"\$\{(?:env:)?(?P<name>[A-Za-z_][\w()]*|/|input:[\w.-]+)(?::-(?P<default>[^{}]*))?\}")
_BARE = re.compile(r"(?<!\S)\$([A-Za-z_]\w*)$")
_ASSIGNMENT = re.compile(r"""\s*(?:export\s+)?(\w+)\s*=\s*(?:"(.*?)"|'(.*?)'|(.*?))(?:\s+#.*)?\s*""")


class Unavailable(Exception):
    """An entry needs something that is not to be had here. The message holds no value from the file."""


class Variables:
    def __init__(self, file: Path) -> None:
        folder = file.absolute().parent
        in_project = folder.name in (".vscode", ".cursor") and folder.parent != Path.home()
        workspace = folder.parent if in_project else Path.cwd()
        self._values = {
            "workspaceFolder": str(workspace),
            "workspaceFolderBasename": workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def expand(self, text: str, *, left_to_server: Container[str] = ()) -> str:
        """Replace `${NAME}`, `${env:NAME}` and `${NAME:-default}`."""

        def value(match: re.Match[str]) -> str:
            name = match["name"]
            if name in left_to_server:
                return match[0]
            found = self._values.get(name, os.environ.get(name))
            if not found and match["default"] is not None:
                return match["default"]
            if name.startswith("input:"):
                raise Unavailable(f"only the host can ask for {match[0]}. Use ${{env:NAME}} in its place")
            return required(name) if found is None else found

        return _BRACED.sub(value, text)

    def expand_setting(self, text: str) -> str:
        """Also replace Gemini CLI's `$NAME`. A password may hold a `$`, so only a last word counts."""
        if (bare := _BARE.search(text)) and bare[1] in os.environ:
            return self.expand(text[: bare.start()]) + os.environ[bare[1]]
        return self.expand(text)


def required(name: str) -> str:
    if name not in os.environ:
        # People put the token itself where its variable's name belongs, so only a likely name is shown.
        shown = name if re.fullmatch(r"[A-Z_][A-Z_0-9]*|[A-Za-z_]{1,24}", name) else "that it names"
        raise Unavailable(f"the variable {shown} is not set in the gateway's environment")
    return os.environ[name]


def read_env_file(path: str) -> dict[str, str]:
    try:
        lines = Path(path).expanduser().read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError):
        raise Unavailable("its envFile cannot be read as UTF-8 text") from None
    assignments = filter(None, map(_ASSIGNMENT.fullmatch, lines))
    return {found[1]: found[2] or found[3] or found[4] or "" for found in assignments}
