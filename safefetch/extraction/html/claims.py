"""What a page's markup says about the page: in `<meta>`, Open Graph, Twitter cards, JSON-LD and `<link>`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from typing import Any

from turbohtml import Document

from safefetch.extraction.loops import checked

_MAX_JSON_LD = 200_000
_MAX_AUTHORS = 5
_MAX_NAME, _MAX_TEXT = 200, 2000

_AUTHOR_KEYS = ("author", "article:author", "citation_author", "dc.creator", "dcterms.creator", "byl")
_DATE_KEYS = (
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date", "date"),
    *("dc.date.issued", "dcterms.issued", "dc.date", "dcterms.date", "dcterms.created", "pubdate"),
    *("publishdate", "publish_date", "publish-date", "og:published_time", "parsely-pub-date"),
)
_DESCRIPTION_KEYS = ("description", "og:description", "twitter:description", "dc.description")
_IMAGE_KEYS = ("og:image", "og:image:secure_url", "og:image:url", "twitter:image", "twitter:image:src")
_LINKED_DATA_KEYS = ('"author"', '"datePublished"', '"description"', '"image"', '"url"')
# A page also describes its site, its owner and its pictures, and what it says of those is not about itself.
_OTHER_SUBJECTS = ("Organization", "Corporation", "Person", "WebSite", "ImageObject", "NavigationElement")

Thing = dict[str, Any]
"""An object in JSON-LD."""


@dataclass(frozen=True)
class Claims:
    """Each list has the best source first. None of it has been checked."""

    title: str
    authors: list[str]
    dates: list[str]
    languages: list[str]
    descriptions: list[str]
    canonical_urls: list[str]
    images: list[str]


def read_claims(tree: Document) -> Claims:
    meta = _meta_tags(tree)
    things = list(_linked_data(tree))
    by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
    subjects = list(filter(_may_be_the_page, things))
    title = tree.select_one("title:not(svg *, template *)")
    canonical = tree.select_one("link[rel~=canonical i][href]:not(svg *, template *)")
    return Claims(
        title=title.text if title else "",
        authors=[
            *(_names(thing["author"], by_id) for thing in things if "author" in thing),
            *_strings(map(meta.get, _AUTHOR_KEYS)),
        ],
        dates=_strings([*(thing.get("datePublished") for thing in things), *map(meta.get, _DATE_KEYS)]),
        languages=[
            *((tree.root.attr(name) or "") for name in ("lang", "xml:lang") if tree.root),
            *(meta.get(key, "") for key in ("content-language", "og:locale")),
        ],
        descriptions=_strings(map(meta.get, _DESCRIPTION_KEYS))
        or [unescape(text[:_MAX_TEXT]) for text in _strings(thing.get("description") for thing in subjects)],
        canonical_urls=_strings(
            [
                canonical.attr("href") if canonical else None,
                *map(meta.get, ("og:url", "twitter:url")),
                *(thing.get("url") for thing in subjects),
            ]
        ),
        images=_strings(
            [*map(meta.get, _IMAGE_KEYS), *(_image_url(thing.get("image"), by_id) for thing in subjects)]
        ),
    )


def _meta_tags(tree: Document) -> dict[str, str]:
    meta: dict[str, str] = {}
    for tag in tree.select("meta[content]:not(template *)"):
        if content := tag.attr("content"):
            graph_key = tag.attr("property")
            if key := tag.attr("name") or graph_key or tag.attr("itemprop") or tag.attr("http-equiv"):
                meta.setdefault(key.strip().lower(), content)
            if graph_key and graph_key != key and graph_key.startswith("og:"):  # One tag may serve as two.
                meta.setdefault(graph_key, content)
    return meta


def _strings(values: Iterable[object]) -> list[str]:
    return [value for value in values if isinstance(value, str) and value and not value.isspace()]


def _linked_data(tree: Document) -> Iterator[Thing]:
    for script in checked(tree.select("script[type='application/ld+json' i]")):
        if len(text := script.text) <= _MAX_JSON_LD and any(key in text for key in _LINKED_DATA_KEYS):
            with suppress(ValueError, RecursionError):
                for thing in _objects(json.loads(text, strict=False)):
                    yield thing
                    yield from _objects(thing.get("@graph"))


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _objects(value: object) -> list[Thing]:
    return [item for item in _listed(value) if isinstance(item, dict)]


def _may_be_the_page(thing: Thing) -> bool:
    return not any(kind.endswith(_OTHER_SUBJECTS) for kind in _strings(_listed(thing.get("@type"))))


def _value(thing: Thing, key: str, by_id: dict[str, Thing]) -> object:
    """An object may be only a reference to another, which holds its values."""
    return thing[key] if key in thing else by_id.get(str(thing.get("@id")), {}).get(key)


def _names(author: object, by_id: dict[str, Thing]) -> str:
    if isinstance(author, str):
        return author
    names = (_value(person, "name", by_id) for person in _objects(author)[:_MAX_AUTHORS])
    return ", ".join(name[:_MAX_NAME] for name in names if isinstance(name, str))


def _image_url(images: object, by_id: dict[str, Thing]) -> object:
    image = next(iter(_listed(images)), None)
    if isinstance(image, dict):
        return _value(image, "url", by_id) or _value(image, "contentUrl", by_id)
    return image
