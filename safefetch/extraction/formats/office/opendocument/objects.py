"""A chart or a formula that an OpenDocument file embeds as a document of its own."""

from html import escape
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow, TableCell, table
from safefetch.extraction.formats.office.graphics import Labels
from safefetch.extraction.formats.office.markup import text_of
from safefetch.extraction.formats.office.package import resolve
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.loops import checked

_PRESENTATION = frozenset(
    [
        "math",
        "semantics",
        "mrow",
        "mi",
        "mn",
        "mo",
        "mtext",
        "ms",
        "mspace",
        "mfrac",
        "msqrt",
        "mroot",
        "mstyle",
        "msub",
        "msup",
        "msubsup",
        "munder",
        "mover",
        "munderover",
        "mmultiscripts",
        "mprescripts",
        "none",
        "mtable",
        "mtr",
        "mtd",
        "mfenced",
        "mphantom",
        "menclose",
        "mpadded",
    ]
)
_ATTRIBUTES = ("mathcolor", "mathsize", "mathvariant", "open", "close")


def object_html(reference: Element, reading: Reading) -> str:
    root = reading.package.xml(f"{resolve(reference.get('xlink-href', ''), '')}/content.xml")
    if root.tag == "math-math":
        return f"<p>{_mathml(root)}</p>"
    flow, labels = Flow(), Labels(reading)
    for chart in root.iter("chart-chart"):
        for title in (each for each in chart.iter() if each.tag in ("chart-title", "chart-subtitle")):
            flow.paragraph(labels.html(text_of(title).strip()))
        rows = [[text_of(cell, "text-p") for cell in row] for row in checked(chart.iter("table-table-row"))]
        flow.add(table([TableCell(labels.html(text)) for text in row] for row in rows))
    return flow.html()


def _mathml(element: Element) -> str:
    """The page's writer turns MathML into TeX. An annotation, which is not drawn, is left out."""
    tag = element.tag.removeprefix("math-")
    if tag not in _PRESENTATION:
        return ""
    attributes = "".join(f' {name}="{escape(value)}"' for name in _ATTRIBUTES if (value := element.get(name)))
    return f"<{tag}{attributes}>{escape(element.text or '')}{''.join(map(_mathml, checked(element)))}</{tag}>"
