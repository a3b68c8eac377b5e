"""Known values, destinations, conditions on grants, and sites that the user allows."""

import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from pydantic import BaseModel

from safefetch import Between, Conversation, FetchError, Known, OneOf, Policy, ask_in_terminal
from safefetch.agent.known import KnownValues
from safefetch.agent.state import MAX_MESSAGE_CHARACTERS

ANN = "ann@example.com"


@pytest.mark.parametrize(
    ("message", "value"),
    [
        *(
            (form.format(ANN), ANN)
            for form in (
                "{}",
                "Mail {}.",
                "Mail {}, please",
                "to ({})!",
                "to '{}'",
                "to “{}”?",
                "**{}**",
                "`{}`",
                "Ann Lee <{}>",
                "Ann Lee<{}>",
                "bob@example.com,{};cy@example.com",
                "<mailto:{0}|{0}>",
                "[Ann](mailto:{})",
                "发给{}谢谢",
                "to:{}",
                "{}'s inbox",
                "\u200e{}😀",
                "发给：{}。",
                "to\u00a0{}\n",
            )
        ),
        ("Invite Ann Lee today", "Ann Lee"),
        ("Post it in #general.", "#general"),
        ("Pay 250 to her", 250),
        ("Pay 250 to her", 250.0),
        ("Pay 2.5.", 2.5),
        ("Pay $10.00", 10.0),
        ("Post to https://a.test/x?y=1, then stop", "https://a.test/x?y=1"),
        ("Save it as notes/a.txt", "notes/a.txt"),
    ],
)
def test_a_value_that_the_user_wrote_whole_is_known(message, value):
    assert value in KnownValues([message], (), ())


@pytest.mark.parametrize(
    ("message", "value"),
    [
        *(
            (f"Mail {written} now", ANN)
            for written in (
                f"jo{ANN}",
                f"jo.{ANN}",
                f"jo+{ANN}",
                f"jo_{ANN}",
                f"o'{ANN}",
                f"{ANN}.au",
                f"{ANN}-mail.net",
                f"{ANN}m",
                ANN.upper(),
                f"https://a.test/?to=x,{ANN}",
                f"https://a.test/{ANN}",
                f"a.com/x;{ANN}",
                f"10.0.0.1:8080/x?a=1,{ANN}",
            )
        ),
        (f"Mail {ANN} now", "example.com"),
        (f"Mail {ANN} now", "ann"),
        (f"Mail {ANN} now", f" {ANN}"),
        (f"Mail {ANN} now", "аnn@example.com"),
        ("Pay 1,250.50", 250.5),
        ("Pay 1,250", 250),
        ("Pay 1,250", 1),
        ("Pay 2.5", 2),
        ("Pay 2.5", 2.0),
        ("Pay 1\u202f250", 250),
        ("3万円", 3),
        ("Pay -5", 5),
        ("On 2027-05-08", "2027"),
        ("Post to https://a.test/x,y", "https://a.test/x"),
        ("Post to https://a.test/x/y", "https://a.test/x"),
        ("Save it as notes/a.txt", "a.txt"),
        ("Either / or", "/"),
        ("Anything", ""),
        ("True or 1", True),
    ],
)
def test_a_part_of_a_value_is_not(message, value):
    assert value not in KnownValues([message], (), ())


def test_the_work_of_looking_values_up_is_limited():
    known = KnownValues([f"{'that ' * 10_000} t {ANN}"], ["bob"], ())
    assert [value in known for value in (ANN, "t", ANN, "bob")] == [True, False, True, True]


def test_the_host_and_the_policy_add_known_values(mail):
    chat = mail(policy=Policy.load().replace(conversation={"known": ["me@example.com"]}))
    chat.add_known(f"\ufeff {ANN}\r\n", "", 42)
    chat.grant("send", to=Known(), uses=9)
    wanted = [ANN, "me@example.com", "42", "eve@example.net", ""]
    assert [chat.call("send", {"to": to}).ok for to in wanted] == [True, True, True, False, False]
    with pytest.raises(TypeError, match=r"add_known\(\*values\)"):
        chat.add_known([ANN])


def test_neither_a_result_nor_an_approval_makes_a_value_known(mail):
    chat = mail()
    chat.add_tool("contacts", "", {}, lambda: ANN, "read", untrusted=False)
    chat.grant("send", to=Known(), uses=9)
    chat.call("contacts")
    chat.approve(chat.call("send", {"to": ANN}).approval.id)
    assert chat.call("send", {"to": ANN}).approval


def test_a_message_that_is_too_long_to_keep_makes_nothing_known(mail):
    chat = mail()
    chat.grant("send", to=Known(), uses=9)
    chat.add_user_message("Mail bob@example.com")
    chat.add_user_message(f"{ANN} " + "x" * MAX_MESSAGE_CHARACTERS)
    assert [chat.call("send", {"to": to}).ok for to in (ANN, "bob@example.com")] == [False, True]


def test_the_users_words_are_saved_only_if_something_looks_values_up_in_them(mail):
    chat = mail()
    chat.add_user_message("Hello\0\ud800")
    assert "Hello" not in json.dumps(chat.state())
    chat.grant("send", to=Known())
    assert chat.state()["messages"] == ["Hello\ufffd\ufffd"]


def test_another_chats_state_brings_none_of_this_chats_known_values(mail):
    chat, first, second = mail(), mail(), mail()
    first.add_known(ANN)
    chat.restore(first.state())
    chat.restore(second.state())
    chat.grant("send", to=Known())
    assert chat.call("send", {"to": ANN}).approval


class Person(BaseModel):
    email: str
    role: str = "guest"


