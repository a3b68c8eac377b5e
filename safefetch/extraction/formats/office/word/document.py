"""A Word document: its body, the notes that the body refers to, and its headers and footers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import Flow, note
from safefetch.extraction.formats.office.ink import PAPER, Fill, extremes, from_hex, painted
from safefetch.extraction.formats.office.markup import child, children, text_of
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.theme import Theme
from safefetch.extraction.formats.office.word.drawings import drawings_under, drawn_in
from safefetch.extraction.formats.office.word.looks import Looks, Surroundings, page_of
from safefetch.extraction.formats.office.word.numbering import Numbering
from safefetch.extraction.formats.office.word.story import Stories
from safefetch.extraction.formats.office.word.styles import Styles, is_on, overlaid

Placed = list[tuple[Element, Part]]


def read_word(main: Part, reading: Reading) -> None:
    body, settings = child(main.root, "w-body"), overlaid(main.of_kind("settings").root)
    sections = [
        child(each, "w-sectPr") for each in (*body.iter("w-pPr"), body) if each.find("w-sectPr") is not None
    ]
    styles = Styles(main.of_kind("styles").root)
    looks = Looks(Theme(reading, main.of_kind("theme")), *page_of(sections))
    stories = Stories(reading, styles, Numbering(main.of_kind("numbering").root, styles), looks)
    background = from_hex(child(main.root, "w-background").get("w-color"))
    paper = (is_on(settings, "w-displayBackgroundShape") and background) or PAPER
    margins = _headers_and_footers(main, sections, is_on(settings, "w-evenAndOddHeaders"))
    on_every_page = _floating([(part.root, part) for part in margins], paper, looks, reading)

    flow = Flow()
    for page in _pages(body):
        here = _floating([(element, main) for element in page], paper, looks, reading)
        around = Surroundings(main, paper, _either(here, on_every_page))
        for element in page:
            stories.write(element, flow, around)
    around = Surroundings(main, paper, on_every_page)
    running = dict.fromkeys(stories.html(part.root, replace(around, part=part)) for part in margins)
    closing = "".join([*_notes(main, stories, around, reading), *running])
    reading.write(flow.html() + (f"<hr>{closing}" if closing else ""))

    for part in main.all_of_kind("header", "footer"):
        if part not in margins:
            reading.hidden.add(text_of(part.root, "w-t"))
    for comment in main.of_kind("comments").root:
        reading.hidden.add(text_of(comment, "w-t"))
    if main.all_of_kind("aFChunk"):
        reading.warn_of_unread("It embeds a document in another format")


def _headers_and_footers(main: Part, sections: list[Element], has_even_pages: bool) -> dict[Part, None]:
    shown: dict[Part, None] = {}
    in_force: dict[tuple[str, str], Part] = {}
    for section in sections:
        for reference in section:
            if reference.tag in ("w-headerReference", "w-footerReference"):
                in_force[reference.tag, reference.get("w-type", "default")] = main.by_id(
                    reference.get("r-id")
                )
        applies = {"default": True, "even": has_even_pages, "first": is_on(overlaid(section), "w-titlePg")}
        in_force = {key: part for key, part in in_force.items() if key[1] in applies}
        shown |= {part: None for (_, kind), part in in_force.items() if applies[kind]}
    return shown


def _notes(main: Part, stories: Stories, around: Surroundings, reading: Reading) -> Iterator[str]:
    parts = {kind: main.of_kind(kind) for kind in ("footnotes", "endnotes")}
    notes = {(kind, each.get("w-id")): each for kind, part in parts.items() for each in part.root}
    # A note cannot have notes, so a mark inside one leads nowhere.
    for key, number in list(stories.notes.items()):
        if key in notes:
            yield note(number, stories.html(notes.pop(key), replace(around, part=parts[key[0]])))
    for unreferenced in notes.values():
        reading.hidden.add(text_of(unreferenced, "w-t"))


def _pages(body: Element) -> Iterator[list[Element]]:
    """The body's blocks, parted where a page is known to end."""
    page: list[Element] = []
    for element in children(body):
        tags = {each.tag if each.tag != "w-br" else each.get("w-type") for each in element.iter()}
        if "w-lastRenderedPageBreak" in tags:
            yield page
            page = []
        page.append(element)
        if "page" in tags:
            yield page
            page = []
    yield page


def _floating(blocks: Placed, paper: Fill, looks: Looks, reading: Reading) -> Callable[[bool], Fill]:
    """Only a layout could say which text lies on a floating shape. `strict` takes it that none does."""

    @cache
    def colours(is_for_shape: bool) -> Fill:
        return extremes(
            colour
            for element, part in ([] if reading.strict else blocks)
            for holder in drawings_under(element)
            for drawn in drawn_in(holder, looks)
            if drawn.is_shown and drawn.frame.can_back_text and (is_for_shape or drawn.frame.is_behind_text)
            if (fill := drawn.fill(part, looks, reading))
            for colour in painted(fill, paper)
        )

    return colours


def _either(one: Callable[[bool], Fill], other: Callable[[bool], Fill]) -> Callable[[bool], Fill]:
    return lambda is_for_shape: one(is_for_shape) + other(is_for_shape)
