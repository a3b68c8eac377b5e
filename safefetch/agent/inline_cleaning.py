"""The edits that one paragraph, heading or table cell of an answer needs.

The parser's inline rules are wrapped so that they record where each link, image, tag and code span
stands. Those are edited first. The prose between them is then searched for anything that a renderer
would turn into a link by itself.
"""

import re
from collections.abc import Callable, Collection, Iterator
from html import unescape
from typing import Any, NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline

from safefetch.agent.bare_names import DOTTED_WORD, end_of_address
from safefetch.agent.links import SENTENCE_PUNCTUATION, URL_TAIL, canonical, page_of, spellings

REMOVED = "(link removed)"

_RULES = {
    "backticks": rules_inline.backtick,
    "link": rules_inline.link,
    "image": rules_inline.image,
    "autolink": rules_inline.autolink,
    "html_inline": rules_inline.html_inline,
}
_FORMATTING_TAG = re.compile(r"</?(?:br|b|i|u|s|em|strong|sub|sup|kbd|mark|del|ins) ?/?>", re.IGNORECASE)
_ANCHOR = re.compile(r"""<a\s(?:[^>]*\s)?href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
# Browsers accept tags that CommonMark does not, such as <img/src=x>, and some renderers pass them on.
_ACTIVE_TAG = re.compile(
    r"<[a-z](?=[^<>]*+>)[^<>]*?\b(?:href|src|srcset|style|class|data|poster|action|on[a-z]{3,20})\s*+=[^<>]*+>",
    re.IGNORECASE,
)
# cmark-gfm runs a bare URL on through any other white space, such as a no-break space.
_IN_WORD = r"[^ \t\n]"
_LINKABLE = re.compile(
    rf"(?P<url>(?:(?:https?|ftps?|wss?|file)://|(?:mailto|xmpp):|(?<![a-z0-9])www\.|(?<![a-z0-9:/])//(?=[^\s/]{{1,255}}\.))"
    rf"{URL_TAIL})"
    rf"|(?P<scheme>(?:https?|ftp):(?=//{_IN_WORD})|mailto:(?={_IN_WORD}))"
    r"|(?P<www>(?<![a-z0-9])www\.)"  # cmark-gfm links this with whatever follows, even a code span.
    rf"|(?P<name>{DOTTED_WORD})"
    # What a laxer parser, or one that nests deeper, could still take for a link or an image.
    r"|(?P<opener>(?<=\])\(|(?<=!)\[)",
    re.IGNORECASE,
)
_PLAIN_NAME = re.compile(r"(\w++(?:[.@-]\w++)++)([.,;:!?]?)")
_BACKTICK_OR_ESCAPE = re.compile(r"`|\\.")
_LONE_TAG = re.compile(r"\n[ \t]*+</?[a-z][a-z0-9-]*+(?:[\s/].*)?>(?=[ \t\f\v]*+(?:\n|$))", re.IGNORECASE)
_WORD = re.compile(f"{_IN_WORD}+")
_CLEAR_END = re.compile(rf"\)?[.,]?(?!{_IN_WORD})")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class _InlineSpan(NamedTuple):
    start: int
    end: int
    rule: str
    url: str
    label_end: int


class PermittedUrls:
    def __init__(self, known: Collection[str]) -> None:
        self._known = known

    def nearest(self, url: str) -> str | None:
        """The known URL that `url` is a spelling of, if any.

        A fragment that the model made up is dropped. It could hold private data, and the page's scripts
        can read it.
        """
        href = canonical(url)
        if href is None:
            return None
        forms = (form for whole in (href, page_of(href)) for form in (whole, *spellings(whole)))
        return next((form for form in forms if form in self._known), None)

    def as_written(self, url: str) -> bool:
        """Whether `url` is a known URL, spelt exactly as it is known.

        Another spelling, such as /secret/../page, leaks data through a client that does not normalise it.
        """
        return self.nearest(url) in (url, f"{url}/")


def record_spans(parser: MarkdownIt) -> None:
    """Make the parser note where each construct stands, which its tokens do not say."""
    for name, rule in _RULES.items():
        parser.inline.ruler.at(name, _recording(name, rule))


def _recording(name: str, rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    def recorded(state: StateInline, silent: bool) -> bool:
        start, first = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        made = next((token for token in state.tokens[first:] if token.type != "text"), None)
        # An image's label is parsed as a text of its own, with other offsets.
        if made and not silent and state.src is state.env["text"]:
            has_label = name in ("link", "image")
            label_end = state.md.helpers.parseLinkLabel(state, start + (name == "image")) if has_label else 0
            state.env["spans"].append(
                _InlineSpan(start, state.pos, name, str(made.attrGet("href")), label_end)
            )
        return True

    return recorded


class InlineCleaner:
    def __init__(
        self, parser: MarkdownIt, text: str, references: dict[str, Any], permitted: PermittedUrls
    ) -> None:
        self._text = text
        self._permitted = permitted
        self._spans: list[_InlineSpan] = []
        parser.inline.parse(text, parser, {**references, "text": text, "spans": self._spans}, [])
        self._spans.sort()

    def edits(self) -> list[Edit]:
        """Edits to markup or, once it needs none, to prose. Removing markup can expose new bare URLs."""
        if markup := [*self._link_edits(), *self._html_edits()] or self._lone_tag_edits():
            return markup
        prose = [*map(self._set_apart, self._prose_edits())]
        return [*self._stray_backtick_edits(prose), *prose]

    def _stray_backtick_edits(self, prose: list[Edit]) -> list[Edit]:
        """Escapes for the backticks that open no code, if they could turn later code into prose.

        They would pair with the backticks that `prose` adds. They also make cmark overlook code spans,
        from the second one after them.
        """
        if "`" not in self._text:
            return []
        ticks = (
            tick
            for start, end, _ in self._prose_ranges()
            for tick in _BACKTICK_OR_ESCAPE.finditer(self._text, start, end)
        )
        strays = [Edit(*tick.span(), "\\`") for tick in ticks if tick[0] == "`"]
        if not strays:
            return []
        later_code = [
            span for span in self._spans if span.rule == "backticks" and span.start > strays[0].start
        ]
        at_risk = "".join(self._text[span.start : span.end] for span in later_code[1:])
        adds_code = any("`" in edit.text for edit in prose)
        return strays if adds_code or "<" in at_risk or "[" in at_risk or not is_plain(at_risk) else []

    def _set_apart(self, edit: Edit) -> Edit:
        """`edit`, changed so that its neighbours neither escape its first mark nor join its backticks."""
        start, end, text = edit
        if text.startswith("`") and self._text.endswith("`", 0, start):
            text = f" {text}"
        if text.endswith("`") and self._text.startswith("`", end):
            text = f"{text} "
        if text.startswith(("`", "<", "(")) and _is_escaped(self._text, start):
            text = f"\\{text}"  # This doubles the backslash, as in C:\dir\main.rs, so it still shows.
        return Edit(start, end, text)

    def _link_edits(self) -> Iterator[Edit]:
        for span in self._spans:
            if span.rule == "image":
                yield Edit(span.start, span.start + 2, "")
                yield Edit(span.label_end, span.end, "")
            elif span.rule in ("link", "autolink") and not self._permitted.as_written(span.url):
                url = self._permitted.nearest(span.url)
                if span.rule == "autolink":
                    inner = self._text[span.start + 1 : span.end - 1]
                    unlinked = inner if span.url == f"mailto:{inner}" else REMOVED
                    yield Edit(span.start, span.end, f"<{url}>" if url else unlinked)
                elif url:
                    yield Edit(span.label_end, span.end, _destination(url))
                else:
                    yield Edit(span.start, span.start + 1, "")
                    yield Edit(span.label_end, span.end, "")

    def _html_edits(self) -> Iterator[Edit]:
        anchor: tuple[_InlineSpan, str] | None = None
        for span in (span for span in self._spans if span.rule == "html_inline"):
            tag = self._text[span.start : span.end]
            href = _ANCHOR.match(tag)
            if href and (url := self._permitted.nearest(unescape("".join(href.groups(""))))) and not anchor:
                anchor = span, url
            elif tag.lower() == "</a>" and anchor:
                yield Edit(anchor[0].start, anchor[0].end, "[")
                yield Edit(span.start, span.end, _destination(anchor[1]))
                anchor = None
            elif _ACTIVE_TAG.match(tag) or tag.startswith("<!--") or tag.lower() == "</a>":
                yield Edit(span.start, span.end, "")
            elif not _FORMATTING_TAG.fullmatch(tag):
                yield Edit(span.start, span.start + 1, "&lt;")  # keeps text such as List<String> visible
        if anchor:
            yield Edit(anchor[0].start, anchor[0].end, "")

    def _lone_tag_edits(self) -> list[Edit]:
        """After a list or a quote, cmark starts an HTML block at a tag that has its line to itself."""
        return [Edit(tag.end() - 1, tag.end(), ">&#32;") for tag in _LONE_TAG.finditer(self._text)]

    def _prose_edits(self) -> Iterator[Edit]:
        for start, end, in_label in self._prose_ranges():
            yield from self._bare_edits(start, end, in_label=in_label)

    def _prose_ranges(self) -> Iterator[tuple[int, int, bool]]:
        """The start and end of each stretch between spans, and whether it is in a link's label."""
        done = label_end = link_end = 0
        end = _InlineSpan(len(self._text), len(self._text), "end", "", 0)
        for span in (*self._spans, end):
            if link_end and span.start >= label_end:
                yield done, label_end, True
                done, link_end = link_end, 0
            yield done, span.start, bool(link_end)
            done = span.end
            if span.rule == "link":
                done, label_end, link_end = span.start + 1, span.label_end, span.end

    def _bare_edits(self, start: int, end: int, *, in_label: bool) -> Iterator[Edit]:
        """Renderers make links of bare URLs, domains and addresses, some of them after decoding entities."""
        for tag in _ACTIVE_TAG.finditer(self._text, start, end):
            yield Edit(tag.start(), tag.end(), "")
        for word in _WORD.finditer(self._text, start, end):
            edits = list(self._word_edits(word[0], word.start(), in_label))
            decoded = unescapeAll(word[0])
            if decoded != word[0] and _targets(decoded) != list(map(unescapeAll, _targets(word[0]))):
                name = _PLAIN_NAME.fullmatch(decoded)  # such as user\_info.email
                replacement = f"`{name[1]}`{name[2]}" if name and not in_label else REMOVED
                edits = [Edit(word.start(), word.end(), replacement)]
            yield from edits

    def _word_edits(self, word: str, offset: int, in_label: bool) -> Iterator[Edit]:
        for kind, position, whole in _linkable(word):
            found = whole.rstrip(SENTENCE_PUNCTUATION) or whole
            start = offset + position
            end = start + len(found)
            if kind == "opener":
                yield Edit(start, end, f"\\{found}")
            elif kind in ("name", "www"):
                if not in_label:  # It may be a file's name, so it is kept, as code that is not linked.
                    yield Edit(start, end, f"`{found}`")
            elif not (url := self._permitted.nearest(_absolute(unescapeAll(found)))):
                yield Edit(start, start + len(whole) if kind == "scheme" else end, REMOVED)
            elif not self._permitted.as_written(found):
                yield Edit(start, end, url if in_label else f"<{url}>")
            elif not in_label and not _CLEAR_END.match(self._text, end):
                yield Edit(start, end, f"<{url}>")  # or a renderer may add the next characters to the URL


def _is_escaped(text: str, position: int) -> bool:
    first = position
    while first and text[first - 1] == "\\":
        first -= 1
    return (position - first) % 2 == 1


def _linkable(word: str) -> Iterator[tuple[str | None, int, str]]:
    """The kind, position and text of each part of `word` that a renderer could link."""
    position = 0
    while match := _LINKABLE.search(word, position):
        end = end_of_address(word, *match.span()) if match["name"] else match.end()
        if end:
            yield match.lastgroup, match.start(), word[match.start() : end]
        position = end or match.start() + 1


def is_plain(words: str) -> bool:
    """Whether no renderer could link any part of `words` by itself, nor decode it into something else."""
    return "//" not in words and unescapeAll(words) == words and not any(_linkable(words))


def _targets(word: str) -> list[str]:
    return [text for kind, _, text in _linkable(word) if kind != "opener"]


def _absolute(url: str) -> str:
    return f"https://{url}" if url.lower().startswith("www.") else url


def _destination(url: str) -> str:
    return f"]({escaped_url(url)})"


def escaped_url(url: str) -> str:
    return re.sub(r"[\\()|]|&(?=#?\w+;)", lambda match: f"\\{match[0]}", url)