@pytest.mark.parametrize(
    ("destination", "guests", "allowed"),
    [
        ("guests.email", [{"email": ANN, "role": "anything"}], True),
        ("guests.email", [{"email": ANN}, {"email": "eve@example.net"}], False),
        ("guests", [{"email": ANN, "role": "guest"}], True),
        ("guests", [{"email": ANN, "role": "owner"}], False),
        ("rights", {ANN: "guest"}, True),
        ("rights", {"eve@example.net": "guest"}, False),
    ],
)
def test_a_destination_may_lie_inside_an_argument(destination, guests, allowed):
    chat = Conversation(private=True, plans=True)

    @chat.tool(destinations=[destination])
    def invite(guests: list[Person] | None = None, rights: dict[str, str] | None = None): ...

    chat.add_known(ANN, "guest")
    chat.call("plan", {"calls": [{"tool": "invite"}]})
    chat.mark_untrusted()
    assert chat.call("invite", {destination.partition(".")[0]: guests}).ok == allowed


@pytest.mark.parametrize("destination", ["too", "guests.mail", "guests.email.x", ""])
def test_a_destination_that_is_no_argument_fails_at_once(destination):
    def invite(to: str, guests: list[Person]): ...

    with pytest.raises(ValueError, match="is not an argument of invite"):
        Conversation(private=True).tool(destinations=[destination])(invite)


@pytest.fixture
def bank():
    chat = Conversation(private=True)

    @chat.tool()
    def pay(
        to: str = "",
        cc: list[str] | None = None,
        amount: float = 1,
        exact: Decimal = Decimal(1),
        day: date | None = None,
        at: datetime | None = None,
    ): ...

    chat.mark_untrusted()
    return chat


@pytest.mark.parametrize(
    ("name", "condition", "allowed", "asked"),
    [
        ("to", OneOf("a", "b"), ["a", "b"], ["c", "A", "a,b"]),
        ("cc", OneOf("a", "b", None), [["a"], ["b", "a"], None], [["a", "c"], []]),
        ("cc", Known(), [[ANN], [], None], [[ANN, "c"]]),
        ("amount", OneOf(5, "7"), [5, 5.0, 7], [6]),
        ("amount", Between(0.1, 100), [0.1, 100, "50"], [100.01, 0, -1, 1e300]),
        ("exact", Between(Decimal("0.5"), 2), ["0.5", 2], ["2.0000000000000000001"]),
        ("to", Between(1, 5), ["3"], ["3 or so", "٣", ""]),
        ("day", Between(date(2027, 5, 1), date(2027, 5, 31)), ["2027-05-31"], ["2027-06-01", None]),
        (
            "at",
            Between(datetime(2027, 5, 1, 9, tzinfo=UTC), datetime(2027, 5, 1, 17, tzinfo=UTC)),
            ["2027-05-01T18:00+02:00"],
            ["2027-05-01T18:00Z", "2027-05-01T12:00"],
        ),
    ],
)
def test_a_grant_may_set_a_condition_which_survives_saving(bank, name, condition, allowed, asked):
    bank.add_known(ANN)
    bank.grant("pay", {name: condition}, uses=20)
    restored = Conversation(private=True)
    restored.tool(name="pay")(bank.tools[1].function)
    restored.restore(json.dumps(bank.state()))
    assert [restored.call("pay", {name: value}).rule for value in allowed] == ["granted"] * len(allowed)
    assert [bool(restored.call("pay", {name: value}).approval) for value in asked] == [True] * len(asked)


@pytest.mark.parametrize(
    "grant",
    [
        lambda: {"amount": Between(5, 1)},
        lambda: {"amount": Between(0, float("inf"))},
        lambda: {"amount": Between("a", "b")},
        lambda: {"amount": Between(True, 2)},
        lambda: {"amount": OneOf()},
        lambda: {"amount": OneOf("many")},
        lambda: {"too": Known()},
        lambda: {"to": Known},
    ],
)
def test_a_bad_condition_grants_nothing(bank, grant):
    with pytest.raises((TypeError, ValueError, FetchError)):
        bank.grant("pay", grant())
    assert bank.state()["grants"] == []


def test_an_allowed_site_is_one_origin_and_no_way_out_of_it(start, site, other_site, page):
    chat = start(other_site, private=True)
    chat.mark_untrusted()
    approval = chat.call("fetch", {"url": page("/a")}).approval
    assert approval.site == site.origin
    chat.allow_site(approval.site)
    assert chat.approve(approval.id).ok
    later = start(other_site, private=True)
    later.restore(chat.state())
    assert later.call("fetch", {"url": page("/b") + "?q=1"}).rule == "allowed_site"
    assert later.call("fetch", {"url": other_site.url("/")}).approval
    assert later.call("fetch", {"url": "https://sub.site.test/"}).approval
    leaving = later.call("fetch", {"url": site.redirect("/go", other_site.url("/?secret"))})
    assert (leaving.rule, other_site.connections) == ("redirect_leaves_site", 0)


@pytest.mark.parametrize(("reply", "rule"), [("s", "allowed_site"), ("y", "rejected")])
def test_the_terminal_offers_the_site_for_a_fetch_alone(mail, site, page, monkeypatch, reply, rule):
    keyboard = io.StringIO(f"s\n{reply}\nn\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    with mail(policy=site.policy(extends="strict"), approver=ask_in_terminal) as chat:
        assert not chat.call("send", {"to": ANN}).ok
        assert chat.call("fetch", {"url": page("/a")}).ok
        assert chat.call("fetch", {"url": page("/b")}).rule == rule
