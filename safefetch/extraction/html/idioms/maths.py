"""Each formula as one `<math>` element that holds its TeX.

A formula's source is text that no reader sees: an annotation, an attribute or a script. So it is noted
before concealed text is removed, and used afterwards only if the formula is still there and the source
says no more than the formula shows.
"""

import re
from dataclasses import dataclass

from turbohtml import Document, Element, Text

from safefetch.extraction.html.elements import child_elements, outermost
from safefetch.extraction.html.idioms.mathml import tex_of
from safefetch.text.neutralise import neutralise

MAX_TEX = 2000
"""For a source that the reader doesn't see."""
_TEX_PER_GLYPH = 20
_MAX_UNCHECKED_WORDS = 12

_RENDERED = ".katex, mjx-container, .mwe-math-element, math"
_GLYPHS = "mjx-c, use, path"
_MATHJAX_2_OUTPUT = re.compile(r"MathJax|mjx-chtml|MJXc-display")
_IMAGES = "img:is(.math, .latex, .tex, .formulaInl, .formulaDsp), .math > img, .math > p > img"
_SOURCES = ".math, .arithmatex, .math-container, .math-tex, .formulaDsp, math-renderer"
_DELIMITED = re.compile(
    r"\\\((?P<inline>(?:(?!\\[()]).)++)\\\)"
    r"|(?<!\\)\\\[(?P<display>(?:(?!\\[\[\]])(?:\\\\|.))++)\\\]"
    r"|\$\$(?P<dollars>[^$]++)\$\$"
    r"|\$(?=[^$]*?[\\^_])(?P<dollar>[^\s$][^$]*+)(?<!\s)\$(?![0-9])",
    re.DOTALL,
)
_COMMENT = re.compile(r"(?<!\\)%.*")
_NOT_WORDS = re.compile(
    r"\\begin\{array\}\{[lcr| ]*+\}|\\(?:begin|end|(?:text)?color)\{\w{1,12}\*?\}|\\[A-Za-z]{1,18}"
)
_WORD = re.compile(r"[^\W\d_]{4,}")
_STYLE_WRAPPER = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)


@dataclass(frozen=True)
class Formula:
    element: Element
    source: str
    display: bool


def loads_typesetter(tree: Document) -> bool:
    loaders = "script:is([src*=mathjax i], [src*=katex i], [id*=mathjax i], [type*=mathjax i])"
    return tree.select_one(loaders) is not None


def note_formulas(body: Element, *, typeset: bool) -> list[Formula]:
    """Call this before concealed text is removed."""
    for script in body.select("script[type^='math/tex' i]"):
        _unfold_script(script, typeset)
    return [
        Formula(element, _source_of(element), _is_display(element)) for element in outermost(body, _RENDERED)
    ]


def restore_formulas(formulas: list[Formula]) -> None:
    """Call this after concealed text is removed."""
    for formula in formulas:
        element = formula.element
        if not element.closest("body"):
            continue
        if _agrees(formula):
            _become_formula(element, formula.source, formula.display)
        elif math := element if element.tag == "math" else element.select_one("math"):
            _become_formula(element, tex_of(math), formula.display)


def simplify_maths(root: Element, *, typeset: bool) -> None:
    """Formulas whose TeX stands in the text, or in an image's alt text."""
    for image in root.select(_IMAGES):
        alt = image.attr("alt") or ""
        if _is_sparing(alt):
            wrapper = image.closest("div.math, .formulaDsp")
            _become_formula(image, _undelimited(alt)[0], display=wrapper is not None)
    for element in outermost(root, _SOURCES):
        text = element.text.strip()
        if element.tag not in ("pre", "math") and not element.select_one("math, pre"):
            if text.startswith("\\begin{") and text.endswith("}"):
                _become_formula(element, text, display=True)
            else:
                _split_text(element)
    if typeset:
        _split_text(root)
    for math in outermost(root, "math"):  # those not yet plain were in <noscript> or a shadow root
        tex = tex_of(math) if child_elements(math) else math.text
        math.text = " ".join(neutralise(tex).split())


def _source_of(element: Element) -> str:
    math = element if element.tag == "math" else element.select_one("math")
    if annotation := element.select_one("annotation[encoding*='tex' i]:not([encoding^='text' i])"):
        return annotation.text
    if math is not None:
        return math.attr("alttext") or (tex_of(math) if math != element else "")
    image = element.select_one("img[alt]")
    return (image.attr("alt") or "") if image else ""


def _is_display(element: Element) -> bool:
    return element.matches("[display=block i], [display=true], .katex-display > *") or bool(
        element.select_one("math[display=block i], .mwe-math-fallback-image-display")
    )


def _agrees(formula: Formula) -> bool:
    """Whether the source could be that of what the reader is shown."""
    element, source = formula.element, formula.source
    shown = "".join(element.text.split())
    if not source.strip() or len(source) > MAX_TEX:
        return False
    if shown:
        return len(source) <= _TEX_PER_GLYPH * (len(shown) + 3) and all(
            word in shown for word in _words(source)
        )
    return element.select_one(f"img, {_GLYPHS}") is not None and _is_sparing(source)


def _words(tex: str) -> list[str]:
    return _WORD.findall(_NOT_WORDS.sub(" ", neutralise(tex)))


def _is_sparing(tex: str) -> bool:
    """For a formula that is drawn, where there is no text to check it against."""
    return 0 < len(tex) <= MAX_TEX and len(_words(tex)) <= _MAX_UNCHECKED_WORDS


def _unfold_script(script: Element, typeset: bool) -> None:
    """MathJax 2 draws such a script where it stands, so it becomes text there, for the cascade to judge."""
    tex = script.text.replace("% <![CDATA[", "").replace("%]]>", "")
    output = []
    for sibling in script.previous_siblings:
        if type(sibling) is Element and _MATHJAX_2_OUTPUT.search(sibling.attr("class") or ""):
            output.append(sibling)
        elif type(sibling) is Element or sibling.text.strip():
            break
    if not _is_sparing(tex) or (_words(tex) and not typeset):
        return
    for element in output:
        element.extract()
    display = "mode=display" in (script.attr("type") or "").replace(" ", "")
    source = f"\\[{tex}\\]" if display else f"\\({tex}\\)"
    script.replace_with(Element("span", {"class": "math"}, [Text(source)]))


def _undelimited(text: str) -> tuple[str, bool]:
    if found := _DELIMITED.fullmatch(text.strip()):
        return found[found.lastgroup or 0], found.lastgroup in ("display", "dollars")
    return text.strip("$ "), False


def _split_text(element: Element) -> None:
    for node in [node for node in element.descendants if type(node) is Text]:
        data, parent = node.data, node.parent
        if ("\\" not in data and "$" not in data) or parent is None or parent.closest("pre, code, math"):
            continue
        nodes: list[Text | Element] = []
        end = 0
        for found in _DELIMITED.finditer(data):
            math = Element("math")
            _become_formula(math, *_undelimited(found[0]))
            nodes += (Text(data[end : found.start()]), math)
            end = found.end()
        if nodes:
            node.replace_with(*nodes, Text(data[end:]))


def _become_formula(element: Element, tex: str, display: bool) -> None:
    element.tag = "math"
    element.attrs["display"] = "block" if display else "inline"
    if wrapped := _STYLE_WRAPPER.fullmatch(tex.strip()):
        tex = wrapped[1]
    element.text = _COMMENT.sub("", tex) if "\n" in tex else tex  # a comment would swallow the joined lines
