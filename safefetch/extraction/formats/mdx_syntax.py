"""Parser rules for what site generators add to Markdown: components, `:::` containers and JSX comments."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from safefetch.extraction.formats.mdx import ATTRIBUTES

_COMPONENT = re.compile(rf"</?[A-Z][a-z][\w.]*+{ATTRIBUTES}/?>")
_OPEN_COMPONENT = re.compile(r"<[A-Z][a-z][\w.]*+(?:\s[^<>]*+)?")
_MOST_TAG_LINES = 16
_CONTAINER = re.compile(r":{3,}+ *+(?:([A-Za-z][\w.-]*+) *+(.*))?")
_COMMENT = re.compile(r"\{/\*(?:(?!\{/\*|\*/\}).)*+\*/\}", re.DOTALL)


def add_mdx_rules(parser: MarkdownIt) -> None:
    parser.block.ruler.before("html_block", "component", _component, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.before("html_block", "container", _container, {"alt": ["paragraph", "blockquote"]})
    parser.inline.ruler.before("html_inline", "jsx", _inline_jsx)


def line_at(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _component(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """An MDX line such as `<Tabs>`. As an HTML block it would swallow the code fence on the next line."""
    line, after = line_at(state, start), start + 1
    if _OPEN_COMPONENT.fullmatch(line):  # Its attributes go on over the next lines.
        while after < min(end, start + _MOST_TAG_LINES) and not state.isEmpty(after) and line[-1] != ">":
            line, after = f"{line} {line_at(state, after)}", after + 1
    if not _COMPONENT.fullmatch(line):
        return False
    if silent:
        return True
    state.push("html_block", "", 0).content = line
    state.line = after
    first = state.skipEmptyLines(state.line)
    if first < end and state.sCount[first] > state.sCount[start]:  # indented as content, not as code
        outer, state.blkIndent = state.blkIndent, state.sCount[first]
        state.level += 1
        state.md.block.tokenize(state, first, end)
        state.level -= 1
        state.blkIndent = outer
    return True


def _container(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The line that opens or closes a box such as `::: warning Title`. As text it would join its content."""
    found = _CONTAINER.fullmatch(line_at(state, start))
    if found and not silent:
        kind, title = found[1], (found[2] or "").strip("[]")
        token = state.push("html_block", "", 0)
        if kind in (None, "code-group"):
            token.meta["in_code_group"] = kind is not None
        else:
            token.content = f"<p><b>{escape(f'{kind}: {title}' if title else kind)}</b></p>"
        state.line = start + 1
    return found is not None


def _inline_jsx(state: StateInline, silent: bool) -> bool:
    """`{/* A comment */}`, and tags that HTML's rule refuses, such as `<Tabs.Tab key={[1, 2]}>`."""
    comment = _COMMENT.match(state.src, state.pos, state.posMax)
    found = comment or _COMPONENT.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = f"<!--{escape(found[0])}-->" if comment else found[0]
    state.pos = found.end()
    return True
