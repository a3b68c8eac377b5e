"""Searches for text that makes a step outside the workers take more than linear time, or hold on too long.

python benchmarks/superlinear.py [STEP...] [--seconds 20] [--seed 0]

An input is a head, a unit that is repeated, and a tail. For each step, a hill climb looks for the inputs
that take longest. The slowest few are then run at two sizes, to get the growth (1 is linear and 2 is
quadratic) and the longest time between two checkpoints. It fails if a step passes either bound, or if
the search misses the quadratic step that is planted as a control.
"""

import argparse
import contextlib
import math
import random
import re
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

import h11
import httpcore

import safefetch
from safefetch.agent.links import canonical, links_in
from safefetch.evidence.model import Provenance, json_pieces
from safefetch.evidence.targets import blanked, without_blanks
from safefetch.extraction import bot_walls
from safefetch.extraction.formats.table import format_of
from safefetch.policy.credentials import Scrubber
from safefetch.policy.urls import check_redirect, check_url
from safefetch.text.cancellation import checkpoint, limited_by
from safefetch.text.document import with_structure
from safefetch.text.structure import Role, Structure
from safefetch.transport.client import cache
from safefetch.transport.client.retry import status_error
from safefetch.transport.client.robots_rules import QUICK_BYTES, RobotsFile
from safefetch.transport.cookies import Cookies
from safefetch.transport.exchange import Response
from safefetch.transport.reply import Reply
from safefetch.transport.tidy import MAX_LINES, ResponseTidier

MOST_GROWTH, LONGEST_HOLD = 1.4, 0.05
SEARCH_SIZE, TOO_QUICK_TO_JUDGE = 4000, 0.005
TOKENS = [
    *"aAz09 \n\t\r\\`*_~#>|-+.,:;=/?&%$@!'\"()[]<>{}\x00\x1b\x9b",
    *"é語ا😀\u0301\u0316\u0e38\u0e48\u0f73\u3099\u200b\u200d\ufe0f\ufdfa\U000e0041\U0001f3f4",
    *("\n\n", "```", "](", "![", "<a ", "</a>", "<!--", "-->", "<?", "<|", "|>", "&amp;", "&#", "%41", "1. "),
    *(
        "https://",
        "a.b/",
        "www.",
        "xn--",
        "../",
        "\x1b[",
        "\x1b]",
        "[INST]",
        "<title ",
        "verify you",
        "| --- ",
    ),
    *("user-agent:*\n", "allow:/", "max-age=", "no-cache", "charset=", "sesame", "sk-", "eyJ", ":~:text="),
]
POLICY = safefetch.Policy()
URL = "https://example.com/"
PROVENANCE = Provenance(
    url=URL,
    final_url=URL,
    site="",
    http_status=200,
    content_type="",
    fetched_at=datetime.now(UTC),
    bytes=0,
    sha256="",
)
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
SCRUBBER = Scrubber(("Bearer sesame/+-0123456789",))
LONG, HEADER = 400_000, 100_000
"""Many pieces of a text that is read in pieces, and the most that the HTTP parser takes."""


class Step(NamedTuple):
    run: Callable[[str], object]
    size: int
    """The characters of its longest input."""


def page(text, syntax="text"):
    return safefetch.Evidence.from_document(safefetch.Document(text, syntax), PROVENANCE)


def marked(text):
    """Roles that change often, and in step with the repeated unit."""
    return Structure(
        text, text.encode("ascii", "replace").translate(bytes(n % len(Role) for n in range(256)))
    )


def with_links(text):
    """A link for every 50 characters of the text, which are its label."""
    labels = [text[start : start + 50] for start in range(0, len(text), 50)]
    ending = bytes([Role.MARKUP, Role.MARKUP, Role.TARGET, Role.MARKUP])
    roles = b"".join(bytes([Role.MARKUP]) + bytes(len(label)) + ending for label in labels)
    content = "".join(f"[{label}](u)" for label in labels)
    return with_structure(safefetch.Document(content), Structure(content, roles))


def in_turns(pieces):
    """The event loop may run between these."""
    for _ in pieces:
        checkpoint()


