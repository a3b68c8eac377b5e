"""The labels of numbered paragraphs (ECMA-376, 17.9)."""

import re
from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import BULLET
from safefetch.extraction.formats.office.counters import LONGEST_LABEL, Counters, spelled
from safefetch.extraction.formats.office.markup import NOTHING, child, integer
from safefetch.extraction.formats.office.word.styles import Properties, Styles, overlaid, value

_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}
_DEEPER_STYLE = re.compile(r"list (?:bullet|number) ([2-5])")
_PLACE = re.compile(r"%([1-9])")


class Label(NamedTuple):
    level: int
    text: str
    look: Properties
    """What the label's run has over its paragraph's."""


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get("w-numId"): each for each in root.findall("w-num")}
        self._designs = {each.get("w-abstractNumId"): each for each in root.findall("w-abstractNum")}
        self._counters: dict[Element, Counters] = defaultdict(Counters)
        self._restarted: set[Element] = set()

    def next_label(self, own: Element, style_id: str | None) -> Label | None:
        """Count a paragraph with these properties. None if it is in no list."""
        inherited = self._styles.properties(style_id, "w-pPr").get("w-numPr", NOTHING)
        reference = overlaid(inherited, child(own, "w-numPr"))
        instance = self._lists.get(value(reference, "w-numId") or "")
        if instance is None:
            return None
        design = self._design_of(instance)
        overrides = {
            integer(each.get("w-ilvl")): each for each in instance[:20] if each.tag == "w-lvlOverride"
        }
        levels = {integer(each.get("w-ilvl")): each for each in design[:30] if each.tag == "w-lvl"}
        levels |= {at: each for at, override in overrides.items() for each in override.findall("w-lvl")}
        by_style = (
            at for at, each in levels.items() if style_id and child(each, "w-pStyle").get("w-val") == style_id
        )
        at = max(0, min(integer(value(reference, "w-ilvl"), next(by_style, 0)), 8))

        def setting(level: int, tag: str) -> str:
            return child(levels.get(level, NOTHING), tag).get("w-val", "")

        # Lists of one design count on from each other, unless one says where to start.
        counters, starts = (
            self._counters[design],
            {level: integer(setting(level, "w-start"), 1) for level in range(9)},
        )
        restart = child(overrides.get(at, NOTHING), "w-startOverride")
        if restart is not NOTHING and restart not in self._restarted:
            self._restarted.add(restart)
            counters.restart(at)
            starts[at] = integer(restart.get("w-val"))
        counters.advance(at, starts.__getitem__)
        # Word's own styles for deeper items each have a list of one level.
        by_name = _DEEPER_STYLE.fullmatch(self._styles.name(style_id))
        depth = int(by_name[1]) - 1 if by_name and not at else at
        if setting(at, "w-numFmt") in ("bullet", ""):
            return Label(depth, BULLET, {})
        is_legal = child(levels[at], "w-isLgl") is not NOTHING

        def count(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            kind = "" if is_legal else setting(level, "w-numFmt")
            reached = counters.counts.get(level, starts[level])
            return "" if kind == "none" else spelled(reached, _STYLES.get(kind, "1"))

        text = _PLACE.sub(count, setting(at, "w-lvlText")[:LONGEST_LABEL]).strip()
        return Label(depth, text, overlaid(child(levels[at], "w-rPr"))) if text else None

    def _design_of(self, instance: Element) -> Element:
        design = self._designs.get(child(instance, "w-abstractNumId").get("w-val"), NOTHING)
        if style_id := child(design, "w-numStyleLink").get("w-val"):
            reference = self._styles.properties(style_id, "w-pPr").get("w-numPr", NOTHING)
            linked = self._lists.get(child(reference, "w-numId").get("w-val"), NOTHING)
            return self._designs.get(child(linked, "w-abstractNumId").get("w-val"), NOTHING)
        return design
