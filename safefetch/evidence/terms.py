"""Which words of a page answer to which terms of a query."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from safefetch.evidence.markup import LINK_TARGET

_SOUTHEAST_ASIAN = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_HAN = r"\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KANA = r"\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_UNSPACED = _SOUTHEAST_ASIAN + _HAN + _KANA
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"  # `\w` leaves these out.
LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"
"""A character of a word, in any script that puts spaces between words."""

_WORD = re.compile(rf"{LETTER}++|[{_UNSPACED}]++")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_UNREAD = re.compile(rf"{LINK_TARGET}|\\(?=_)")
_IDENTIFIER_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
# Korean has spaces, but glues particles to its words.
_NEEDS_GRAMS = re.compile(rf"[{_UNSPACED}\uac00-\ud7a3]")
_NEEDS_TRIGRAMS = re.compile(rf"[{_SOUTHEAST_ASIAN}]")  # alphabets, in which a pair says little
_LONE_IDEOGRAPH = re.compile(rf"(?<![{_HAN}])[{_HAN}](?![{_HAN}])")
_ONLY_HIRAGANA = re.compile(r"[\u3041-\u309f]+")
_INFLECTION = re.compile(r"(?<=...)(?:ies|ied|(?<![su])s)$")
_DERIVATION = re.compile(r"(?<=...)(?:ing|ed|ly)$|(?<=....)(?:ation|(?<=[st])ion|ment|able|ity|er|ate)$")
_STOP_WORDS = frozenset(
    "a about am an and are as at be been but by can could did do does for from get has have how i if in is it "
    "its me my of on or s should so t tell than that the their them there these they this to was we were what "
    "when where which who whom why will with would you your".split()
)
_MOST_TERMS = 64
_LONGEST_WORD = 100
_REMEMBERED_WORDS = 50_000
_SHORTEST_PREFIX = 3

EXACT = 1.0
EXTENDED = 0.5
"""The page's word starts or ends with the term: `authentication` for `auth`, `maxsize` for `size`."""
ABBREVIATED = 0.4
"""The term starts with the page's word: `dict` for `dictionary`. Too weak to count as a match alone."""

Hit = tuple[int, str, float]
"""A word's position, the term that it answers to, and how closely."""


class Query:
    def __init__(self, text: str) -> None:
        words = _words(text)
        spaced = [word for word in words if not _NEEDS_GRAMS.search(word)]
        forms = [form for word in spaced for form in _forms(word)]
        grams = [gram for word in words if _NEEDS_GRAMS.search(word) for gram in _grams(_fold(word))]
        stems = [_stem(form) for form in forms if form not in _STOP_WORDS]
        grams = [gram for gram in grams if not _ONLY_HIRAGANA.fullmatch(gram)] or grams  # mostly grammar
        if not stems and not grams:
            stems = [_stem(form) for form in forms]
        self._grams = list(dict.fromkeys(grams))[:_MOST_TERMS]
        self._stems = list(dict.fromkeys(stems))[:_MOST_TERMS]
        self._by_prefix: dict[str, list[str]] = defaultdict(list)
        for stem in self._stems:
            self._by_prefix[stem[:_SHORTEST_PREFIX]].append(stem)
        self._endings = tuple(stem for stem in self._stems if len(stem) > _SHORTEST_PREFIX)
        self._known: dict[str, list[tuple[str, float]]] = {}

    def scan(self, text: str) -> tuple[int, list[Hit]]:
        """The length of `text` as a reader sees it, and its hits in order."""
        if len(self._known) > _REMEMBERED_WORDS:
            self._known.clear()
        hits: list[Hit] = []
        words = _words(text)
        for position, word in enumerate(words):
            matches = self._known.get(word)
            if matches is None:
                matches = self._known[word] = self._matches(word)
            if matches:
                hits += [(position, term, closeness) for term, closeness in matches]
        return sum(map(len, words)), hits

    def _matches(self, word: str) -> list[tuple[str, float]]:
        if _NEEDS_GRAMS.search(word):
            run = _fold(word)
            return [(gram, EXACT) for gram in self._grams if gram in run]
        closest: dict[str, float] = {}
        for form in _forms(word):
            for term, closeness in self._near(form):
                closest[term] = max(closeness, closest.get(term, 0))
        return list(closest.items())

    def _near(self, form: str) -> Iterator[tuple[str, float]]:
        stem = _stem(form)
        for term in self._by_prefix.get(stem[:_SHORTEST_PREFIX], ()):
            if stem == term:
                yield term, EXACT
            elif stem.startswith(term) and len(term) > _SHORTEST_PREFIX:
                yield term, EXTENDED
            elif term.startswith(stem) and form not in _STOP_WORDS:
                yield term, ABBREVIATED
        if stem.endswith(self._endings):
            yield from ((term, EXTENDED) for term in self._endings if stem.endswith(term))


def _words(text: str) -> list[str]:
    text = _UNREAD.sub(lambda markup: " " if markup[0] != "\\" else "", text)
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def _fold(word: str) -> str:
    """Without case, accents or width."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", word))).casefold()


def _forms(word: str) -> list[str]:
    """A word, and its parts if it is an identifier such as `max_size` or `HTTPServer`."""
    word = word[:_LONGEST_WORD]
    parts = _IDENTIFIER_BREAK.split(word)
    return [_fold(form) for form in dict.fromkeys((word, *parts)) if form]


def _grams(run: str) -> list[str]:
    size = 3 if _NEEDS_TRIGRAMS.search(run) else 2
    grams = [run[start : start + size] for start in range(len(run) - size + 1)]
    return (grams or [run]) + _LONE_IDEOGRAPH.findall(run)


def _stem(word: str) -> str:
    """Light on purpose: it only has to give the forms of one word the same start."""
    if not word.isascii():
        return word[:_SHORTEST_PREFIX] + word[_SHORTEST_PREFIX:7].rstrip("аеиоуыьэюяαεηιουωσ")
    if not word.isalpha():
        return word
    stem = _DERIVATION.sub("", _INFLECTION.sub("", word))
    if len(stem) > _SHORTEST_PREFIX and (stem[-1] in "eyi" or stem[-1] == stem[-2]):
        return stem[:-1]
    return stem
