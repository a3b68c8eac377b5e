"""Permalinks, admonitions, API signatures and misnested lists."""

import re
from itertools import islice

from turbohtml import Element, Text

from safefetch.extraction.html.anchors import anchor_names
from safefetch.extraction.html.elements import HEADINGS, outermost
from safefetch.text.marking import ADMONITION_KINDS
from safefetch.text.neutralise import neutralise

_TITLED = "h1, h2, h3, h4, h5, h6, dt, caption, figcaption, summary"
_PERMALINK_CLASS = re.compile(r"anchor|header-?link|permalink|hash-?link|heading-link", re.IGNORECASE)
_PERMALINK_SIGNS = "#¶§🔗⚓◆∞ \t\n\xa0\ufe0f\ufe0e"
_PERMALINK_LABEL = re.compile(r"perma(?:nent )?link|(?:direct |copy )?link to|anchor|section titled", re.I)
_HEADING_TOOLS = (
    ":is(h1, h2, h3, h4, h5, h6) > button:is([id*=copy i], [class*=copy i]),"
    " .mw-editsection, a:has(> .viewcode-link), a.src.rightside, .rightside > a.src"
)

_ADMONITIONS = (
    ":is(div, aside, section):is(.admonition, .admonitionblock, .theme-admonition, .markdown-alert, .callout,"
    " .custom-block, .notecard, .starlight-aside, .alert, .note, .warning, .tip, [role=note]:not(.footnote)),"
    " dl.section:is(.note, .warning, .attention, .remark)"
)
_ADMONITION_TITLE = re.compile(r"title|heading|label", re.IGNORECASE)
_ADMONITION_KIND = re.compile(rf"(?<![a-z])({'|'.join(ADMONITION_KINDS)})(?![a-z])")
_LONG_ADMONITION = 5000

_SIGNATURES = (
    "dt.sig, dt:has(> .descname)",  # Sphinx
    ".code-header",  # rustdoc
    ".member-signature, .type-signature",  # Javadoc
    ".memproto",  # Doxygen
)


def simplify_prose(root: Element) -> None:
    root.remove(_HEADING_TOOLS)
    for link in root.select("a[href*='#']"):
        _drop_if_permalink(link)
    for signature in outermost(root, ", ".join(_SIGNATURES)):
        _write_as_code(signature)
    for admonition in outermost(root, _ADMONITIONS):
        _write_as_quote(admonition)
    for nested in root.select(":is(ul, ol) > li ~ :is(ul, ol)"):
        # Browsers indent a list that stands straight in a list, as if it were in the item before it.
        before = next((node for node in nested.previous_siblings if type(node) is Element), None)
        if before is not None and before.tag == "li":
            before.append(nested)


def _drop_if_permalink(link: Element) -> None:
    in_page = (link.attr("href") or "").startswith("#")
    named_so = in_page and _PERMALINK_CLASS.search(link.attr("class") or "")
    title = link.closest(_TITLED) or (_heading_before(link) if named_so else None)
    if title is None and not named_so:
        return
    text = neutralise(link.text).strip(_PERMALINK_SIGNS)
    if not text or (named_so and title and _PERMALINK_LABEL.match(text) and _has_neighbour(link)):
        # It may carry the section's id, so it stays, empty, at the start of its heading.
        link.clear()
        del link.attrs["href"]
        if title and anchor_names(link):
            title.insert(0, link)
    elif in_page and link.parent == title and not _has_neighbour(link):
        del link.attrs["href"]  # a heading that links to itself


def _has_neighbour(link: Element) -> bool:
    return any(
        node.text.strip() for node in (*islice(link.previous_siblings, 2), *islice(link.next_siblings, 2))
    )


def _heading_before(link: Element) -> Element | None:
    for node in islice(link.previous_siblings, 2):
        if type(node) is Element and node.tag in HEADINGS:
            return node
    return None


def _write_as_code(signature: Element) -> None:
    """One code span, in place of a patchwork of emphasis, code and links."""
    for part in signature.select("br, div, td"):
        part.insert_before(Text(" "))
    code = Element("code", None, [Text(signature.text)])
    signature.clear()
    signature.append(code)


def _write_as_quote(admonition: Element) -> None:
    text = admonition.text.strip()
    # These class names are common words, which also style whole columns.
    if not text or len(text) > _LONG_ADMONITION or admonition.select_one("h1, h2"):
        return
    title = next(filter(_is_title, islice(admonition.iter_elements(), 8)), None)
    kind = _ADMONITION_KIND.search((admonition.attr("class") or "").lower())
    if title is not None:
        title.wrap_children(Element("strong"))
    elif kind and kind[1] not in text[:30].lower():
        admonition.attrs["data-kind"] = kind[1]
    admonition.tag = "blockquote"


def _is_title(element: Element) -> bool:
    return bool(_ADMONITION_TITLE.search(element.attr("class") or "")) and 0 < len(element.text.strip()) < 200
