"""EPUB 3."""

from tests.documents.files.archive import DECLARATION, zipped

TYPES = {"xhtml": "application/xhtml+xml", "css": "text/css", "png": "image/png", "svg": "image/svg+xml"}


def xhtml(body, head=""):
    return (
        f'{DECLARATION}<!DOCTYPE html><html xmlns="http://www.w3.org/1999/xhtml" '
        'xmlns:epub="http://www.idpf.org/2007/ops" lang="en">'
        f"<head><title>Chapter</title>{head}</head><body>{body}</body></html>"
    )


def epub(*chapters, css="", head="", metadata="", spine=None, parts=None):
    """Each chapter is the content of a `<body>`, has the id `chapterN`, and links the sheet `css`.

    `parts` are named from the package's folder, and are in the manifest but not in the spine.
    """
    head = f'<link rel="stylesheet" type="text/css" href="../styles/book.css"/>{head}'
    ids = {f"text/chapter{n}.xhtml": f"chapter{n}" for n in range(1, len(chapters) + 1)}
    files = {name: xhtml(body, head) for name, body in zip(ids, chapters, strict=True)}
    files |= {"styles/book.css": css, **(parts or {})}
    items = "".join(
        f'<item id="{ids.get(name, f"item{n}")}" href="{name}" media-type="{TYPES[name.split(".")[-1]]}"/>'
        for n, name in enumerate(files)
    )
    if spine is None:
        spine = "".join(f'<itemref idref="{chapter}"/>' for chapter in ids.values())
    files["nav.xhtml"] = xhtml(
        '<nav epub:type="toc"><ol><li><a href="text/chapter1.xhtml">Start</a></li></ol></nav>'
    )
    files["book.opf"] = (
        f'{DECLARATION}<package xmlns="http://www.idpf.org/2007/opf" version="3.0" unique-identifier="id">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:identifier id="id">urn:example:book'
        "</dc:identifier><dc:title>A book</dc:title><dc:language>en</dc:language>"
        f'<meta property="dcterms:modified">2024-01-01T00:00:00Z</meta>{metadata}</metadata><manifest>'
        f'<item id="nav" href="nav.xhtml" media-type="{TYPES["xhtml"]}" properties="nav"/>{items}</manifest>'
        f"<spine>{spine}</spine></package>"
    )
    container = (
        f'{DECLARATION}<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0">'
        '<rootfiles><rootfile full-path="EPUB/book.opf" media-type="application/oebps-package+xml"/>'
        "</rootfiles></container>"
    )
    first = {"mimetype": "application/epub+zip", "META-INF/container.xml": container}
    return zipped(first | {f"EPUB/{name}": content for name, content in files.items()})
