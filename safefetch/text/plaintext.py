"""Content without its markup: what `Document.text` returns.

This is not a general parser. All content comes from our own writers, and this undoes what they emit, in
time linear in the input. Code is kept verbatim; markers and link targets go.
"""

import re
from collections.abc import Iterator
from html import unescape

from safefetch.text.neutralise import neutralise

COLLAPSED_MARKER = "[collapsed]"
IMAGE_MARKER = "[image: "
ADMONITION_KINDS = ("note", "tip", "important", "warning", "caution", "danger")
INLINE_TAGS = frozenset(
    (
        *("a", "abbr", "b", "cite", "code", "del", "dfn", "em", "i", "img", "ins", "kbd", "mark", "q", "rt"),
        *("ruby", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "u", "var"),
    )
)

_CONTAINERS = re.compile(r"(?: *+(?:>|- |[0-9]{1,9}\. ))*+ *+")
_FENCE = re.compile(r"`{3,}+(?!.*`)")
_HEADING = re.compile(r"#{1,6} ")
_CHECKBOX = re.compile(r"\[[ x]\](?: |$)")
_CELL_BORDER = re.compile(r"(?<!\\)\|")

_MAY_HOLD_VERBATIM = re.compile(r"[\\`&]")
_VERBATIM = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|(?P<ticks>`(?<!``)`{0,15}+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<tex>\$(?=[^$\n]*?\\[A-Za-z])[^$\s](?:(?!\]\()[^$\n`])*+(?<!\s)\$(?![0-9]))"
    r"|(?P<entity>&lt;)",
    re.DOTALL,
)
_HELD = re.compile("\0([0-9]+)\1")
_GONE, _BRACKET = "\2", "\3"  # stand for a marker and a link's end until the emphasis around them is paired
_GONE_WITH_SPACE = re.compile(" ?\2[ \2]*+")
_MARKER = re.compile(
    rf"(?:{re.escape(IMAGE_MARKER)}[^\[\]]*+\]|{re.escape(COLLAPSED_MARKER)}"
    rf"|\[!(?:{'|'.join(ADMONITION_KINDS).upper()})\])(?!\()"
)
_LINK = re.compile(r"\[((?:[^\[\]]++|\[[^\[\]]*+\])*+)\]\((?:[^()\n]++|\([^()\n]*+\))*+\)")
_DELIMITER = re.compile(r"(\*\**|~~~*)")

_TAG = re.compile(r"</?([a-z][a-z0-9]*)[^<>]*+>")


def plain_text(content: str, syntax: str) -> str:
    """`content`, written in `syntax` ("markdown", "html" or "text"), without markup or link targets."""
    if syntax == "text":
        return content
    text = _from_html(content) if syntax == "html" else "\n".join(_from_markdown(content))
    # Taking markup out can join the halves of a control token.
    return neutralise(text.strip("\n"))


def _from_markdown(content: str) -> Iterator[str]:
    lines = iter(content.replace("\0", "").split("\n"))
    paragraph: list[str] = []
    after_gap = True
    for line in lines:
        if line[:1].isalpha():  # most lines, and no block markup starts so
            paragraph.append(line.rstrip())
            after_gap = False
            continue
        start = _end(_CONTAINERS, line) if line else 0
        rest = line[start:].rstrip()
        fence = _FENCE.match(rest) if rest.startswith("```") else None
        heading = _HEADING.match(rest) if rest.startswith("#") else None
        is_row = rest.startswith("|")
        is_rule = rest in ("", "---") or rest.startswith("|---")
        if paragraph and (fence or heading or is_rule or is_row or line[:start].strip(" >")):
            yield _inline("\n".join(paragraph))
            paragraph.clear()
        if is_rule:
            if not rest and not after_gap:
                yield ""
                after_gap = True
            continue
        after_gap = False
        if fence:
            yield from _code(lines, fence[0], start)
        elif heading:
            yield _inline(rest[heading.end() :])
        elif is_row:
            cells = _CELL_BORDER.split(rest.removesuffix(" |"))[1:]
            yield "\t".join(_inline(cell.strip().replace("\\|", "|")) for cell in cells)
        else:
            paragraph.append(rest[_end(_CHECKBOX, rest) :])
    if paragraph:
        yield _inline("\n".join(paragraph))


def _end(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0


def _code(lines: Iterator[str], fence: str, indent: int) -> Iterator[str]:
    """The lines up to the closing fence, without the `indent` columns that lists and quotes take."""
    for line in lines:
        code = line[:indent].lstrip(" >") + line[indent:]
        if code.lstrip(" ").startswith(fence) and not code.strip("` "):
            return
        yield code


def _inline(text: str) -> str:
    held: list[str] = []

    def hold(match: re.Match[str]) -> str:
        value = match[match.lastgroup or 0]
        if match.lastgroup == "entity":
            value = "<"
        elif match.lastgroup == "code" and value[0] == value[-1] == " " and value.strip():
            value = value[1:-1]
        held.append(value)
        return f"\0{len(held) - 1}\1"

    if _MAY_HOLD_VERBATIM.search(text):
        text = _VERBATIM.sub(hold, text)
    if "[" in text:
        text = _LINK.sub(
            lambda link: f"{_BRACKET}{_without_emphasis(link[1])}{_BRACKET}", _MARKER.sub(_GONE, text)
        )
    text = _without_emphasis(text).replace(_BRACKET, "")
    if _GONE in text:
        text = _GONE_WITH_SPACE.sub(" ", text).strip(" ")
    return _HELD.sub(lambda match: held[int(match[1])], text) if held else text


def _without_emphasis(text: str) -> str:
    """Drop the delimiters that pair up. A lone `*` is text."""
    if "*" not in text and "~~" not in text:
        return text
    parts = _DELIMITER.split(text)
    sizes = list(map(len, parts))
    openers: dict[str, list[int]] = {"*": [], "~": []}
    for index in range(1, len(parts), 2):
        before, after = parts[index - 1][-1:] or ".", parts[index + 1][:1] or "."
        waiting = openers[parts[index][0]]
        if _flanks(before, after):
            # CommonMark's rule of three: in `*a**b**c*`, the first two runs are no pair.
            while waiting and parts[index] and sizes[waiting[-1]] + sizes[index] != 3:
                opener = waiting[-1]
                used = min(len(parts[opener]), len(parts[index]))
                parts[opener], parts[index] = parts[opener][used:], parts[index][used:]
                if not parts[opener]:
                    waiting.pop()
        if parts[index] and _flanks(after, before):
            waiting.append(index)
    return "".join(parts)


def _flanks(inside: str, outside: str) -> bool:
    return not inside.isspace() and (inside.isalnum() or not outside.isalnum())


def _from_html(content: str) -> str:
    """For our own cleaned HTML, where every `<` opens a tag and white space is already folded."""
    pieces: list[str] = []
    parts = _TAG.split(content)
    for index in range(0, len(parts), 2):
        tag = parts[index - 1] if index else "span"
        if tag not in INLINE_TAGS and pieces and pieces[-1][-1] not in "\t\n":
            pieces.append("\t" if tag in ("td", "th") else "\n")
        elif tag == "tr" and pieces and pieces[-1] == "\t":
            pieces[-1] = "\n"
        if parts[index] and not (parts[index] == "\n" and tag not in INLINE_TAGS):
            pieces.append(unescape(parts[index]) or " ")
    return "".join(pieces)
