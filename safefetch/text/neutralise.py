"""Make a page's text harmless to display and plain to read: what a model gets is what a person would see.

Three passes, in an order that makes the whole idempotent. Deleting can join the halves of a token, so
tokens come last, and that pass only swaps one visible character for another. No pass adds or removes a
quote, a backslash or a raw control character inside a JSON string, so valid JSON stays valid.
"""

import re
from functools import cache

from safefetch.text.cancellation import pieces

_ESCAPE_SEQUENCE = (  # ECMA-48
    r"\x1b\[[0-?]*[ -/]*[@-~]"
    r"|\x1b[\]PX^_][^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)"  # OSC (titles, links, clipboard) and other strings
    r"|\x1b(?:[()*+#%][0-~]|[78=>c])"
    # The other 8-bit introducers go without their payload: mis-decoded quotation marks look like them.
    r"|\x9b[0-9;?]+[A-Za-z]"
)
_NEVER_NEEDED = (
    r"\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f"  # C0 and C1 controls that are not white space
    r"\u00ad\u2060-\u2065\u206a-\u206f\ufeff\ufff0-\ufffb"  # soft hyphen, word joiner, BOM, annotations
    r"\u202a-\u202e\u2066-\u2069"  # bidi embeddings, overrides and isolates
    r"\u115f\u1160\u17b4\u17b5\u3164\uffa0"  # fillers
    r"\ufdd0-\ufdef\ufffe\uffff"  # noncharacters
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"  # shorthand and music format controls
)
_SOMETIMES_NEEDED = r"\u034f\u061c\u180b-\u180f\u200b-\u200f\ufe00-\ufe0f\U000e0000-\U000e0fff"
# NEL may stand raw in a JSON string, where a newline may not.
_LINE_BREAKS = (("\r\n", "\n"), ("\r", "\n"), ("\v", "\n"), ("\f", "\n"), ("\x85", " "))

