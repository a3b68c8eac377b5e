"""From a browser's record to a Document."""

from safefetch.extraction.html.read import read_tree
from safefetch.extraction.options import Options
from safefetch.extraction.rendered.layout import lay_out
from safefetch.extraction.rendered.record import Record
from safefetch.extraction.rendered.sightings import judge_lines
from safefetch.extraction.rendered.snapshot import descendants, read_snapshot
from safefetch.extraction.rendered.tree import TreeBuilder
from safefetch.text.document import Document


def read_rendered(record: Record, options: Options, navigation: str | None) -> Document:
    """`navigation` is where the page's scripts tried to go. It is followed if the page is a stub."""
    page = read_snapshot(record.snapshot)
    has_overlay = any(f"{record.mark}-overlay" in node.attributes for node in descendants(page))
    layout = lay_out(page, record.mark, has_overlay=has_overlay)
    built = TreeBuilder(page, judge_lines(layout, record.views, strict=options.strict), record)
    built.observed.navigation = navigation
    return read_tree(built.tree, len(record.snapshot), options, observed=built.observed)
