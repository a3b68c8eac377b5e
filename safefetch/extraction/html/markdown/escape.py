"""Escape what would otherwise become markup, and nothing else.

Text arrives neutralised, so it holds no control character. That frees three of them to stand for our own
markup while the text around it is escaped. What comes out is marked, as `text/marking.py` describes.
"""

import re

from safefetch.text.marking import (
    AS_LABEL,
    AS_MARKUP,
    AS_TEXT,
    BACKSLASH,
    COLLAPSED_MARKER,
    IMAGE_MARKER,
    LESS_THAN,
    markup,
    unmarked,
)

PIECE = "\0"
"""Finished Markdown: a code span, a formula, a marker, or a link. A piece begins and ends with a mark."""
STAR = "\1"
TILDE = "\2"

_SPECIAL = re.compile(r"[\\`*_~<&\[\]]")
_ALWAYS = re.compile(
    r"[\\`~&\[(](?:"
    r"(?<=\\)(?=[!-/:-@\[-`{-~\0-\2])"
    r"|(?<=`)"
    r"|(?<=[~\2]~)|(?<=~)(?=[~\2])"
    r"|(?<=&)(?=#?[A-Za-z0-9]{1,32};)"
    r"|(?<=!\[)|(?<=\]\()"
    rf"|(?<=\[)(?={re.escape(IMAGE_MARKER[1:])}|{re.escape(COLLAPSED_MARKER[1:])}|![A-Z])"
    r")"
)
_ALWAYS_IN_LINK = re.compile(rf"[\[\]]|\\$|{_ALWAYS.pattern}")
_LIVE_STAR = re.compile(r"\*(?:(?<! \*)|(?! ))")
_UNDERSCORES = re.compile(r"_++")
_CLOSING_UNDERSCORE = re.compile(r"_(?<=\S_)(?!\w)")
_TAG_OR_AUTOLINK = re.compile(r"<(?=[A-Za-z/!?]|[^\s<>]*?[@\0-\2])")
# Renderers older than CommonMark ignore the backslash in `\<`. These tags would load or run there.
_ACTIVE_TAG = re.compile(r"<(?=[A-Za-z][\w-]*+[\s/]|script|style)", re.IGNORECASE)
_BLOCK_START = re.compile(
    r"^(?:[0-9]{1,9}(?=[.)](?: |$))"
    r"|(?=#{1,6}(?: |$)|[>|]|[-+*](?: |$)|[-=_*:][-=_*:| ]*+$|\[[ x]\](?: |$)))",
    re.MULTILINE,
)
_LINK_DEFINITION = re.compile(r"\[(?:[^\[\]\\]|\\.)*+\]:", re.DOTALL)
_HEADING_END = re.compile(r"(?<![^ ])(?=#++$)")
_TEX_MARKUP = re.compile(r"<(?!\s)|!(?=\[)|\](?=[(:])")


def escape_inline(text: str, *, in_link: bool = False) -> str:
    """`text` is a whole paragraph, cell or link text: whether a delimiter is live depends on the rest."""
    if not _SPECIAL.search(text):
        return text
    has_markup = in_link or PIECE in text or STAR in text
    text = (_ALWAYS_IN_LINK if in_link else _ALWAYS).sub(rf"{BACKSLASH}\g<0>", text)
    if text.count("*") > (not has_markup):
        text = _LIVE_STAR.sub(f"{BACKSLASH}*", text)
    if "_" in text and (_CLOSING_UNDERSCORE.search(text) or PIECE in text):
        text = _UNDERSCORES.sub(_escape_underscores, text)
    if "<" in text:
        text = _TAG_OR_AUTOLINK.sub(f"{BACKSLASH}<", _ACTIVE_TAG.sub(LESS_THAN, text))
    return text


def _escape_underscores(run: re.Match[str]) -> str:
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    inert = (before.isalnum() and after.isalnum()) or before == after == " "
    return run[0] if inert else f"{BACKSLASH}_" * len(run[0])


def escape_line_starts(text: str) -> str:
    """Keep each line from opening a heading, quote, list, rule or table."""
    if "\n" not in text and text[:1] not in "0123456789#>|-+*=_:[":
        return text
    return _BLOCK_START.sub(lambda start: start[0] + BACKSLASH, text)


def escape_definition(paragraph: str) -> str:
    """`[name]: url` would vanish, and turn every `[name]` into a link."""
    is_definition = "]:" in paragraph and _LINK_DEFINITION.match(unmarked(paragraph))
    return BACKSLASH + paragraph if is_definition else paragraph


def escape_heading(text: str) -> str:
    return _HEADING_END.sub(BACKSLASH, text) if text.endswith("#") else text


def code_span(code: str) -> str:
    if "`" not in code:
        return f"{AS_MARKUP}`{AS_TEXT}{code}{AS_MARKUP}`{AS_TEXT}"
    taken = {len(run) for run in re.findall("`+", code)}
    ticks = "`" * next(length for length in range(1, len(taken) + 2) if length not in taken)
    return markup(f"{ticks} ") + code + markup(f" {ticks}")


def code_block(code: str, language: str) -> str:
    fence = "`" * (max(map(len, re.findall("```+", code)), default=2) + 1)
    return f"{AS_MARKUP}{fence}{AS_LABEL}{language}\n{AS_TEXT}{code}{AS_MARKUP}\n{markup(fence)}"


def formula(tex: str, *, display: bool) -> str:
    """A renderer without maths reads TeX as Markdown. A space, which TeX ignores, defuses tags and links."""
    tex = _TEX_MARKUP.sub(r"\g<0> ", tex.replace("`", "‘"))
    sign = "$$" if display else "$"
    return f"{AS_TEXT}{sign}{tex}{sign}{AS_TEXT}"
