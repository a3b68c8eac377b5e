"""A page's title, author, date and language.

Only the title is something that a reader sees. The others come from markup that can say anything, so each
is kept only in a shape that leaves no room for a message: a name, an ISO date, a language tag.
"""

import datetime
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from typing import Any

from turbohtml import Document

from safefetch.extraction.html.table import PageTable
from safefetch.text.neutralise import one_line

MAX_TITLE = 300
MAX_AUTHOR = 100
_MAX_NAME_WORDS = 4
_MAX_CANDIDATES = 6
_MAX_JSON_LD = 200_000

_AUTHOR_KEYS = ("author", "article:author", "citation_author", "dc.creator", "dcterms.creator", "byl")
_DATE_KEYS = (
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date", "date"),
    *("dc.date.issued", "dcterms.issued", "dc.date", "dcterms.date", "dcterms.created", "pubdate"),
    *("publishdate", "publish_date", "publish-date", "og:published_time", "parsely-pub-date"),
)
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


@dataclass(frozen=True)
class Claims:
    """What the markup states, best source first. None of it has been checked."""

    title: str
    authors: list[str]
    dates: list[str]
    languages: list[str]


def read_claims(tree: Document) -> Claims:
    meta: dict[str, str] = {}
    for tag in tree.select("meta[content]"):
        key = tag.attr("name") or tag.attr("property") or tag.attr("itemprop") or tag.attr("http-equiv")
        if key and (content := tag.attr("content")):
            meta.setdefault(key.strip().lower(), content)
    things = list(_linked_data(tree))
    by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
    title = tree.select_one("title:not(svg *, template *)")
    return Claims(
        title=title.text if title else "",
        authors=[
            *(_names(thing["author"], by_id) for thing in things if "author" in thing),
            *(meta[key] for key in _AUTHOR_KEYS if key in meta),
        ],
        dates=[
            *(date for thing in things if isinstance(date := thing.get("datePublished"), str)),
            *(meta[key] for key in _DATE_KEYS if key in meta),
        ],
        languages=[
            *((tree.root.attr(name) or "") for name in ("lang", "xml:lang") if tree.root),
            *(meta.get(key, "") for key in ("content-language", "og:locale")),
        ],
    )


def read_metadata(claims: Claims, seen: PageTable, url: str | None, *, strict: bool) -> Metadata:
    """Check the claims, and fill their gaps from the table of what a reader sees."""
    title = one_line(claims.title, MAX_TITLE)
    if not title and (heading := seen.first("h1")):
        title = one_line(seen.text_of(heading), MAX_TITLE).rstrip("¶# ")
    return Metadata(
        title or None,
        _author(claims.authors[:_MAX_CANDIDATES], seen, strict),
        next(filter(None, map(_iso_date, _dates(claims, seen, url))), None),
        next(filter(None, map(_language_tag, claims.languages)), None),
    )


def _linked_data(tree: Document) -> Iterator[dict[str, Any]]:
    for script in tree.select("script[type='application/ld+json' i]"):
        if len(text := script.text) <= _MAX_JSON_LD and ('"author"' in text or '"datePublished"' in text):
            with suppress(ValueError, RecursionError):
                for thing in _objects(json.loads(text, strict=False)):
                    yield thing
                    yield from _objects(thing.get("@graph"))


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _names(author: object, by_id: dict[str, dict[str, Any]]) -> str:
    if isinstance(author, str):
        return author
    people = [by_id.get(str(person.get("@id")), {}) | person for person in _objects(author)[:5]]
    return ", ".join(
        name[: MAX_AUTHOR + 1] for person in people if isinstance(name := person.get("name"), str)
    )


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
