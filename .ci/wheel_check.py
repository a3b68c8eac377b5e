"""Fetches a page with an installed wheel that has no extras."""

import json
import subprocess
import sys
from pathlib import Path

import safefetch
from safefetch.testing import LocalSite

assert "site-packages" in safefetch.__file__
command = Path(sys.executable).with_name("safefetch")
with LocalSite() as site:
    url = site.add("/", "<main><h1>Wheel</h1><p>It works.<p hidden>Concealed.</main>")
    printed = subprocess.check_output(
        [command, url, "--policy", site.policy_file(extends="strict"), "--format", "json"]
    )
    app = site.add("/app", "<div id=root></div><script>root.append('It renders.')</script>")
    rendered = subprocess.check_output([command, app, "--policy", site.policy_file(), "--render", "needed"])
assert b"It renders." in rendered
assert json.loads(printed)["content"].strip() == "# Wheel\n\nIt works."

for server in ("mcp", "serve"):
    missing = subprocess.run([command, server], capture_output=True, text=True, timeout=60)
    assert missing.returncode == 2 and f'pip install ".[{server}]"' in missing.stderr, missing.stderr
print("The wheel fetched a page.")