def headers(text):
    """Each line is a header. Those that we read get the whole text."""
    value = text.encode()[:HEADER].replace(b"\n", b"\0")
    repeated = [(b"a", b"%d%s" % (n, line)) for n, line in enumerate(value.split(b"\0", 3 * MAX_LINES))]
    Response(httpcore.Response(200, headers=repeated), argparse.Namespace(channel=None), "GET")
    for name in ("retry-after", "date"):
        checkpoint()
        status_error(429, {name: value.decode("latin-1")})


def parsing(start):
    """The HTTP parser, on a response that goes on from `start` with the text."""

    def run(text):
        tidier, parser = ResponseTidier(), h11.Connection(h11.CLIENT, max_incomplete_event_size=2 * HEADER)
        parser.send(h11.Request(method="GET", target="/", headers=[("Host", "a")]))
        wire = start + text.encode()[: HEADER - 100] + b"\r\n\r\n"
        with contextlib.suppress(h11.ProtocolError):
            for at in range(0, len(wire), 16_384):
                if tidied := tidier.feed(wire[at : at + 16_384]):
                    parser.receive_data(tidied)
                while parser.next_event() not in (h11.NEED_DATA, h11.PAUSED):
                    checkpoint()

    return run


def cookies(text):
    jar, target = Cookies(), check_url(URL, POLICY)
    for start in ("a=", "b=1;expires=", "c=1;domain=", "d=1;path=/"):
        jar.store(target, tuple(f"{number}{start}{text}" for number in range(50)))
        checkpoint()
    jar.header_for(target)


def caching(text):
    import hishel

    for name in cache.HEADERS:
        checkpoint()
        reply = Reply(200, {name: text.encode()[:HEADER].decode("latin-1")}, b"", "", None, None, 0.0)
        hishel.CacheMiss(hishel.CacheOptions(), hishel.Request("GET", "key")).next(cache._response(reply))


def plain_text(charset):
    return lambda text: safefetch.extract(
        b"a" * 1024 + text.encode()[:99_000], f"text/plain;charset={charset}"
    )


