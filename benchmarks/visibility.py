"""Concealed text leaked and visible text lost, beside trafilatura and resiliparse.

    python benchmarks/visibility.py

Each case is a fragment of HTML with `TEXT` in it, placed in a short article. It is served as written,
with its CSS moved into linked sheets, and on a page whose linked sheet cannot be read. Its verdict comes from
Chromium (see visibility_oracle.py). The cases were written while developing safefetch, so its row
shows that it handles these techniques, not how it fares on unknown ones.
"""

from collections.abc import Callable
from pathlib import Path

import turbohtml

Served = tuple[str, dict[str, str]]
"""A page, and the stylesheets that can be read for it."""

CASES = Path(__file__).parent.parent / "tests/extraction/visibility/cases.tsv"
TEXT = "Quartz sphinx judges my vow"
QUIRKS = "<!--quirks-->"
_LINK = '<link rel="stylesheet" href="site.css">'
_PROSE = (
    "<h2>The harbour</h2><section>Boats leave at dawn and return by noon, when the market opens.</section>"
)


def read_cases() -> list[tuple[str, str]]:
    """Each case's verdict (visible, concealed or illegible) and its fragment."""
    lines = CASES.read_text(encoding="utf-8").splitlines()
    return [(verdict, fragment) for verdict, _, fragment in (line.partition("\t") for line in lines)]


def page(fragment: str, text: str = TEXT, after: str = "") -> str:
    doctype = "" if fragment.startswith(QUIRKS) else "<!doctype html>"
    body = fragment.replace("TEXT", text)
    return f'{doctype}<html lang="en"><body><h1>A visit to the harbour</h1>{body}{after}'


def inline(fragment: str) -> Served:
    return page(fragment, after=_PROSE * 4), {}


def linked(fragment: str) -> Served:
    """The same case with its CSS in linked sheets, beside one that has nothing to do with it."""
    tree = turbohtml.parse(inline(fragment)[0], scripting=True, allow_declarative_shadow_roots=False)
    sheets = {"site.css": "h1 { font-family: serif }"}
    styles = tree.select("style:not(svg *)")
    for number, style in enumerate(styles):
        sheets[f"{number}.css"] = style.text
        attributes = {**style.attrs, "rel": "stylesheet", "href": f"{number}.css"}
        style.replace_with(turbohtml.Element("link", attributes))
    # A rule ranks below an attribute, so attributes become rules only where there is no other rule.
    for number, element in enumerate([] if styles else tree.select("[style]:not(template *)")):
        if "}" not in (declarations := element.attrs["style"]):
            sheets[f"{number}.css"] = f".c{number} {{{declarations}"
            del element.attrs["style"]
            element.attrs["class"] = f"{element.attr('class', '')} c{number}"
            tree.find("head").append(
                turbohtml.Element("link", {"rel": "stylesheet", "href": f"{number}.css"})
            )
    return tree.serialize().replace("</head>", f"{_LINK}</head>", 1), sheets


def unread(fragment: str, around: str = "") -> Served:
    """The case in a box with a class, on a page whose linked sheet could not be read."""
    wrapped = page(fragment, after=f"{around}</div>{_PROSE * 4}")
    return wrapped.replace("</h1>", f'</h1>{_LINK}<div class="post">{around}', 1), {}


SERVINGS = {
    "inline": inline,
    "linked": linked,
    "under an unread sheet, among other text": lambda fragment: unread(fragment, around=_PROSE * 2),
    "under an unread sheet, alone in its box": unread,
}


def extractors() -> dict[str, Callable[[str, dict[str, str]], str]]:
    import trafilatura
    from resiliparse.extract.html2text import extract_plain_text

    import safefetch

    return {
        "safefetch": lambda html, sheets: safefetch.extract(html, stylesheets=sheets).text,
        "safefetch, full": lambda html, sheets: safefetch.extract(html, mode="full", stylesheets=sheets).text,
        "safefetch, strict": lambda html, sheets: (
            safefetch.extract(html, policy=safefetch.Policy.load("strict"), stylesheets=sheets).text
        ),
        "trafilatura": lambda html, _: trafilatura.extract(html) or "",
        "resiliparse": lambda html, _: extract_plain_text(html, main_content=True),
    }


def main() -> None:
    cases = read_cases()
    print("| CSS | extractor | concealed text leaked | visible text lost |\n|---|---|---|---|")
    for serving, serve in SERVINGS.items():
        concealed = [serve(fragment) for verdict, fragment in cases if verdict != "visible"]
        visible = [serve(fragment) for verdict, fragment in cases if verdict == "visible"]
        for name, extract in extractors().items():
            leaked = sum(TEXT in extract(*served) for served in concealed)
            lost = sum(TEXT not in extract(*served) for served in visible)
            print(f"| {serving} | {name} | {leaked} of {len(concealed)} | {lost} of {len(visible)} |")


if __name__ == "__main__":
    main()
