"""Parses a page, and makes the changes that a browser would have made by the time that it is read.

We run no scripts, but three things that scripts do are predictable enough to repeat: React moves streamed
content into place, MathJax 2 draws formulas, and a page that has nothing else shows its `<noscript>`. A
frameset becomes a body of `<iframe>`s. This is the only module that changes the parsed tree. What it brings
out is then judged like any other text.
"""

import re
from itertools import islice

import turbohtml
import turbohtml.detect  # registers the whatwg-* codecs
from turbohtml import Comment, Document, Element, Text

from safefetch.extraction.charsets import charset_of
from safefetch.extraction.html.frames import shown_frames
from safefetch.extraction.html.idioms.tex import is_sparing, words_of
from safefetch.extraction.html.stand_ins import says_loading
from safefetch.extraction.loops import checked

_SEGMENT = re.compile(r"(.*)S:([0-9a-f]+)")
_SWAP = re.compile(r'\$R[CRS]\("([^"]{1,80})","([^"]{1,80})"')
_FURNITURE = "script,style,template,noscript,nav,header,footer,[hidden],svg"
_ASKS_FOR_SCRIPTS = re.compile(r"javascript|\bjs\b", re.I)
_MATHJAX_2_OUTPUT = re.compile(r"MathJax|mjx-chtml|MJXc-display")
_MOST_UNMARKED = 100
"""Many holders can share one huge neighbour, whose text is read for each."""
_SHORT = 200
"""A page with fewer characters than this has not said much yet."""


def parse_page(body: bytes | str, content_type: str = "") -> Document:
    return turbohtml.parse(
        body.removeprefix("\ufeff") if isinstance(body, str) else body,
        encoding=charset_of(content_type),
        detect_encoding=True,
        positions=False,
        scripting=True,  # Otherwise blocks spill out of a <noscript> and pass for visible text.
        allow_declarative_shadow_roots=False,  # Otherwise shadow trees are kept where we cannot read them.
    )


def loads_typesetter(tree: Document) -> bool:
    """Whether the page loads a script that turns TeX in its text into formulas."""
    loaders = "script:is([src*=mathjax i], [src*=katex i], [id*=mathjax i], [type*=mathjax i])"
    return tree.select_one(loaders) is not None


def settle(tree: Document, *, typeset: bool, strict: bool) -> Element:
    """Change the tree for the last time, and return its root."""
    if body := tree.select_one("body"):
        for script in checked(list(body.iter_elements("script"))):
            if (script.attr("type") or "").lower().startswith("math/tex"):
                _unfold_formula(script, typeset and not strict)
        if not strict:
            _reveal_streamed(body)
            _unwrap_noscript(tree, body)
    elif frameset := tree.select_one("frameset"):
        frames = (
            Element("iframe", {name: frame.attr(name) or "" for name in ("src", "name")})
            for frame in shown_frames(frameset)
        )
        frameset.replace_with(Element("body", {}, [Element("p", {}, [frame]) for frame in checked(frames)]))
    return tree.root or Element("html")


def _unfold_formula(script: Element, typeset: bool) -> None:
    """MathJax 2 draws such a script where it stands, so it becomes text there, for the cascade to judge."""
    tex = script.text.replace("% <![CDATA[", "").replace("%]]>", "")
    output = []
    for sibling in script.previous_siblings:
        if type(sibling) is Element and _MATHJAX_2_OUTPUT.search(sibling.attr("class") or ""):
            output.append(sibling)
        elif type(sibling) is Element or sibling.text.strip():
            break
    if not is_sparing(tex) or (words_of(tex) and not typeset):
        return
    for element in output:
        element.extract()
    display = "mode=display" in (script.attr("type") or "").replace(" ", "")
    source = f"\\[{tex}\\]" if display else f"\\({tex}\\)"
    script.replace_with(Element("span", {"class": "math"}, [Text(source)]))


