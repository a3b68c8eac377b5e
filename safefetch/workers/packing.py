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
    names = ("syntax", *METADATA, "warnings", "anchors")
    return {name: getattr(document, name) for name in names}


def structure_parts(structure: Structure) -> list[Part]:
    offsets = (structure.edges.tobytes(), structure.section_starts.tobytes())
    return [structure.content, structure.roles, structure.kinds, *offsets]


def links_part(links: Sequence[Link]) -> Part:
    """Two lines for each link: its URL and its text. Neither can contain a line break."""
    return "".join([f"{link.url}\n{link.text}\n" for link in links])


def document_from(fields: Mapping[str, Any], parts: Sequence[memoryview]) -> Document:
    """`parts` are those of the structure, and then any lists of links. Raises ValueError if they are not."""
    content, roles, kinds, edges, section_starts, *listed = parts
    structure = Structure(
        text_of(content), bytes(roles), bytes(kinds), _offsets(edges), _offsets(section_starts)
    )
    link = cache(Link)  # Most links are in both lists.
    lists = [_links(part, link) for part in listed]
    links: dict[str, Any] = dict(zip(("links", "visible_links"), lists, strict=False))
    return with_structure(Document(structure.content, **fields, **links), structure)


def _offsets(part: memoryview) -> "array[int]":
    offsets = array("I")
    offsets.frombytes(part)
    return offsets


def _links(part: memoryview, link: Callable[[str, str], Link]) -> tuple[Link, ...]:
    lines = text_of(part).split("\n", 2 * MAX_LINKS)[:-1]
    return tuple([link(url, text) for url, text in zip(lines[::2], lines[1::2], strict=True)])
