"""Writes out what an MDX component shows from its attributes, such as a tab's title or a parameter's type.

The component stays an element around its content, and only inline HTML is added inside it. So whatever
conceals the component conceals what is added too.
"""

import re
from collections.abc import Iterator
from html import escape, unescape

from markdown_it.token import Token

from safefetch.extraction.loops import checked
from safefetch.text.marking import ADMONITION_KINDS
from safefetch.text.neutralise import one_line

ATTRIBUTES = r"""(?:\s(?:[^<>"'{]++|"[^"]{0,500}+"|'[^']{0,500}+'|\{[^<>]{0,500}?\}(?=[\s/>])){0,60}+)?"""
"""What follows the name in a tag. It is bounded, because a tag that never closes is read from each `<`."""

_TAG = re.compile(rf"<!--.*?(?:-->|\Z)|<(/?)([A-Za-z][\w.-]*+)({ATTRIBUTES})/?>", re.DOTALL)
_ATTRIBUTE = re.compile(
    r"""([\w-]++)(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'|\{(.*?)\}(?=[\s/]|\Z)|([^\s/]+)))?""", re.DOTALL
)
_FIELD = re.compile(r"\w*(?:Field|Param|Parameter|Property|Prop)")
_TITLED = re.compile(
    r"\w*(?:Tab|TabItem|TabPanel|Accordion|AccordionItem|Step|Card|Expandable|Collapsible|Callout|Aside"
    r"|Admonition|Update|Frame)"
)
_NOTES = frozenset((*map(str.title, ADMONITION_KINDS), "Info"))
_NAMES = ("name", "path", "query", "body", "header", "param")
_TAB_ITEMS = re.compile(r"\bitems=\{\[([^\[\]{}]*+)\]")
_QUOTED = re.compile(r"""(["'])(.{0,100}?)\1""")
_FENCE_TITLE = re.compile(r"""\s(?:(?:title|filename)=["']([^"']{1,100})["']|\[([^\[\]]{1,100})\])""")
_BARE_LABEL = re.compile(r"\s*+\S++((?: [\w.+#/-]++(?!=)){1,4})")
_FILE_NAME = re.compile(r"[\w./@-]{0,40}\.[a-z0-9]{1,6}")
_LONGEST_VALUE = 100
_NEW_PARAGRAPH = "<br><br>"


def spell_components(tokens: list[Token]) -> list[Token]:
    """The tokens, with labels inside their components and above their code blocks."""
    speller, spelled = _Speller(), []
    for block in checked(tokens):
        speller.in_code_group = block.meta.get("in_code_group", speller.in_code_group)
        for token in checked(block.children or [block]):
            if token.type in ("html_block", "html_inline"):
                token.content = speller.spelled(token.content)
        if block.type == "fence" and (label := _fence_label(block.info, speller.in_code_group)):
            spelled.append(Token("html_block", "", 0, content=f"<p><b>{escape(label)}</b></p>"))
        spelled.append(block)
    return spelled


class _Speller:
    def __init__(self) -> None:
        self.in_code_group = False
        self._tab_labels: Iterator[str] = iter(())
        """What `<Tabs items={[...]}>` lists for the tabs that are still to come."""

    def spelled(self, html: str) -> str:
        parts: list[str] = []
        end = 0
        for tag in checked(_TAG.finditer(html)):
            if added := self._added((tag[2] or "").rpartition(".")[2], tag[3], closes=bool(tag[1])):
                # In HTML a tag that closes itself stays open, and would take in all that follows.
                parts += html[end : tag.end()], added, f"</{tag[2]}>" if tag[0].endswith("/>") else ""
                end = tag.end()
        return "".join([*parts, html[end:]])

    def _added(self, name: str, source: str, *, closes: bool) -> str:
        if name == "CodeGroup":
            self.in_code_group = not closes
        elif name == "Tabs":
            items = _TAB_ITEMS.search(source)
            self._tab_labels = (label[2] for label in _QUOTED.finditer(items[1] if items else ""))
        elif name == "Badge" and not closes:
            return _attributes(source).get("text", "")
        elif name[:1].isupper() and (name in _NOTES or _FIELD.fullmatch(name) or _TITLED.fullmatch(name)):
            if closes:
                return _NEW_PARAGRAPH
            attributes = _attributes(source)
            if name == "Tab" and (label := next(self._tab_labels, "")):
                attributes.setdefault("label", escape(one_line(label, _LONGEST_VALUE)))
            return _NEW_PARAGRAPH + _heading(name, attributes)
        return ""


def _fence_label(info: str, in_code_group: bool) -> str:
    """A group shows each block's label as a tab. Elsewhere it may not be shown, so it must name a file."""
    found = _FENCE_TITLE.search(info) or (_BARE_LABEL.match(info) if in_code_group else None)
    label = found[found.lastindex or 0] if found else ""
    return one_line(label, _LONGEST_VALUE) if in_code_group or _FILE_NAME.fullmatch(label) else ""


def _attributes(source: str) -> dict[str, str]:
    """Each value is bounded and escaped. One that is not given is "true", as in JSX."""
    values = {}
    for found in _ATTRIBUTE.finditer(source):
        value = found[found.lastindex] if found.lastindex and found.lastindex > 1 else "true"
        values[found[1]] = escape(one_line(unescape(value), _LONGEST_VALUE))
    return values


def _heading(name: str, attributes: dict[str, str]) -> str:
    if _FIELD.fullmatch(name):
        heading = _field(attributes)
    else:
        kind = attributes.get("type", "").title()
        title = _first(attributes, "title", "label", "caption") or (
            attributes.get("value") if "Tab" in name else ""
        )
        title = title or (name if name in _NOTES else kind if kind in _NOTES else "")
        heading = f"<b>{title}</b>" if title else ""
        if heading and "href" in attributes and not attributes["href"].endswith("…"):
            heading = f'<a href="{attributes["href"]}">{heading}</a>'
    return heading + _NEW_PARAGRAPH if heading else ""


def _field(attributes: dict[str, str]) -> str:
    facts = [f"<code>{attributes['type']}</code>"] if attributes.get("type") else []
    facts += [flag for flag in ("required", "optional", "deprecated") if attributes.get(flag) == "true"]
    facts += [f"default: <code>{attributes['default']}</code>"] if attributes.get("default") else []
    name = _first(attributes, *_NAMES)
    return (f"<b><code>{name}</code></b>" if name else "") + (f" ({', '.join(facts)})" if facts else "")


def _first(attributes: dict[str, str], *names: str) -> str:
    return next(filter(None, map(attributes.get, names)), "")
