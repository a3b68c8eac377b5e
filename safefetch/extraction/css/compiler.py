"""Compiles the text of a stylesheet into a flat list of the rules that are in force on a desktop screen.

The text is cut at its braces, and a stack of contexts follows the blocks. Conditions such as `@media` are
decided here, and nested and scoped selectors are written out so that each stands alone. Two things depend
on the page, and are left open: the order of layers across sheets, and the default root of `@scope`.
"""

import re
import sys
from collections.abc import Iterator

from safefetch.extraction.css.budget import PYTHON_STEP, Budget, check_length, check_nesting
from safefetch.extraction.css.conditions import media_matches, supports
from safefetch.extraction.css.rules import OWNER_PARENT, RuleContext
from safefetch.extraction.css.stylesheet import ParsedSheet, Stylesheet
from safefetch.extraction.css.syntax import SPACE, call, fold, normalise, split, words
from safefetch.extraction.css.variables import Registration
from safefetch.extraction.loops import checked

_AT_RULE = re.compile(r"@([-\w]*)(.*)", re.S)
_STATEMENT = re.compile(r"[ \t\n]*+(?:<!--|-->|(@[^;]*+);)")
_SCOPE_ROOT = re.compile(r":scope\b|&", re.I)


def compile_sheet(css: str) -> Stylesheet:
    """Raises `too_large` for a sheet that is past a limit."""
    parser, css = _SheetParser(), normalise(css)
    parser.read(css)
    parser.sheet.steps = parser.budget.spent
    return Stylesheet(parser.sheet, sys.getsizeof(css))


