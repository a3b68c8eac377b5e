import json

import pytest

from safefetch.agent import state as limits
from safefetch.agent.conversation import Conversation
from safefetch.errors import FetchError


def test_flags_urls_and_budgets_cross_requests(page, start):
    links = [page(f"/{letter}") for letter in "abc"]
    given, rules = page("/given"), {"link_budget_bits": 4, "max_fetches": 4}
    first, second = start(private=True, conversation=rules), start(conversation=rules)
    first.add_user_message(given)
    for url in (page("/menu", " ".join(links)), links[0]):
        assert first.call("fetch", {"url": url}).ok
    second.restore(json.dumps(first.state()))
    outcomes = [second.call("fetch", {"url": url}).rule for url in (links[1], links[2], given, links[2])]
    assert outcomes == ["shown_link", "link_budget", "given", "max_fetches"]


def test_grants_and_approvals_cross_requests(mail):
    first, second = mail(), mail()
    first.grant("send", uses=2, to="me")
    first.call("send", {"to": "me"})
    approval = first.call("send", {"to": "eve"}).approval
    second.restore(json.loads(json.dumps(first.state())))
    assert second.pending == (approval,)
    assert second.approve(approval.id).ok
    assert [second.call("send", {"to": "me"}).ok for _ in range(2)] == [True, False]


def test_restoring_never_clears_a_flag():
    chat = Conversation(private=True)
    chat.mark_untrusted()
    chat.restore(Conversation(private=False).state())
    assert (chat.private, chat.untrusted) == (True, True)


def test_an_earlier_state_does_not_bring_back_what_was_spent(mail):
    chat = mail()
    chat.grant("send", to="me")
    approval = chat.call("send", {"to": "eve"}).approval
    earlier = chat.state()
    for _ in range(2):
        chat.approve(approval.id)
        chat.call("send", {"to": "me"})
        chat.restore(earlier)
    assert len(chat.sent) == 2


@pytest.mark.parametrize(
    "damage",
    [
        {"version": 2},
        {"private": "no"},
        {"bits_spent": -9},
        {"bits_spent": float("nan")},
        {"more": 1},
        {"grants": [{}]},
    ],
)
def test_a_damaged_state_is_refused_and_changes_nothing(damage):
    chat = Conversation(private=True)
    before = chat.state()
    for saved in (before | damage, {"version": 1}, "{", None, object()):
        with pytest.raises(FetchError, match="not a saved conversation"):
            chat.restore(saved)
    assert chat.state() == before


def test_state_is_bounded_and_forgetting_never_lowers_a_links_price(monkeypatch, page, start):
    monkeypatch.setattr(limits, "MAX_URLS", 10)
    monkeypatch.setattr(limits, "MAX_OFFERED", 10)
    chat = start(conversation={"link_budget_bits": 5})
    for n in range(3):
        links = " ".join(f"https://a.test/{n}/{link}#part" for link in range(20))
        chat.call("fetch", {"url": page(f"/{n}", links)})
    for n in range(250):
        chat.call("fetch", {"url": n})
    saved = chat.state()
    assert [len(saved[name]) for name in ("shown", "citable", "offered", "failures")] == [10, 10, 10, 200]
    chat.mark_private()
    assert chat.call("fetch", {"url": "https://a.test/2/19"}).rule == "link_budget"


def test_an_approval_survives_a_process_that_orders_sets_differently():
    chat = Conversation(private=True)

    @chat.tool(effect="destructive")
    def delete(names: set[str]) -> str:
        return "".join(sorted(names))

    approval = chat.call("delete", {"names": ["a", "b", "c"]}).approval
    saved = chat.state()
    saved["pending"][approval.id]["call"]["arguments"] = json.dumps(
        {"names": approval.arguments["names"][::-1]}
    )
    chat.restore(saved | {"id": "elsewhere"})
    assert chat.approve(approval.id).text == "abc"


def test_another_chats_state_gets_no_snapshot_link_or_url_of_this_one(site, page, start):
    chat, link = start(private=True), page("/a")
    menu = page("/menu", link)
    chat.add_user_message(menu)
    evidence = chat.call("fetch", {"url": menu}).evidence
    chat.restore(start().state())
    assert [chat.call("fetch", {"url": url}).rule for url in (menu, link)] == ["unlisted_url"] * 2
    assert chat.verify_quote(evidence.id, link) is None
    chat.add_user_message(menu)
    assert [chat.call("fetch", {"url": url}).rule for url in (menu, link)] == ["given", "link_budget"]
    assert site.hits("/a") == 0


