"""Which URLs belong to a crawl: those under the start's folder, unless patterns say otherwise."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from safefetch.errors import FetchError
from safefetch.policy.target import Target

_WITH_HOST = re.compile(
    r"https?://(?P<host>[^/]+)(?P<path>/.*)?|(?P<bare>(?:[\w*-]+\.)+[a-z]{2,}(?::\d+)?)(?P<rest>/.*)", re.I
)
_REGULAR_EXPRESSION = re.compile(r"^\^|\$$|\\|(?:^|/)\.[*+]|\(.*\|.*\)")
_CLIMBS = re.compile(r"[/\\]\.\.(?:[/\\;]|$)")
_HINT = "Write a path or a URL in which * stands for any text, such as /docs/*/api or *.pdf."


class Pattern:
    """A path or URL with `*` for any text. It also covers all that lies below what it matches."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str) or not (text := text.strip()):
            raise FetchError("invalid_arguments", "A pattern is empty, or is not text.", _HINT)
        if _REGULAR_EXPRESSION.search(text):
            raise FetchError("invalid_arguments", "Regular expressions do not work as patterns.", _HINT)
        self.host: str | None = None
        if found := _WITH_HOST.fullmatch(text):
            self.host = (found["host"] or found["bare"]).lower().removesuffix(":443")
            text = found["path"] or found["rest"] or "/"
        self._path = re.sub(r"[?\[]", r"[\g<0>]", unquote(text.removeprefix("./")))

    def matches(self, target: Target, folder: str) -> bool:
        """A pattern that starts with no slash starts from `folder`."""
        if self.host and not fnmatchcase(target.authority, self.host):
            return False
        pattern = self._path if self._path[:1] == "/" else re.sub(r"[*?\[]", r"[\g<0>]", folder) + self._path
        path = unquote(target.path)
        return (
            fnmatchcase(path, pattern)
            or fnmatchcase(f"{path}/", f"{pattern.removesuffix('/')}/*")
            or (bool(target.query) and fnmatchcase(f"{path}?{unquote(target.query)}", pattern))
        )


class Scope:
    def __init__(self, start: Target, include: Sequence[str], exclude: Sequence[str]) -> None:
        self._start = start
        self._include, self._exclude = _patterns(include), _patterns(exclude)
        self.origin, self.folder = start.origin, _folder_of(start.path)

    def settle(self, final: Target, links: Iterable[str]) -> None:
        """Fix the origin and the folder, once it is known where the start leads and what it links."""
        self.origin = final.origin
        typed, below = f"{self._start.path.removesuffix('/')}/", f"{final.path}/"
        if final.path.startswith(typed):
            self.folder = typed
        elif any(link.replace("http://", "https://", 1).startswith(final.origin + below) for link in links):
            self.folder = below  # `/docs` is a folder if there are pages under it.
        else:
            self.folder = _folder_of(final.path)

    def covers(self, target: Target) -> bool:
        """Whether the URL is inside, leaving `exclude` aside."""
        path, folder = unquote(target.path), unquote(self.folder)
        if _CLIMBS.search(path):  # Some servers decode `..%2f` before they resolve the path.
            return False
        is_home = target.origin == self.origin
        if not self._include:
            return is_home and f"{path}/".startswith(folder)
        return any((is_home or each.host) and each.matches(target, folder) for each in self._include)

    def excludes(self, target: Target) -> bool:
        return any(each.matches(target, unquote(self.folder)) for each in self._exclude)

    def covers_host(self, target: Target) -> bool:
        hosts = (each.host for each in self._include if each.host)
        return target.origin == self.origin or any(fnmatchcase(target.authority, host) for host in hosts)

    def section_of(self, target: Target) -> str:
        """The folder just below the start's that holds the URL."""
        name, slash, _ = target.path.removeprefix(self.folder).lstrip("/").partition("/")
        return f"{target.origin} {re.sub('[0-9]+', '0', name) if slash else ''}"


def _patterns(texts: Sequence[str]) -> list[Pattern]:
    if not isinstance(texts, Iterable):
        raise FetchError("invalid_arguments", "`include` and `exclude` take a list of patterns.", _HINT)
    return [Pattern(text) for text in ([texts] if isinstance(texts, str) else texts)]


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]
