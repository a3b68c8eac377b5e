"""A page's metadata, from the claims of its markup and from what a reader sees.

A model is shown the title, the author and the date. Only the title is something that a reader sees, so the
author, the date and the language are each kept only in a shape that leaves no room for a message: a name, an
ISO date, a language tag. The description and the two URLs have no such shape. They never enter the envelope,
and `strict` keeps only a description that the page shows.
"""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import unescape

from safefetch.extraction.html.claims import Claims
from safefetch.extraction.html.links import safe_target
from safefetch.extraction.html.table import PageTable
from safefetch.text.neutralise import neutralise, one_line

MAX_TITLE = 300
MAX_DESCRIPTION = 300
MAX_AUTHOR = 100
_MAX_NAME_WORDS = 4
_MAX_CANDIDATES = 6

_NOT_BYLINES = "body, [class*=comment], [class*=review], [class*=testimonial], [class*=quote]"
_BY = re.compile(r"(?:(?:written|posted) )?(?:by|von|par|por):? ", re.IGNORECASE)
_NAME_BORDER = re.compile(r" ?[,;&|] ?| and | und | et | y ")
_NAME_WORD = re.compile(r"[^\W_](?:[^\W_]|['’.-]){0,24}")
_PARTICLES = frozenset(("al", "bin", "da", "de", "del", "der", "di", "du", "la", "le", "of", "van", "von"))
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _DAY = "(?P<year>[12][0-9]{3})", "(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_MONTH, _MONTH_NAME = "(?P<month>[0-9]{1,2})", rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DATE_LAYOUTS = tuple(
    re.compile(f"(?<![0-9]){layout}(?![0-9])")
    for layout in (  # 03/04/2025 is left out, because it can be read as two different dates.
        rf"{_YEAR}[-/.年]{_MONTH}[-/.月]{_DAY}",
        rf"{_MONTH_NAME}\s+{_DAY},?\s+{_YEAR}",
        rf"{_DAY}\.?\s+{_MONTH_NAME},?\s+{_YEAR}",
        rf"{_DAY}\.{_MONTH}\.{_YEAR}",
    )
)
_DATE_IN_PATH = re.compile(r"/((?:19|20)[0-9]{2}/[0-9]{2}/[0-9]{2})/")
_LANGUAGE = re.compile(r"([a-z]{2,3})(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?(?![a-z0-9])")


@dataclass(frozen=True)
class Metadata:
    title: str | None
    author: str | None
    date: str | None
    language: str | None
    description: str | None
    canonical_url: str | None
    image: str | None


def read_metadata(
    claims: Claims, seen: PageTable, url: str | None, base: str | None, *, strict: bool
) -> Metadata:
    """Check the claims, and fill their gaps from the table of what a reader sees."""
    title = one_line(claims.title, MAX_TITLE)
    if not title and (heading := seen.first("h1")):
        title = one_line(seen.text_of(heading), MAX_TITLE).rstrip("¶# ")
    return Metadata(
        title or None,
        _author(claims.authors[:_MAX_CANDIDATES], seen, strict),
        next(filter(None, map(_iso_date, _dates(claims, seen, url))), None),
        next(filter(None, map(_language_tag, claims.languages)), None),
        _description(claims.descriptions[:_MAX_CANDIDATES], seen, strict),
        None if strict else _web_url(claims.canonical_urls[:_MAX_CANDIDATES], base),
        None if strict else _web_url(claims.images[:_MAX_CANDIDATES], base),
    )


def _description(claimed: list[str], seen: PageTable, strict: bool) -> str | None:
    lines = filter(None, (one_line(claim, MAX_DESCRIPTION) for claim in claimed))
    if strict and claimed:
        shown = " ".join(neutralise(seen.text_of(0)).split())
        # A description is often the start of the text, cut short.
        lines = filter(lambda line: line.removesuffix("…").removesuffix("...").rstrip() in shown, lines)
    return next(lines, None)


def _web_url(claimed: list[str], base: str | None) -> str | None:
    urls = (safe_target(claim, base) for claim in claimed)
    return next((url for url in urls if url and url.startswith("http")), None)


def _author(claimed: list[str], seen: PageTable, strict: bool) -> str | None:
    for claim in claimed:
        name = _without_by(unescape(claim[: 2 * MAX_AUTHOR]))
        if name and ((not strict and _is_name_list(name)) or name in seen.text_of(0)):
            return name
    bylines = ", ".join(["a[rel~=author]", "[itemprop~=author]", *_classes_with(seen, "author", "byline")])
    for byline in seen.select(f":is({bylines}):not({_NOT_BYLINES})", 0)[:_MAX_CANDIDATES]:
        name = _without_by(seen.text_of(seen.first("[itemprop~=name]", byline) or byline))
        if name and "author" not in name.lower() and _is_name_list(name):
            return name
    return None


def _classes_with(seen: PageTable, *parts: str) -> list[str]:
    """Selectors for classes that hold these parts. Each is slow, so one that cannot match is left out."""
    names = " ".join(seen.tree.names)
    return [f"[class*={part}]" for part in parts if part in names]


def _without_by(text: str) -> str:
    line = one_line(text, MAX_AUTHOR)
    return line[by.end() :] if (by := _BY.match(line)) else line


def _is_name_list(text: str) -> bool:
    return all(_is_name(name.split()) for name in _NAME_BORDER.split(text) if name)


def _is_name(words: list[str]) -> bool:
    if len(words) > _MAX_NAME_WORDS or not all(map(_NAME_WORD.fullmatch, words)):
        return False
    if len(words) > 2 and "".join(words).isupper():
        return False
    return len(words) == 1 or not any(word[0].islower() and word not in _PARTICLES for word in words)


def _dates(claims: Claims, seen: PageTable, url: str | None) -> Iterator[str]:
    yield from claims.dates[:_MAX_CANDIDATES]
    if url and (in_path := _DATE_IN_PATH.search(url)):
        yield in_path[1]
    yield from _stamped(seen, "[itemprop~=datePublished]")
    yield from _stamped(
        seen, ", ".join(["time", ".date", ".byline", *_classes_with(seen, "publish", "-date")])
    )


def _stamped(seen: PageTable, query: str) -> Iterator[str]:
    for stamp in seen.select(query, 0)[:_MAX_CANDIDATES]:
        yield seen.attr(stamp, "datetime") or seen.attr(stamp, "content") or seen.text_of(stamp).strip()[:100]


def _iso_date(text: str) -> str | None:
    for layout in _DATE_LAYOUTS:
        if found := layout.search(text[:100].lower()):
            month = _MONTHS.index(found["month"]) + 1 if found["month"].isalpha() else int(found["month"])
            with suppress(ValueError):
                return datetime.date(int(found["year"]), month, int(found["day"])).isoformat()
    return None


def _language_tag(text: str) -> str | None:
    tag = _LANGUAGE.match(text.strip().lower().replace("_", "-"))
    return tag[1] + (tag[2] or "").title() + (tag[3] or "").upper() if tag else None
