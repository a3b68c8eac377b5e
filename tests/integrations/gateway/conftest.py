import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, stdio_client, types

SMALL_SERVER = str(Path(__file__).with_name("small_server.py"))


class Host:
    """A host's file, the real command that reads it, and a user who answers questions."""

    def __init__(self, folder):
        self.folder = folder
        self.servers = {}
        self.questions = []
        self.allow = True
        self.while_asking = lambda: None

    def add(self, name, *options, **entry):
        (self.folder / name).mkdir()
        arguments = ["-I", "-S", SMALL_SERVER, str(self.folder / name), *options]
        self.servers[name] = {"command": sys.executable, "args": arguments, **entry}

    def define(self, server, **tools):
        (self.folder / server / "new.json").write_text(json.dumps(tools))
        (self.folder / server / "new.json").replace(self.folder / server / "tools.json")

    def log(self, server):
        path = self.folder / server / "log"
        return path.read_text().splitlines() if path.exists() else []

    def pids(self, server):
        return [int(line.split()[1]) for line in self.log(server) if line.startswith("start")]

    async def until_logged(self, server, line, times=1):
        for _ in range(3000):
            if self.log(server).count(line) >= times:
                return
            await asyncio.sleep(0.01)
        pytest.fail(f"{server} never logged {line!r}")

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text(encoding="utf-8")

    def command(self, *flags, policy=""):
        (self.folder / "servers.json").write_text(json.dumps({"mcpServers": self.servers}))
        (self.folder / "policy.toml").write_text(f"version = 1\n{policy}", encoding="utf-8")
        files = ["--servers", str(self.folder / "servers.json"), "--policy", str(self.folder / "policy.toml")]
        return [sys.executable, "-m", "safefetch", "mcp", *files, *flags]

    @asynccontextmanager
    async def connect(self, *flags, policy="", asks=True, **options):
        program, *arguments = self.command(*flags, policy=policy)
        server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        with open(self.folder / "stderr", "w") as stderr:  # noqa: ASYNC230
            options |= {"elicitation_callback": self._answer if asks else None, "read_timeout_seconds": 60}
            async with Client(stdio_client(server, stderr), **options) as client:
                yield client

    async def _answer(self, context, params):
        self.questions.append(params.message)
        self.while_asking()
        return types.ElicitResult(action="accept", content={"allow": self.allow})


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)