class _SheetParser:
    def __init__(self) -> None:
        self.sheet, self.budget = ParsedSheet(), Budget()
        self._layer_places: dict[tuple[tuple[int, ...], str], int] = {}

    def read(self, css: str) -> None:
        context: RuleContext | None = RuleContext()  # It is None inside a block that does not apply.
        outer: list[RuleContext | None] = []
        stray = ""
        for text, mark, body in checked(_blocks(css)):
            opens = mark != "}"
            if context is None:
                pass
            elif context.selector:
                declarations, _, text = text.rpartition(";") if opens else (text, "", "")
                self._add(context.selector, declarations, context)
            elif "@" in text or "<!--" in text or "-->" in text:
                text = self._statements(text, context)
            if not opens:
                # A brace that closes nothing makes the selector after it invalid.
                context, stray = (outer.pop(), "") if outer else (context, "?")
                continue
            prelude, stray = stray + text.strip(SPACE), ""
            if mark == "{":
                outer.append(context)
                check_nesting(len(outer))
                context = context and self._enter(prelude, context)
            elif context is None:
                pass
            elif context.selector or context.scope or context.keyframes or prelude[:1] == "@":
                self._leaf(prelude, body, context)
            else:
                self._add(prelude, body, context)

    def _add(self, selector: str, body: str, context: RuleContext) -> None:
        if ":" in body:
            self.sheet.selector_lists.append(selector)
            self.sheet.bodies.append(body)
            self.sheet.contexts.append(context)

    def _leaf(self, prelude: str, body: str, context: RuleContext) -> None:
        """Read a block that holds no other block, and that is a keyframe, an at-rule or a nested rule."""
        if context.keyframes:
            frames = self.sheet.keyframes[context.keyframes]
            for offset in prelude.lower().split(","):
                offset = {"from": "0%", "to": "100%"}.get(offset.strip(), offset.strip())
                frames[offset] = f"{frames.get(offset, '')};{body}"
                self.budget.spend(len(frames[offset]))
        elif prelude[:1] != "@":
            self._add(self._selector(prelude, context), body, context)
        elif prelude[:9].lower() == "@property":
            parts = (declaration.partition(":") for declaration in body.split(";"))
            found = {fold(name).lower(): fold(value) for name, _, value in parts}
            self.sheet.registered[fold(prelude[9:])] = Registration(
                found.get("initial-value"), found.get("inherits") != "false"
            )
        elif (inner := self._enter(prelude, context)) and inner.selector:
            self._add(inner.selector, body, inner)

    def _statements(self, text: str, context: RuleContext) -> str:
        """Take the at-rules that end in a semicolon off the front of the text."""
        position = 0
        while match := _STATEMENT.match(text, position):
            position, statement = match.end(), match[1] or ""
            if statement[:6].lower() == "@layer":
                for name in statement[6:].split(","):
                    self._layer(fold(name), context)
        return text[position:]

    def _layer(self, name: str, context: RuleContext) -> tuple[int, ...]:
        layer = context.layer
        for part in name.split("."):
            if not part or (layer, part) not in self._layer_places:
                self._layer_places[layer, part] = len(self.sheet.layers)
                self.sheet.layers.append((layer, part))
            layer = (*layer, self._layer_places[layer, part])
            check_nesting(len(layer))
        return layer

    def _selector(self, prelude: str, context: RuleContext) -> str:
        """A nested or scoped selector, written out so that it stands alone."""
        if not context.selector and not context.scope:
            return prelude
        parent = f":is({context.selector})" if context.selector else context.scope
        marker = re.compile("&") if context.selector else _SCOPE_ROOT
        parts = split(prelude, ",")
        size = len(prelude) + (len(parts) + len(marker.findall(prelude))) * (
            len(parent) + len(context.scope_limit)
        )
        check_length(size)
        self.budget.spend(size * PYTHON_STEP)
        # `:scope` weighs as much as a class, and `&` in a scope weighs nothing.
        weighted = f"{parent}:is(*,:root)"
        return ",".join(
            (
                marker.sub(lambda m: parent if m[0] == "&" else weighted, part)
                if marker.search(part)
                else f"{parent} {part}"
            )
            + context.scope_limit
            for part in parts
        )

    def _enter(self, prelude: str, context: RuleContext) -> RuleContext | None:
        at_rule = _AT_RULE.match(prelude)
        if at_rule is None:
            return context._replace(selector=self._selector(prelude, context)) if prelude else None
        name, argument = at_rule[1].lower(), fold(at_rule[2])
        check_length(len(argument))
        if name == "media":
            return context if media_matches(argument) else None
        if name == "supports":
            return context if supports(argument) else None
        if name == "layer":
            return context._replace(layer=self._layer(argument, context))
        if name == "container":
            return context._replace(containers=(*context.containers, argument))
        if name == "scope":
            return self._scope(argument, context)
        if name in ("keyframes", "-webkit-keyframes") and not context.selector:
            animation = argument.strip('"').lower()
            self.sheet.keyframes[animation] = {}
            return context._replace(keyframes=animation)
        return None

    def _scope(self, argument: str, context: RuleContext) -> RuleContext | None:
        parts = words(argument)
        start = call(parts.pop(0)) if parts and parts[0] != "to" else None
        end = call(parts[1]) if len(parts) == 2 and parts[0] == "to" else None
        if parts and not end:
            return None
        root = f":where({self._selector(start[1], context) if start else OWNER_PARENT})"
        limit = f"{root} :is({end[1]})" if end else ""
        self.budget.spend(len(root) + 2 * len(limit))
        return context._replace(
            selector="", scope=root, scope_limit=limit and f":where(:not({limit},{limit} *))"
        )


def _blocks(css: str) -> Iterator[tuple[str, str, str]]:
    """The text before each `{` or `}`, and that mark. A block that holds no other is `{}`, with its body."""
    *closed, last = css.split("}")
    for piece in closed:
        parts = piece.split("{")
        if len(parts) == 1:
            yield piece, "}", ""
            continue
        if len(parts) > 2:
            yield from ((prelude, "{", "") for prelude in parts[:-2])
        yield parts[-2], "{}", parts[-1]
    *preludes, rest = last.split("{")
    yield from ((prelude, "{", "") for prelude in preludes)
    yield rest, "}", ""
