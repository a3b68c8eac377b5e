"""What ranking knows of English: words that stand for each other, and what a question word asks for."""

import re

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
IRREGULAR_FORMS = [group.split() for group in _IRREGULAR.split(",")]
"""The forms of one word that no rule for endings connects."""
ALIKE_WORDS = [group.split() for group in _ALIKE.split(",")]
"""Everyday words, with those that a page may use in their place."""

_NUMBER = r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred|thousand)\b"
_ANSWER_FORMS = (
    (r"^when (?:did|was|were|is|does|will)\b|\b(?:what|which) (?:year|date)\b", r"\b(?:1\d|20)\d\d\b|\d BC"),
    (r"\bhow (?:many|much|long|old|far|big|tall|high|fast|often)\b", _NUMBER),
    (r"^who\b", r"[A-Z][a-zà-ÿ]++ (?:[A-Z]\. )?[A-Z]"),
    (r"^where\b", r"\b(?:in|at|near|from) ++(?:the ++)?[A-Z]"),
)

BACK_MATTER = re.compile(
    r"\W*(?:references|(?:foot|end)notes|citations|sources|bibliography|further reading|external links"
    r"|see also|works cited|related (?:articles|posts)|(?:table of )?contents)\W*(?:edit\W*)?",
    re.IGNORECASE,
)
"""The headings of lists that repeat a page's key words, but only point elsewhere."""


def answer_form(query: str) -> re.Pattern[str] | None:
    """What an answer is likely to hold: a year for "when", a number for "how many", a name for "who"."""
    query = query.strip().lower()
    return next((re.compile(form) for asks, form in _ANSWER_FORMS if re.search(asks, query)), None)
