"""The HTML pipeline."""

import turbohtml

from safefetch.document import Document
from safefetch.extraction.html.main_content import keep_main
from safefetch.extraction.html.visibility import remove_hidden
from safefetch.extraction.html.walls import read_signs, refuse_wall
from safefetch.extraction.media import charset_of
from safefetch.extraction.options import Options
from safefetch.neutralise import neutralise, one_line


def read_html(body: bytes | str, options: Options, *, walls: bool = True) -> Document:
    """Read a page as Markdown."""
    tree = turbohtml.parse(
        body,
        encoding=charset_of(options.content_type),
        detect_encoding=True,
        positions=False,
        scripting=True,
        allow_declarative_shadow_roots=False,
    )
    element = tree.select_one("title")
    title = one_line(element.text, 300) if element else None
    signs = read_signs(tree)
    warnings = remove_hidden(tree, strict=options.strict)
    if walls:
        refuse_wall(signs, tree)
    if options.mode == "main":
        warnings += keep_main(tree, title=title)
    if options.url:
        tree.resolve_links(tree.base_url(options.url))
    root = tree.select_one("body")
    return Document(neutralise(root.to_markdown()) if root else "", title=title, warnings=tuple(warnings))
