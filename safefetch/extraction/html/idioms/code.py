"""Code blocks as highlighters mark them up: back to the code itself, and its language."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from turbohtml import Element, Node, Text

from safefetch.extraction.html.elements import BLOCKS, UNWRITTEN, outermost
from safefetch.extraction.html.idioms.languages import Languages
from safefetch.text.neutralise import neutralise

_PREFORMATTED = "pre, listing, xmp, plaintext, textarea"
_BUILT_FROM_LINES = (
    "div.fragment:has(> div.line)",  # Doxygen
    "div.syntaxhighlighter",
    "table:has(> tbody > tr > td.blob-code)",  # GitHub, gists
    "div.crayon-pre, div.urvanov-syntax-highlighter-pre",
    "div.CodeMirror-code, div.cm-content",
)
_CODE_BLOCKS = ", ".join((_PREFORMATTED, *_BUILT_FROM_LINES))
_KEEPS_WHITE_SPACE = re.compile(r"white-space\s*:\s*(?:pre(?!-line)|break-spaces)", re.IGNORECASE)
_CODE_CLASS = re.compile(r"\b(?:language-|hljs\b|whitespace-pre|block\b)")

_SHORT = 40
_GUTTER = re.compile(
    r"line[-_]?(?:n[or]|num)|gutter|(?:blob|crayon|highlighter)-num|ln-num|select-none|user-select\s*:\s*none"
    r"|(?<![\w-])(?:lnt?|gl)(?![\w-])",
    re.IGNORECASE,
)
_LINE_NUMBERS = re.compile(r"\s*+[0-9][\s0-9]*+[.:|]?\s*+")
_CONTROL = re.compile(r"(?<![a-z])(?:copy|clipboard|toolbar)", re.IGNORECASE)
_LINE = re.compile(r"(?<![\w-])(?:line|(?:code|token|ec|cm)[-_]+line|cl)(?![\w-])")
_CAPTION_WORDS = re.compile(r"copy|copied|code|to clipboard|\W", re.IGNORECASE)
_MAY_NEED_A_WALK = (
    "br, div, p, li, tr, button, svg, [class*=line i], [class*=copy i], [class*=ln], [class*=select],"
    " [style*=select], [aria-hidden], .gl, .gutter, pre > a"
)


def simplify_code(root: Element) -> None:
    for code in root.select("code"):
        if _stands_as_block(code):
            code.tag = "pre"
    blocks = outermost(root, _CODE_BLOCKS)
    languages = Languages()
    for block in blocks:
        language = languages.of(block)
        code_text = _without_blank_ends(neutralise(_code_in(block)).replace("\xa0", " "))
        block.tag = "pre"
        block.text = code_text
        block.attrs["data-language"] = language
    done = {root}
    for block in blocks:
        _drop_surroundings(block, done)


def _without_blank_ends(code: str) -> str:
    first, last = len(code) - len(code.lstrip()), len(code.rstrip())
    end = code.find("\n", last)
    return code[code.rfind("\n", 0, first) + 1 : end if end >= 0 else None] if last else ""


def _stands_as_block(code: Element) -> bool:
    """A `<code>` of several lines that no `<pre>` encloses."""
    if len(code) == 1 and type(only := code[0]) is Text and "\n" not in only.data:
        return False
    styled = _KEEPS_WHITE_SPACE.search(code.attr("style") or "") or _CODE_CLASS.search(
        code.attr("class") or ""
    )
    if not (styled and "\n" in code.text.strip()) and not code.select_one("br, div"):
        return False
    # An unclosed <code> swallows the prose after it.
    return not code.closest("pre, td, th, dt, h1, h2, h3, h4, h5, h6") and not code.select_one("pre, h2, h3")


def _code_in(block: Element) -> str:
    if not block.select_one(_MAY_NEED_A_WALK):
        return block.text
    parts: list[str] = []
    border = False  # a line element has ended, and no line break has been written for it
    # Each open element, its children still to come, and how many parts there were before it.
    stack: list[tuple[Element, Iterator[Node], int]] = [(block, iter(block), 0)]
    while stack:
        element, children, start = stack[-1]
        for node in children:
            if type(node) is Text and node.data and not _is_source_layout(node.data, element, block):
                parts.append(f"\n{node.data}" if border and node.data[0] != "\n" else node.data)
                border = False
            elif type(node) is Element and not _is_furniture(node):
                if node.tag == "br" or (_is_line(node) and (border or (parts and parts[-1][-1] != "\n"))):
                    parts.append("\n")
                    border = False
                stack.append((node, iter(node), len(parts)))
                break
        else:
            stack.pop()
            if parts and _is_line(element):
                border = border or len(parts) == start or parts[-1][-1] != "\n"
    return "".join(parts)


def _is_source_layout(text: str, parent: Element, block: Element) -> bool:
    """White space between the rows or lines of a block, which a browser doesn't draw."""
    between_lines = parent.tag in ("table", "tbody", "tr", "ol") or (
        block.tag == "div" and parent.tag in ("div", "td") and "\n" in text
    )
    return between_lines and text.isspace()


