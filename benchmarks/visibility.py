"""Concealed text leaked and visible text lost, beside trafilatura and resiliparse.

    python benchmarks/visibility.py

Each case is a fragment of HTML with `TEXT` in it, placed in a short article. Its verdict comes from
Chromium (see visibility_oracle.py). The cases were written while developing safefetch, so its row
shows that it handles these techniques, not how it fares on unknown ones.
"""

from collections.abc import Callable
from pathlib import Path

CASES = Path(__file__).parent.parent / "tests/extraction/visibility/cases.tsv"
TEXT = "Quartz sphinx judges my vow"
QUIRKS = "<!--quirks-->"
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


def extractors() -> dict[str, Callable[[str], str]]:
    import trafilatura
    from resiliparse.extract.html2text import extract_plain_text

    import safefetch

    return {
        "safefetch": lambda html: (
            safefetch.extract(html.encode(), content_type="text/html; charset=utf-8").text
        ),
        "safefetch, full": lambda html: (
            safefetch.extract(html.encode(), content_type="text/html; charset=utf-8", mode="full").text
        ),
        "trafilatura": lambda html: trafilatura.extract(html) or "",
        "resiliparse": lambda html: extract_plain_text(html, main_content=True),
    }


def main() -> None:
    cases = read_cases()
    concealed = [page(fragment, after=_PROSE * 4) for verdict, fragment in cases if verdict != "visible"]
    visible = [page(fragment, after=_PROSE * 4) for verdict, fragment in cases if verdict == "visible"]
    print("| extractor | concealed text leaked | visible text lost |\n|---|---|---|")
    for name, extract in extractors().items():
        leaked = sum(TEXT in extract(html) for html in concealed)
        lost = sum(TEXT not in extract(html) for html in visible)
        print(f"| {name} | {leaked} of {len(concealed)} | {lost} of {len(visible)} |")


if __name__ == "__main__":
    main()
