"""A PowerPoint deck: each slide that is shown, with its speaker's notes."""

from safefetch.extraction.formats.flow import Flow
from safefetch.extraction.formats.office.ink import EITHER, PAPER
from safefetch.extraction.formats.office.markup import child, is_false, text_of
from safefetch.extraction.formats.office.package import damaged
from safefetch.extraction.formats.office.powerpoint.shapes import placeholder_of, shapes_of
from safefetch.extraction.formats.office.powerpoint.slide import Deck, Slide
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.shape_text import ShapeText, everywhere
from safefetch.extraction.formats.office.slides import check_slides, slide_html
from safefetch.extraction.formats.office.theme import Theme


def read_deck(main: Part, reading: Reading) -> None:
    entries = child(main.root, "p-sldIdLst").findall("p-sldId")
    check_slides(len(entries))
    deck, written = Deck(main, reading), []
    parts = [main.by_id(entry.get("r-id")) for entry in entries]
    if len(set(parts)) < len(parts) or any(part.root.tag != "p-sld" for part in parts):
        raise damaged()
    for number, part in enumerate(parts, 1):
        notes = part.of_kind("notesSlide")
        for comments in part.all_of_kind("comments"):
            for comment in comments.root:
                reading.hidden.add(text_of(comment))
        if is_false(part.root.get("show")):
            reading.hidden.add(text_of(part.root, "a-t") + text_of(notes.root, "a-t"))
        else:
            written.append(slide_html(number, *Slide(part, deck).read(), _notes(notes, reading)))
    reading.write("".join(written))


def _notes(part: Part, reading: Reading) -> str:
    """The speaker sees the body of the notes page, on white. Its other shapes show only in print."""
    flow, theme = Flow(), Theme(reading, part.of_kind("notesMaster").of_kind("theme"))
    for shape in shapes_of(part):
        if placeholder_of(shape.element).get("type") == "body" and not shape.is_hidden:
            ShapeText(reading, part, theme, child(shape.element, "p-txBody"), (), EITHER).write(
                flow, everywhere(PAPER)
            )
        elif shape.role in (None, "body"):
            reading.hidden.add(text_of(shape.element, "a-t"))
    return flow.html()
