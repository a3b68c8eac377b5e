"""Charts and diagrams, as the figures and words that they draw.

Their programs lay them out, so the look of their text is not judged. Each label is cut short, and `strict`
drops them whole.
"""

from html import escape
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import BULLET, Flow, TableCell, table
from safefetch.extraction.formats.office.markup import NOTHING, child, integer, text_of
from safefetch.extraction.formats.office.numbers.formats import displayed
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.loops import checked

_LONGEST_LABEL = 100
_LONGEST_NODE = 400
_MOST_SERIES = 50


def graphic_html(data: Element, part: Part, reading: Reading) -> str:
    """`data` is an `a-graphicData` in `part`."""
    chart, diagram = child(data, "c-chart"), child(data, "dgm-relIds")
    source = part.by_id(chart.get("r-id") or diagram.get("r-dm"))
    if source.name not in reading.graphics:
        write = _diagram if chart is NOTHING else _chart
        reading.graphics[source.name] = write(source.root, Labels(reading))
    reading.spend(len(reading.graphics[source.name]))
    return reading.graphics[source.name]


class Labels:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading

    def html(self, text: str, longest: int = _LONGEST_LABEL) -> str:
        self._reading.spend(len(text) + 1)
        if self._reading.strict:
            self._reading.hidden.add(text)
            return ""
        return escape(text if len(text) <= longest else f"{text[:longest]}…")


def _diagram(root: Element, labels: Labels) -> str:
    flow = Flow()
    for point in child(root, "dgm-ptLst"):
        if point.get("type", "node") in ("node", "asst"):
            flow.item(0, BULLET, labels.html(_words(point), _LONGEST_NODE))
    return flow.html()


def _chart(root: Element, labels: Labels) -> str:
    chart = child(root, "c-chart")
    flow, plot = Flow(), child(chart, "c-plotArea")
    for title in (child(chart, "c-title"), *(child(axis, "c-title") for axis in plot)):
        flow.paragraph(labels.html(_words(title) or text_of(title, "c-v")))
    all_series = [series for kind in plot for series in kind.findall("c-ser")][:_MOST_SERIES]
    names = [text_of(child(series, "c-tx"), "c-v") for series in all_series]
    columns = [_values(series, "c-val", "c-yVal") for series in all_series]
    categories = [_values(series, "c-cat", "c-xVal") for series in all_series]
    if not any(columns):
        return flow.html()
    if all(each == categories[0] for each in categories):
        rows = [["", *names]]
        for index in checked(sorted({index for column in columns for index in column})):
            rows.append([categories[0].get(index, ""), *(column.get(index, "") for column in columns)])
    else:  # Each series has places of its own, as in a scatter plot.
        rows = [["", "", ""]]
        for name, places, column in zip(names, categories, columns, strict=True):
            rows += ([name, places.get(index, ""), value] for index, value in column.items())
    flow.add(table([TableCell(labels.html(text)) for text in row] for row in checked(rows)))
    return flow.html()


def _values(series: Element, *tags: str) -> dict[int, str]:
    """The copy of its cells that a chart keeps. The workbook that they came from is never opened."""
    source = next((each for each in series if each.tag in tags), NOTHING)
    code = text_of(source, "c-formatCode")
    values: dict[int, str] = {}
    for point in checked(source.iter("c-pt")):
        value, index = text_of(point, "c-v"), integer(point.get("idx"))
        values[index] = f"{displayed(value, code) if code else value} {values.get(index, '')}".strip()[
            : 2 * _LONGEST_LABEL
        ]
    return values


def _words(element: Element) -> str:
    return " ".join(text_of(paragraph, "a-t") for paragraph in element.iter("a-p")).strip()
