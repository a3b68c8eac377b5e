"""CSS text, made safe to cut with string methods.

Tokenising every sheet would cost more than the rest of extraction. `normalise` rewrites the few
constructs that can disguise punctuation (comments, strings, URLs, escapes and brackets) as CSS Syntax
Level 3 reads them. Afterwards every `{`, `}` and `;` is structural.
"""

import re

from safefetch.extraction.css.budget import check_length, check_nesting

SPACE = " \t\n"
"""White space to CSS. `str.strip()` would also take no-break spaces, which make a name invalid."""
INVALID = "?"
"""Stands for a token that no selector or value accepts."""
NAME_CHARACTER = r"[^\0-,./:-@\[-^`{-\x7f]"
"""A letter, digit, `-`, `_` or anything beyond ASCII. Written as ranges of those, it is slow to compile."""
NAME = rf"(?:{NAME_CHARACTER}++|\\[0-9a-f]+ |\\\*)++"

# An escaped asterisk stays: inside a comment, `\*/` still ends it.
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})[ \t\n]?|([^*\n]))")
_OPAQUE = re.compile(
    r"""/\*.*?(?:\*/|\Z)(?:/\*.*?(?:\*/|\Z))*+
    | "(?:[^"\\\n]++|\\.?)*+"?
    | '(?:[^'\\\n]++|\\.?)*+'?
    | \((?<=[uU][rR][lL]\()(?<![-\w\#@]....)[ \t\n]*+
      (?: "[^"\\\n]*+"[ \t\n]*+\) | '[^'\\\n]*+'[ \t\n]*+\) | (?!["'])[^)]*+\)? )""",
    re.S | re.X,
)
_PUNCTUATION = {ord(mark): f"\\{ord(mark):x} " for mark in "{}()[];,:&!\"'"}
_STRUCTURE = re.compile(r"[()\[\]{};]")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BREAKS = {separator: re.compile(rf"[()\[\]{separator}]") for separator in " ,/;"}
_FLAT = re.compile(r"(?:[^()\[\]]++|\([^()\[\],]*+\)|\[[^()\[\],]*+\])*+")
"""A list with no comma inside brackets."""
_BLANKS = re.compile(r"[ \t\n]+")
_CALL = re.compile(r"([-a-z0-9]*)\((.*)\)")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"()[]{};"))
_USUAL_DEPTH = 8


def normalise(css: str) -> str:
    if "\r" in css or "\f" in css:
        css = css.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n")
    if "\\" in css:
        css = _ESCAPE.sub(_plain_escape, css)
    css = _OPAQUE.sub(_defuse, css)
    return css if _is_tidy(css) else _mend_brackets(css)


def _is_tidy(css: str) -> bool:
    """Whether brackets pair up and hold no braces or semicolons, as in nearly every real sheet."""
    marks = css.encode(errors="ignore").translate(None, _NOT_STRUCTURE)
    for _ in range(_USUAL_DEPTH):
        marks = marks.replace(b"[]", b"").replace(b"()", b"")
        if not marks.strip(b"{};"):
            return True
    return False


def _plain_escape(match: re.Match[str]) -> str:
    code = int(match[1], 16) if match[1] else ord(match[2])
    is_letter = code < 128 and (chr(code).isalpha() or chr(code) in "-_")
    return chr(code) if is_letter else f"\\{code:x} "


def _defuse(match: re.Match[str]) -> str:
    text = match[0]
    if text[0] == "(":
        return "()" if text.strip("() \t\n\"'") == "" else "(_)"
    if text[0] == "/":
        # A comment parts two names, but is no descendant combinator: `a/**/.b` means `a.b`.
        around = match.string[match.start() - 1 : match.start()] + match.string[match.end() : match.end() + 1]
        return " " if len(around) == 2 and all(c.isalnum() or c in "-_%" for c in around) else ""
    closed = len(text) > 1 and text[-1] == text[0]
    if not closed and match.end() < len(match.string):
        return INVALID
    return '"' + text[1 : -1 if closed else None].replace("\\\n", "").translate(_PUNCTUATION) + '"'


def _mend_brackets(css: str) -> str:
    """Spoil stray closers and the punctuation inside brackets, and close what the text leaves open."""
    expected: list[str] = []

    def mend(match: re.Match[str]) -> str:
        mark = match[0]
        if mark in "([" or (expected and mark == "{"):
            expected.append(_CLOSERS[mark])
            return INVALID if mark == "{" else mark
        if not expected:
            return INVALID if mark in ")]" else mark
        if mark == expected[-1]:
            expected.pop()
            return INVALID if mark == "}" else mark
        return INVALID

    return _STRUCTURE.sub(mend, css) + "".join(reversed(expected)).replace("}", INVALID)


def fold(text: str) -> str:
    """The text with each run of white space as one space, and none at its ends."""
    return (
        _BLANKS.sub(" ", text).strip(" ") if "\n" in text or "\t" in text or "  " in text else text.strip(" ")
    )


def split(text: str, separator: str) -> list[str]:
    """Cut at a separator outside brackets. Cut at spaces, `a(1)b(2)` is two words."""
    if ("(" not in text and "[" not in text) or (separator == "," and _FLAT.fullmatch(text)):
        parts = text.split(separator)
    else:
        parts, start, depth = [], 0, 0
        for match in _BREAKS[separator].finditer(text):
            mark = match[0]
            if mark in "([":
                depth += 1
                check_nesting(depth)
            elif mark in ")]":
                depth -= 1
            if depth == 0 and (mark == separator or (separator == " " and mark == ")")):
                parts.append(text[start : match.end() if mark == ")" else match.start()])
                start = match.end()
        parts.append(text[start:])
    return [part for part in parts if part] if separator == " " else [part.strip(SPACE) for part in parts]


def words(text: str) -> list[str]:
    return split(text, " ")


def call(text: str) -> tuple[str, str] | None:
    """The name and the arguments, if the text is exactly one function or one bracketed group."""
    match = _CALL.fullmatch(text)
    check_length(len(text))
    is_one = match and (not _STRUCTURE.search(match[2]) or len(words(text)) == 1)
    return (match[1], match[2].strip(" ")) if match and is_one else None


def closing(text: str, start: int) -> int:
    """Where the parenthesis that is open at `start` closes."""
    end = text.find(")", start)
    if end >= 0 and text.find("(", start, end) < 0:
        return end
    depth = 1
    for match in _STRUCTURE.finditer(text, start):
        depth += (match[0] == "(") - (match[0] == ")")
        if depth == 0:
            return match.start()
    return len(text)


def unescape(name: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = int(match[1], 16)
        return chr(code) if 0 < code <= 0x10FFFF else "\ufffd"

    return re.sub(r"\\([0-9a-f]+) ?", character, name).replace("\\*", "*") if "\\" in name else name