def test_a_stored_link_that_was_never_counted_is_not_free():
    chat = Conversation(private=True)
    chat.restore(chat.state() | {"id": "other", "untrusted": True, "shown": {"https://a.test/": None}})
    assert chat.call("fetch", {"url": "https://a.test/"}).rule == "link_budget"


@pytest.mark.parametrize("answer", ["approve", "reject", "withdraw"])
@pytest.mark.parametrize("detour", ["another chat", "a copy"])
def test_no_detour_brings_back_what_was_spent(mail, answer, detour):
    chat, other = mail(), mail()
    chat.grant("send", to="me")
    approval = chat.call("send", {"to": "eve"}).approval
    stale = chat.state()
    getattr(chat, answer)(approval.id)
    chat.call("send", {"to": "me"})
    sent = list(chat.sent)
    if detour == "another chat":
        chat.restore(other.state())
    else:
        other.restore(stale)
        for number in range(10):
            other.call("send", {"to": str(number)})
        stale = other.state()
    with pytest.raises(FetchError, match="lacks calls"):
        chat.restore(stale)
    assert not chat.approve(approval.id).ok
    assert not chat.call("send", {"to": "me"}).ok
    assert chat.sent == sent


def test_two_objects_may_take_turns_with_two_chats(mail):
    workers, store = [mail(), mail()], {}
    for name in "ab":
        chat = mail()
        chat.grant("send", uses=3, to=name)
        store[name] = chat.state()
    for turn in range(5):
        for name in "ab":
            worker = workers[turn % 2]
            worker.restore(store[name])
            assert worker.call("send", {"to": name}).ok == (turn < 3)
            store[name] = worker.state()


def test_a_later_state_wins_however_often_this_one_has_changed(mail):
    first, second = mail(), mail()
    approval = first.call("send", {"to": "eve"}).approval
    second.restore(first.state())
    second.approve(approval.id)
    for _ in range(50):
        first.add_user_message("https://a.test/")
    first.restore(second.state())
    assert first.pending == ()
    assert list(first.state()["given"]) == ["https://a.test/"]


def test_the_state_is_not_replaced_under_a_call():
    chat = Conversation(private=False)
    own = chat.state()["id"]

    @chat.tool(effect="read", private=False)
    def switch() -> None:
        chat.restore(Conversation(private=True).state())

    assert "under way" in chat.call("switch").error.message
    assert (chat.state()["id"], chat.private) == (own, True)


def test_a_store_that_reorders_keys_does_not_revive_an_approval(mail):
    for _ in range(12):  # The objects' names are random, and so is their order.
        first, second, third = mail(), mail(), mail()
        first.call("send", {"to": "ann"})
        second.restore(json.dumps(first.state(), sort_keys=True))
        approval = second.call("send", {"to": "eve"}).approval
        third.restore(json.dumps(second.state(), sort_keys=True))
        assert third.approve(approval.id).ok
        second.restore(json.dumps(third.state(), sort_keys=True))
        assert not second.approve(approval.id).ok


def test_a_forked_copy_does_not_revive_an_approval(mail, monkeypatch):
    parent, child = mail(), mail()
    parent.call("send", {"to": "ann"})
    child._ledger._names = dict(parent._ledger._names)
    approval = parent.call("send", {"to": "eve"}).approval
    with monkeypatch.context() as in_child:
        in_child.setattr("os.getpid", lambda: -1)
        child.restore(parent.state())
        assert child.approve(approval.id).ok
    parent.restore(child.state())
    assert not parent.approve(approval.id).ok


def test_a_reused_object_carries_no_url_from_one_chat_to_the_next():
    ann, bob, worker = (Conversation(private=True) for _ in range(3))
    ann.add_user_message("https://example.com/ann")
    worker.restore(ann.state())
    worker.restore(bob.state())
    assert worker.state()["given"] == {}


def test_a_pending_call_with_damaged_arguments_is_refused(mail):
    chat = mail()
    approval, saved = chat.call("send", {"to": "eve"}).approval, chat.state()
    saved["pending"][approval.id]["call"]["arguments"] = "{"
    with pytest.raises(FetchError, match="arguments"):
        mail().restore(saved)
