"""Makes one document of parts that were read one by one, such as a book's chapters or a workbook's sheets."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import islice

from safefetch.errors import FetchError
from safefetch.extraction.formats.rendered import described
from safefetch.extraction.html.anchors import MAX_ANCHORS
from safefetch.extraction.html.read import EMPTY_PAGE
from safefetch.extraction.options import Options
from safefetch.text.document import MAX_LINKS, Document, Link, Notice, with_structure
from safefetch.text.hidden import Hidden
from safefetch.text.structure import Structure

_GAP = "\n\n"


def joined(
    parts: Iterable[Document], options: Options, warnings: Sequence[Notice] = (), **metadata: str | None
) -> Document:
    contents: list[str] = []
    roles, kinds, edges, section_starts = bytearray(), bytearray(), array("I"), array("I")
    anchors: dict[str, int] = {}
    links: dict[str, Link] = {}
    notices = list(warnings)
    for part in parts:
        notices += (warning for warning in part.warnings if warning != EMPTY_PAGE)
        if not part.markdown:
            continue
        roles += bytes(len(_GAP) if contents else 0)
        start, structure = len(roles), part.structure
        check_length(start + len(part.markdown), options)
        contents.append(part.markdown)
        roles += structure.roles or bytes(len(part.markdown))
        kinds += structure.kinds
        edges.extend([start + edge for edge in structure.edges])
        section_starts.extend([start + section for section in structure.section_starts])
        for name, offset in islice(part.anchors.items(), MAX_ANCHORS - len(anchors)):
            anchors.setdefault(name, start + offset)
        for link in part.links[: MAX_LINKS - len(links)]:
            links.setdefault(link.url, link)
    structure = Structure(_GAP.join(contents), bytes(roles), bytes(kinds), edges, section_starts)
    document = Document(
        structure.content,
        "html" if options.mode == "html" else "markdown",
        links=tuple(links.values()),
        visible_links=tuple(links.values()),
        warnings=Hidden.merged(notices if contents else [*notices, EMPTY_PAGE]),
        anchors=anchors,
    )
    return described(with_structure(document, structure), **metadata)


def check_length(characters: int, options: Options) -> None:
    if characters > options.limits.characters:
        raise FetchError("too_large", f"The document has more than {options.limits.characters:,} characters.")
