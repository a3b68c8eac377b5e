import json

import pytest

from safefetch import FetchError
from safefetch.integrations.mcp.gateway.entries import Program, Remote
from safefetch.integrations.mcp.gateway.host_file import read_host_file

URL = "https://mcp.example.com/mcp"
BEARER = {"Authorization": "Bearer hunter2"}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    monkeypatch.delenv("UNSET", raising=False)

    def read(content, name="mcp.json", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
        return {server.name: server for server in read_host_file(str(path)).servers}

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_vs_code(read, tmp_path, encoding):
    (tmp_path / ".env").write_text("# A comment\nexport A='x # y'\r\nB=2 # two\nC=old\n")
    text = """{ // "servers": {}
      "inputs": [], /* over
      two lines */
      "servers": {"é": {"type": "stdio", "command": "run", "args": ["//a/*b*/,]", 8080,],
        "cwd": "${workspaceFolder}", "envFile": "${workspaceFolder}/.env",
        "env": {"C": "${env:TOKEN}", "D": null},},},
    }""".replace("\n", "\r\n")
    env = {"A": "x # y", "B": "2", "C": "hunter2"}
    server = read(text, ".vscode/mcp.json", encoding)["é"]
    assert server.location == Program("run", ["//a/*b*/,]", "8080"], env, str(tmp_path))


def test_codex(read):
    text = f"""model = "any"
        [mcp_servers.local]
        command = "run"
        env_vars = ["TOKEN", "UNSET"]
        enabled_tools = ["a", "b"]
        disabled_tools = ["b"]
        [mcp_servers.remote]
        url = "{URL}"
        bearer_token_env_var = "TOKEN"
        [mcp_servers.off]
        command = "run"
        enabled = false"""
    local, remote = read(text, "config.toml").values()
    assert (local.location.env, remote.location.headers) == ({"TOKEN": "hunter2"}, BEARER)
    assert [local.offers(tool) for tool in "abc"] == [True, False, False]


@pytest.mark.parametrize(
    ("entry", "location"),
    [
        ({"type": "streamable-http", "url": URL}, Remote(URL, {}, ("http",))),
        ({"type": "sse", "url": "${UNSET:-" + URL + "}"}, Remote(URL, {}, ("sse",))),
        (
            {"serverUrl": URL, "headers": {"Authorization": "Bearer ${TOKEN}"}},
            Remote(URL, BEARER, ("http", "sse")),
        ),
        (
            {"httpUrl": URL, "headers": {"Authorization": "Bearer $TOKEN"}},
            Remote(URL, BEARER, ("http", "sse")),
        ),
        ({"command": "x", "env": {"A": "pa$TOKEN"}, "args": None}, Program("x", [], {"A": "pa$TOKEN"}, None)),
        (
            {"command": "x", "args": ["${OWN}"], "env": {"OWN": "1"}},
            Program("x", ["${OWN}"], {"OWN": "1"}, None),
        ),
    ],
)
def test_spellings(read, entry, location):
    assert read({"mcpServers": {"a": entry}, "theme": "dark"})["a"].location == location


def test_servers_that_are_left_out(read, capfd):
    servers = {
        "kept": {"command": "run", "args": ["/home/ann/safefetch", "mcp"]},
        "off": {"disabled": True},
        "excluded": {"command": "run"},
        "self": {"command": "C:\\bin\\safefetch.exe", "args": ["mcp", "--private", "--servers", "mcp.json"]},
        "module": {"command": "python", "args": ["-m", "safefetch", "mcp", "--servers=mcp.json"]},
        "unset": {"command": "run", "env": {"A": "hunter2${UNSET}"}},
        "prompted": {"command": "run", "args": ["${input:api-key}"]},
        "socket": {"type": "ws", "url": URL},
        "pasted": {"url": URL, "bearer_token_env_var": "hunter2"},
    }
    assert list(read({"mcpServers": servers, "mcp": {"excluded": ["excluded"]}})) == ["kept"]
    stderr = capfd.readouterr().err
    assert [line.split()[1] for line in stderr.splitlines()] == list(servers)[3:]
    assert "UNSET is not set" in stderr and "outside the gate" in stderr and "hunter2" not in stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" ", "is empty"),
        ('/* a\nb */ {"mcpServers":\n{"a": hunter2}}', "line 3 column 7"),
        ('{"mcpServers": {"a": {"command": "C:\\hunter2"}}}', "backslash twice"),
        (["hunter2"], "has no `mcpServers`"),
        ({"a": {"command": "hunter2"}}, "has no `mcpServers`"),
        ({"mcpServers": {"a": "hunter2"}}, "`mcpServers.a`"),
        ({"mcpServers": {"a": {"command": "x", "args": "hunter2"}}}, "`mcpServers.a.args`"),
        ({"mcpServers": {"a": {"env": {"A": "hunter2"}}}}, "either `command` or `url`"),
    ],
)
def test_a_bad_file_names_the_cause_and_no_secret(read, content, cause):
    with pytest.raises(FetchError, match=cause) as raised:
        read(content)
    assert "hunter2" not in str(raised.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(FetchError, match="Cannot read"):
        read_host_file(str(tmp_path / "none.json"))
