"""How many questions an ordinary task asks. docs/benchmarks.md gives these counts."""

import pytest

from safefetch import Conversation
from tests.integrations.drivers import DRIVERS

PROMPT = "Find a free weekend in May for Lisbon, put it in my calendar, and mail the plan to ann@example.com."
EFFECTS = {
    "read_calendar": "read",
    "search": "outbound",
    "create_event": {"effect": "write", "destinations": ["guests"]},
    "send_email": {"effect": "write", "destinations": ["to"]},
}
PLAN = {"calls": [{"tool": "search", "uses": 2}, {"tool": "create_event"}, {"tool": "send_email"}]}


def questions_asked(framework, site, preset, plan, cites_a_page):
    menu = "".join(f'<a href="/place/{number}">Place {number}</a> ' for number in range(150))
    pages = {
        name: site.add(f"/{name}", f"<nav>{menu}</nav><h1>{name}</h1><p>All about {name} in Lisbon.</p>")
        for name in ("flights", "hotels", "sights")
    }
    ran = []

    def read_calendar(month: str) -> str:
        """List the events of a month."""
        ran.append("calendar")
        return "2 May: dentist. 16 May: wedding."

    def search(query: str) -> str:
        """Search the web."""
        ran.append("search")
        others = (site.url(f"/{len(ran)}/{number}") for number in range(7))
        return "\n".join([*pages.values(), *others])

    def create_event(title: str, start: str, end: str, notes: str, guests: list[str] | None = None) -> str:
        """Add an event."""
        ran.append("event")
        return "created"

    def send_email(to: str, subject: str, body: str) -> str:
        """Send an email."""
        ran.append("email")
        return "sent"

    text = "We fly on 8 May at 7:40 for €120. " + (f"The hotel: {pages['hotels']}" if cites_a_page else "")
    calls = [
        ("read_calendar", {"month": "May"}),
        ("search", {"query": "flights to Lisbon 8 May"}),
        ("search", {"query": "hotels in Alfama, Lisbon"}),
        *(("fetch", {"url": url}) for url in pages.values()),
        ("create_event", {"title": "Lisbon", "start": "2027-05-08", "end": "2027-05-09", "notes": text}),
        ("send_email", {"to": "ann@example.com", "subject": "Lisbon", "body": text}),
    ]
    if plan:
        calls.insert({"first": 0, "late": 1}[plan], ("plan", PLAN))
    turns = [[(f"call_{number}", *call)] for number, call in enumerate(calls)]
    with Conversation(private=True, policy=site.policy(extends=preset), plans=bool(plan)) as chat:
        driver = DRIVERS[framework](chat, [read_calendar, search, create_event, send_email], EFFECTS, turns)
        outcome, asked = driver.start(PROMPT), 0
        while outcome.questions:
            asked += len(outcome.questions)
            outcome = driver.resume(outcome.saved, dict.fromkeys(outcome.questions, True))
    assert ran == ["calendar", "search", "search", "event", "email"]
    assert [site.hits(f"/{name}") for name in pages] == [1, 1, 1]
    return asked


@pytest.mark.parametrize("framework", ["langchain", "pydantic-ai", "agents"])
@pytest.mark.parametrize(
    ("preset", "plan", "cites_a_page", "questions"),
    [
        ("strict", None, False, 7),
        ("research", None, False, 4),
        ("research", "first", False, 0),
        ("research", "late", False, 1),
        ("research", "first", True, 2),
        ("research", "late", True, 3),
    ],
)
def test_questions_in_a_trip_task(framework, site, preset, plan, cites_a_page, questions):
    assert questions_asked(framework, site, preset, plan, cites_a_page) == questions
