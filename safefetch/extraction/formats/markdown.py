"""Markdown that a server sent.

It is rendered to HTML and then read like any page, never passed on as it came. Comments, link titles, unused
link definitions and inline HTML can all carry instructions that a human reader is not shown.
"""

import re
from collections import Counter
from functools import cache
from html import escape
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from safefetch.errors import FetchError
from safefetch.extraction.charsets import decode
from safefetch.extraction.formats.mdx import spell_components
from safefetch.extraction.formats.mdx_syntax import add_mdx_rules, line_at
from safefetch.extraction.formats.rendered import FIELD_LENGTH, read_rendered
from safefetch.extraction.options import Options
from safefetch.text.cancellation import add_checkpoints
from safefetch.text.document import Document, revised
from safefetch.text.neutralise import one_line
from safefetch.text.structure import BlockKind

MAX_NESTING = 40

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=(?:#.*\n)*+[\w-]+ *[:=])((?:.*\n)*?)\1[ \t]*(?:\n|\Z)")
_FRONT_FIELD = re.compile(r"^(title|author|date|lang)(?:uage)? *[:=] *+([^|>\[{\n].*)", re.M | re.I)
_CLOSING_TAG = re.compile(r"</([\w.-]+)")
_BARE_TAG = re.compile(r"<(?!(?:br|wbr|hr|p|li|td|th|tr|dd|dt)>)([\w.-]+)>", re.I)
_LINES_BEFORE_TITLE = 20
_CUSTOM_ID = re.compile(r"\{#([\w.:-]+)\}\Z")
_NOT_IN_SLUG = re.compile(r"[^\w -]")
_MATHS = re.compile(r"\$\$((?:[^$`<]|<\s)++)\$\$|\$(?!\s)((?:[^$`<\n]|< )++)(?<!\s)\$(?!\d)")


def read_markdown(body: bytes, options: Options) -> Document:
    text, warnings = decode(body, options.content_type)
    most = options.limits.characters
    if len(text) > most:
        raise FetchError(
            "too_large", f"The Markdown has more than {most:,} characters.", "Use the `raw` mode."
        )
    fields, text = _split_front_matter(text.replace("\r\n", "\n"))
    parser = _parser()
    env: dict[str, dict[str, object]] = {"references": {}}
    tokens = parser.parse(text, env)
    if any(token.level >= MAX_NESTING - 1 for token in tokens):  # the parser would skip what is deeper
        raise FetchError("too_large", f"The Markdown is nested more than {MAX_NESTING} deep.")

    inline = [child for token in tokens for child in token.children or ()]
    _keep_placeholders(inline, text)
    _name_headings(tokens)
    tokens = spell_components(tokens)
    unused = env["references"].keys() - {token.meta.get("label") for token in inline}
    # An unused definition, such as `[//]: # (text)`, is how Markdown writes a comment. Each one becomes an
    # HTML comment, so that it is counted as hidden text.
    html = "<!-- definition -->" * len(unused) + parser.renderer.render(tokens, parser.options, env)
    document = read_rendered(
        html, options, author=fields.get("author"), date=fields.get("date"), language=fields.get("lang")
    )
    title = one_line(fields.get("title") or _first_heading(document), FIELD_LENGTH) or None
    return revised(document, title=title, warnings=(*warnings, *document.warnings))


def _first_heading(document: Document) -> str:
    """The heading to use as a title. It comes from the extracted text, since the source may hide one."""
    structure = document.structure
    heading = structure.block_at(structure.section_starts[0]) if structure.section_starts else None
    if not heading or structure.last_block(BlockKind.CODE, 0, heading.start):
        return ""
    is_near_top = (
        document.syntax == "html" or document.markdown.count("\n", 0, heading.start) <= _LINES_BEFORE_TITLE
    )
    return structure.text(heading.start, heading.end) if is_near_top else ""


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Split off the front matter. Site generators do not show it, so it is used only for metadata."""
    matter = _FRONT_MATTER.match(text)
    if not matter:
        return {}, text
    fields = {name.lower(): value.strip().strip("\"'") for name, value in _FRONT_FIELD.findall(matter[2])}
    return fields, text[matter.end() :]


@cache
def _parser() -> MarkdownIt:
    extensions = {"tasklists": True, "alerts": True, "store_labels": True}
    parser = _EveryLink("js-default", {"html": True, "maxNesting": MAX_NESTING, **extensions})
    add_checkpoints(parser)
    parser.inline.ruler.before("escape", "maths", _maths)
    parser.block.ruler.before("reference", "footnote", _footnote)
    add_mdx_rules(parser)
    return parser


class _EveryLink(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Accept every link, since markdown-it would leave a refused one in the output as plain text.

        The Markdown writer drops unsafe targets later.
        """
        return True


def _footnote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`[^1]: Ibid.` is text, though it has the form of a link definition."""
    return line_at(state, start).startswith("[^") and paragraph(state, start, end, silent)


def _maths(state: StateInline, silent: bool) -> bool:
    """TeX between dollar signs, in which `\\`, `_` and `*` are not Markdown."""
    match = _MATHS.match(state.src, state.pos, state.posMax)
    if not match or "](" in match[0]:  # A link between the dollar signs suggests two prices, not TeX.
        return False
    if not silent:
        tex = f"\\[{match[1]}\\]" if match[1] else f"\\({match[2]}\\)"
        state.push("html_inline", "", 0).content = f'<span class="math">{escape(tex)}</span>'
    state.pos = match.end()
    return True


def _keep_placeholders(inline: list[Token], text: str) -> None:
    """Keep a bare tag that is never closed as text: `List<T>`, `<your-key>` or "the <script> tag"."""
    closed = set(_CLOSING_TAG.findall(text.lower()))
    for token in inline:
        tag = _BARE_TAG.fullmatch(token.content) if token.type == "html_inline" else None
        if tag and tag[1].lower() not in closed:
            token.type = "text"


def _name_headings(tokens: list[Token]) -> None:
    """Give each heading its `{#id}`, or else the id that GitHub would."""
    seen: Counter[str] = Counter()
    for heading, content in pairwise(tokens):
        if heading.type != "heading_open" or not content.children:
            continue
        last = content.children[-1]
        if last.type == "text" and (custom := _CUSTOM_ID.search(last.content)):
            last.content = last.content[: custom.start()]
            heading.attrSet("id", custom[1])
            continue
        words = "".join(child.content for child in content.children if child.type in ("text", "code_inline"))
        slug = _NOT_IN_SLUG.sub("", words.lower()).replace(" ", "-")
        heading.attrSet("id", f"{slug}-{seen[slug]}" if seen[slug] else slug)
        seen[slug] += 1
