"""The headings, code and tables of a file that is served as plain text, such as `llms-full.txt` or a CSV.

The text is not changed, and none of it counts as markup. The blocks only guide outlines, slices and queries.
"""

import re
from array import array
from collections.abc import Iterator

from safefetch.extraction.loops import checked
from safefetch.text.structure import Block, BlockKind, Structure

_TABULAR_TYPE = re.compile(r"\s*text/(?:csv|tab-separated-values)\b", re.IGNORECASE)
_PLAIN_TYPE = re.compile(r"\s*(?:text/plain|text/x-rst|application/octet-stream|;|$)", re.IGNORECASE)
_PATH = re.compile(r"[^/?#]*+//[^/?#]*+([^?#]*+)")
_EXTENSION = re.compile(r"\.([A-Za-z]{1,8})$")
_PROSE_EXTENSIONS = ("txt", "text", "md", "mdx", "markdown", "rst")
_MARKDOWN_NAME = re.compile(r"(?:/llms[\w-]{0,20}\.txt|\.mdx?|\.markdown)$", re.IGNORECASE)
_BLOCKS_ALLOWED = 500
_CHARACTERS_PER_BLOCK = 100
"""Each of these allows one more block. A small file is read on the event loop, so it must not take long."""
_FEATURE = re.compile(
    r"^(?: {0,8}(?P<fence>`{3,20}+|~{3,4}+(?!~))[^`\n]*+$"
    r"|(?P<signs>#{1,6}) ++\S.*+"
    r"|(?P<header>\|.*+\n\|[ :]*+-[-:| ]*+$)(?P<rows>(?:\n\|.*+)*+)"
    r"|(?P<title>\w.{0,150}+)\n(?P<rule>={3,}+|-{3,}+|~{5,}+)$)",
    re.MULTILINE,
)
_AFTER_TITLE = re.compile(r"\n(?:\n|\w{1,20}: https?://)")
"""A blank line, or the address of the page that the title stands for."""
_RULE_LEVELS = {"=": 1, "-": 2, "~": 3}


def layout_of(text: str, content_type: str, url: str | None) -> Structure:
    path = found[1] if (found := _PATH.match(url or "")) else ""
    extension = found[1].lower() if (found := _EXTENSION.search(path)) else "txt"
    blocks: list[Block] = []
    if _TABULAR_TYPE.match(content_type) or extension in ("csv", "tsv"):
        if 0 < (header_end := text.find("\n")) < len(text) - 1:
            blocks = [
                Block(BlockKind.TABLE_HEADER, 0, header_end),
                Block(BlockKind.TABLE_ROW, header_end + 1, len(text)),
            ]
    elif _PLAIN_TYPE.match(content_type) and extension in _PROSE_EXTENSIONS:
        blocks = _prose_blocks(text, is_markdown=bool(_MARKDOWN_NAME.search(path)))
    if not blocks:
        return Structure.verbatim(text)
    blocks = list(_with_text_between(text, blocks))
    return Structure(
        text,
        kinds=bytes([block.kind for block in blocks]),
        edges=array("I", [edge for block in blocks for edge in block[1:]]),
        section_starts=array("I", [block.start for block in blocks if block.kind.is_heading]),
    )


def _prose_blocks(text: str, *, is_markdown: bool) -> list[Block]:
    """There are none if the lines that start with `#` look like a program's comments."""
    blocks: list[Block] = []
    at = apart = crowded = 0
    for _ in checked(range(_BLOCKS_ALLOWED + len(text) // _CHARACTERS_PER_BLOCK)):
        if not (found := _FEATURE.search(text, at)):
            break
        start, at = found.span()
        follows_blank = start == 0 or text.endswith("\n\n", 0, start)
        if found["fence"]:
            at = _fence_end(text, at, found["fence"])
            blocks.append(Block(BlockKind.CODE, start, at))
        elif found["header"]:
            blocks.append(Block(BlockKind.TABLE_HEADER, *found.span("header")))
            if found["rows"]:
                blocks.append(Block(BlockKind.TABLE_ROW, found.start("rows") + 1, at))
        elif found["signs"]:
            # A comment is mostly one of several lines, or stands right above the code that it explains.
            is_apart = len(found["signs"]) > 1 or bool(_AFTER_TITLE.match(text, at))
            apart, crowded = apart + is_apart, crowded + (not is_apart)
            if not text.startswith(f"\n{found['signs']} ", at) and (follows_blank or len(found["signs"]) > 1):
                blocks.append(Block(BlockKind(len(found["signs"])), start, at))
        elif follows_blank or text.endswith(f"{found['rule']}\n", 0, start):
            blocks.append(Block(BlockKind(_RULE_LEVELS[found["rule"][0]]), *found.span("title")))
    is_program = crowded > 2 * apart or text.startswith("#!")
    return blocks if is_markdown or not is_program else []


def _fence_end(text: str, at: int, fence: str) -> int:
    closing = re.compile(rf"^ *+{fence}{fence[0]}*+ *+$", re.MULTILINE).search(text, at)
    return closing.end() if closing else len(text)


def _with_text_between(text: str, blocks: list[Block]) -> Iterator[Block]:
    done = 0
    for block in checked([*blocks, Block(BlockKind.VERBATIM, len(text), len(text))]):
        between = text[done : block.start]
        if kept := between.strip("\n"):
            start = block.start - len(between.lstrip("\n"))
            yield Block(BlockKind.VERBATIM, start, start + len(kept))
        if block.start < block.end:
            yield block
        done = block.end
