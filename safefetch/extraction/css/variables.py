"""Custom properties, resolved only when a property that can hide text asks for one."""

from functools import cached_property
from typing import NamedTuple

from safefetch.extraction.css.budget import PYTHON_STEP, Budget, check_length, check_nesting
from safefetch.extraction.css.properties import KEYWORDS, SUBSTITUTION, Declarations, expand
from safefetch.extraction.css.syntax import SPACE, closing, fold


class Registration(NamedTuple):
    """An `@property` rule."""

    initial: str | None = None
    inherits: bool = True


_UNREGISTERED = Registration()


class Variables:
    """One element's custom properties, in front of those that it inherits."""

    def __init__(
        self,
        registered: dict[str, Registration],
        budget: Budget,
        own: Declarations | None = None,
        parent: "Variables | None" = None,
    ) -> None:
        self._registered, self._budget, self._own, self._parent = registered, budget, own or {}, parent
        self._all_inherit = not registered or all(
            registered.get(name, _UNREGISTERED).inherits for name in self._own
        )
        self._resolved: dict[str, str | None] = {}
        self._expanded: dict[str, Declarations] = {}

    @cached_property
    def _refers(self) -> bool:
        return "var(" in " ".join(self._own.values()).lower()

    def child(self, own: Declarations) -> "Variables":
        # `* { --x: 0 }` restates the same values at every level, which changes nothing.
        restated = own == self._own and not self._refers
        if restated or (not own and self._all_inherit):
            return self
        return Variables(self._registered, self._budget, own, self)

    def longhands(self, pending: str) -> Declarations:
        """What a declaration that waited for its variables sets here."""
        if pending not in self._expanded:
            written, _, text = pending[1:].partition(":")
            self._expanded[pending] = expand(written, self.substitute(text) or "")
        return self._expanded[pending]

    def get(self, name: str, depth: int = 0) -> str | None:
        """The value, or None if it is not set or is part of a cycle."""
        initial, inherits = self._registered.get(name, _UNREGISTERED)
        scope: Variables | None = self
        while scope is not None:
            self._budget.spend(PYTHON_STEP)
            value = scope._own.get(name, "unset").strip(SPACE)
            if value.lower() not in KEYWORDS:
                if name not in scope._resolved:
                    scope._resolved[name] = None  # What a cycle finds.
                    scope._resolved[name] = scope.substitute(value, depth + 1)
                return initial if scope._resolved[name] is None else scope._resolved[name]
            if value.lower() == "initial" or not inherits:
                break
            scope = scope._parent
        return initial

    def substitute(self, text: str, depth: int = 0) -> str | None:
        """The text with every `var()` and `env()` replaced, or None if one has no value."""
        check_nesting(depth)
        check_length(len(text))
        result, position = "", 0
        while match := SUBSTITUTION.search(text, position):
            end = closing(text, match.end())
            name, comma, fallback = text[match.end() : end].partition(",")
            if match[1].lower() == "var":
                value = self.get(name.strip(), depth)
            else:
                value = "0px" if name.strip().startswith("safe-area-") else None
            if value is None and comma:
                value = self.substitute(fallback, depth + 1)
            if value is None:
                return None
            # The spaces keep tokens apart: `var(--n)px` is not a length.
            result += f"{text[position : match.start()]} {value} "
            check_length(len(result))
            position = end + 1
        self._budget.spend(len(result) + len(text) * PYTHON_STEP)
        return fold(result + text[position:])
