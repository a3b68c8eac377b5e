"""Removes each rule of the guard in turn, from a copy, and shows the test that then fails.

bash .ci/offline python benchmarks/guard_mutations.py [WORD]
"""

# ruff: noqa: E501 (one rule a line)

import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent

# For each source file: (rule, text, what replaces it, the test file that must notice).
NEVER = "False"
RULES = {
    "policy/target.py": [
        ("HTTPS only", 'scheme not in ("https:", "http:")', NEVER, "urls"),
        ("no userinfo", "parsed.username or parsed.password", NEVER, "urls"),
        ("DNS names", "is_name and (len(host) > 253 or not _DNS_NAME.fullmatch(host))", NEVER, "urls"),
        ("URL length", "len(url) > MAX_URL_LENGTH", NEVER, "urls"),
    ],
    "policy/urls.py": [
        ("http:// refused", "target.upgraded and not network.upgrade_http", NEVER, "urls"),
        ("API keys", "holds_key(url) or holds_key(target.url)", NEVER, "urls"),
        ("credential in a URL", "if scrubber and scrubber.found_in", "if False and scrubber.found_in", "urls"),
        ("address literals", "if target.literal is not None:", "if False:", "urls"),
        ("localhost names", "covers(_LOOPBACK_NAMES, target)", NEVER, "urls"),
        ("metadata names", "covers(_METADATA_NAMES, target)", NEVER, "urls"),
        ("ports", "target.port not in network.ports", NEVER, "urls"),
        ("deny list", "covers(network.deny_domains, target)", NEVER, "urls"),
        ("allow list", "not covers(network.allow_domains, target)", NEVER, "urls"),
        ("never admitted", "scope_of(address)\n    if scope in NEVER_ADMITTED", "scope_of(address)\n    if False", "urls"),
        ("a private host's networks", "if not any(unwrap", "if False and any(unwrap", "urls"),
        ("no redirect inward", "admitted and target.public_only", NEVER, "dial"),
        ("fake IPs for names only", "allow_fake_ip and target.literal is None", "allow_fake_ip", "urls"),
        ("rules on every hop", "    _check_target(target, policy)\n    return", "    return", "redirects_and_retries"),
    ],
    "policy/models.py": [("a private host's port", " and target.port in entry.ports", "", "urls")],
    "policy/domains.py": [("label borders", '"." + domain', "domain", "urls")],
    "policy/fields.py": [("no public suffix", "if is_public_suffix(host)", "if False", "loading")],
    "policy/addresses.py": [
        ("the address table", "if address in subnet", "if False", "addresses"),
        ("embedded IPv4", "    address = unwrap(address)\n", "", "addresses"),
        ("global unicast only", "address not in _GLOBAL_UNICAST", NEVER, "addresses"),
    ],
    "transport/dial.py": [
        ("every DNS answer", "for address in addresses:", "for address in addresses[:1]:", "dial"),
        ("one look-up", "        return addresses\n\n    async def _lookup", "        return await self._lookup(target.host)\n\n    async def _lookup", "dial"),
        ("internal names via a proxy", "check_proxied_name(target)", "pass", "proxy"),
    ],
    "transport/tls.py": [
        ("certificate name", "context.hostname_checks_common_name", "context.check_hostname", "dial"),
        ("certificate chain", "context.hostname_checks_common_name", "context.check_hostname = context.verify_mode", "dial"),
        ("no weak cipher", "set_ciphers(_CIPHERS)", 'set_ciphers("DEFAULT")', "odd_servers"),
    ],
    "transport/cookies.py": [("cookies: no public suffix", ' and f".{domain}".endswith(f".{site}")', "", "cookies")],
    "transport/connect.py": [("staggered dialling", "_STAGGER_SECONDS if waiting else None", "None", "dial")],
    "transport/streams.py": [("bytes on the wire", "self.received > self.limit", NEVER, "exchange")],
    "transport/pool.py": [
        ("unread responses closed", "reusable:\n            connection.close()", "reusable:\n            pass", "exchange"),
        ("routes apart", "target.public_only and policy.network.allow_private_addresses", NEVER, "dial"),
    ],
    "transport/exchange.py": [
        ("declared length", "(self._length or 0) > limit", NEVER, "exchange"),
        ("decoded bytes", "len(body) > limit or self.received > limit", "self.received > limit", "decode"),
        ("cut-off compression", "not decoder.complete", NEVER, "decode"),
        ("cut-off body", "raise\n        except _BROKEN:\n", "raise\n        except _BROKEN:\n            return bytes(body)\n", "exchange"),
    ],
    "transport/decode.py": [
        ("bounded inflation", "_STEP = 65_536", "_STEP = 2**30", "decode"),
        ("one layer", 'case ["gzip" | "x-gzip"]', 'case ["gzip" | "x-gzip", *_]', "decode"),
    ],
    "transport/chain.py": [
        ("subrequest: sensitive origin", "self._policy.is_sensitive(target)", NEVER, "subrequests"),
        ("subrequest: caller's hook", "if self._on_redirect:\n            self._on_redirect(target)", "if False:\n            pass", "subrequests"),
        ("subrequest: not inward", "from_inside=from_inside)", "from_inside=from_inside or bool(self._page))", "subrequests"),
        ("subrequest: page's origin", "branch.hops, branch._page = list(self.hops), self.target", "branch.hops, branch._page = list(self.hops), None", "subrequests"),
        ("subrequest: no page cookies", "branch.follow(url, replace(reply, cookies=()))", "branch.follow(url, reply)", "subrequests"),
        ("redirect count", "len(self.hops) > self._max_redirects", NEVER, "redirects_and_retries"),
        ("cookies: per credential", "self._cookies.get(bool(self.credentials()))", "next(iter(self._cookies.values()))", "cookies"),
        ("credentials stay home", "for hop in self.hops)", "for hop in ())", "credentials"),
    ],
    "transport/client/get.py": [
        ("redirect bodies unread", "await response.skip()", "await response.read(max_bytes)", "exchange"),
        ("robots.txt", "await self._robots.check(await self.robots_file(target, call), target)", "pass", "politeness"),
        ("cache per policy", "self._fingerprint,\n            target.url", "target.url", "cache"),
        ("cache per credential", "self._policy),\n            headers,", "self._policy),", "cache"),
        ("cookies: not shared", "replace(reply, cookies=()) if own_cookies else reply", "reply", "cookies"),
        ("echo scrubbed", "in_turns(scrubber.pieces(body))", "in_turns([body])", "credentials"),
    ],
    "transport/client/retry.py": [("transient only", "not error.retryable or ", "", "redirects_and_retries")],
    "fetching/httpx_transport.py": [
        ("transport: URL rules", "check_url(str(request.url), self._policy, for_transport=True)", "parse_url(str(request.url))", "guarded"),
        ("transport: inward redirect", "self._refuse_inward_redirect(request, target, answer)", "pass", "guarded"),
    ],
    "fetching/streaming_transport.py": [("stream: one origin", "target.origin != self._origin", NEVER, "streaming")],
    "fetching/subrequests.py": [
        ("subrequest: rounds", "self._rounds < MAX_ROUNDS and ", "", "subrequests"),
        ("subrequest: count", "urls = urls[: MAX_NEEDS - len(self._answers)]", "pass", "subrequests"),
        ("subrequest: redirects counted", "Allowance(_MAX_REQUESTS,", "Allowance(10**6,", "subrequests"),
        ("subrequest: bytes each", "policy.limits.max_bytes // _LARGEST_SHARE", "policy.limits.max_bytes", "subrequests"),
        ("subrequest: bytes together", "self._bytes_left -= len(reply.body)", "pass", "subrequests"),
        ("subrequest: time", "asyncio.timeout(patience)", "asyncio.timeout(None)", "subrequests"),
        ("subrequest: no http://", " and not any(hop.upgraded for hop in chain.hops[len(self._page.hops) :])", "", "linked_styles"),
        ("subrequest: audit failure", 'error.code == "audit_failed"', NEVER, "subrequests"),
    ],
    "fetching/browser_requests.py": [
        ("subrequest: browser's count", "MAX_REQUESTS = 300", "MAX_REQUESTS = 10**6", "requests"),
        ("subrequest: browser's bytes", "_TIMES_MAX_BYTES = 3", "_TIMES_MAX_BYTES = 10**6", "requests"),
        ("subrequest: methods", 'request.method in ("GET", "HEAD")', "True", "requests"),
        ("subrequest: POST to own site", "is_allowed = is_own and not", "is_allowed = not", "requests"),
        ("subrequest: no sensitive POST", "is_own and not self._policy.is_sensitive(target)", "is_own", "requests"),
        ("subrequest: OPTIONS", '"access-control-request-method" in names', "True", "requests"),
        ("subrequest: POST size", "len(request.body) > MAX_POST_BYTES", NEVER, "requests"),
        ("subrequest: header size", "sum(map(len, [*names, *names.values()])) > _MAX_HEADER_BYTES", NEVER, "requests"),
        ("subrequest: frames", "(request.is_framed or is_sandboxed)", "is_sandboxed", "requests"),
        ("subrequest: sandboxes", "(request.is_framed or is_sandboxed)", "request.is_framed", "requests"),
        ("subrequest: Referer", 'f"{source.asker.origin}/"', "source.asker.url", "requests"),
        ("subrequest: headers relayed", 'not _NOT_RELAYED.fullmatch(name.lower().replace("_", "-"))', "True", "requests"),
        ("subrequest: cookie of a login", "return bool(chain.credentials())", "return True", "requests"),
        ("subrequest: cookie scrubbed", "scrubber and scrubber.found_in(line)", NEVER, "requests"),
    ],
    "fetching/fetcher.py": [("the deadline", "asyncio.timeout(call.remaining)", "asyncio.timeout(None)", "exchange")],
}  # fmt: skip


