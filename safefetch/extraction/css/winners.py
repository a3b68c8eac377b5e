"""Which of an element's declarations win (CSS Cascade Level 6).

Each block of declarations that applies to an element is a `CascadeEntry` with a priority. The entries are
merged from the weakest to the strongest, and then variables, animations and keywords such as `revert` are
worked out.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from safefetch.extraction.css.animations import settled
from safefetch.extraction.css.budget import PYTHON_STEP, Budget
from safefetch.extraction.css.conditions import container_matches
from safefetch.extraction.css.properties import (
    KEYWORDS,
    PENDING,
    Declarations,
)
from safefetch.extraction.css.selectors import (
    Specificity,
)
from safefetch.extraction.css.variables import Variables

_INITIAL = {
    "color": "canvastext",
    "visibility": "visible",
    "font-size": "medium",
    "font-size-adjust": "none",
    "line-height": "normal",
    "letter-spacing": "normal",
    "text-indent": "0",
    "text-shadow": "none",
    "text-fill-color": "currentcolor",
    "text-stroke-width": "0",
    "text-security": "none",
    "color-scheme": "normal",
    "fill": "black",
    "fill-opacity": "1",
    "stroke": "none",
}
"""Initial values of the inherited properties. For any other property, absence means its initial value."""


class Origin(IntEnum):
    DEFAULT = 0
    SHEET = 1
    INLINE = 2
    IMPORTANT_SHEET = 3
    IMPORTANT_INLINE = 4


class Priority(NamedTuple):
    origin: Origin
    layer: tuple[int, ...] = ()
    specificity: Specificity = (0, 0, 0)
    scoped: bool = False
    order: int = 0


@dataclass(eq=False, slots=True)
class CascadeEntry:
    """Declarations that share a place in the cascade."""

    priority: Priority
    properties: Declarations
    custom: Declarations
    containers: tuple[str, ...]


CascadeEntries = tuple[CascadeEntry, ...]


def resolve(
    entries: CascadeEntries,
    inherited: Variables,
    container: float | None,
    keyframes: dict[str, dict[str, str]],
    budget: Budget,
) -> tuple[Declarations, Variables]:
    """An element's winning declarations, with variables, animations and CSS-wide keywords worked out."""
    declared: Declarations = {}
    custom: Declarations = {}
    budget.spend(PYTHON_STEP * len(entries))
    for entry in entries:
        if entry.containers:
            budget.spend(100 * sum(map(len, entry.containers)))
            if not all(container_matches(query, container, inherited.get) for query in entry.containers):
                continue
        declared |= entry.properties
        if entry.custom:
            budget.spend(2 * len(entry.custom))
            custom |= entry.custom
    variables = inherited.child(custom)
    _finish(declared, entries, variables)
    if "animation-name" in declared:
        frame = settled(declared, keyframes, budget)
        for entry in entries:
            if entry.priority.origin >= Origin.IMPORTANT_SHEET:
                frame = {name: value for name, value in frame.items() if name not in entry.properties}
        declared |= frame
        _finish(declared, entries, variables)
    return declared, variables


def _finish(declared: Declarations, entries: CascadeEntries, variables: Variables) -> None:
    for name in [name for name, value in declared.items() if value in KEYWORDS or value[:1] == PENDING]:
        value = declared[name]
        if value.startswith("revert"):
            value = _reverted(name, entries)
        if value[0] == PENDING:
            value = variables.longhands(value).get(name, "unset")
        if value == "initial" and name in _INITIAL:
            declared[name] = _INITIAL[name]
        elif value in KEYWORDS:
            del declared[name]
        else:
            declared[name] = value


def _reverted(name: str, entries: CascadeEntries) -> str:
    """The value that `revert` or `revert-layer` rolls back to."""
    undone: set[tuple[int, tuple[int, ...]]] = set()
    to_default = False
    for entry in reversed(entries):
        value, place = entry.properties.get(name), (entry.priority.origin, entry.priority.layer)
        if value is None or place in undone or (to_default and entry.priority.origin != Origin.DEFAULT):
            continue
        if not value.startswith("revert"):
            return value
        undone.add(place)
        to_default |= value == "revert"
    return "unset"