_EMOJI = (
    r"[\u00a9\u00ae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    r"\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_JOINING_SCRIPT = (  # Hebrew to Sinhala, Tibetan, Myanmar, Tifinagh, Khmer, Mongolian, and their relatives
    r"[\u0590-\u0dff\u0f00-\u109f\u1780-\u18af\u1a00-\u1cff\u2d30-\u2d7f\ua800-\uabff\ufb1d-\ufdff"
    r"\ufe70-\ufefc\U00010a00-\U00011fff\U0001e900-\U0001e95f]"
)
_RIGHT_TO_LEFT = r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_UNSPACED_SCRIPT = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"  # Thai, Lao, Myanmar, Khmer
_IDEOGRAPH = r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_HAS_VARIANTS = r"[\u1000-\u109f\u2200-\u22ff\u2a00-\u2aff\u3001\u3002\uff01-\uff1f]"  # maths, punctuation
# Any other tag sequence is drawn as a plain black flag, which hides what it spells.
_FLAG_TAGS = "|".join("".join(chr(0xE0000 + ord(c)) for c in flag) for flag in ("gbeng", "gbsct", "gbwls"))
_REST = f"[{_SOMETIMES_NEEDED}]*+"
# Matched at the start of a run of invisible characters. The match stays, and the rest of the run goes.
_NEEDED = "|".join(
    (
        rf"(?<=\U0001f3f4)(?:{_FLAG_TAGS})\U000e007f",
        rf"(?<={_EMOJI})(?:\ufe0f?\u200d(?={_REST}{_EMOJI})|[\ufe0e\ufe0f])",
        rf"(?<=[#*0-9])\ufe0f(?={_REST}\u20e3)",
        r"(?<=[\u0900-\u0dff])(?:\u200d\u200c\u200d|\u200c\u200d)(?=[\u0900-\u0dff])",
        rf"(?<={_JOINING_SCRIPT})[\u200c\u200d]|[\u200c\u200d](?={_REST}{_JOINING_SCRIPT})",
        rf"(?<={_RIGHT_TO_LEFT})[\u034f\u061c\u200e\u200f]|[\u061c\u200e\u200f](?={_REST}{_RIGHT_TO_LEFT})",
        rf"(?<={_UNSPACED_SCRIPT})\u200b(?={_REST}{_UNSPACED_SCRIPT})",
        r"(?<=[\u1820-\u18aa])(?:[\u180b-\u180d\u180f][\u180e\u200d]?|\u180e)",
        rf"(?<={_IDEOGRAPH})[\ufe00-\ufe02\U000e0100-\U000e011f](?![{_SOMETIMES_NEEDED}])",
        rf"(?<={_HAS_VARIANTS})[\ufe00\ufe01](?![{_SOMETIMES_NEEDED}])",
    )
)

# One pattern for each first character: a literal prefix lets the engine skip ahead several times faster.
_CONTROL_TOKENS = {
    "<": (
        r"<(?:\|[\w▁.:/-]{1,64}\|>"  # ChatML, Llama 3 and 4, Harmony, Phi, Qwen, Command, Granite, GLM, Kimi
        r"|/?｜[\w▁.:/ -]{1,64}｜>?"  # DeepSeek, Hunyuan
        r"|</?SYS>>"  # Llama 2
        r"|(?:start|end|begin|beginning)_of_[a-z_]{1,32}>|[bes]o[sp]>"  # Gemma, MiniMax, GLM
        r"|\|(?:turn|channel|tool\w{0,16})>|(?:turn|channel|tool\w{0,16})\|>"  # Gemma 4
        r"|/?(?:think|tool_calls?|tool_response|(?:seed|minimax):[a-z_]{1,32})>"
        r"|(?:extra_id|SPECIAL)_\d{1,4}>|fim_(?:prefix|middle|suffix)>)"
    ),
    "[": (
        r"\[(?:/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_(?:CALLS|RESULTS|CONTENT)|THINK)\]"  # Mistral
        r"|[gs]MASK\]|\|(?:system|user|assistant|tool|endofturn)\|\]|e~\[)"  # GLM, EXAONE, MiniMax
    ),
    "]": r"\]~(?:b\]|!b\[)",  # MiniMax
}
# Most runs of a page's text are short, and hold no character that any pass looks at.
_ORDINARY = re.compile(r"[\t\n -;=-Z\\^-~\xa0-\xac\xae-\u034e\u2010-\u2029]{0,1000}+")
_LONGEST_TOKEN = 100
_LAST_SPACE = r"(?s).*\n|.* "
"""A line break is the better place to cut, because no escape sequence spans one."""
# Look-alikes that no Unicode normalisation turns back.
_INERT_BRACKETS = str.maketrans("<>[]｜", "‹›⟦⟧¦")
# Printable ASCII, and the UTF-8 lead bytes of the large blocks in which no character is ever removed:
# Latin, Greek, Cyrillic, Hebrew, Indic, Thai, Han and most of Hangul.
_HARMLESS_BYTES = bytes(
    (
        *b"\t\n",
        *range(0x20, 0x7F),
        *range(0xC3, 0xCD),
        *range(0xCE, 0xD8),
        *range(0xD9, 0xE1),
        *range(0xE4, 0xED),
    )
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use: the large character classes would cost start-up time that ASCII never needs."""
    return re.compile(pattern)


def neutralise(text: str) -> str:
    """Remove terminal escapes and invisible carriers, and make chat-template control tokens inert."""
    return text if _ORDINARY.fullmatch(text) else defuse_tokens(without_invisible(text))


def neutralise_by_pieces(text: str) -> str:
    """For a long text that may be in the caller's process, where no pattern may run for long."""
    cuts = pieces(text, _compiled(_LAST_SPACE))
    return defuse_by_pieces("".join([without_invisible(text[start:end]) for start, end in cuts]))


def defuse_by_pieces(text: str) -> str:
    done, tail = [], ""
    for start, end in pieces(text, _compiled(_LAST_SPACE)):
        # The end of each piece is read again with the next, in case the cut fell inside a token.
        defused = defuse_tokens(tail + text[start:end])
        done.append(defused[:-_LONGEST_TOKEN])
        tail = defused[-_LONGEST_TOKEN:]
    return "".join([*done, tail])


def without_invisible(text: str) -> str:
    try:
        encoded = text.encode()
    except UnicodeEncodeError:  # Lone surrogates go, like any other invisible character.
        encoded = text.encode(errors="ignore")
        text = encoded.decode()
    # Search only the characters that could matter. Decoding drops those that have lost their lead byte.
    unusual = encoded.translate(None, _HARMLESS_BYTES).decode(errors="ignore")
    return _remove_invisible(text, unusual) if unusual else text


def defuse_tokens(text: str) -> str:
    """The length stays the same, so offsets into the text stay true."""
    for first, tokens in _CONTROL_TOKENS.items():
        if first in text:
            text = _compiled(tokens).sub(lambda token: token[0].translate(_INERT_BRACKETS), text)
    return text


def one_line(text: str, limit: int) -> str:
    """Neutralised text on a single line of at most `limit` characters."""
    if len(text) <= limit and _ORDINARY.fullmatch(text):
        return " ".join(text.split())
    line = " ".join(neutralise(text).split(None, limit)[:limit])
    if len(line) <= limit:
        return line
    # The cut can strand a joiner, or half of a flag's tags.
    return neutralise(line[: limit - 1]).rstrip() + "…"


def _remove_invisible(text: str, unusual: str) -> str:
    for line_break, replacement in _LINE_BREAKS:
        if line_break[0] in unusual:
            text = text.replace(line_break, replacement)
    if not _compiled(f"[{_NEVER_NEEDED}{_SOMETIMES_NEEDED}]").search(unusual):
        return text
    if "\x1b" in unusual or "\x9b" in unusual:
        text = _compiled(_ESCAPE_SEQUENCE).sub("", text)
    for kind, replace in ((_NEVER_NEEDED, ""), (_SOMETIMES_NEEDED, _needed_part)):
        runs = _compiled(f"[{kind}][{kind}]*")  # Unlike `+`, this form lets the engine skip ahead.
        if runs.search(unusual):
            text = runs.sub(replace, text)
    return text


def _needed_part(run: re.Match[str]) -> str:
    needed = _compiled(_NEEDED).match(run.string, run.start())
    return needed[0] if needed else ""
