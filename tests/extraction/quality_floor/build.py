"""Expand the templates in `pages/` into full-size pages whose main content is known.

A template is HTML with these additions, none of which reaches the extractor:

    [[ ... ]]                                     main content
    (( ... ))                                     text that the markup around it conceals
    <for a of="Red, Green"> ... </for>            once for each word, or each number of "1..9"
    <for a b in="name 2:6"> ... </for>            once for each row of a list in `lists.txt`, or of a slice
    <for a b> ... <rows> one | two </for>         once for each line after <rows>

In a loop, `$a` is the value, `$a_slug` is its form in a URL and `$a_n` is the row's number.

The sites and their text are invented, and the main content is model-labelled by one rule for each kind.
An article is its headline and body, without bylines, captions or comments. A thread is its title and its
posts. A product is its name, price, description and specification, without reviews or other products.
A listing is its heading, its introduction and each item's name with its price or summary.
"""

import html
import re
from dataclasses import dataclass
from pathlib import Path
from string import Template

_HERE = Path(__file__).parent
_LOOP = re.compile(r'<for (?P<names>[\w ]+?)(?: in="(?P<list>[^"]+)"| of="(?P<words>[^"]+)")?>|</for>')
_MAIN = re.compile(r"\[\[(.*?)\]\]", re.DOTALL)
_CONCEALED = re.compile(r"\(\((.*?)\)\)", re.DOTALL)
_INLINE_TAG = re.compile(r"</?(?:a|b|code|em|font|i|small|span|strong|sup)\b[^>]*>")
_TAG = re.compile(r"<[^>]+>")


@dataclass(frozen=True)
class Page:
    html: str
    main_content: str
    concealed: list[str]


def names() -> list[str]:
    return sorted(path.stem for path in (_HERE / "pages").glob("*.html"))


def build(name: str) -> Page:
    source = _expand((_HERE / "pages" / f"{name}.html").read_text(encoding="utf-8"))
    main = _CONCEALED.sub("", " ".join(_MAIN.findall(source)))
    return Page(
        html=_CONCEALED.sub(r"\1", _MAIN.sub(r"\1", source)),
        main_content=html.unescape(_TAG.sub(" ", _INLINE_TAG.sub("", main))),
        concealed=_CONCEALED.findall(source),
    )


def _expand(source: str) -> str:
    """Outer loops go first, so that an inner one can range over an outer one's value."""
    parts, position, opened = [], 0, []
    for tag in _LOOP.finditer(source):
        if tag["names"]:
            opened.append(tag)
            continue
        loop = opened.pop()
        if not opened:
            parts += [source[position : loop.start()], _repeat(loop, source[loop.end() : tag.start()])]
            position = tag.end()
    return "".join(parts) + source[position:]


def _repeat(loop: re.Match[str], body: str) -> str:
    if loop["list"]:
        rows = _LISTS[loop["list"].split()[0]]
        if span := re.search(r" (\d+):(\d+)$", loop["list"]):
            rows = rows[int(span[1]) : int(span[2])]
    elif not loop["words"]:
        body, lines = body.rsplit("<rows>", 1)
        rows = lines.strip().splitlines()
    elif span := re.fullmatch(r"(\d+)\.\.(\d+)", loop["words"]):
        rows = [str(number) for number in range(int(span[1]), int(span[2]) + 1)]
    else:
        rows = loop["words"].split(", ")

    copies = []
    for number, row in enumerate(rows, 1):
        values = {}
        for name, value in zip(loop["names"].split(), map(str.strip, row.split("|")), strict=True):
            slug = "-".join(re.findall(r"\w+", value.lower())[:5])
            values |= {name: value, f"{name}_slug": slug, f"{name}_n": str(number)}
        copies.append(_expand(Template(body).safe_substitute(values)))
    return "".join(copies)


def _read_lists() -> dict[str, list[str]]:
    """Blank lines separate the lists, and each list's first line is its name."""
    sections = (_HERE / "lists.txt").read_text(encoding="utf-8").strip().split("\n\n")
    return {name: rows for name, *rows in map(str.splitlines, sections)}


_LISTS = _read_lists()
