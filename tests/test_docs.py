"""The manual is checked against the product: samples run, and names and links lead somewhere."""

import ast
import asyncio
import re
import runpy
import ssl
import tomllib
from pathlib import Path

import pytest
import trustme

from safefetch import Policy
from safefetch.errors import KINDS
from safefetch.testing.server import TlsServer

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page for page in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]}
PAGE = """<title>Example</title><main><h1>Example</h1><p>This page is for use in examples.
See the <a href="/guide">guide</a>.<h2 id="limits">Rate limits</h2><p>Each key may make 60 requests a minute.
<table><tr><th>plan<th>limit<tr><td>free<td>60</table></main>"""
HOSTS = ("example.com", "docs.example.com")


def blocks(name, language):
    text = PAGES[name].read_text(encoding="utf-8")
    found = re.findall(rf"(<!-- not run.*\n+)?^```{language}\n((?s:.*?))^```$", text, re.MULTILINE)
    return [code for skipped, code in found if not skipped]


@pytest.fixture
def example_sites(network, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*HOSTS).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "roots.pem")
    server = TlsServer(context, lambda request: request.respond(PAGE))
    network.answers = {host: [["93.184.216.34"]] for host in HOSTS}
    network.routes["93.184.216.34"] = server.server_address[1]
    from safefetch.transport.tls import tls_context

    monkeypatch.setattr(
        "safefetch.transport.dial.tls_context", lambda file: tls_context(file or tmp_path / "roots.pem")
    )
    monkeypatch.chdir(tmp_path)
    yield
    server.stop()


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_python_samples_run(name, example_sites):
    namespace = {"__name__": "sample"}
    for code in blocks(name, "python"):
        waiting = eval(compile(code, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), namespace)
        if waiting:
            asyncio.run(waiting)


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "toml")])
def test_policy_samples_load(name, tmp_path, site):
    (tmp_path / "corp-ca.pem").write_bytes(site.ca_file.read_bytes())
    for text in blocks(name, "toml"):
        if "mcp_servers" not in tomllib.loads(text):
            (tmp_path / "policy.toml").write_text(text)
            assert Policy.load(tmp_path / "policy.toml") != Policy()


def test_every_error_code_and_policy_key_is_documented():
    errors, policy = (PAGES[name].read_text(encoding="utf-8") for name in ("errors.md", "policy.md"))
    assert [code for code in KINDS if f"`{code}`" not in errors] == []
    tables = [table for table in Policy().model_dump().values() if isinstance(table, dict)]
    assert [key for table in tables for key in table if key not in policy] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_and_named_tests_exist(name):
    text = re.sub(r"(?ms)^```.*?^```$", "", PAGES[name].read_text(encoding="utf-8"))
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    assert [test for test in re.findall(r"`(test_\w+)`", text) if f"def {test}(" not in tests] == []
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]*)?\)", re.sub(r"`[^`\n]*`", "", text))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


def test_the_references_are_in_step_with_the_code():
    written = runpy.run_path(ROOT / "docs/references.py")["pages"]()
    assert {name: PAGES[name].read_text(encoding="utf-8") for name in written} == written, (
        "Run docs/references.py."
    )
