"""A compiled stylesheet: its rules in order, indexed by a class, id or tag that each selector needs.

A page uses few of a sheet's rules. It looks up the names that it has, and never sees the other rules.
Declarations stay as text until some page needs them, and are then remembered for the next page.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from safefetch.extraction.css.properties import Declared, read_block
from safefetch.extraction.css.selectors import index_names, key_of, required_names
from safefetch.extraction.css.syntax import NAME_CHARACTER, split
from safefetch.extraction.css.variables import Registration
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint

OWNER_PARENT = "}"
"""Stands in a selector for the parent of the `<style>` element, which `@scope` refers to by default.

A sheet cannot write this itself, because a brace ends a selector.
"""

_CLASS = re.compile(r"\.([-\w]+)")
_FIRST_NAME = re.compile(rf"[^(\[.#]*+([.#]{NAME_CHARACTER}++)(?!\\)")
# Generous estimates of memory, in bytes.
_SHEET_SIZE, _ENTRY_SIZE, _MOST_REMEMBERED = 2000, 250, 1 << 20


class RuleContext(NamedTuple):
    """What the blocks around a rule say about it."""

    selector: str = ""
    """The selector of the rule that it is nested in."""
    layer: tuple[int, ...] = ()
    """Its layer and the layers around that, outermost first, as places in `ParsedSheet.layers`."""
    containers: tuple[str, ...] = ()
    scope: str = ""
    scope_limit: str = ""
    keyframes: str = ""


@dataclass
class ParsedSheet:
    """What is in force on a desktop screen, in the order that the sheet gives it."""

    selector_lists: list[str] = field(default_factory=list)
    bodies: list[str] = field(default_factory=list)
    contexts: list[RuleContext] = field(default_factory=list)
    """These three have an entry for each rule. An object for each would burden the garbage collector."""
    layers: list[tuple[tuple[int, ...], str]] = field(default_factory=list)
    """The layers around each layer, and its name. An anonymous layer has an empty name."""
    keyframes: dict[str, dict[str, str]] = field(default_factory=dict)
    """The text of each frame, by animation name and offset."""
    registered: dict[str, Registration] = field(default_factory=dict)
    steps: int = 0
    """The work that parsing took. Every page that uses the sheet is charged for it."""


class Stylesheet:
    def __init__(self, parsed: ParsedSheet, source_length: int) -> None:
        self.parsed = parsed
        self._selectors, self._rule_numbers = parsed.selector_lists.copy(), list(range(len(parsed.bodies)))
        for number, selectors in enumerate(checked(parsed.selector_lists)):
            if "," in selectors:
                self._selectors[number], *others = dict.fromkeys(split(selectors, ","))
                self._selectors += others
                self._rule_numbers += [number] * len(others)
        # The index leads from a name to the last selector that needs it, and from each to the one before.
        self._last: dict[str, int] = {}
        self._before: list[int] = []
        for number, name in enumerate(index_names(self._selectors)):
            self._before.append(self._last.get(name, -1))
            self._last[name] = number

        self._declarations: dict[tuple[int, bool], list[Declared]] = {}
        self._room = min(24 * source_length, _MOST_REMEMBERED)
        self.size = self._parsed_size(source_length) + self._room
        """An upper estimate of the bytes that the sheet takes, with all that it may come to remember."""

    def _parsed_size(self, source_length: int) -> int:
        parsed = self.parsed
        entries = len(self._selectors) + len(parsed.bodies) + len(parsed.registered)
        entries += sum(len(path) + 1 for path, _ in parsed.layers)
        entries += sum(len(frames) + 1 for frames in parsed.keyframes.values())
        # Nesting and keyframes can make more text than the source has. Each character of it costs a step.
        return _SHEET_SIZE + _ENTRY_SIZE * entries + 8 * source_length + 4 * parsed.steps

    def candidates(self, names: set[str]) -> dict[int, list[tuple[str, str]]]:
        """The selectors that could match on a page with these names, each after its key, by rule number."""
        found: dict[int, list[tuple[str, str]]] = {}
        for name in ("", *(self._last.keys() & names)):
            number = self._last.get(name, -1)
            while number >= 0:
                checkpoint()
                selector = self._selectors[number]
                if name and selector == name:
                    found.setdefault(self._rule_numbers[number], []).append((name, selector))
                elif names.issuperset(needed := required_names(selector)):
                    found.setdefault(self._rule_numbers[number], []).append(
                        (key_of(selector, needed), selector)
                    )
                number = self._before[number]
        return {number: sorted(found[number]) for number in sorted(found)}

    def declarations(self, rule_number: int, quirks: bool) -> list[Declared]:
        """A rule's declarations. The result is shared between pages, and must not be changed."""
        declared = self._declarations.get((rule_number, quirks))
        if declared is None:
            body = self.parsed.bodies[rule_number]
            declared = read_block(body, quirks)
            size = 2 * _ENTRY_SIZE + 4 * len(body)
            for _, properties, custom in declared:
                size += _ENTRY_SIZE * (2 + len(properties) + len(custom))
            if size <= self._room:
                self._room -= size
                self._declarations[rule_number, quirks] = declared
        return declared

    def named_classes(self, names: set[str]) -> set[str]:
        """The classes in the rules, apart from rules whose only selector starts with an absent name."""
        used = [
            selectors
            for selectors in checked(self.parsed.selector_lists)
            if "," in selectors or not (first := _FIRST_NAME.match(selectors)) or first[1].casefold() in names
        ]
        return set(_CLASS.findall(" ".join(used)))
