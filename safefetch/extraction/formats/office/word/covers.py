"""Opaque shapes that float in front of a Word paragraph, or of its text boxes.

No page is laid out, so two places can be compared only if they are measured from the same point.
"""

from collections.abc import Callable

from safefetch.extraction.formats.office.ink import Fill, is_opaque
from safefetch.extraction.formats.office.markup import child, integer
from safefetch.extraction.formats.office.scene import Box, Paragraph, solid_share, text_places
from safefetch.extraction.formats.office.word.drawings import Drawn, Position

_FROM_THE_PARAGRAPH = {(across, down) for across in ("column", "margin") for down in ("paragraph", "line")}
_MOST_COVERS = 24
_LEEWAY = 2.0  # points


class Covers:
    def __init__(self, drawings: list[Drawn], fill_of: Callable[[Drawn], Fill]) -> None:
        self._fill_of = fill_of
        self._order = {drawn: number for number, drawn in enumerate(drawings)}
        solid = [(drawn, drawn.frame.position) for drawn in drawings if drawn.is_shown and _is_solid(drawn)]
        self._solid = [(drawn, position) for drawn, position in solid if position][-_MOST_COVERS:]

    def hide(self, drawn: Drawn) -> bool:
        own = drawn.frame.position
        return own is not None and any(
            other.frame is not drawn.frame
            and position.origin == own.origin
            and self._depth(other, position) > self._depth(drawn, own)
            and self._covers(other, position, own.box)
            for other, position in self._solid
        )

    def hide_paragraph(self, text: str, size: float, alignment: str | None, line_width: float) -> bool:
        # Text flows round any other shape, and is not under it.
        in_front = [
            (drawn, position)
            for drawn, position in self._solid
            if position.overlays_text
            and position.origin in _FROM_THE_PARAGRAPH
            and not drawn.frame.is_behind_text
        ]
        if not in_front:
            return False
        side = {"center": 0.5, "right": 1.0, "end": 1.0}.get(alignment or "", 0.0)
        measure = Paragraph(len(text), text.count("\n") + 1, size, side)
        [place] = text_places(Box(0, 0, line_width, 0), [measure], 0, wraps=True, fits=False)
        return any(self._covers(drawn, position, place) for drawn, position in in_front)

    def _depth(self, drawn: Drawn, position: Position) -> tuple[bool, float, int]:
        return not drawn.frame.is_behind_text, position.height, self._order[drawn]

    def _covers(self, drawn: Drawn, position: Position, place: Box) -> bool:
        return position.box.contains(place, _LEEWAY) and is_opaque(self._fill_of(drawn))


def _is_solid(drawn: Drawn) -> bool:
    if drawn.is_in_group:
        return False
    properties = child(drawn.element, "pic-spPr" if drawn.element.tag == "pic-pic" else "wps-spPr")
    outline = "rect" if drawn.element.tag == "v-rect" else child(properties, "a-prstGeom").get("prst", "")
    return solid_share(outline, 0) == 1 and not integer(child(properties, "a-xfrm").get("rot"))
