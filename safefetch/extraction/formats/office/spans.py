"""The styled pieces of a paragraph, and their HTML."""

from collections.abc import Iterable
from html import escape
from itertools import groupby
from typing import NamedTuple

from safefetch.extraction.formats.flow import link

_MONOSPACE = ("courier", "consolas", "menlo", "monaco", " mono", "lucida console", "source code", "cascadia")


class Span(NamedTuple):
    text: str
    tags: tuple[str, ...] = ()
    """Such as `b` and `sup`. `math` holds TeX."""
    url: str | None = None


def tags_for(**styles: object) -> tuple[str, ...]:
    return tuple(tag for tag, applies in styles.items() if applies)


def is_monospace(font: str) -> bool:
    return any(name in font.lower() for name in _MONOSPACE)


def formula(tex: str, *, display: bool = False) -> Span:
    return Span(f"\\[{tex}\\]" if display else f"\\({tex}\\)", ("math",))


def text_in(spans: Iterable[Span]) -> str:
    return "".join([span.text for span in spans])


def is_code(spans: Iterable[Span]) -> bool:
    return all("code" in span.tags and not span.url for span in spans)


def html_of(spans: Iterable[Span]) -> str:
    return "".join([link(url, _styled(linked)) for url, linked in groupby(spans, lambda span: span.url)])


def _styled(spans: Iterable[Span]) -> str:
    parts: list[str] = []
    for tags, alike in groupby(spans, lambda span: span.tags):
        if tags == ("math",):
            parts += (f'<span class="math">{escape(span.text)}</span>' for span in alike)
            continue
        html = escape(text_in(alike), quote=False).replace("\n", "<br>")
        for tag in tags:
            html = f"<{tag}>{html}</{tag}>"
        parts.append(html)
    return "".join(parts)
