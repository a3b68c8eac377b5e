"""RSS, Atom and sitemaps, from their parsed XML."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from html import escape
from urllib.parse import urljoin
from xml.etree.ElementTree import Element

import turbohtml

from safefetch.extraction.formats.rendered import read_rendered
from safefetch.extraction.options import Options
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Document

_DATES = ("pubDate", "published", "dc:date", "updated", "lastBuildDate", "lastmod")
_BODIES = ("content:encoded", "content", "description", "summary", "subtitle", "itunes:summary")
_MAX_URL = 2048  # A base URL is copied into every relative link, so a huge one would multiply the output.
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def read_feed(root: Element, options: Options, *, complete: bool) -> Document | None:
    """Lay out a feed or a sitemap for reading.

    Returns None if only the root element looks like a feed's, or if the XML breaks off before the first
    entry. The caller then shows the XML source, which is more useful than an empty feed.
    """
    if root.tag in ("urlset", "sitemapindex"):
        items = [_sitemap_item(entry) for entry in root if _text(entry, "loc")]
        title = "Sitemap" if root.tag == "urlset" else "Sitemap index"
        return read_rendered(f"<ul>{''.join(items)}</ul>", options, title=title) if items else None

    channel = root if root.tag == "feed" else _child(root, "channel")
    if channel is None:
        return None
    entries = [*root.findall("item"), *channel.findall("item"), *channel.findall("entry")]
    if not (entries or (complete and _text(channel, "title"))):
        return None
    base = _resolve(options.url or _link(channel), root.get("xml:base", ""))
    sections = [_section(channel, "h1", base), *(_section(entry, "h2", base) for entry in entries)]
    return read_rendered(
        "".join(sections),
        options,
        title=_text(channel, "title"),
        author=_author(channel),
        date=_day(_text(channel, *_DATES)),
        language=_text(channel, "language", "dc:language") or root.get("xml:lang"),
    )


def _sitemap_item(entry: Element) -> str:
    checkpoint()
    location = _text(entry, "loc")
    return f"<li>{_anchor(location, escape(location))} {escape(_text(entry, 'lastmod'))}</li>"


def _section(entry: Element, heading: str, base: str) -> str:
    """A channel or one of its entries: a linked heading, a byline, the text and any attachments."""
    checkpoint()
    base = _resolve(base, entry.get("xml:base", ""))
    link = _link(entry) and _resolve(base, _link(entry))
    title = _markup(_child(entry, "title"), base, html_by_default=False) or escape(link or "Untitled")
    byline = " · ".join(filter(None, (_text(entry, *_DATES), _author(entry))))
    body = _markup(_child(entry, *_BODIES), link or base, html_by_default=True)
    files = [child.get("url", "") for child in entry if child.tag == "enclosure"]
    files += [child.get("href", "") for child in entry if child.get("rel") == "enclosure"]
    attachments = "".join(f"<p>{_anchor(_resolve(base, file), 'Attachment')}</p>" for file in files if file)
    return (
        f"<{heading}>{_anchor(link, title)}</{heading}><p>{escape(byline)}</p><div>{body}</div>{attachments}"
    )


def _markup(element: Element | None, base: str, *, html_by_default: bool) -> str:
    """A text construct (RFC 4287, 3.1) as HTML. Tags are balanced, so none can swallow the next entry."""
    if element is None:
        return ""
    kind = element.get("type", "html" if html_by_default else "text")
    if "html" not in kind:
        return escape("".join(element.itertext()))
    fragment = turbohtml.parse_fragment(_inner_source(element), positions=False)
    fragment.remove("base, plaintext")
    fragment.rewrite_links(lambda url: _resolve(base, url))
    return fragment.inner_html


def _inner_source(element: Element) -> str:
    """Escaped HTML as it stands, or child elements written out as HTML."""
    if not len(element):
        return element.text or ""
    parts = []
    stack: list[Element | str] = [*reversed(element), escape(element.text or "")]
    while stack:
        checkpoint()
        node = stack.pop()
        if isinstance(node, str):
            parts.append(node)
            continue
        tag = node.tag.rpartition(":")[2]
        attributes = "".join(f' {name}="{escape(value)}"' for name, value in node.items())
        text = node.text or ""
        parts.append(f"<{tag}{attributes}>{text if tag == 'style' else escape(text)}")
        stack += [escape(node.tail or ""), "" if tag == "br" else f"</{tag}>", *reversed(node)]
    return "".join(parts)


def _child(parent: Element, *names: str) -> Element | None:
    """The child with the first of `names` that has any content."""
    children = {child.tag: child for child in reversed(parent) if len(child) or (child.text or "").strip()}
    return next((children[name] for name in names if name in children), None)


def _text(parent: Element, *names: str) -> str:
    child = _child(parent, *names)
    return "" if child is None else "".join(child.itertext()).strip()


def _author(entry: Element) -> str:
    author = _child(entry, "author")
    name = "" if author is None else _text(author, "name")
    return name or _text(entry, "dc:creator", "author", "itunes:author")


def _link(entry: Element) -> str:
    for child in entry:
        if child.tag == "link" and child.get("href") and child.get("rel", "alternate") == "alternate":
            return child.get("href", "")
    guid = _text(entry, "guid")
    return _text(entry, "link") or (guid if guid.startswith(("https://", "http://")) else "")


def _anchor(url: str, html: str) -> str:
    return f'<a href="{escape(url)}">{html}</a>' if url else html


def _resolve(base: str, url: str) -> str:
    """Make `url` absolute. It is not checked here, because the Markdown writer checks every link later."""
    checkpoint()
    try:
        resolved = urljoin(base, url.strip())
    except ValueError:
        return ""
    return resolved if len(resolved) <= _MAX_URL else ""


def _day(stamp: str) -> str | None:
    if iso := _ISO_DAY.match(stamp):
        return iso[0]
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(stamp).date().isoformat()
    return None
