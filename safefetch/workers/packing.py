"""A `Document` as the parts of a message, and back."""

import json
from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from safefetch.text.document import MAX_LINKS, METADATA, Document, Link, with_structure
from safefetch.text.structure import Structure
from safefetch.workers.wire import Part, text_of


def as_json(value: object) -> str:
    return json.dumps(value, default=vars, ensure_ascii=False)


def small_fields(document: Document) -> dict[str, Any]:
    """The fields that travel as JSON."""
    names = ("syntax", *METADATA, "warnings", "anchors", "is_whole", "bookmarks", "pages", "leads")
    return {name: getattr(document, name) for name in names}


def text_parts(document: Document) -> list[Part]:
    """The structure of the content, and then that of the text outside it, which may be empty."""
    outside = document.outside.structure if document.outside else Structure("")
    return [*_structure_parts(document.structure), *_structure_parts(outside)]


def links_part(links: Sequence[Link]) -> Part:
    """Two lines for each link: its URL and its text. Neither can contain a line break."""
    return "".join([f"{link.url}\n{link.text}\n" for link in links])


def document_from(fields: Mapping[str, Any], parts: Sequence[memoryview]) -> Document:
    """`parts` are the `text_parts`, and then any lists of links. Raises ValueError if they are not."""
    structure, rest = _structure_from(parts)
    other, listed = _structure_from(rest)
    outside = with_structure(Document(other.content), other) if other.content else None
    link = cache(Link)  # Most links are in both lists.
    lists = [_links(part, link) for part in listed]
    links: dict[str, Any] = dict(zip(("links", "visible_links"), lists, strict=False))
    return with_structure(Document(structure.content, **fields, **links, outside=outside), structure)


def _structure_parts(structure: Structure) -> list[Part]:
    offsets = (structure.edges.tobytes(), structure.section_starts.tobytes())
    return [structure.content, structure.roles, structure.kinds, *offsets]


def _structure_from(parts: Sequence[memoryview]) -> tuple[Structure, list[memoryview]]:
    """The structure in the first parts, and the parts that follow it."""
    content, roles, kinds, edges, section_starts, *rest = parts
    offsets = _offsets(edges), _offsets(section_starts)
    return Structure(text_of(content), bytes(roles), bytes(kinds), *offsets), rest


def _offsets(part: memoryview) -> "array[int]":
    offsets = array("I")
    offsets.frombytes(part)
    return offsets


def _links(part: memoryview, link: Callable[[str, str], Link]) -> tuple[Link, ...]:
    lines = text_of(part).split("\n", 2 * MAX_LINKS)[:-1]
    return tuple([link(url, text) for url, text in zip(lines[::2], lines[1::2], strict=True)])
