"""The part of `css/harmless.py` that depends on a page: its variables, and its computed styles."""

from collections.abc import Callable

from safefetch.extraction.css.blocks import Block
from safefetch.extraction.css.budget import MAX_LENGTH, Budget
from safefetch.extraction.css.harmless import (
    ALWAYS_HARMLESS,
    LARGE_FONT,
    SHIFT_ACROSS,
    SHIFT_DOWN,
    SMALL_FONT,
    SMALL_ROOT_FONT,
    is_dark,
    is_harmless,
    is_light,
)
from safefetch.extraction.css.properties import PENDING, SUBSTITUTION, Declarations, expand
from safefetch.extraction.css.syntax import closing
from safefetch.extraction.html.visibility.geometry import Frame
from safefetch.extraction.html.visibility.paint import Paint
from safefetch.extraction.html.visibility.typography import Type

_MOST_SUBSTITUTIONS = 24


class HidingTest:
    """Judges declarations on one page, whose variables may take any value that the page gives them."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._definitions: list[tuple[Declarations, Callable[[], object] | None]] = []
        self._values: dict[str, set[str]] = {}
        self._judged: dict[str, bool] = {}

    def define(self, custom: Declarations, is_in_force: Callable[[], object] | None = None) -> None:
        """Note values of custom properties. All must be known before the first judgement.

        A theme for dark mode redefines every colour, so a rule counts only if it matches some element.
        """
        self._definitions.append((custom, is_in_force))

    def can_hide(self, block: Block) -> bool:
        return block.can_hide or any(map(self._judge, block.pending))

    def _judge(self, pending: str) -> bool:
        if pending not in self._judged:
            self._judged[pending] = self._could_hide_with_variables(pending)
        return self._judged[pending]

    def _values_of(self, name: str) -> set[str]:
        if name not in self._values:
            self._budget.spend(4 * len(self._definitions))
            self._values[name] = {
                custom[name]
                for custom, is_in_force in self._definitions
                if name in custom and (is_in_force is None or is_in_force())
            }
        return self._values[name]

    def _could_hide_with_variables(self, pending: str) -> bool:
        written, _, text = pending[1:].partition(":")
        texts = [text]
        for _ in range(_MOST_SUBSTITUTIONS):
            text = texts.pop()
            if len(text) > MAX_LENGTH:
                return True
            if match := SUBSTITUTION.search(text):
                end = closing(text, match.end())
                variable, comma, fallback = text[match.end() : end].partition(",")
                values = self._values_of(variable.strip())
                if len(values) > _MOST_SUBSTITUTIONS or match[1].lower() == "env":
                    return True
                texts += [
                    f"{text[: match.start()]} {value} {text[end + 1 :]}"
                    for value in (*values, *[fallback] * len(comma))
                ]
            elif any(_can_hide(*longhand) for longhand in expand(written, text).items()):
                return True
            if not texts:
                return False
        return True


def _can_hide(name: str, value: str) -> bool:
    return name not in ALWAYS_HARMLESS and (value[:1] == PENDING or not is_harmless(name, value))


def is_ordinary(font: Type, paint: Paint, frame: Frame) -> bool:
    """Dark text of a usual size on a light ground, well inside the view."""
    return (
        font.visible
        and not font.masked
        and SMALL_FONT <= font.size <= LARGE_FONT
        and SMALL_ROOT_FONT <= font.root_size <= LARGE_FONT
        and font.adjust * font.zoom * frame.scale >= 0.9
        and font.spacing >= -1
        and is_dark(paint.text)
        and all(map(is_light, paint.backdrop))
        and paint.opacity >= 0.9
        and not (paint.tones or paint.dark or paint.in_svg)
        and (paint.blend, paint.text_fill) == ("normal", "currentcolor")
        and not (frame.spilled or frame.squeezes or frame.indent)
        and 0 <= frame.x <= frame.right - 3 * SHIFT_ACROSS
        and 0 <= frame.y <= frame.bottom - 2 * SHIFT_DOWN
    )
