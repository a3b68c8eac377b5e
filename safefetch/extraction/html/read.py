"""The HTML pipeline. Its order matters: nothing is selected or written until concealed text is gone."""

from dataclasses import asdict

import turbohtml
import turbohtml.detect  # registers the whatwg-* codecs
from turbohtml import Element

from safefetch.errors import FetchError
from safefetch.extraction.charsets import charset_of
from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.cleaned import write_html
from safefetch.extraction.html.head import base_url, is_stub, refresh_target
from safefetch.extraction.html.idioms import simplify
from safefetch.extraction.html.idioms.maths import loads_typesetter, note_formulas, restore_formulas
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.main_content import keep_main
from safefetch.extraction.html.markdown import write_markdown
from safefetch.extraction.html.metadata import read_claims, settle
from safefetch.extraction.html.selection import select
from safefetch.extraction.html.visibility import remove_hidden
from safefetch.extraction.html.walls import read_signs, refuse_wall
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Need
from safefetch.text.document import Document, Notice, with_structure
from safefetch.text.neutralise import neutralise

_UNFILTERED = Notice("unfiltered", "This is the page's source. Text that a reader cannot see is in it.")
_EMPTY = Notice("empty_page", "There is no text to show.")


def read_html(body: bytes | str, options: Options, *, walls: bool = True) -> Document:
    """Read a page in any mode. `walls=False` is for HTML that we rendered from another format."""
    tree = _parse(body, options.content_type)
    if options.mode == "raw":
        return _raw(body, tree, options)

    # 1. Note what lives in markup that a reader doesn't see.
    claims = read_claims(tree)
    base = base_url(tree, options.url)
    refresh = refresh_target(tree, base, options.url)
    signs = read_signs(tree)
    typeset = loads_typesetter(tree)
    formulas = note_formulas(_body_of(tree), typeset=typeset and not options.strict)

    # 2. Keep what a reader sees.
    warnings = remove_hidden(tree, strict=options.strict)
    restore_formulas(formulas)
    page = _body_of(tree)
    metadata = settle(claims, page, options.url, strict=options.strict)
    if refresh and not is_stub(page):
        refresh = None
    if refresh:
        options.resources.require(Need(refresh, replaces_page=True))
    if walls and not refresh:
        refuse_wall(signs, tree)

    limit = OutputLimit(len(body))
    links = Links(base, limit.link_targets)
    visible_links = links.listed((link.attr("href") or "", link.text) for link in page.select("a[href]"))

    # 3. Keep what the caller asked for.
    roots = [page]
    if options.selector and not refresh:
        roots = select(page, options.selector)
    elif options.mode == "main":
        warnings += keep_main(tree, title=metadata.title)

    # 4. Write it.
    for root in roots:
        simplify(root, typeset=typeset)
    anchors = Anchors()
    as_html = options.mode == "html"
    if as_html:
        structure = write_html(roots, links, anchors, limit, names=not options.strict)
    else:
        structure = write_markdown(roots, links, anchors, limit)
    if not structure.content and not refresh:
        warnings.append(_EMPTY)
    if links.omitted:
        message = (
            f"The page's link targets are too long in all. Links written without one: {links.omitted:,}."
        )
        warnings.append(Notice("links_omitted", message))
    document = Document(
        structure.content,
        "html" if as_html else "markdown",
        **asdict(metadata),
        links=links.written(),
        warnings=tuple(warnings),
        anchors=anchors.offsets,
        refresh=refresh,
        visible_links=visible_links,
    )
    return with_structure(document, structure)


def _parse(body: bytes | str, content_type: str) -> turbohtml.Document:
    # With scripting off, blocks spill out of a <noscript> and pass for visible text.
    return turbohtml.parse(
        body.removeprefix("\ufeff") if isinstance(body, str) else body,
        encoding=charset_of(content_type),
        detect_encoding=True,
        positions=False,
        scripting=True,
        allow_declarative_shadow_roots=False,
    )


def _body_of(tree: turbohtml.Document) -> Element:
    return tree.select_one("body") or Element("body")  # a frameset has none


def _raw(body: bytes | str, tree: turbohtml.Document, options: Options) -> Document:
    if options.selector:
        raise FetchError(
            "invalid_arguments", "A selector cannot be applied in raw mode.", 'Use mode "html" with it.'
        )
    source = body if isinstance(body, str) else body.decode(f"whatwg-{tree.encoding}")
    metadata = settle(read_claims(tree), Element("body"), options.url, strict=options.strict)
    return Document(neutralise(source), "text", **asdict(metadata), warnings=(_UNFILTERED,))
