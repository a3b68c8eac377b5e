"""An OpenDocument presentation: each slide that is shown, with its speaker's notes."""

from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.ink import PAPER, Fill, painted
from safefetch.extraction.formats.office.markup import NOTHING, child, is_false, points, text_of
from safefetch.extraction.formats.office.opendocument.blocks import Blocks
from safefetch.extraction.formats.office.opendocument.geometry import block_places, layer_of
from safefetch.extraction.formats.office.opendocument.looks import Surroundings
from safefetch.extraction.formats.office.opendocument.shapes import graphic_of, is_hidden, text_holder
from safefetch.extraction.formats.office.opendocument.styles import Styles
from safefetch.extraction.formats.office.scene import Box, Layer, Scene
from safefetch.extraction.formats.office.slides import check_slides, slide_html
from safefetch.extraction.formats.office.spans import html_of
from safefetch.text.hidden import Hidden

_USUAL_SIZE = {"fo-page-width": 794, "fo-page-height": 595}


def read_presentation(body: Element, blocks: Blocks, shared: Element) -> None:
    pages = body.findall("draw-page")
    check_slides(len(pages))
    deck, written = _Deck(blocks, shared), []
    for number, page in enumerate(pages, 1):
        if blocks.styles.of(page, "drawing-page").get("presentation-visibility") == "hidden":
            blocks.reading.hidden.add(text_of(page))
        else:
            written.append(slide_html(number, *deck.slide(page), deck.notes(page)))
    blocks.reading.write("".join(written))


class _Deck:
    def __init__(self, blocks: Blocks, shared: Element) -> None:
        self._blocks, self._styles, self._reading = blocks, blocks.styles, blocks.reading
        masters = child(shared, "office-master-styles")
        self._master_styles = Styles(blocks.reading, shared, child(shared, "office-automatic-styles"))
        self._masters = {each.get("style-name"): each for each in masters.findall("style-master-page")}
        self._hidden_layers = {x.get("draw-name") for x in child(masters, "draw-layer-set") if is_hidden(x)}
        self._decorations = cache(self._decorations_of)

    def slide(self, page: Element) -> tuple[str, str]:
        """The HTML of its title, and of the rest."""
        shapes = list(self._shapes(page, self._reading.hidden))
        scene = self._scene(page, shapes)
        title, flow = "", Flow()
        for depth, shape in enumerate(shapes, len(scene.layers) - len(shapes)):
            role, text = shape.get("presentation-class"), graphic_of(shape, self._styles)[1]
            has_content = text_of(shape).strip() or text_holder(shape).tag == "draw-object"
            if role == "page-number" or not has_content:
                continue
            box = scene.layers[depth].box if "svg-width" in shape.attrib else scene.slide
            places = block_places(shape, box, self._styles)
            if not places:  # It is a table or a chart.
                self._blocks.shape_content(shape, flow, Surroundings(scene.behind(box, depth), text, True))
            is_title = role == "title" and not title
            for block, place in places.items():
                around = Surroundings(scene.behind(place, depth), text, True)
                if is_title and block.tag != "text-list":
                    title += f"{html_of(self._blocks.line(block, around).spans)} "
                else:
                    self._blocks.block(block, flow, around)
            flow.end_lists()
        return title, flow.html()

    def notes(self, page: Element) -> str:
        flow = Flow()
        for shape in self._shapes(child(page, "presentation-notes"), self._reading.hidden):
            if shape.get("presentation-class") == "notes":
                self._blocks.shape_content(shape, flow, Surroundings(is_in_drawing=True))
            elif not shape.get("presentation-class"):
                self._reading.hidden.add(text_of(shape))
        return flow.html()

    def _scene(self, page: Element, shapes: list[Element]) -> Scene:
        styles, master_styles = self._styles, self._master_styles
        master = self._masters.get(page.get("draw-master-page-name"), NOTHING)
        layout, own = master_styles.page_layout(master), styles.of(page, "drawing-page")
        area = Box(0, 0, *(points(layout.get(name), default=usual) for name, usual in _USUAL_SIZE.items()))

        def background() -> Fill:
            return painted(
                styles.fill(own) or master_styles.fill(master_styles.of(master, "drawing-page")), PAPER
            )

        # An animated shape is there for only part of the time.
        animated = {each.get("smil-targetElement") for each in page.iter() if not self._reading.strict} - {
            None
        }
        layers = [layer_of(shape, styles, can_cover=shape.get("draw-id") not in animated) for shape in shapes]
        if not is_false(own.get("presentation-background-objects-visible")):
            layers = self._decorations(master) + layers
        self._reading.count_shapes(len(layers))
        return Scene(area, cache(background), layers)

    def _decorations_of(self, master: Element) -> list[Layer]:
        shapes = [shape for shape in self._shapes(master, Hidden()) if not shape.get("presentation-class")]
        return [layer_of(shape, self._master_styles) for shape in shapes]

    def _shapes(self, parent: Element, hidden: Hidden) -> Iterator[Element]:
        for element in parent:
            if element.tag == "presentation-notes":
                continue
            is_shown = not (is_hidden(element) or element.get("draw-layer") in self._hidden_layers)
            if not (is_shown and element.tag.startswith("draw-")):
                hidden.add(text_of(element))
            elif element.tag in ("draw-g", "draw-a"):
                yield from self._shapes(element, hidden)
            else:
                yield element
