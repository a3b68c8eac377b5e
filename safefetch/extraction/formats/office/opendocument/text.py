"""An OpenDocument text: its body, its notes, and the headers and footers of the pages that it uses."""

from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.ink import PAPER, painted
from safefetch.extraction.formats.office.markup import child, is_false, text_of
from safefetch.extraction.formats.office.opendocument.blocks import Blocks
from safefetch.extraction.formats.office.opendocument.looks import Surroundings
from safefetch.extraction.formats.office.opendocument.styles import Styles


def read_text(body: Element, blocks: Blocks, shared: Element) -> None:
    reading = blocks.reading
    master_styles = Styles(reading, shared, child(shared, "office-automatic-styles"))
    masters = {each.get("style-name"): each for each in child(shared, "office-master-styles")}
    used = _used_masters(body, blocks.styles, masters)
    fills = [master_styles.fill(master_styles.page_layout(master)) for master in used] or [()]
    around = Surroundings(tuple(sorted({colour for fill in fills for colour in painted(fill, PAPER)})))

    html = blocks.html(body, around)
    margins, running = Blocks(reading, master_styles), []
    for master in masters.values():
        for margin in master:
            is_running = margin.tag.startswith(("style-header", "style-footer"))
            if master in used and is_running and not is_false(margin.get("style-display")):
                running.append(margins.html(margin, around))
            else:
                reading.hidden.add(text_of(margin))
    closing = blocks.notes_html(around) + "".join(dict.fromkeys(running))
    reading.write(html + (f"<hr>{closing}" if closing else ""))


def _used_masters(body: Element, styles: Styles, masters: dict[str | None, Element]) -> set[Element]:
    """The first, those that a paragraph or a table starts, and those that follow them."""
    names = {"Standard" if "Standard" in masters else next(iter(masters), None)}
    for family, attribute in (("paragraph", "text-style-name"), ("table", "table-style-name")):
        for style in {element.get(attribute) for element in body.iter()}:
            names.add(styles.setting(family, style, "style-master-page-name"))
    names |= {masters[name].get("style-next-style-name") for name in names if name in masters}
    return {masters[name] for name in names if name in masters}