STEPS = {
    "control": Step(lambda text: re.findall(r"\[[^\]]*\]", text), 20_000),
    "status line": Step(parsing(b"HTTP/1.1 200"), HEADER),
    "header line": Step(parsing(b"HTTP/1.1 200 OK\r\na:"), HEADER),
    "framing header": Step(parsing(b"HTTP/1.1 200 OK\r\nConnection:"), HEADER),
    "chunk line": Step(parsing(CHUNKED + b"1;"), HEADER),
    "trailer line": Step(parsing(CHUNKED + b"0\r\na:"), HEADER),
    "headers": Step(headers, HEADER),
    "cookies": Step(cookies, 5000),
    "cache headers": Step(caching, HEADER),
    "redirect": Step(
        lambda text: check_redirect(text, check_url(URL, POLICY), POLICY, from_inside=False), 8000
    ),
    "robots.txt": Step(
        lambda text: RobotsFile(b"user-agent:*\n" + text.encode()[:QUICK_BYTES], "a/1").allows(
            URL + "a" * 2000
        ),
        QUICK_BYTES,
    ),
    "error page": Step(lambda text: bot_walls.is_challenge(text.encode()[:20_000], {}), 20_000),
    "scrubbing": Step(lambda text: in_turns(SCRUBBER.pieces(text)), LONG),
    "sniffing": Step(lambda text: format_of(text.encode(), text), HEADER),
    "plain text": Step(plain_text("utf-8"), 100_000),
    "legacy text": Step(plain_text("iso-2022-jp"), 100_000),
    "slice": Step(lambda text: page(text).slice(1, len(text) // 2), LONG),
    "query": Step(lambda text: page(text).search(f"a 語 {text[:100]}"), LONG),
    "fragment": Step(lambda text: page(text).view(fragment=":~:text=zz"), LONG),
    "quote": Step(lambda text: page(text).verify_quote(text[: len(text) // 2] + " zz"), LONG),
    "text without markup": Step(lambda text: marked(text).text(), LONG),
    "links": Step(
        lambda text: in_turns(list(map(canonical, f)) for f in links_in(marked(text), 0, len(text))), LONG
    ),
    "links in text": Step(lambda text: in_turns(links_in(Structure.verbatim(text), 0, len(text))), LONG),
    "without targets": Step(lambda text: without_blanks(blanked(with_links(text)).markdown), LONG),
    "envelope": Step(lambda text: str(page(text)), LONG),
    "JSON": Step(lambda text: in_turns(json_pieces(page(text))), LONG),
    "a typed quote's Markdown": Step(lambda text: safefetch.Document(text).text, 20_000),
    "a program's HTML": Step(lambda text: safefetch.Document(text, "html").text, LONG),
}


class Stopwatch:
    """Stands in for a time limit. Each checkpoint reads `ends_at`, and so shows when it was passed."""

    outer = None

    def __init__(self):
        self.started = self.last = time.thread_time()
        self.longest = 0.0
        self.outer = None

    @property
    def ends_at(self):
        before, self.last = self.last, time.thread_time()
        self.longest = max(self.longest, self.last - before)
        return math.inf


def cost(step, shape, size):
    """The CPU seconds in all, and between the two checkpoints that are furthest apart."""
    head, unit, tail = map("".join, shape)
    text = head + unit * (size // len(unit)) + tail
    watch = Stopwatch()
    with limited_by(watch):
        with contextlib.suppress(safefetch.FetchError):
            step.run(text)
        checkpoint()
    return watch.last - watch.started, watch.longest


def mutated(shape, chance):
    parts = [list(part) for part in shape]
    part = parts[chance.choice((0, 1, 1, 2))]
    place = chance.randint(0, len(part))
    part[place : place + chance.randint(0, 1)] = chance.choices(TOKENS, k=chance.randint(0, 1))
    return tuple(map(tuple, (parts[0][:4], parts[1][:5] or chance.choices(TOKENS), parts[2][:4])))


def slowest_shapes(step, seconds, chance):
    """How many were tried, and the slowest for each of the eight worst units."""
    size, stop = min(SEARCH_SIZE, step.size), time.monotonic() + seconds
    costs = {((), (token,), ()): 0.0 for token in TOKENS}
    costs |= {shape: cost(step, shape, size)[0] for shape in costs}
    while time.monotonic() < stop:
        best = sorted(costs, key=costs.get)[-20:]
        for parent in best + chance.choices(list(costs), k=20):
            shape = mutated(parent, chance)
            costs[shape] = min(cost(step, shape, size)[0], costs.get(shape, math.inf))
    by_unit = {frozenset(shape[1]): shape for shape in sorted(costs, key=costs.get)}
    return len(costs), sorted(by_unit.values(), key=costs.get)[-8:]


def judge(step, shape):
    """The growth and the hold. Each time is the least of three, since a busy machine only adds."""
    small, large = ([cost(step, shape, size) for _ in range(3)] for size in (step.size // 4, step.size))
    seconds = min(large)[0]
    growth = math.log(seconds / min(small)[0], 4) if seconds > TOO_QUICK_TO_JUDGE else 0.0
    return growth, min(hold for _, hold in large), shape


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(STEPS))
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    failed = False
    print("| step | inputs | worst growth | longest hold ms |\n|---|---|---|---|")
    for name in args.steps or STEPS:
        tried, shapes = slowest_shapes(STEPS[name], args.seconds, random.Random(args.seed))
        results = [judge(STEPS[name], shape) for shape in shapes]
        growth, hold = (max(result[column] for result in results) for column in (0, 1))
        bad = [result[2] for result in results if result[0] > MOST_GROWTH or result[1] > LONGEST_HOLD]
        failed |= bool(bad) != (name == "control")
        print(
            f"| {name} | {tried:,} | {growth:.2f} | {hold * 1000:.0f} |",
            ascii(bad[-3:] or "").strip("'"),
            flush=True,
        )
    return failed


if __name__ == "__main__":
    sys.exit(main())
