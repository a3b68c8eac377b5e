"""Pages that answer 200 and hold no content: JavaScript shells and bot walls.

Both are judged by how little else a reader sees. A page with text of its own is never refused, whatever
scripts, captchas or notices it carries.
"""

import re
from dataclasses import dataclass
from itertools import compress, groupby

import turbohtml

from safefetch.errors import FetchError
from safefetch.extraction.bot_walls import challenge_error, has_wall_marker, is_wall_title, wall_phrases
from safefetch.extraction.html.frames import frame_address
from safefetch.extraction.html.stand_ins import asks_for_another_browser, asks_for_javascript, is_stand_in
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.loops import checked

_MAX_WALL_TEXT = 1500  # A page that shows more characters than this is never refused.
_TEXT_BESIDE_A_SIGN = 60  # Each sign of a wall allows for this many characters of other text.
_MAX_SHELL_FRAME = 300  # This leaves room for menus and a footer.
_MAX_SHELL_NAME = 30  # This leaves room for the name of the app.

_SCRIPTS = "script:not([type*=json i], [type*=template i], [type^='math/' i])"
_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, app-root, [ng-view]"
_MAYBE_MOUNT_POINTS = (
    "main, div:is([id*=app i], [id*=root i], [id*=mount i], #main, #content, #container, #page)"
)
_PLACES_FOR_CONTENT = "article, tbody, redoc, :is(div, section, ul)[id]"
_FRAME = "nav, header, footer, [role=navigation], [role=banner], [role=contentinfo], a[href^='#']"
_INLINE = frozenset(["a", "b", "strong", "i", "em", "span", "u", "font", "small", "code"])
_ABOUT_THE_CHECK = re.compile(
    r"browser|verifying|vérif|überprüf|robot|\bbots?\b|(?:\bare|.re|\ba) human|captcha|puzzle|javascript"
    r"|cookies|redirect|(?:the|this) challenge|your connection|please wait|few seconds|(?:\ba|one) moment"
    r"|\bloading\W*\Z|ray id|cloudflare|ddos|the box|to (?:continue|proceed)\W*\Z"
    r"|verify (?:that )?(?:you|yourself|it.s you)\b|verification (?:is )?(?:required|in progress)",
    re.IGNORECASE,
)
_BROWSER_NAMES = re.compile(
    r"(?:\W|google|chrome|mozilla|firefox|apple|safari|microsoft|edge|opera|brave|download|get|or|and)*+",
    re.I,
)


@dataclass(frozen=True)
class Signs:
    """What the markup shows about a page, in the parts that a reader doesn't see."""

    title: str
    machinery: list[turbohtml.Element]
    """Scripts, frames and headers. Their source is long and seldom needed, so it is not read yet."""
    scripted: bool
    fallback: str
    has_body: bool


def read_signs(tree: turbohtml.Document) -> Signs:
    title = tree.select_one("title")
    return Signs(
        title=title.text if title else "",
        machinery=tree.select("script, iframe, meta[http-equiv]"),
        scripted=tree.select_one(_SCRIPTS) is not None,
        fallback=" ".join(element.text[:_MAX_WALL_TEXT] for element in tree.select("noscript")[:20]),
        has_body=tree.select_one("body") is not None,
    )


def refuse_wall(signs: Signs, seen: PageTable) -> None:
    """Raise `bot_challenge` or `needs_javascript`. `seen` is the table of what a reader sees."""
    if not signs.has_body or _has_more_text_than(seen, _MAX_WALL_TEXT):
        return
    blocks = _blocks(seen, 0)
    if _is_bot_wall(signs, seen, blocks):
        raise challenge_error()
    if _is_shell(signs, seen, blocks):
        raise shell_error()


def awaits_content(signs: Signs, seen: PageTable) -> bool:
    """Whether a page that says a little has a place for more. That is worth a browser, but not a refusal."""
    if not signs.scripted or _has_more_text_than(seen, _MAX_WALL_TEXT):
        return False
    blocks = _blocks(seen, 0)
    if sum(len(text) for holder, text in blocks if not seen.closest(holder, _FRAME)) > _MAX_SHELL_FRAME:
        return False
    places = seen.select(f"{_MOUNT_POINTS}, {_MAYBE_MOUNT_POINTS}, {_PLACES_FOR_CONTENT}")
    places += [row for row in seen.elements_in(0) if "-" in seen.tag[row]]  # Custom elements.
    is_empty = (
        not seen.text_of(place).strip() and not seen.first("img, iframe", place) for place in places[:50]
    )
    return any(is_empty) or any(is_stand_in(text) for _, text in blocks)


def shell_error() -> FetchError:
    return FetchError(
        "needs_javascript",
        "The page has no content until its scripts have run.",
        'To run them in a guarded browser, fetch it with `--render needed`, or with `when = "needed"` under '
        "[rendering] in the policy. Or look for the same content in the site's API, feed or sitemap.",
    )