def failing_test(copy, name):
    (tests,) = (
        path
        for folder in ("policy", "transport", "fetching", "rendering")
        for path in copy.glob(f"tests/{folder}/test_{name}.py")
    )
    command = [sys.executable, "-B", "-m", "pytest", "-xq", "--tb=no", "-p", "no:cacheprovider", tests]
    output = subprocess.run(command, cwd=copy, capture_output=True, text=True, timeout=600).stdout
    failed = re.search(r"^FAILED \S+::(\w+)", output, re.MULTILINE)
    return failed and failed[1]


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This runs a broken guard. Start it inside .ci/offline.")
    chosen = [
        (file, *rule) for file, rules in RULES.items() for rule in rules if "".join(sys.argv[1:]) in rule[0]
    ]
    caught = 0
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name, "copy")
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        for tests in {rule[-1] for rule in chosen}:
            assert failing_test(copy, tests) is None, f"test_{tests}.py fails with nothing removed"
        for file, rule, text, replacement, tests in chosen:
            path = copy / "safefetch" / file
            source = path.read_text()
            assert source.count(text) == 1, f"{rule}: its text is in {file} {source.count(text)} times"
            path.write_text(source.replace(text, replacement))
            failed = failing_test(copy, tests)
            path.write_text(source)
            caught += bool(failed)
            print(f"{rule:<30}{failed or 'NOT CAUGHT'}", flush=True)
    print(f"{caught} of {len(chosen)} removals fail a test")
    return caught < len(chosen)


if __name__ == "__main__":
    sys.exit(main())