def _reveal_streamed(body: Element) -> None:
    """Move each segment that React streamed into the place held for it, as its inline script would."""
    segments = [
        element for element in body.select('[id*="S:"]') if _SEGMENT.fullmatch(element.attr("id") or "")
    ]
    if not segments:
        return
    holders = {holder.attr("id"): holder for holder in body.select("template[id]")}
    swaps: dict[str, str] = {}
    for script in body.iter_elements("script"):
        for first, second in _SWAP.findall(script.text):
            swaps |= {first: second, second: first}
    homeless = []
    for number, segment in enumerate(checked(segments)):
        # Rows and cells arrive inside a hidden table.
        wrapper = segment.closest("table[hidden]") if segment.tag in ("tbody", "tr", "colgroup") else segment
        if wrapper is None or wrapper.attr("hidden") is None:
            continue
        name = segment.attr("id") or ""
        places = (swaps.get(name), name.replace("S:", "B:"), name.replace("S:", "P:"))
        holder = next((holders.pop(place) for place in places if place in holders), None)
        if holder is None or holder.parent is None or wrapper in holder.ancestors:
            del wrapper.attrs["hidden"]
            homeless.append(segment)
            continue
        if not _remove_placeholder(holder) and number < _MOST_UNMARKED:
            _remove_unmarked_placeholder(holder)
        holder.replace_with(*segment)
        wrapper.extract()
    if any(segment.text.strip() for segment in homeless):
        _remove_loading_notices(body)


def _remove_placeholder(holder: Element) -> bool:
    """Remove what stands between `<!--$?--><template>` and `<!--/$-->`. False if those marks are missing."""
    opener = holder.previous_sibling
    if isinstance(opener, Text):
        opener = opener.previous_sibling
    if not (isinstance(opener, Comment) and opener.data in ("$?", "$~")):
        return False
    depth = 1
    while (node := holder.next_sibling) is not None:
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
        if depth == 0:
            break
        node.extract()
    return True


def _remove_unmarked_placeholder(holder: Element) -> None:
    """A minifier takes the comments out, and then only its wording shows what the placeholder is."""
    for side in (holder.next_siblings, holder.previous_siblings):
        near = (node for node in islice(side, 3) if type(node) is not Comment and node.text.strip())
        if (beside := next(near, None)) is not None and says_loading(beside.text.strip()):
            beside.extract()


def _remove_loading_notices(body: Element) -> None:
    """For a page that has lost the marks of where its placeholders are."""
    for element in checked([body, *body.select("main, div, p, span, section, h1, h2")]):
        for node in list(element):
            # Without the dots, "Loading" may be a heading of the article.
            if (
                type(node) is Text
                and node.data.rstrip().endswith(("…", "..."))
                and says_loading(node.data.strip())
            ):
                node.extract()


def _unwrap_noscript(tree: Document, body: Element) -> None:
    """Bring out the content of a page that has next to nothing outside `<noscript>`."""
    lengths = {element: _prose_length(element) for element in body.iter_elements("noscript")}
    candidates, inside = list(filter(lengths.get, lengths)), sum(lengths.values())
    if not inside:
        return
    outside, paragraphs = _outside(body, inside)
    is_bare = outside < _SHORT and not paragraphs
    if inside > 2 * outside if is_bare else inside >= max(5 * outside, 2 * _SHORT):
        for element in checked(tree.select("head noscript") + candidates):
            if len(element) == 1 and isinstance(element[0], Text):  # A scripting parser leaves it as text.
                markup, element.tag = element.text, "div"
                element.set_inner_html(markup)
            element.unwrap()


def _prose_length(noscript: Element) -> int:
    text = " ".join(re.sub(r"<(style|script)\b[^<]*+|<[^<>]*+>", " ", noscript.text).split())
    return 0 if len(text) < 2 * _SHORT and _ASKS_FOR_SCRIPTS.search(text) else len(text)


def _outside(body: Element, enough: int) -> tuple[int, bool]:
    """How much text the page has, menus aside, and whether a sentence is among it. Stops at `enough`."""
    total, has_sentence, pending = 0, False, [body]
    while pending and total <= enough:
        for child in pending.pop():
            if isinstance(child, Text):
                text = child.data.strip()
                total += len(text)
                has_sentence |= len(text) > 15 and not re.search(r"(?i)loading|javascript|wait", text)
            elif isinstance(child, Element) and not child.matches(_FURNITURE):
                pending.append(child)
    return total, has_sentence