def _has_more_text_than(seen: PageTable, limit: int) -> bool:
    for text in filter(None, map(str.strip, seen.texts)):
        limit -= len(" ".join(text.split()))
        if limit < 0:
            return True
    return False


def _blocks(seen: PageTable, inside: int) -> list[tuple[int, str]]:
    """Each run of text in an element, with the row of the element that holds its first words."""

    def block_of(row: int) -> int:
        return next(up for up in seen.ancestors(row) if seen.tag[up] not in _INLINE)

    stop = seen.end[inside]
    blocks = []
    for _, group in groupby(compress(range(inside, stop), map(str.strip, seen.text[inside:stop])), block_of):
        run = list(group)
        blocks.append((seen.parent[run[0]], " ".join(" ".join(seen.text[row] for row in run).split())))
    return blocks


def _is_bot_wall(signs: Signs, seen: PageTable, blocks: list[tuple[int, str]]) -> bool:
    # A label on a comment or contact form asks for the same proof as a wall does.
    asks_for_more = seen.first("textarea:not([name*=captcha]), input[type=email], input[type=password]")
    said = [
        (text, set() if seen.closest(holder, "pre, code, blockquote, q") else wall_phrases(text))
        for holder, text in blocks
    ]
    phrases = wall_phrases(signs.fallback).union(*(found for _, found in said))
    titled = is_wall_title(signs.title) or any(is_wall_title(seen.text_of(h)) for h in seen.select("h1"))
    named = [seen.attr(row, "id") or "" for row in seen.select("[id]", 0)]
    named += [seen.attr(row, "action") or "" for row in seen.select("form")]
    named += [element.html for element in signs.machinery]
    marked = has_wall_marker(" ".join(named))

    if marked and (titled or phrases):
        return True
    # Only the sentence of a phrase is the wall's: the rest of its paragraph may be someone's article.
    sentences = (part for text, _ in said for part in re.split(r"(?<=[.!?。])\s", text))
    others = [part for part in sentences if not (wall_phrases(part) or is_wall_title(part))]
    besides = sum(map(len, others))
    # Airports and banks have security checks too. A wall's other words are a name, or are about the check.
    if not (marked or phrases) and any(_is_news(part) for part in others):
        return False
    sign_count = (titled + 2 * marked + len(phrases)) * (3 if titled and phrases else 1)
    return not asks_for_more and besides < sign_count * _TEXT_BESIDE_A_SIGN


def _is_news(sentence: str) -> bool:
    return sentence.count(" ") > 1 and _ABOUT_THE_CHECK.search(sentence) is None


def _is_shell(signs: Signs, seen: PageTable, blocks: list[tuple[int, str]]) -> bool:
    if not (signs.scripted or signs.fallback):
        return False
    rest = [(holder, text) for holder, text in blocks if not is_stand_in(text)]
    unmounted = any(
        all(is_stand_in(text) or asks_for_another_browser(text) for _, text in _blocks(seen, mount))
        and not _has_frame(seen, mount)
        for mount in seen.select(_MOUNT_POINTS, 0)[:10]
    )
    # A help page may well be about old browsers, so this counts only beside an empty application.
    if unmounted or any(seen.end[box] == box + 1 for box in seen.select(_MAYBE_MOUNT_POINTS)):
        rest = _without_browser_notice(seen, rest)
    noticed = len(rest) < len(blocks)
    if not rest:
        # Pictures and frames are content too, unless the page says that more is to come.
        has_content = seen.first("img[alt]:not([alt=''])") or _has_frame(seen, 0)
        return noticed or unmounted or (signs.scripted and not has_content)

    own = sum(len(text) for holder, text in rest if not seen.closest(holder, _FRAME))
    if sum(len(text) for _, text in rest) > _MAX_SHELL_FRAME:
        return False
    if unmounted and (noticed or asks_for_javascript(signs.fallback)):
        return own <= _MAX_SHELL_NAME
    return own == 0 and (unmounted or noticed)


def _has_frame(seen: PageTable, inside: int) -> bool:
    return any(frame_address(seen, frame) for frame in checked(seen.select("iframe", inside)))


def _without_browser_notice(seen: PageTable, blocks: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """The blocks that are no part of a request for a newer browser, with its advice and its links."""
    boxes = [
        seen.closest(holder, "div, aside, section, dialog, td, main, article")
        for holder, text in blocks
        if asks_for_another_browser(text)
    ]
    if not boxes:
        return blocks
    in_notice = seen.inside(box for box in boxes if box and not seen.matches(box, "main, article"))
    return [
        (holder, text)
        for holder, text in blocks
        if not (in_notice[holder] or asks_for_another_browser(text) or _BROWSER_NAMES.fullmatch(text))
    ]
