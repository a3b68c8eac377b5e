"""The text of a DrawingML shape or table cell (ECMA-376, 21.1), on a slide or on a sheet.

A paragraph's and a run's properties are inherited through a chain of list styles, the nearest first.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.flow import BULLET, Flow
from safefetch.extraction.formats.office.counters import Counters, spelled
from safefetch.extraction.formats.office.equations import Equations
from safefetch.extraction.formats.office.ink import Fill, is_legible, is_squeezed, painted
from safefetch.extraction.formats.office.markup import (
    child,
    children,
    first_present,
    integer,
    is_true,
    number,
    share,
    text_of,
)
from safefetch.extraction.formats.office.reading import Part, Reading
from safefetch.extraction.formats.office.scene import Paragraph
from safefetch.extraction.formats.office.spans import Span, formula, html_of, is_monospace, tags_for
from safefetch.extraction.formats.office.symbols import as_drawn
from safefetch.extraction.formats.office.theme import Theme

_DEFAULT_SIZE = 1800
_ALIGNMENTS = {"ctr": 0.5, "r": 1.0}
_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_BULLET_KINDS = ("a-buNone", "a-buChar", "a-buAutoNum", "a-buBlip")
_ESCAPED = re.compile(r"_x(000[0-9A-F]|001[0-9A-F]|005F)_", re.IGNORECASE)


@dataclass
class ShapeText:
    reading: Reading
    part: Part
    theme: Theme
    body: Element
    styles: Sequence[Element]
    """The list styles that are inherited."""
    ink: Fill
    """The colour where none of them gives one."""
    scale: float = 1.0
    ink_is_own: bool = False
    """The shape itself gives `ink`, which then outranks what is inherited."""

    def __post_init__(self) -> None:
        self._paragraphs = [each for each in children(self.body) if each.tag == "a-p"]
        self._styles = [child(self.body, "a-lstStyle"), *self.styles]

    def measures(self) -> list[Paragraph]:
        measures = []
        for paragraph in self._paragraphs:
            chain = self._chain(paragraph)
            looks = [child(run, "a-rPr") for run in paragraph.findall("a-r")] or [
                child(paragraph, "a-endParaRPr")
            ]
            size = max(self._size(self._looks(look, chain)) for look in looks)
            alignment = _ALIGNMENTS.get(first_value(chain, "algn") or "", 0.0)
            lines = len(paragraph.findall("a-br")) + 1
            measures.append(Paragraph(len(text_of(paragraph, "a-t", "m-t")), lines, size, alignment))
        return measures

    def lines(self, behind: Callable[[int], Fill]) -> list[tuple[Element, str]]:
        """Each paragraph that shows any text, with its HTML. `behind` takes a paragraph's number."""
        lines = []
        for index, paragraph in enumerate(self._paragraphs):
            if (
                text_of(paragraph, "a-t", "m-t").strip()
                and (html := self._html(paragraph, behind(index))).strip()
            ):
                lines.append((paragraph, html))
        return lines

    def write(self, flow: Flow, behind: Callable[[int], Fill]) -> None:
        counters = Counters()
        bullets: dict[int, dict[str, str]] = {}
        for paragraph, html in self.lines(behind):
            level, chain = _level(paragraph), self._chain(paragraph)
            bullet = first_present(*(each for style in chain for each in style if each.tag in _BULLET_KINDS))
            if bullets.get(level) != bullet.attrib:
                counters.restart(level)
            bullets[level] = bullet.attrib
            count = counters.advance(level, lambda _: 1)
            if bullet.tag == "a-buAutoNum":
                flow.item(
                    level, _label(bullet.get("type", ""), count + integer(bullet.get("startAt"), 1) - 1), html
                )
            elif bullet.tag in ("a-buChar", "a-buBlip"):
                flow.item(level, BULLET, html)
            else:
                flow.paragraph(html)

    def _html(self, paragraph: Element, behind: Fill) -> str:
        chain, spans, unseen = self._chain(paragraph), [], []

        def is_shown(run: Element) -> bool:
            text, looks = text_of(run, "a-t", "m-t"), self._looks(child(run, "a-rPr"), chain)
            self.reading.spend(len(text))
            if text.isspace() or self._is_legible(looks, behind):
                return True
            unseen.append(text)
            return False

        for run in children(paragraph):
            if run.tag == "a-br":
                spans.append(Span("\n"))
            elif run.tag in ("a-r", "a-fld") and is_shown(run):
                spans.append(self._span(run, chain))
            elif run.tag == "a14-m":
                spans += (
                    formula(tex) for each in run.iter("m-oMath") if (tex := Equations(is_shown).tex(each))
                )
        self.reading.hidden.add("".join(unseen))
        return html_of(spans) if any(span.text.strip() for span in spans) else ""

    def _span(self, run: Element, chain: list[Element]) -> Span:
        own = child(run, "a-rPr")
        raised = share(first_value(self._looks(own, chain), "baseline"), 0)
        tags = tags_for(
            code=is_monospace(child(own, "a-latin").get("typeface", "")),
            sup=raised > 0,
            sub=raised < 0,
            b=is_true(own.get("b")),
            i=is_true(own.get("i")),
            s=own.get("strike", "noStrike") != "noStrike",
        )
        text = as_drawn(unescaped(text_of(run, "a-t")), child(own, "a-latin").get("typeface", ""))
        text = as_drawn(text, child(own, "a-sym").get("typeface", ""), private_only=True)
        return Span(text, tags, self.part.url(child(own, "a-hlinkClick").get("r-id")))

    def _is_legible(self, looks: list[Element], behind: Fill) -> bool:
        deciding = looks[: len(looks) - len(self.styles)] if self.ink_is_own else looks
        fills = (self.theme.fill(look, self.part) for look in deciding)
        ink = next((fill for fill in fills if fill is not None), self.ink)
        if child(looks[0], "a-hlinkClick").get("r-id") and ink:
            ink += self.theme.named("hlink")
        outline = first_present(*(child(look, "a-ln") for look in looks))
        ink += self.theme.outline(outline, self.part)
        if behind and (highlight := self.theme.colour(child(looks[0], "a-highlight"))):
            behind = painted(highlight, behind)
        size = self._size(looks)
        return is_legible(ink, behind, size) and not is_squeezed(
            1, number(first_value(looks, "spc")) / 100, size
        )

    def _size(self, looks: list[Element]) -> float:
        return number(first_value(looks, "sz"), _DEFAULT_SIZE) / 100 * self.scale

    def _chain(self, paragraph: Element) -> list[Element]:
        tag = f"a-lvl{_level(paragraph) + 1}pPr"
        return [child(paragraph, "a-pPr"), *(child(style, tag) for style in self._styles)]

    def _looks(self, own: Element, chain: list[Element]) -> list[Element]:
        return [own, *(child(style, "a-defRPr") for style in chain)]


def everywhere(fill: Fill) -> Callable[[int], Fill]:
    """The same backdrop for each paragraph."""
    return lambda _: fill


def first_value(chain: Sequence[Element], name: str) -> str | None:
    return next((value for element in chain if (value := element.get(name)) is not None), None)


def unescaped(text: str) -> str:
    """XML cannot hold most control characters, so Office writes them as `_x000D_`."""
    return _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), text) if "_x" in text else text


def _label(kind: str, count: int) -> str:
    """`kind` is a name such as `alphaLcParenBoth`."""
    figure = spelled(count, _NUMBER_STYLES.get(kind[:7], "1"))
    return f"({figure})" if "Both" in kind else f"{figure})" if "Paren" in kind else f"{figure}."


def _level(paragraph: Element) -> int:
    return max(0, min(integer(child(paragraph, "a-pPr").get("lvl")), 8))
