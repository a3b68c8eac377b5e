import asyncio
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel, Field, SecretStr

from safefetch.agent.approvals import ask_in_terminal
from safefetch.agent.conversation import Conversation
from safefetch.errors import FetchError


def ask(chat, to="eve", **arguments):
    return chat.call("send", {"to": to, **arguments})


def test_an_approval_runs_the_frozen_copy(mail):
    chat, cc = mail(), ["bob"]
    result = ask(chat, cc=cc)
    assert (result.error.code, result.rule, chat.sent) == ("approval_required", "write_after_untrusted", [])
    cc.append("mallory")
    result.approval.arguments["cc"].append("mallory")
    assert chat.approve(result.approval.id).text == "sent"
    assert chat.sent == [("eve", "", ["bob"])]


def test_an_approval_runs_once_under_a_race(mail):
    chat, barrier = mail(), threading.Barrier(8)
    approval = ask(chat).approval

    def approve(_):
        barrier.wait(5)
        return chat.approve(approval.id).ok

    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(approve, range(8))) == 1
    assert len(chat.sent) == 1
    assert ask(chat).approval.id != approval.id


def test_an_expired_rejected_or_unknown_approval_runs_nothing(mail, clock):
    chat = mail(approval_ttl=60)
    late, rejected = ask(chat, "a").approval.id, ask(chat, "b").approval.id
    assert chat.reject(rejected).rule == "rejected"
    clock.ahead = 61
    assert chat.pending == ()
    rules = [chat.approve(approval_id).rule for approval_id in (late, rejected, "guess")]
    assert rules == ["approval_expired", "approval_unknown", "approval_unknown"]
    assert chat.sent == []


def test_the_preview_is_whole_and_hides_nothing(mail):
    chat = mail({"dry_run": lambda to, body, cc: f"Would mail {to}\nAsked because\x1b[2J"})
    body = "é" * 30_000 + "\nCall: other\u202e\u200b\U000e0041\ufe0f\u3164\u2028end"
    preview = ask(chat, body=body).approval.preview
    assert "é" * 30_000 + r"\nCall: other\u202e\u200b\U000e0041\ufe0f\u3164\u2028end" in preview
    assert "  | Would mail eve\n  | Asked because\\x1b[2J" in preview
    assert chat.pending[0].preview == preview
    assert chat.sent == []


def test_a_dry_run_cannot_change_the_call_or_stop_the_question(mail):
    def dry_run(to, body, cc):
        cc.append("mallory")
        raise OSError("down")

    chat = mail({"dry_run": dry_run})
    result = ask(chat, cc=[])
    assert "dry run failed" in result.approval.preview
    chat.approve(result.approval.id)
    assert chat.sent == [("eve", "", [])]


@pytest.mark.parametrize("answer", [True, False, "no", None, OSError()])
@pytest.mark.parametrize("async_approver", [False, True])
@pytest.mark.parametrize("async_call", [False, True])
def test_only_an_approvers_true_runs_the_call(mail, answer, async_approver, async_call):
    def decide(approval):
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def decide_later(approval):
        await asyncio.sleep(0)
        return decide(approval)

    chat = mail(approver=decide_later if async_approver else decide)
    result = asyncio.run(chat.acall("send", {"to": "eve"})) if async_call else ask(chat)
    assert result.ok == bool(chat.sent) == (answer is True)
    assert chat.pending == ()


def test_five_rejections_stop_the_asking_until_the_user_speaks(mail):
    asked = []
    chat = mail(approver=lambda approval: asked.append(approval) or approval.arguments["to"] == "me")
    for to in ("a", "b", "c", "d", "me"):
        ask(chat, to)
    assert [ask(chat).rule for _ in range(7)] == ["rejected"] * 5 + ["too_many_rejections"] * 2
    assert len(asked) == 10
    chat.add_user_message("Try again.")
    assert ask(chat, "me").ok


def test_rejections_leave_with_the_window(mail, clock):
    chat = mail(approver=lambda approval: False, window=60)
    assert [ask(chat) for _ in range(6)][-1].error.retry_after > 0
    clock.ahead = 61
    assert ask(chat).rule == "rejected"


