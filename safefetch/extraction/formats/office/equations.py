"""Office's equations as TeX (ECMA-376, 22.1)."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.markup import NOTHING, child, is_false, is_true, text_of

_SYMBOLS = dict(
    pair.split(":", 1)
    for pair in [
        "∑:sum",
        "∏:prod",
        "∐:coprod",
        "∫:int",
        "∬:iint",
        "∭:iiint",
        "∮:oint",
        "⋃:bigcup",
        "⋂:bigcap",
        "⋁:bigvee",
        "⋀:bigwedge",
        "×:times",
        "÷:div",
        "±:pm",
        "∓:mp",
        "∞:infty",
        "≤:leq",
        "≥:geq",
        "≠:neq",
        "≈:approx",
        "≡:equiv",
        "→:rightarrow",
        "←:leftarrow",
        "⇒:Rightarrow",
        "∈:in",
        "∂:partial",
        "∇:nabla",
        "⋅:cdot",
        "∙:cdot",
        "…:ldots",
        "⋯:cdots",
        "∀:forall",
        "∃:exists",
        "⟨:langle",
        "⟩:rangle",
        "⌊:lfloor",
        "⌋:rfloor",
        "⌈:lceil",
        "⌉:rceil",
        "\\:backslash",
    ]
)
_ACCENTS = {
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "bar",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u20d7": "vec",
}
_FUNCTIONS = re.compile(
    r"(?:(?:arc)?(?:sin|cos|tan)|(?:sin|cos|tan|cot)h|cot|sec|csc|log|ln|exp|lim|min|max|det)\b"
)
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
_LATIN_LOOKING = frozenset("ΑΒΕΖΗΙΚΜΝΟΡΤΧο")


class Equations:
    def __init__(self, is_shown: Callable[[Element], bool]) -> None:
        """`is_shown` judges each run, which has a look of its own as any text does."""
        self._is_shown = is_shown

    def tex(self, element: Element) -> str:
        return "".join([self._convert(each) for each in element]).strip()

    def _convert(self, element: Element) -> str:
        properties = child(element, f"{element.tag}Pr")

        def part(name: str) -> str:
            return self.tex(child(element, f"m-{name}"))

        def setting(name: str, default: str = "") -> str:
            return child(properties, f"m-{name}").get("m-val", default)[:12]

        def script(sign: str, name: str) -> str:
            flag = child(properties, f"m-{name}Hide")
            is_hidden = flag is not NOTHING and is_true(flag.get("m-val", "1"))
            return f"{sign}{{{tex}}}" if not is_hidden and (tex := part(name)) else ""

        match element.tag.removeprefix("m-"):
            case "r":
                return _spelled(text_of(element, "m-t")) if self._is_shown(element) else ""
            case "w-ins" | "w-moveTo" | "oMath":
                return self.tex(element)
            case "f":
                command = "genfrac{}{}{0pt}{}" if setting("type") == "noBar" else "frac"
                return f"\\{command}{{{part('num')}}}{{{part('den')}}}"
            case "sSub" | "sSup" | "sSubSup":
                return part("e") + script("_", "sub") + script("^", "sup")
            case "sPre":
                return "{}" + script("_", "sub") + script("^", "sup") + part("e")
            case "rad":
                degree = script("", "deg")[1:-1]
                return f"\\sqrt{f'[{degree}]' if degree else ''}{{{part('e')}}}"
            case "nary":
                sign = _spelled(setting("chr", "∫")[:1]).strip()
                return f"{sign}{script('_', 'sub')}{script('^', 'sup')} {part('e')}"
            case "d":
                inside = _spelled(setting("sepChr", "|")[:1]).join(map(self.tex, element.findall("m-e")))
                opening, closing = (
                    _spelled(setting(*each)[:1]) or "." for each in (("begChr", "("), ("endChr", ")"))
                )
                return f"\\left{opening}{inside}\\right{closing}"
            case "func":
                return f"{_as_function(part('fName'))} {part('e')}"
            case "limLow":
                return _as_function(part("e")) + script("_", "lim")
            case "limUpp":
                return part("e") + script("^", "lim")
            case "acc":
                return f"\\{_ACCENTS.get(setting('chr'), 'hat')}{{{part('e')}}}"
            case "bar":
                return f"\\{'over' if setting('pos') == 'top' else 'under'}line{{{part('e')}}}"
            case "groupChr":
                return f"\\{'over' if setting('pos') == 'top' else 'under'}brace{{{part('e')}}}"
            case "box" | "borderBox":
                return part("e")
            case "phant":
                return "" if is_false(setting("show")) else part("e")
            case "m" | "eqArr":
                rows = [row.findall("m-e") for row in element.findall("m-mr")] or [
                    [x] for x in element.findall("m-e")
                ]
                body = " \\\\ ".join(" & ".join(map(self.tex, row)) for row in rows)
                return f"\\begin{{matrix}}{body}\\end{{matrix}}"
        return ""


def _as_function(tex: str) -> str:
    return f"\\{tex}" if _FUNCTIONS.match(tex.replace("_", " ", 1)) else tex


def _spelled(text: str) -> str:
    return "".join(map(_command, text))


@lru_cache(maxsize=1024)
def _command(character: str) -> str:
    if character >= "\U0001d400":  # PowerPoint writes a variable as a mathematical italic letter.
        character = unicodedata.normalize("NFKC", character)[0]
    if character in "{}%&#_$":
        return f"\\{character}"
    if character in _SYMBOLS:
        return f"\\{_SYMBOLS[character]} "
    if character not in _LATIN_LOOKING and (greek := _GREEK.fullmatch(unicodedata.name(character, ""))):
        name = greek[2].lower().replace("lamda", "lambda")
        return f"\\{name.capitalize() if greek[1] == 'CAPITAL' else name} "
    return character
