"""XML: feeds and sitemaps are laid out for reading, and anything else is given as its source."""

from xml.etree.ElementTree import TreeBuilder

from safefetch.extraction.charsets import decode_xml
from safefetch.extraction.formats.feeds import read_feed
from safefetch.extraction.formats.table import FEED_ROOTS, root_tag
from safefetch.extraction.formats.xhtml import read_xhtml
from safefetch.extraction.formats.xml_syntax import parse_into, without_asides
from safefetch.extraction.options import Options
from safefetch.text.document import Document, Notice, revised
from safefetch.text.neutralise import neutralise_by_pieces

_MALFORMED = Notice("malformed_xml", "The XML has an error. What comes after it is left out.")


def read_xml(body: bytes, options: Options) -> Document:
    source, asides = without_asides(neutralise_by_pieces(decode_xml(body, options.content_type)).lstrip())
    tag = root_tag(source)
    if tag == "html":  # This is XHTML whose prologue was too long for `format_of` to see the root element.
        return read_xhtml(source, options)
    if tag in FEED_ROOTS:
        builder = TreeBuilder()
        top = builder.start("", {})
        complete, root = parse_into(builder, source), top.find("*")
        if root is not None and (feed := read_feed(root, options, complete=complete)):
            return feed if complete else revised(feed, warnings=(*feed.warnings, _MALFORMED))
    removed = Notice("hidden_text_removed", f"Comments, instructions and DOCTYPEs removed: {asides}.")
    return Document(neutralise_by_pieces(source), "text", warnings=(removed,) if asides else ())
