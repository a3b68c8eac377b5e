"""What a release stored still opens whole. Each sample was written by the release that began its version."""

import asyncio
import hashlib
import json
import shutil
import time
import tomllib
from contextlib import closing
from pathlib import Path

from safefetch import Conversation, Policy
from safefetch.audit.chain import AuditLog, verify
from safefetch.fetching.crawl.corpus import Corpus
from safefetch.transport.client.cache import HttpCache
from safefetch.transport.client.cache_storage import DiskStorage
from safefetch.transport.reply import Reply

STORED = Path(__file__).with_name("stored")


def test_policy_file_1_keeps_every_setting():
    written = tomllib.loads((STORED / "policy-1.toml").read_text(encoding="utf-8"))
    loaded = Policy.load(STORED / "policy-1.toml").model_dump(mode="json")
    assert loaded["credentials"] == written["credentials"]
    for name, table in written.items():
        if isinstance(table, dict):
            assert {key: loaded[name][key] for key in table} == table


def test_audit_log_1_verifies_and_can_be_continued(tmp_path):
    head = "4d3011930326e83c53dcb57de8add9c8d833f8d81aa17c108abf43d91c06b3fb"
    path = shutil.copy(STORED / "audit-1.jsonl", tmp_path)
    AuditLog(path).append("proposal", {})
    report = verify(path, head)
    assert (report.problem, report.known_head_at, report.records) == (None, 24, 25)


def test_conversation_state_1_restores_with_its_approval_and_grant():
    saved = json.loads((STORED / "conversation-1.json").read_text(encoding="utf-8"))
    chat, sent = Conversation(private=False), []

    @chat.tool(effect="write")
    def send(to: str, body: str = "") -> None:
        sent.append((to, body))

    chat.restore(saved)
    assert {name: chat.state()[name] for name in saved} == saved
    assert chat.approve(chat.pending[0].id).ok
    assert [chat.call("send", {"to": "me"}).ok for _ in range(2)] == [True, False]
    assert sent == [("eve", "Grüße"), ("me", "")]


def test_conversation_state_1_restores_with_its_plan_conditions_and_known_values():
    saved = json.loads((STORED / "conversation-1-plans.json").read_text(encoding="utf-8"))
    chat = Conversation(private=False, plans=True)

    @chat.tool(destinations=["to"])
    def send(to: str, body: str = "", copies: int = 1) -> None: ...

    chat.restore(saved)
    assert {name: chat.state()[name] for name in saved} == saved
    assert "to is not a value" in chat.pending[0].note
    rules = [chat.call("send", {"to": to, "body": "a"}).rule for to in ("ann", "bob", "bob")]
    assert rules == ["planned", "granted", "write_after_untrusted"]


def test_cache_entry_1_is_served_whole(tmp_path):
    (entry,) = shutil.copytree(STORED / "cache-1", tmp_path / "cache").iterdir()

    async def send(conditions):
        assert conditions.get("if-none-match") == '"v1"'
        return Reply(304, {"etag": '"v1"'}, b"", "", None, None, time.time())

    cache = HttpCache(DiskStorage(entry.parent, 10**6), 10**6, 60)
    reply = asyncio.run(cache.get(entry.stem, send, credentialed=False, bypass=False))
    assert (reply.cached, reply.status, reply.address) == (True, 200, "127.0.0.1")
    assert reply.headers["content-type"] == "text/html; charset=utf-8"
    assert hashlib.sha256(reply.body).hexdigest() == reply.sha256


def test_crawl_manifest_1_lets_its_pages_be_revalidated(tmp_path):
    with closing(Corpus(shutil.copytree(STORED / "crawl-1", tmp_path / "out"))) as corpus:
        home, guide = (corpus.manifest.get(url) for url in sorted(corpus.manifest.earlier_urls()))
        assert (home.file, home.links) == ("site.test/index.md", ("/guide", "/copy", "/missing"))
        assert corpus.is_in_place(home) and guide.conditions() == {"If-None-Match": guide.etag}
        assert corpus.manifest.get(f"{home.url}copy").duplicate_of == guide.url
        assert corpus.manifest.url_with_text(guide.likeness.text) == guide.url
        corpus.drop(guide.url, guide)
        assert not (tmp_path / "out" / guide.file).exists()
