"""The language of a code block, from the attributes that highlighters leave on and around it."""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from turbohtml import Element

from safefetch.extraction.html.table import PageTable

# A name goes on the fence line, where the page must get no room for markup or a message.
_NAME = re.compile(r"[a-z][a-z0-9+#]{0,15}(?:[-_.][a-z0-9+#]{1,10})?")
_DECLARED = re.compile(
    r"(?<!\S)(?:language-|brush: *|highlight-(?:source|text)-|mw-highlight-lang-|sourcecode +)([^\s;:]+)"
)
_MAYBE_DECLARED = re.compile(r"(?<!\S)(?:lang[-:_]|highlight-|src-|hljs +)([^\s;:]+)")
_LAST_WORD = re.compile(
    r"(?:(?<!\S)|(?<!has)-(?!text|[a-z](?!\S)))([a-z0-9+#]++)(?!\S)"
)  # python, code-python
_NO_LANGUAGE = frozenset(("default", "none", "nohighlight", "undefined", "null", "auto", "generic", "plain"))
WELL_KNOWN = frozenset(
    (
        *("bash", "c", "c#", "c++", "clojure", "cmake", "console", "cpp", "cs", "csharp", "css", "dart"),
        *("diff", "docker", "dockerfile", "elixir", "erlang", "go", "graphql", "groovy", "haskell", "hcl"),
        *("html", "http", "ini", "java", "javascript", "js", "json", "jsx", "julia", "kotlin", "latex"),
        *("lisp", "lua", "make", "makefile", "markdown", "matlab", "nginx", "objc", "ocaml", "perl", "php"),
        *("powershell", "py", "pycon", "python", "python3", "r", "rb", "ruby", "rust", "scala", "scss", "sh"),
        *("shell", "sql", "swift", "text", "toml", "ts", "tsx", "typescript", "vue", "xml", "yaml", "yml"),
        *("mermaid", "zig", "zsh"),
    )
)
_ALIASES = {
    **dict.fromkeys(("bash", "shell", "zsh", "console", "terminal", "shellscript"), "sh"),
    "javascript": "js",
    "typescript": "ts",
    "python": "py",
    "python3": "py",
    "ruby": "rb",
    "rust": "rs",
    "c++": "cpp",
    "c#": "cs",
    "csharp": "cs",
    "yaml": "yml",
    "markdown": "md",
    "plaintext": "text",
}


def same_language(label: str, language: str) -> bool:
    """`label` has no spaces or punctuation."""
    return _ALIASES.get(label, label) == _ALIASES.get(language, re.sub("[-.]", "", language))


def names_a_language(element: Element) -> bool:
    """Whether an element names a programming language. It may name a human one in the same way."""
    return _named_by(element, is_wrapper=True) in WELL_KNOWN


class Languages:
    def __init__(self, table: PageTable) -> None:
        self._table = table
        self._named_by_wrapper = cache(partial(_named_by, is_wrapper=True))  # One may hold many blocks.

    def of(self, block: int) -> str:
        """Empty if the page names none."""
        name = next((name for name in self._names(block) if name is not None), "")
        return name if _NAME.fullmatch(name) and name not in _NO_LANGUAGE else ""

    def _names(self, block: int) -> Iterator[str | None]:
        table = self._table
        if code := table.first("code", block):
            yield _named_by(table.element[code], is_wrapper=False)
        yield _named_by(table.element[block], is_wrapper=False)
        for wrapper in islice(table.ancestors(block), 7):
            if table.tag[wrapper] in ("div", "figure", "td", "table"):
                yield self._named_by_wrapper(table.element[wrapper])


def _named_by(element: Element, *, is_wrapper: bool) -> str | None:
    """A wrapper's `lang-en` or `highlight-box` names no language, so there a name must be a known one."""
    classes = (element.attr("class") or "").lower()
    if declared := _DECLARED.search(classes):
        return declared[1]
    attributes = ("data-language", "data-lang", "data-code-language", "data-tagsearch-lang", "language")
    stated = [value.strip().lower() for name in attributes if (value := element.attr(name))]
    hinted = [*stated, *_MAYBE_DECLARED.findall(classes)]
    if stated and not is_wrapper:
        return stated[0]
    if hinted and ("notranslate" in classes or not is_wrapper):
        return str(hinted[0])
    if not is_wrapper or "highlight" in classes:
        hinted += [*_LAST_WORD.findall(classes), (element.attr("lang") or "").lower()]
    return next((name for name in hinted if name in WELL_KNOWN), None)