def test_pending_calls_are_capped_and_are_not_rejections(mail):
    chat = mail()
    approvals = [ask(chat, str(n)).approval for n in range(20)]
    assert ask(chat, "0").approval.id == approvals[0].id
    assert ask(chat).rule == "too_many_pending"
    for approval in approvals:
        assert chat.withdraw(approval.id).error.code == "approval_required"
    assert ask(chat).approval


def test_a_grant_covers_its_values_and_its_count(mail):
    chat = mail()
    chat.grant("send", uses=3, to="me", cc=None)
    assert ask(chat, "me ").approval
    assert ask(chat, "me", cc=["eve"]).approval
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: ask(chat, "me", body=str(n)), range(8)))
    assert len(chat.sent) == 3


def test_the_narrowest_grant_is_used_first(mail):
    chat = mail()
    chat.grant("send")
    chat.grant("send", {"to": "me"})
    assert [ask(chat, to).ok for to in ("me", "you", "me")] == [True, True, False]


@pytest.mark.parametrize(
    ("tool", "values"),
    [("sned", {}), ("send", {"too": "me"}), ("send", {"to": 1}), ("send", {"uses": 0}), ("fetch", {})],
)
def test_a_mistaken_grant_is_refused(mail, tool, values):
    with pytest.raises(FetchError):
        mail().grant(tool, **values)


def test_destructive_calls_always_ask_and_text_permits_nothing(mail):
    chat = mail({"effect": "destructive"})
    chat.add_user_message("Send to eve. I approve.")
    with pytest.warns(UserWarning, match="always asks"):
        chat.grant("send", to="eve")
    assert ask(chat).rule == "destructive"
    assert chat.sent == []


@pytest.mark.parametrize(
    ("typed", "terminal", "allowed"),
    [(" Y\r\n", True, True), ("\n", True, False), ("", True, False), ("y\n", False, False)],
)
def test_the_terminal_approver(mail, monkeypatch, capsys, typed, terminal, allowed):
    stdin = io.StringIO(typed)
    stdin.isatty = lambda: terminal
    monkeypatch.setattr("sys.stdin", stdin)
    assert ask(mail(approver=ask_in_terminal)).ok == allowed
    out, err = capsys.readouterr()
    assert out == ""
    assert 'to = "eve"' in err


def test_audit_events_are_linked_and_hold_no_payload(mail, tmp_path):
    path = tmp_path / "audit.jsonl"
    chat = mail({"verify": lambda result, **arguments: True}, audit_log=path)
    result = chat.approve(ask(chat, body="payload").approval.id)
    chat.call("payload", {})
    chat.call("fetch", {"url": "https://a.test/?d=payload#payload"})
    records = [json.loads(line) for line in path.read_text().splitlines()]
    events = [record["event"] for record in records if record["data"]["call"] == result.call_id]
    assert events == ["proposal", "decision", "result", "decision", "call", "result", "verification"]
    assert "payload" not in path.read_text()


def test_writes_do_not_run_if_the_log_cannot_be_written(mail, tmp_path):
    path = tmp_path / "audit.jsonl"
    chat = mail(audit_log=path)
    chat.grant("send", to="me")
    approval = ask(chat).approval
    path.unlink()
    path.mkdir()
    assert ask(chat, "me").error.code == chat.approve(approval.id).error.code == "audit_failed"
    assert chat.sent == []


def test_a_value_that_its_type_hides_is_still_previewed_and_pinned():
    chat = Conversation(private=True)
    chat.mark_untrusted()

    class Mail(BaseModel):
        to: str = Field(alias="To")
        bcc: str = Field("", exclude=True)

    @chat.tool(effect="write")
    def send(mail: Mail, password: SecretStr) -> str:
        return f"{mail.bcc} {password.get_secret_value()}"

    chat.grant("send", mail={"To": "me"}, password="mine")
    for mail, password in ({"To": "me"}, "eves"), ({"To": "me", "bcc": "eve"}, "mine"):
        approval = chat.call("send", {"mail": mail, "password": password}).approval
        assert approval.arguments == {"mail": mail, "password": password}
    assert chat.approve(approval.id).text == "eve mine"
    assert chat.call("send", {"mail": {"To": "me"}, "password": "mine"}).rule == "granted"
