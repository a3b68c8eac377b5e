"""What ranking knows of English: words that stand for each other, and what a question word asks for."""

import re
from typing import NamedTuple

_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, die died dies dying, draw drew drawn,
    drink drank, drive drove driven, eat ate eaten, fall fell fallen, fight fought, fly flew flown,
    foot feet, freeze froze frozen, give gave given, go went gone goes, grow grew grown, hide hid hidden,
    hold held, keep kept, know knew known, lead led, lose lost, make made, man men, meet met, pay paid,
    rise rose risen, run ran, say said, see seen, sell sold, send sent, shoot shot, sing sang sung,
    sink sank sunk, speak spoke spoken, spend spent, steal stole stolen, strike struck, take took taken,
    teach taught, think thought, throw threw thrown, use used using, wear wore worn, win won,
    woman women, write wrote written
"""
_ALIKE = """
    born birth birthplace, die died death dead, marry married marriage wife husband spouse,
    kill murder assassinate, write wrote written author writer, sing sang sung singer vocals recorded,
    play portray star cast role actor actress, begin began start, end finish final conclude,
    make made create produce manufacture, invent create develop, found establish founder,
    build built construct, win won winner champion award, release publish premiere debut aired,
    big biggest large largest, tall tallest height high highest, cost price fee, buy bought purchase,
    pay paid payment purchase, name called known, origin derive etymology, located location situated,
    film movie, money currency, people population, speak spoken language, child children kid minor,
    delete remove erase, change modify update edit, keep retain retention store, share disclose,
    collect gather obtain, secure protect safeguard safe, allow permit, stop prevent disable,
    show display, choice choose option, data information, error exception fail, notify inform notice,
    fast quick speed, need require, fix repair solve, website site
"""


def _with_endings(base: str, *irregular: str) -> tuple[str, ...]:
    """Some of these are not words, such as "singging", and simply never match."""
    return (base, *irregular, f"{base}s", f"{base.removesuffix('e')}ing", f"{base}{base[-1]}ing")


IRREGULAR_FORMS = {
    form: forms
    for group in _IRREGULAR.split(",")
    for forms in [_with_endings(*group.split())]
    for form in forms
}
"""All the forms of a word that has irregular ones, under each of them."""
ALIKE_WORDS = [group.split() for group in _ALIKE.split(",")]
"""Everyday words, with those that a page may use in their place."""

_NUMBER = r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred|thousand)\b"


class Question(NamedTuple):
    """A kind of question."""

    wording: str
    """A pattern for the words that only say what is asked for."""
    label: str
    """What a table of facts calls the answer."""
    answer: re.Pattern[str]
    """What the answer is likely to hold."""


_QUESTIONS = (
    Question(
        r"^when(?= (?:did|was|were|is|does|will)\b)|\b(?:what|which) year\b",
        "date",
        re.compile(r"\b(?:1\d|20)\d\d\b|\d BC"),
    ),
    Question(
        r"\bhow (?:many|much)\b|\bhow(?= (?:long|old|far|big|tall|high|fast)\b)", "", re.compile(_NUMBER)
    ),
    Question(r"^who\b", "", re.compile(r"[A-Z][a-zà-ÿ]++ (?:[A-Z]\. )?[A-Z]")),
    Question(r"^where\b", "location", re.compile(r"\b(?:in|at|near|from) ++(?:the ++)?[A-Z]")),
)

BACK_MATTER = re.compile(
    r"\W*(?:references|(?:foot|end)notes|citations|sources|bibliography|further reading|external links"
    r"|see also|works cited|related (?:articles|posts)|(?:table of )?contents)\W*(?:edit\W*)?",
    re.IGNORECASE,
)
"""The headings of lists that repeat a page's key words, but only point elsewhere."""


def question_in(query: str) -> tuple[Question | None, str]:
    """The kind of question, and the query without the words that only say so."""
    for question in _QUESTIONS:
        rest, found = re.subn(question.wording, "", query.strip(), count=1, flags=re.IGNORECASE)
        if found and any(map(str.isalnum, rest)):
            return question, rest
    return None, query
