"""Stylesheets, read into a flat list of the rules that are in force on a desktop screen.

Declarations stay unparsed text here: most rules match nothing on the page, and are never read.
"""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from turbohtml import Element

from safefetch.extraction.html.visibility.conditions import media_matches, supports
from safefetch.extraction.html.visibility.limits import PYTHON_STEP, Budget, check_length, check_nesting
from safefetch.extraction.html.visibility.syntax import SPACE, call, fold, normalise, split, words
from safefetch.extraction.html.visibility.variables import Registration

_AT_RULE = re.compile(r"@([-\w]*)(.*)", re.S)
_STATEMENT = re.compile(r"[ \t\n]*+(?:<!--|-->|(@[^;]*+);)")
_EMBEDDED_IMPORT = re.compile(
    r"""\s*+@import\s*+(?:url\(\s*+)?(?:"([^"]*+)"|'([^']*+)'|([^)]*+))\s*+\)?\s*+(?:screen|all)?(?:;|\Z)""",
    re.I,
)
_SCOPE_ROOT = re.compile(r":scope\b|&", re.I)
_UNLAYERED = 1 << 30


class Context(NamedTuple):
    """What the blocks around a rule say about it."""

    owner: Element
    """The `<style>` or `<link>` element."""
    selector: str = ""
    layer: tuple[int, ...] = ()
    containers: tuple[str, ...] = ()
    scope: str = ""
    scope_limit: str = ""
    keyframes: str = ""

    @property
    def layer_rank(self) -> tuple[int, ...]:
        """Sorts layers as the cascade does: a layer's own rules come after its sublayers'."""
        return (*self.layer, _UNLAYERED)


class Rule(NamedTuple):
    selector: str
    body: str
    context: Context


@dataclass
class Sheets:
    budget: Budget
    rules_out: Callable[[str], bool]
    """Whether a selector plainly matches nothing on this page."""
    rules: list[Rule] = field(default_factory=list)
    keyframes: dict[str, dict[str, str]] = field(default_factory=dict)
    """The text of each frame, by animation name and offset."""
    registered: dict[str, Registration] = field(default_factory=dict)
    imports: bool = False
    _layers: dict[tuple[tuple[int, ...], str], int] = field(default_factory=dict)

    def read(self, owner: Element) -> None:
        """Add a `<style>` or a `<link>`, if a browser would apply it and its text is in the page."""
        if owner.tag == "style":
            css = owner.text
        elif (owner.attr("rel") or "").lower().split() == ["stylesheet"] and owner.attr("disabled") is None:
            css = _embedded(owner.attr("href") or "")
        else:
            return
        is_css = (owner.attr("type") or "text/css").lower() == "text/css"
        if css and is_css and media_matches(normalise(owner.attr("media") or "")):
            self._read(css, owner, 0)

    def _read(self, css: str, style: Element, depth: int) -> None:
        check_nesting(depth)
        position = 0
        while imported := _EMBEDDED_IMPORT.match(css, position):
            position = imported.end()
            self.budget.spend(len(imported[0]) * PYTHON_STEP)
            self._read(_embedded("".join(imported.groups(""))), style, depth + 1)
        context: Context | None = Context(style)  # None inside a block that does not apply.
        outer: list[Context | None] = []
        stray = ""
        for text, mark, body in _blocks(normalise(css)):
            opens = mark != "}"
            if context is None:
                pass
            elif context.selector:
                declarations, _, text = text.rpartition(";") if opens else (text, "", "")
                self._add(context.selector, declarations, context)
            elif "@" in text or "<!--" in text or "-->" in text:
                text = self._statements(text, context)
            if not opens:
                # A brace that closes nothing spoils the selector after it.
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
            elif not self.rules_out(prelude) and ":" in body:
                self.rules.append(Rule(prelude, body, context))

    def _add(self, selector: str, body: str, context: Context) -> None:
        if not self.rules_out(selector) and ":" in body:
            self.rules.append(Rule(selector, body, context))

    def _leaf(self, prelude: str, body: str, context: Context) -> None:
        """A block with no blocks inside it, other than a plain rule."""
        if context.keyframes:
            frames = self.keyframes[context.keyframes]
            for offset in prelude.lower().split(","):
                offset = {"from": "0%", "to": "100%"}.get(offset.strip(), offset.strip())
                frames[offset] = f"{frames.get(offset, '')};{body}"
                self.budget.spend(len(frames[offset]))
        elif prelude[:1] != "@":
            self._add(self._selector(prelude, context), body, context)
        elif prelude[:9].lower() == "@property":
            parts = (declaration.partition(":") for declaration in body.split(";"))
            found = {fold(name).lower(): fold(value) for name, _, value in parts}
            self.registered[fold(prelude[9:])] = Registration(
                found.get("initial-value"), found.get("inherits") != "false"
            )
        elif (inner := self._enter(prelude, context)) and inner.selector:
            self._add(inner.selector, body, inner)

    def _statements(self, text: str, context: Context) -> str:
        """Take the at-rules that end in a semicolon off the front of the text."""
        position = 0
        while match := _STATEMENT.match(text, position):
            position, statement = match.end(), match[1] or ""
            if statement[:6].lower() == "@layer":
                for name in statement[6:].split(","):
                    self._layer(fold(name), context)
            self.imports |= statement[:7].lower() == "@import"
        return text[position:]

    def _layer(self, name: str, context: Context) -> tuple[int, ...]:
        layer = context.layer
        for part in name.split("."):
            anonymous = f" {len(self._layers)}"
            layer = (*layer, self._layers.setdefault((layer, part or anonymous), len(self._layers)))
            check_nesting(len(layer))
        return layer

    def _selector(self, prelude: str, context: Context) -> str:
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

    def _enter(self, prelude: str, context: Context) -> Context | None:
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
            self.keyframes[animation] = {}
            return context._replace(keyframes=animation)
        return None

    def _scope(self, argument: str, context: Context) -> Context | None:
        parts = words(argument)
        start = call(parts.pop(0)) if parts and parts[0] != "to" else None
        end = call(parts[1]) if len(parts) == 2 and parts[0] == "to" else None
        parent = context.owner.parent
        if (parts and not end) or not isinstance(parent, Element):
            return None
        root = f":where({self._selector(start[1], context) if start else path_to(parent, self.budget)})"
        limit = f"{root} :is({end[1]})" if end else ""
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


def _embedded(url: str) -> str:
    """The stylesheet in a `data:` URL: the one kind of link that can be followed without a request."""
    head, _, payload = url.strip().partition(",")
    if not head.lower().startswith("data:"):
        return ""
    content = unquote_to_bytes(payload)
    if head.lower().endswith("base64"):
        try:
            content = b64decode(content + b"==")
        except ValueError:
            return ""
    return content.decode(errors="replace")


def path_to(element: Element, budget: Budget) -> str:
    """A selector for this element alone."""
    path = element.css_path()
    budget.spend(100_000)  # Counting its siblings and its ancestors' is work that a page could repeat.
    return path
