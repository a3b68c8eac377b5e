"""The HTML pipeline, from a page's bytes to a Document.

The page is parsed and turned into one flat table. Each stage after that reads a table and returns its own
result, from which the next table is cut. The stages that select and write are given only the table of what
a reader sees, so concealed text is in none of their rows.
"""

from dataclasses import asdict, replace

import turbohtml

from safefetch.errors import FetchError
from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.claims import read_claims
from safefetch.extraction.html.cleaned import write_html
from safefetch.extraction.html.frames import label_frames
from safefetch.extraction.html.head import base_url, is_stub, refresh_of
from safefetch.extraction.html.idioms import restore_formulas, simplify
from safefetch.extraction.html.leads import page_leads
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links, same_page_test
from safefetch.extraction.html.main_content import choose_main
from safefetch.extraction.html.markdown import write_markdown
from safefetch.extraction.html.metadata import read_metadata
from safefetch.extraction.html.outside import rows_outside, write_outside
from safefetch.extraction.html.selection import select
from safefetch.extraction.html.settle import loads_typesetter, parse_page, settle
from safefetch.extraction.html.sheets import FoundSheets, find_sheets
from safefetch.extraction.html.table import PageTable, build_table, empty_table
from safefetch.extraction.html.visibility import judge_visibility, visible_part
from safefetch.extraction.html.visibility.observed import Observed
from safefetch.extraction.html.walls import awaits_content, read_signs, refuse_wall, shell_error
from safefetch.extraction.html.word_breaks import part_words
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Need
from safefetch.text.document import Document, Notice, with_structure
from safefetch.text.neutralise import neutralise

_UNFILTERED = Notice("unfiltered", "This is the page's source. Text that a reader cannot see is in it.")
EMPTY_PAGE = Notice("empty_page", "There is no text to show.")


def read_html(body: bytes | str, options: Options, *, is_page: bool = True) -> Document:
    """Read a page in any mode. `is_page=False` is for HTML that is part of another format."""
    tree = parse_page(body, options.content_type)
    if options.mode == "raw":
        return _raw(body, tree, options)
    return read_tree(tree, len(body), options, is_page=is_page)


def read_tree(
    tree: turbohtml.Document,
    size: int,
    options: Options,
    *,
    is_page: bool = True,
    observed: Observed | None = None,
) -> Document:
    """`size` is that of the tree's source. `observed` is given for a tree that a browser rendered."""
    # 1. Note what lives in markup that a reader doesn't see.
    claims = read_claims(tree)
    base = base_url(tree, options.url)
    refresh = observed.navigation if observed else refresh_of(tree, base, options)
    signs = read_signs(tree)
    typeset = loads_typesetter(tree)

    # 2. Build the table, and keep what a reader sees.
    if observed:
        root, sheets = tree.select("html")[0], FoundSheets(deadline=options.resources.deadline)
    else:
        root, sheets = settle(tree, typeset=typeset, strict=options.strict), find_sheets(tree, options)
    # What shows a feed or a Markdown file does not follow its links to stylesheets. What shows a book does.
    if not (is_page or options.resources.may_ask or options.resources.answers):
        sheets.unread = 0
    page = build_table(root)
    appearance, warnings = judge_visibility(page, sheets, strict=options.strict, observed=observed)
    seen = restore_formulas(visible_part(page, appearance), page)
    metadata = read_metadata(claims, seen, options.url, base, strict=options.strict)
    if not is_page:  # A tag in a feed's entry or in a Markdown file says nothing of the whole.
        metadata = replace(metadata, description=None, canonical_url=None, image=None)
    if refresh and not is_stub(seen):
        refresh = None
    if refresh:
        options.resources.require(Need(refresh, replaces_page=True))
    if is_page and not refresh:
        refuse_wall(signs, seen)
        if options.render == "always" or (options.render == "needed" and awaits_content(signs, seen)):
            raise shell_error()

    limit = OutputLimit(size)
    unwanted = None if options.same_page_links else same_page_test(options.url, seen if observed else None)
    links = Links(base, limit.link_targets, unwanted)
    visible_links = links.listed(seen)

    def with_menus_open() -> PageTable:
        judged = judge_visibility(page, sheets, strict=False, observed=observed, opens_menus=True)
        return visible_part(page, judged[0])

    leads = (
        page_leads(tree, base, page, seen, with_menus_open, strict=options.strict)
        if options.finds_leads
        else None
    )

    # 3. Keep what the caller asked for.
    wanted, is_main = seen, None
    if options.selector and not refresh:
        wanted = select(seen, options.selector)
    elif options.mode in ("main", "lean"):
        is_main, omissions = choose_main(seen, title=metadata.title, lean=options.mode == "lean")
        wanted, warnings = seen.only(is_main), warnings + omissions

    def made_plain(table: PageTable) -> PageTable:
        plain = simplify(table, seen, typeset=typeset)
        if observed and observed.frames:
            plain = label_frames(plain, observed.frames)
        return part_words(plain, appearance.typesetting) if appearance.typesetting else plain

    # 4. Write it.
    plain = made_plain(wanted)
    anchors = Anchors()
    as_html = options.mode == "html"
    if as_html:
        structure = write_html(plain, links, anchors, limit, names=not options.strict)
    else:
        structure = write_markdown(plain, links, anchors, limit)
    if not structure.content and not refresh:
        warnings.append(EMPTY_PAGE)
    if links.omitted:
        message = (
            f"The page's link targets are too long in all. Links written without one: {links.omitted:,}."
        )
        warnings.append(Notice("links_omitted", message))
    written_links = links.written()

    # 5. Write the rest, for a query to search.
    outside = None
    if options.outside and is_main is not None and (rest := rows_outside(seen, is_main)).any():
        outside = write_outside(made_plain(seen.only(rest)), links, limit, warnings)
    document = Document(
        structure.content,
        "html" if as_html else "markdown",
        **asdict(metadata),
        links=written_links,
        warnings=tuple(warnings),
        anchors=anchors.offsets,
        refresh=refresh,
        visible_links=visible_links,
        is_whole=is_main is None or bool(is_main.all()),
        outside=outside,
        leads=leads,
    )
    return with_structure(document, structure)


def _raw(body: bytes | str, tree: turbohtml.Document, options: Options) -> Document:
    if options.selector:
        raise FetchError(
            "invalid_arguments", "A selector cannot be applied in raw mode.", 'Use mode "html" with it.'
        )
    source = body if isinstance(body, str) else body.decode(f"whatwg-{tree.encoding}")
    base = base_url(tree, options.url)
    metadata = read_metadata(read_claims(tree), empty_table(), options.url, base, strict=options.strict)
    return Document(neutralise(source), "text", **asdict(metadata), warnings=(_UNFILTERED,))
