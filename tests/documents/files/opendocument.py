"""OpenDocument 1.3.

All three builders take the same keywords. `automatic` holds the automatic styles of content.xml. `styles`,
`master_automatic` and `master` (the content of the master page `Standard`) go to styles.xml, as does `page`,
more attributes for the page's layout. `meta` is the content of meta.xml, and `parts` maps names to content.
"""

from tests.documents.files.archive import DECLARATION, zipped

OASIS = "urn:oasis:names:tc:opendocument:xmlns"
NAMESPACES = {
    **{name: f"{OASIS}:{name}:1.0" for name in ("office", "style", "text", "table", "presentation", "meta")},
    "draw": f"{OASIS}:drawing:1.0",
    "fo": f"{OASIS}:xsl-fo-compatible:1.0",
    "svg": f"{OASIS}:svg-compatible:1.0",
    "number": f"{OASIS}:datastyle:1.0",
    "of": f"{OASIS}:of:1.2",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xlink": "http://www.w3.org/1999/xlink",
    "ooow": "http://openoffice.org/2004/writer",
    "loext": "urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0",
}
A4 = 'fo:page-width="21cm" fo:page-height="29.7cm" fo:margin="2cm"'
SLIDE = 'fo:page-width="28cm" fo:page-height="15.75cm" fo:margin="0cm"'


def _part(root, content):
    prefixes = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return f'{DECLARATION}<office:{root} {prefixes} office:version="1.3">{content}</office:{root}>'


def _file(
    kind,
    size,
    body,
    *,
    automatic="",
    styles="",
    master="",
    master_automatic="",
    master_attributes="",
    layers="",
    page="",
    meta="",
    parts=None,
):
    mimetype = f"application/vnd.oasis.opendocument.{kind}"
    files = {
        "content.xml": _part(
            "document-content",
            f"<office:automatic-styles>{automatic}</office:automatic-styles>"
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body>",
        ),
        "styles.xml": _part(
            "document-styles",
            f"<office:styles>{styles}</office:styles><office:automatic-styles><style:page-layout "
            f'style:name="Page"><style:page-layout-properties {size} {page}/></style:page-layout>'
            f"{master_automatic}</office:automatic-styles><office:master-styles>{layers}"
            f'<style:master-page style:name="Standard" style:page-layout-name="Page" {master_attributes}>'
            f"{master}</style:master-page></office:master-styles>",
        ),
        "meta.xml": _part("document-meta", f"<office:meta>{meta}</office:meta>"),
        **(parts or {}),
    }
    types = {"/": mimetype} | {name: "image/png" if name.endswith(".png") else "text/xml" for name in files}
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{name}" manifest:media-type="{media}"/>'
        for name, media in types.items()
    )
    manifest = (
        f'{DECLARATION}<manifest:manifest xmlns:manifest="{OASIS}:manifest:1.0" manifest:version="1.3">'
        f"{entries}</manifest:manifest>"
    )
    return zipped({"mimetype": mimetype, **files, "META-INF/manifest.xml": manifest})


def odt(body, **options):
    """`body` is the content of `office:text`. The page is A4 with margins of 2 cm."""
    return _file("text", A4, body, **options)


def ods(body, **options):
    """`body` holds the `table:table` elements."""
    return _file("spreadsheet", A4, body, **options)


def odp(body, **options):
    """`body` holds the `draw:page` elements, which are 28 cm by 15.75 cm."""
    return _file("presentation", SLIDE, body, **options)
