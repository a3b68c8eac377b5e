"""A compiled stylesheet: its rules in order, indexed by a class, id or tag that each selector needs.

A page uses few of a sheet's rules. It looks up the names that it has, and never sees the other rules. Those
stay as text. The ones that it does see are read, and remembered for the next page.
"""

import re
from dataclasses import dataclass, field

from safefetch.extraction.css.blocks import NO_DECLARATIONS, read_block
from safefetch.extraction.css.rules import Rule, RuleContext, Selector
from safefetch.extraction.css.selectors import index_names, is_idle, key_of, required_names
from safefetch.extraction.css.syntax import NAME_CHARACTER, split
from safefetch.extraction.css.variables import Registration
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint

_CLASS = re.compile(r"\.([-\w]+)")
_FIRST_NAME = re.compile(rf"[^(\[.#]*+([.#]{NAME_CHARACTER}++)(?!\\)")
_STATE = re.compile(r":(?:hover|focus|active|visited|before|after|checked|target)")
# Generous estimates of memory, in bytes.
_SHEET_SIZE, _ENTRY_SIZE, _DECLARATION_SIZE, _MOST_REMEMBERED = 2000, 250, 150, 8 << 20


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


@dataclass
class _Memory:
    """What pages have needed of a sheet. When it outgrows its room, the sheet starts a new one."""

    quirks: bool
    size: int = 0
    by_name: dict[str, list[tuple[int, list[str]]]] = field(default_factory=dict)
    selectors: dict[int, Selector] = field(default_factory=dict)
    rules: dict[int, Rule] = field(default_factory=dict)


class Stylesheet:
    def __init__(self, parsed: ParsedSheet, source_bytes: int) -> None:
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

        self._room = min(_SHEET_SIZE + 100 * source_bytes, _MOST_REMEMBERED)
        self._memory = _Memory(quirks=False)
        self.size = self._parsed_size(source_bytes) + self._room
        """An upper estimate of the bytes that the sheet takes, with all that it may come to remember."""

    def _parsed_size(self, source_bytes: int) -> int:
        parsed = self.parsed
        entries = len(self._selectors) + len(parsed.bodies) + len(parsed.registered)
        entries += sum(len(path) + 1 for path, _ in parsed.layers)
        entries += sum(len(frames) + 1 for frames in parsed.keyframes.values())
        # Nesting and keyframes can make more text than the source has. Each character of it costs a step.
        return _SHEET_SIZE + _ENTRY_SIZE * entries + 2 * source_bytes + 4 * parsed.steps

    def candidates(self, names: set[str], quirks: bool) -> list[Selector]:
        """The selectors that could match on a page with these names, in no order."""
        memory = self._memory
        if memory.quirks != quirks:
            memory = self._memory = _Memory(quirks)
        found: list[Selector] = []
        try:
            for name in checked(("", *(self._last.keys() & names))):
                listed = memory.by_name.get(name)
                for number, needed in self._list(name, memory) if listed is None else listed:
                    if names.issuperset(needed):
                        found.append(memory.selectors.get(number) or self._read(number, needed, memory))
        finally:
            if memory.size > self._room:
                self._memory = _Memory(quirks)
        return found

    def _list(self, name: str, memory: _Memory) -> list[tuple[int, list[str]]]:
        """The selectors that are indexed by a name, each with all the names that it needs."""
        listed, number = [], self._last.get(name, -1)
        while number >= 0:
            text = self._selectors[number]
            needed = [name] if text == name and name[:1] in (".", "#") else required_names(text)
            listed.append((number, needed))
            memory.size += _ENTRY_SIZE + 4 * len(text) + 80 * len(needed)
            number = self._before[number]
            if len(listed) % 1024 == 0:
                checkpoint()
        memory.by_name[name] = listed
        return listed

    def _read(self, number: int, needed: list[str], memory: _Memory) -> Selector:
        checkpoint()
        parsed, text, place = self.parsed, self._selectors[number], self._rule_numbers[number]
        rule = memory.rules.get(place)
        if rule is None:
            rule = Rule(place, parsed.selector_lists[place], parsed.bodies[place], parsed.contexts[place])
            memory.rules[place] = rule
        block, has_state = NO_DECLARATIONS, ":" in text and _STATE.search(text) is not None
        if not (has_state and is_idle(text)):
            if rule.block is None:
                rule.block = read_block(rule.body, memory.quirks)
                memory.size += 4 * len(rule.body) + _ENTRY_SIZE * 2
                for _, properties, custom in rule.block.parts:
                    memory.size += _ENTRY_SIZE * 2 + _DECLARATION_SIZE * (len(properties) + len(custom))
            block = rule.block
        memory.size += 2 * _ENTRY_SIZE + 16 * len(text)
        key = text if needed == [text] else key_of(text, needed)
        selector = memory.selectors[number] = Selector(text, key, rule, block, has_state)
        return selector

    def named_classes(self, names: set[str]) -> set[str]:
        """The classes in the rules, apart from rules whose only selector starts with an absent name."""
        used = [
            selectors
            for selectors in checked(self.parsed.selector_lists)
            if "," in selectors or not (first := _FIRST_NAME.match(selectors)) or first[1].casefold() in names
        ]
        return set(_CLASS.findall(" ".join(used)))
