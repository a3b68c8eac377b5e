"""Which of an element's declarations win (CSS Cascade Level 6)."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from safefetch.extraction.html.visibility.animations import settled
from safefetch.extraction.html.visibility.conditions import container_matches
from safefetch.extraction.html.visibility.limits import PYTHON_STEP
from safefetch.extraction.html.visibility.properties import (
    KEYWORDS,
    PENDING,
    Declarations,
)
from safefetch.extraction.html.visibility.selectors import (
    Specificity,
)
from safefetch.extraction.html.visibility.sheets import Sheets
from safefetch.extraction.html.visibility.variables import Variables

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
class Block:
    """Declarations that share a place in the cascade."""

    priority: Priority
    properties: Declarations
    custom: Declarations
    containers: tuple[str, ...]


Blocks = tuple[Block, ...]


def resolve(
    blocks: Blocks, inherited: Variables, container: float | None, sheets: Sheets
) -> tuple[Declarations, Variables]:
    """An element's winning declarations, with variables, animations and CSS-wide keywords worked out."""
    declared: Declarations = {}
    custom: Declarations = {}
    sheets.budget.spend(PYTHON_STEP * len(blocks))
    for block in blocks:
        if block.containers:
            sheets.budget.spend(100 * sum(map(len, block.containers)))
            if not all(container_matches(query, container, inherited.get) for query in block.containers):
                continue
        declared |= block.properties
        if block.custom:
            sheets.budget.spend(2 * len(block.custom))
            custom |= block.custom
    variables = inherited.child(custom)
    _finish(declared, blocks, variables)
    if "animation-name" in declared:
        frame = settled(declared, sheets.keyframes, sheets.budget)
        for block in blocks:
            if block.priority.origin >= Origin.IMPORTANT_SHEET:
                frame = {name: value for name, value in frame.items() if name not in block.properties}
        declared |= frame
        _finish(declared, blocks, variables)
    return declared, variables


def _finish(declared: Declarations, blocks: Blocks, variables: Variables) -> None:
    for name in [name for name, value in declared.items() if value in KEYWORDS or value[:1] == PENDING]:
        value = declared[name]
        if value.startswith("revert"):
            value = _reverted(name, blocks)
        if value[0] == PENDING:
            value = variables.longhands(value).get(name, "unset")
        if value == "initial" and name in _INITIAL:
            declared[name] = _INITIAL[name]
        elif value in KEYWORDS:
            del declared[name]
        else:
            declared[name] = value


def _reverted(name: str, blocks: Blocks) -> str:
    """The value that `revert` or `revert-layer` rolls back to."""
    undone: set[tuple[int, tuple[int, ...]]] = set()
    to_default = False
    for block in reversed(blocks):
        value, place = block.properties.get(name), (block.priority.origin, block.priority.layer)
        if value is None or place in undone or (to_default and block.priority.origin != Origin.DEFAULT):
            continue
        if not value.startswith("revert"):
            return value
        undone.add(place)
        to_default |= value == "revert"
    return "unset"
