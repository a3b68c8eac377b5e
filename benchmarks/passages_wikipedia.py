"""Lays out the articles of a Wikipedia dump as pages, for the questions of passages.py.

This is a rough stand-in for MediaWiki. It keeps what makes an article hard to search: the infobox, the links,
the footnote marks, the tables and the list of references. Most other templates are dropped.
"""

import bz2
import re
from functools import cache
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

_REFERENCE = re.compile(r"<ref\b[^>]*?(?:/>|>(.*?)</ref>)", re.DOTALL)
_TEMPLATE = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*)\}\}", re.DOTALL)
_LINK = re.compile(r"\[\[((?:(?!\[\[|\]\]).)*)\]\]([a-z]*)", re.DOTALL)
_TABLE = re.compile(r"^\{\|.*?^\|\}", re.DOTALL | re.MULTILINE)
_MONTHS = "January February March April May June July August September October November December"
_SHOWS_ITS_ARGUMENTS = re.compile("nowrap|lang.*|small|nihongo|.*list|ubl|flag.*|quote|as of|sortname|nts")


@cache
def articles(dump: Path) -> dict[str, str]:
    with bz2.open(dump) as file:
        pages = ElementTree.parse(file).iterfind("{*}page")
        return {page.findtext("{*}title", ""): page.findtext(".//{*}text", "") for page in pages}


def article_html(title: str, source: str) -> str:
    notes: list[str] = []

    def footnote(reference: re.Match[str]) -> str:
        notes.extend(filter(None, [reference[1]]))
        return f'<sup class="reference"><a href="#cite_note-{len(notes)}">&#91;{len(notes)}&#93;</a></sup>'

    text = _REFERENCE.sub(footnote, re.sub(r"(?s)<!--.*?-->", "", source))
    items = (f'<li id="cite_note-{n}">{" ".join(note.split())}</li>' for n, note in enumerate(notes, 1))
    text += f'\n== References ==\n<ol class="references">{"".join(items)}</ol>'
    for pattern, expand in ((_LINK, _link), (_TEMPLATE, _template), (_TABLE, _table)):
        while pattern.search(text):
            text = pattern.sub(expand, text)
    text = re.sub(r"\[(https?://[^\s\]]+) ([^\]]+)\]", r'<a href="\1">\2</a>', text)
    text = re.sub(r"''(.+?)''", r"<i>\1</i>", re.sub(r"'''(.+?)'''", r"<b>\1</b>", text))
    body = "".join(map(_line, text.split("\n"))).replace("</ul><ul>", "")
    return f"<!doctype html><title>{title} - Wikipedia</title><main><h1>{title}</h1>{body}</main>"


def _anchor(target: str, text: str) -> str:
    return f'<a href="/wiki/{quote(target.strip().replace(" ", "_"), safe="(),:")}">{text}</a>'


def _link(link: re.Match[str]) -> str:
    parts = link[1].split("|")
    if re.match("(?i)file:|image:", parts[0]):
        return f"<figure><figcaption>{parts[-1]}</figcaption></figure>" if "thumb" in parts else ""
    return "" if parts[0].startswith("Category:") else _anchor(parts[0], parts[-1] + link[2])


def _template(template: re.Match[str]) -> str:
    name, *arguments = (" ".join(part.split()) for part in template[1].split("|"))
    name = name.lower()
    fields = {found[1]: found[2] for each in arguments if (found := re.match(r"([\w -]+?) ?= ?(.*)", each))}
    plain = [each for each in arguments if not re.match(r"[\w -]+=", each)]
    if name.startswith("infobox") or name.endswith("box"):
        rows = (
            f"<tr><th>{key.replace('_', ' ').capitalize()}</th><td>{value}</td></tr>"
            for key, value in fields.items()
            if value and not re.search("image|alt|size|width|map|signature", key)
        )
        return f'\n<table class="infobox">{"".join(rows)}</table>\n'
    if name.startswith("cit"):
        title = fields.get("title", "")
        title = f'<a href="{fields["url"]}">"{title}"</a>' if fields.get("url") else title
        after = (fields.get(key) for key in ("journal", "work", "publisher", "date", "year", "accessdate"))
        return ". ".join(filter(None, (fields.get("last"), fields.get("author"), title, *after)))
    if "date" in name and len(plain) > 2 and "".join(plain[:3]).isdigit():
        return f"{_MONTHS.split()[int(plain[1]) - 1]} {int(plain[2])}, {plain[0]}"
    if name in ("main", "see also", "further"):
        return f"{name.capitalize()}: {', '.join(_anchor(each, each) for each in plain)}"
    if name == "convert":
        return " ".join(plain[:2])
    return " ".join(plain) if _SHOWS_ITS_ARGUMENTS.fullmatch(name) else ""


def _table(table: re.Match[str]) -> str:
    html = "<table><tr>"
    for line in table[0].split("\n")[1:-1]:
        if line.startswith("|-"):
            html += "<tr>"
        elif line.startswith("|+"):
            html += f"<caption>{line[2:].rpartition('|')[2]}</caption>"
        elif line.startswith(("|", "!")):
            for cell in re.split(r"\|\||!!", line[1:]):
                attributes, _, text = cell.rpartition("|")
                spans = " ".join(re.findall(r'(?:row|col)span="?\d+"?', attributes))
                html += f"<{'th' if line[0] == '!' else 'td'} {spans}>{text}"
        else:
            html += f" {line}"
    return f"{html}</table>"


def _line(line: str) -> str:
    if heading := re.fullmatch(r"(={2,6})(.+?)=+\s*", line):
        return f"<h{len(heading[1])}>{heading[2]}</h{len(heading[1])}>"
    if line.startswith(("*", "#")):
        return f"<ul><li>{line.lstrip('*#:')}</li></ul>"
    return line if line.startswith(("<table", "<ol", "<figure")) else f"<p>{line.lstrip(':;')}</p>"