def _is_line(element: Element) -> bool:
    if element.tag == "span":
        return _LINE.search(element.attr("class") or "") is not None
    return element.tag in BLOCKS and element.tag not in ("td", "th")


def _is_furniture(element: Element) -> bool:
    if element.tag in UNWRITTEN or element.tag in ("button", "svg"):
        return True
    if _CONTROL.search(element.attr("class") or "") and len(element.text) < _SHORT:
        return not _CAPTION_WORDS.sub("", element.text)
    if element.previous_sibling is None and type(after := element.next_sibling) is Element:
        if element.tag in ("a", "div") and after.matches("pre > code"):  # a "Run" link, a label
            return len(element.text) < _SHORT
        if element.tag in ("span", "td") and after.tag in ("div", "td") and element.text.strip().isdecimal():
            return True  # a number in a box of its own, before its line
    return element.tag != "code" and _is_gutter(element)


def _is_gutter(element: Element) -> bool:
    """It must both look like one and hold only numbers: `line-numbers` also marks the code itself."""
    looks = f"{element.attr('class')} {element.attr('style')}"
    if not _GUTTER.search(looks) and element.attr("aria-hidden") != "true":
        return False
    return not _LINE.search(looks) and _LINE_NUMBERS.fullmatch(element.text) is not None


def _drop_surroundings(block: Element, done: set[Element]) -> None:
    """Take away the gutter, copy button and language label that stand beside a block or its wrappers."""
    language = block.attr("data-language") or ""
    for wrapper in (block, *islice(block.ancestors, 3)):
        if not isinstance(wrapper, Element) or wrapper in done or wrapper.tag in ("section", "article", "li"):
            return
        done.add(wrapper)
        beside = [*islice(wrapper.previous_siblings, 4), *islice(wrapper.next_siblings, 4)]
        for sibling in beside:
            if type(sibling) is Element and _is_accessory(sibling, language):
                sibling.extract()


def _is_accessory(element: Element, language: str) -> bool:
    if element.tag not in ("div", "span", "button", "td", "ul", "a", "clipboard-copy"):
        return False
    if element.tag == "td" or _is_gutter(element):
        numbers = " ".join(element.strings).split()
        return _counts_up(numbers) and (len(numbers) > 1 or _is_gutter(element))
    text = element.text.strip()
    if not 0 < len(text) < _SHORT or element.select_one("pre, img, h1, h2, h3, h4"):
        return False
    rest = _CAPTION_WORDS.sub("", text).lower()
    return any(map(str.isalpha, text)) and rest in ("", _CAPTION_WORDS.sub("", language))


def _counts_up(numbers: list[str]) -> bool:
    return all(number.isdecimal() and len(number) < 9 for number in numbers) and all(
        int(before) + 1 == int(after) for before, after in pairwise(numbers)
    )
