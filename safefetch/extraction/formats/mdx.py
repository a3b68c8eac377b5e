"""Writes out what an MDX component shows from its attributes, such as a tab's title or a parameter's type.

The component stays an element around its content, and only inline HTML is added inside it. So whatever
conceals the component conceals what is added too.
"""

import re
from html import escape, unescape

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
_LONGEST_VALUE = 100
_NEW_PARAGRAPH = "<br><br>"


def spell_components(html: str) -> str:
    parts: list[str] = []
    end = 0
    for tag in checked(_TAG.finditer(html)):
        closes, name = tag[1], (tag[2] or "").rpartition(".")[2]
        if name == "Badge" and not closes:
            added = _attributes(tag[3]).get("text", "")
        elif name[:1].isupper() and (name in _NOTES or _FIELD.fullmatch(name) or _TITLED.fullmatch(name)):
            added = _NEW_PARAGRAPH + ("" if closes else _heading(name, _attributes(tag[3])))
        else:
            continue
        # In HTML a tag that closes itself stays open, and would take in all that follows.
        parts += html[end : tag.end()], added, f"</{tag[2]}>" if tag[0].endswith("/>") else ""
        end = tag.end()
    return "".join([*parts, html[end:]])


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
