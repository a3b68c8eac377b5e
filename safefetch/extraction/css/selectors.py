"""Selectors as a browser reads them, rewritten for turbohtml's selector engine.

The engine lacks some pseudo-classes, so `parse` replaces each with a test that gives the same answer on a
page that the reader has not touched yet. `required_names` and `index_names` find the names that a page must
have for a selector to match, which lets most selectors be skipped without a search. A name is a `.class`,
an `#id` or a tag, with its case folded because quirks mode ignores case.
"""

import re
from functools import lru_cache

from turbohtml import SelectorSyntaxError
from turbohtml.convert import css_specificity

from safefetch.extraction.css.budget import MAX_NESTING, check_length
from safefetch.extraction.css.syntax import NAME, NAME_CHARACTER, closing, split, unescape, words

Specificity = tuple[int, int, int]

_NEVER = ":not(:root,:not(:root)):where(*)"
_REWRITES = {
    # The engine lacks these. Each replacement weighs as much as one class, like the original.
    "defined": ":is(*,:root)",
    "open": "[open]",
    "placeholder-shown": '[placeholder]:where(:not([value]),[value=""])',
    "valid": ":not([required]):where(input,select,textarea,form,fieldset)",
    "invalid": '[required]:where(:not([value]),[value=""])',
    "link": "[href]:where(a,area)",
    "any-link": "[href]:where(a,area)",
    "-webkit-any-link": "[href]:where(a,area)",
    "-webkit-any": ":is",
    "scope": ":root",
    **dict.fromkeys(
        words(
            "popover-open in-range out-of-range indeterminate user-valid user-invalid fullscreen host"
            " picture-in-picture -webkit-autofill -webkit-full-screen -webkit-drag past future"
            " active-view-transition target-current"
        ),
        _NEVER,
    ),
}
_PSEUDO_CLASS = re.compile(r"(?<!:):([-\w]+)|&")
_FLAT_ARGUMENTS = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]")
_WRAPPED_NAMES = re.compile(r":(?:where|is)\(((?:[.#][-\w]++)++)\)(?![^ .#:>])", re.A)
_IDLE = re.compile(r":(?:hover|focus|active|visited|before|after)")
_NEVER_FUNCTION = re.compile(r":(?:state|host|host-context)\([^()]*\)", re.I)
_PSEUDO_ELEMENT = re.compile(r"::([-\w]+)|:(before|after|first-line|first-letter)\b", re.I)
_KNOWN_PSEUDO_ELEMENT = re.compile(
    r"before|after|first-line|first-letter|marker|placeholder|selection|backdrop|file-selector-button|cue|part"
    r"|slotted|highlight|target-text|(spelling|grammar)-error|details-content|checkmark|picker(-icon)?|column"
    r"|scroll-(button|marker|marker-group)|view-transition[-\w]*|-webkit-[-\w]+"
)
_CLASS_OR_ID = re.compile(rf"[.#]{NAME}")
_INDEX_NAME = re.compile(
    rf"(?:(?:[^(\[{{.#]*+([.#]{NAME_CHARACTER}++)(?!\\))+|([a-z][-a-z0-9]*+)(?!{NAME_CHARACTER}|[|\\])|)"
    r"[^{]*+\{"
)
_COMPOUND = re.compile(r"(?:\\[0-9a-f]+ |[^ \t\n>+~])++")
_TAG = re.compile(r"[-\w]++(?![|\\])")


def index_names(selectors: list[str]) -> list[str]:
    """A name that each selector needs: its last plain class or id, or its first tag, or none."""
    # No selector holds an opening brace, so one search can go through all of them.
    return list(map("".join, _INDEX_NAME.findall("{".join([*selectors, ""]).casefold())))


def required_names(selector: str) -> list[str]:
    """Classes and ids that must all be somewhere on the page."""
    names = _CLASS_OR_ID.findall(_without_arguments(selector).casefold())
    return list(map(_spelt_out, names)) if "\\" in selector else names


def key_of(selector: str, names: list[str]) -> str:
    """A name that every match has itself, or `*` if there is none. `names` are the required ones."""
    outline = _without_arguments(selector).casefold()
    if names and outline.endswith(names[-1]):
        return names[-1]
    subject = (_COMPOUND.findall(outline) or [""])[-1]
    if names and (own := _CLASS_OR_ID.findall(subject)):
        return _spelt_out(own[-1])
    return tag[0] if (tag := _TAG.match(subject)) else "*"


def _spelt_out(name: str) -> str:
    return unescape(name).casefold()


def parse(selector: str) -> tuple[str, str]:
    """One complex selector as the engine's selector for an element, and the name of its pseudo-element."""
    check_length(len(selector))
    if ":" not in selector and "&" not in selector:
        return selector, ""
    if selector.count("(") > MAX_NESTING:
        split(selector, ",")  # Refuses deep nesting, which the engine would report as a mere syntax error.
    pseudo_element = ""
    match = _PSEUDO_ELEMENT.search(selector)
    if match and selector.count("(", 0, match.start()) == selector.count(")", 0, match.start()):
        pseudo_element, selector = (match[1] or match[2]).lower(), selector[: match.start()]
        selector += "*" if selector[-1:] in " \t\n>+~" else ""
    selector = _NEVER_FUNCTION.sub(_NEVER, selector)
    return _PSEUDO_CLASS.sub(
        lambda m: _REWRITES.get(m[1].lower(), m[0]) if m[1] else ":where(:root)", selector
    ), pseudo_element


@lru_cache(maxsize=4096)
def specificity(selector: str) -> Specificity | None:
    """None if the engine cannot read the selector."""
    try:
        return css_specificity(selector)[0]
    except SelectorSyntaxError:
        return None


def is_valid(selectors: str) -> bool:
    """One invalid selector voids its whole list, as `p, :nonsense` does."""
    for selector, pseudo_element in map(parse, split(selectors, ",")):
        if specificity(selector) is None or (
            pseudo_element and not _KNOWN_PSEUDO_ELEMENT.fullmatch(pseudo_element)
        ):
            return False
    return True


def is_idle(selector: str) -> bool:
    """Whether the selector plainly styles generated content, or nothing until the reader does something."""
    return _IDLE.search(selector.partition("(")[0]) is not None


def _without_arguments(selector: str) -> str:
    """The selector with its parentheses and attribute tests emptied. Every name that is left is required."""
    if "(" not in selector and "[" not in selector:
        return selector
    if ":where(" in selector or ":is(" in selector:
        selector = _WRAPPED_NAMES.sub(r"\1", selector)
    if "(" not in (outline := _FLAT_ARGUMENTS.sub("[]", selector)):
        return outline
    kept, position = [], 0
    while (start := selector.find("(", position)) >= 0:
        kept.append(selector[position : start + 1])
        position = closing(selector, start + 1)
    return re.sub(r"\[[^\]]*+\]?", "[]", "".join(kept) + selector[position:])


def in_shadow_tree(selector: str, host: str) -> str:
    """Point `:host` and `::slotted()` at the element that the selector `host` finds."""
    if "::slotted(" in selector:
        return f":where({host})>:is({selector.partition('::slotted(')[2]}"
    return re.sub(r":host(?![-\w])(\()?", lambda m: f":where({host}):is" + (m[1] or "(*,:root)"), selector)
