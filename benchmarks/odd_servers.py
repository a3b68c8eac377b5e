"""What curl, httpx and safefetch each do with odd but ordinary servers on loopback.

    python benchmarks/odd_servers.py [--curl PATH]... [--only TEXT]

A client has the page if it reports success and its result holds the case's marker. curl is judged on its
bytes, and the others on their text. The cases are in tests/odd_servers. The exit status is 1 if a curl gets
a page that safefetch does not, unless the case gives a reason for that very error.
"""

import argparse
import platform
import socket
import ssl
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import httpx

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import safefetch
from tests.odd_servers import CASES, OddServer
from tests.odd_servers.server import LOOPBACK, TIMEOUT


class WrongHost(Exception):
    """httpx asked for a host or port that is not the case's."""


PAGE = "page"
CURL_ERRORS = {
    1: "unsupported",
    3: "bad URL",
    8: "weird reply",
    18: "cut off",
    22: "HTTP error",
    23: "write error",
    28: "timeout",
    35: "handshake",
    43: "bad argument",
    47: "redirect loop",
    52: "no reply",
    56: "receive error",
    60: "certificate",
    61: "bad encoding",
}
HTTPX_ERRORS = {
    httpx.ConnectError: "TLS error",
    httpx.DecodingError: "bad encoding",
    httpx.InvalidURL: "bad URL",
    httpx.ReadTimeout: "timeout",
    httpx.RemoteProtocolError: "protocol error",
    httpx.TooManyRedirects: "redirect loop",
    WrongHost: "wrong host",
}


def judge(case, content):
    if case.is_page(content):
        return PAGE
    return "wrong text" if content else "empty"


def with_curl(program, case, server):
    command = [program, "-q", "--noproxy", "*", "-sS", "-f", "-L", "--compressed", "-b", ""]
    command += ["--cacert", server.ca_file, "--max-time", str(TIMEOUT)]
    for port in server.ports:
        command += ["--resolve", f"*:{port}:{LOOPBACK}"]
    done = subprocess.run([*command, server.url], capture_output=True, timeout=2 * TIMEOUT)
    if not done.returncode:
        return judge(case, done.stdout)
    error = f"{CURL_ERRORS.get(done.returncode, 'error')} ({done.returncode})"
    # curl writes as it reads, so it can deliver the whole page and then fail.
    return f"{error}, after the text" if case.is_page(done.stdout) else error


def with_httpx(case, server):
    def resolve(host, port, *_):
        if host.rstrip(".") not in server.hosts or port not in server.ports:
            raise WrongHost
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (LOOPBACK, port))]

    trust = ssl.create_default_context(cafile=server.ca_file)
    with (
        mock.patch("socket.getaddrinfo", resolve),
        httpx.Client(verify=trust, follow_redirects=True, trust_env=False, timeout=TIMEOUT) as client,
    ):
        try:
            response = client.get(server.url)
        except (httpx.HTTPError, httpx.InvalidURL, WrongHost) as error:
            return HTTPX_ERRORS.get(type(error), type(error).__name__)
    # Like curl's --fail, this takes only a status of 400 or more for an error.
    return f"HTTP {response.status_code}" if response.is_error else judge(case, response.text)


def with_safefetch(case, server):
    try:
        return judge(case, safefetch.fetch(server.url, server.policy()).content)
    except safefetch.FetchError as error:
        return f"`{error.code}`"


def outcome(client, case):
    with OddServer(case) as server:
        return client(case, server)


def curl_name(program):
    version = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
    return " ".join(version.split()[:2])


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--curl", action="append", metavar="PATH", help="repeat it for a column each")
    parser.add_argument("--only", default="", metavar="TEXT", help="run the cases with this in their names")
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.only.lower() in case.name.lower()]
    if not cases:
        parser.error("no case has that in its name")
    programs = arguments.curl or ["curl"]
    clients = [*(partial(with_curl, program) for program in programs), with_httpx, with_safefetch]

    print(f"Python {platform.python_version()}, {ssl.OPENSSL_VERSION}\n")
    names = [*map(curl_name, programs), f"httpx {httpx.__version__}", "safefetch"]
    print_row("behaviour", "source", *names, "why safefetch refuses")
    print("|---" * (len(names) + 3) + "|")
    rows, unexplained = [], []
    for case in cases:
        *curls, _, ours = row = [outcome(client, case) for client in clients]
        reason = case.refused.reason if case.refused and ours == f"`{case.refused.code}`" else ""
        if PAGE in curls and ours != PAGE and not reason:
            unexplained.append(f"{case.name}: {ours}")
        rows.append(row)
        print_row(case.name, case.source, *row, reason)
    totals = (str(column.count(PAGE)) for column in zip(*rows, strict=True))
    print_row(f"**Pages, of {len(cases)}**", "", *totals, "")
    if unexplained:
        sys.exit("\n- ".join(["\ncurl gets these pages, and safefetch has no reason not to:", *unexplained]))


if __name__ == "__main__":
    main()
