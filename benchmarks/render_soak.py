"""Renders of good pages among runaway ones, while browsers and their renderers are killed.

    bash .ci/offline python benchmarks/render_soak.py [--renders 1000] [--runaways 0.1] [--only KIND ...]

It fails if a good page fails or is wrong, if a call is late, if a process or a temporary file is left after
closing, or if memory, descriptors or threads grow. A runaway page may end in any error but an internal one.
"""

import argparse
import asyncio
import itertools
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import psutil
import runaway_origin
from process_tree import adopt_orphans, total
from rendered_visibility import require_namespace
from runaway_origin import GOOD, HIDDEN, RUNAWAY

import safefetch

KILLS = ("killed renderer", "killed browser")
WORKER = "safefetch.workers.main"
PARTS = 10
# Warm browsers, spare workers and idle connections come and go, within these bounds.
ALLOWANCES = {"MB": 15, "tree MB": 150, "descriptors": 16, "threads": 6, "processes": 8}


def plan(args):
    """The kind of each call. The runaway kinds take turns, so that a short run meets as many as it can."""
    chance = random.Random(args.seed)
    runaways = list(args.only or [*RUNAWAY, *KILLS])
    chance.shuffle(runaways)
    kinds = list(itertools.islice(itertools.cycle(runaways), round(args.renders * args.runaways)))
    kinds += chance.choices(list(GOOD), k=args.renders - len(kinds))
    chance.shuffle(kinds)
    return kinds


def command_of(process):
    return " ".join(process.as_dict(["cmdline"])["cmdline"] or ())


def is_alive(process):
    return process.status() != psutil.STATUS_ZOMBIE


class Soak:
    def __init__(self, args, urls, origin):
        self.args, self.urls, self.origin = args, urls, origin
        self.outcomes, self.slowest, self.faults = defaultdict(Counter), Counter(), Counter()
        self.kills = self.peak_megabytes = 0

    def descendants(self):
        return [child for child in psutil.Process().children(recursive=True) if child.pid != self.origin]

    def chosen(self, keep):
        found = []
        for process in self.descendants():
            with suppress(psutil.NoSuchProcess):
                found += [process] * keep(process)
        return found

    async def call(self, fetcher, number, kind):
        began, token = time.monotonic(), f"call{number}"
        try:
            evidence = await fetcher.fetch(f"{self.urls.get(kind, self.urls['slow'])}?{token}", mode="full")
        except safefetch.FetchError as error:
            evidence, outcome = None, error.code
        except Exception as error:
            evidence, outcome = None, f"raised {error!r}"
        took = time.monotonic() - began
        if evidence:
            outcome = "ok" if f"token {token} end" in evidence.text else "ok without its text"
            if evidence.text.count("token call") > evidence.text.count(f"token {token} "):
                self.faults[f"{kind}: another call's text"] += 1
            if HIDDEN in evidence.text:
                self.faults[f"{kind}: hidden text"] += 1
            if kind in GOOD and not evidence.provenance.rendered:
                self.faults[f"{kind}: not rendered"] += 1
        self.outcomes[kind][outcome] += 1
        self.slowest[kind] = max(self.slowest[kind], took)
        if took > self.args.timeout + self.args.slack:
            self.faults[f"call {number} ({kind}) was late, {took:.2f} s"] += 1
        if outcome != "ok" and (kind in GOOD or outcome.startswith(("internal_error", "raised"))):
            self.faults[f"call {number} ({kind}) ended in {outcome}"] += 1

    async def call_and_kill(self, fetcher, number, kind):
        def is_victim(process):
            command = command_of(process)
            if kind == "killed renderer":
                return "--type=renderer" in command
            # The Python program that starts a browser has the browser's flags among its own.
            is_chromium = "--remote-debugging-pipe" in command and not command.startswith(sys.executable)
            return is_chromium and "--type=" not in command

        call = asyncio.create_task(self.call(fetcher, number, kind))
        await asyncio.sleep(random.Random(number).uniform(0.2, runaway_origin.SLOW_SECONDS))
        for victim in await asyncio.to_thread(self.chosen, is_victim):
            with suppress(psutil.NoSuchProcess):
                victim.kill()
                self.kills += 1
        await call

    async def run_part(self, fetcher, calls):
        async def caller():
            for number, kind in shared:
                await self.call(fetcher, number, kind)

        # Nothing tells which process serves which call, so a call whose process is killed runs alone.
        for is_kill, run in itertools.groupby(calls, lambda call: call[1] in KILLS):
            shared = iter(list(run))
            if is_kill:
                for number, kind in shared:
                    await self.call_and_kill(fetcher, number, kind)
            else:
                await asyncio.gather(*(caller() for _ in range(self.args.callers)))

    async def watch_memory(self):
        while True:
            await asyncio.sleep(0.5)
            largest = await asyncio.to_thread(self.largest_process)
            self.peak_megabytes = max(self.peak_megabytes, round(largest / 1e6))

    def largest_process(self):
        sizes = (total([child], lambda process: process.memory_info().rss) for child in self.descendants())
        return max(sizes, default=0)

    def usage(self):
        own, alive = psutil.Process(), self.chosen(is_alive)
        return {
            "MB": round(own.memory_info().rss / 1e6),
            # The proportional size counts once what a browser's processes share.
            "tree MB": round(total(alive, lambda process: process.memory_full_info().pss) / 1e6),
            "descriptors": own.num_fds(),
            "threads": own.num_threads(),
            "processes": len(alive),
        }

    async def run(self, policy):
        calls, samples = list(enumerate(plan(self.args))), []
        async with safefetch.AsyncFetcher(policy) as fetcher:
            watcher = asyncio.create_task(self.watch_memory())
            for part in range(PARTS):
                end = (part + 1) * len(calls) // PARTS
                await self.run_part(fetcher, calls[part * len(calls) // PARTS : end])
                # Good pages come last, so that each sample finds as many warm browsers as any other.
                extra = len(calls) + part * self.args.callers
                await self.run_part(fetcher, [(extra + n, "script") for n in range(self.args.callers)])
                await asyncio.sleep(0.5)
                samples.append(self.usage())
                print(f"{end:>6} renders {samples[-1]}", flush=True)
            watcher.cancel()
        # A browser that has just been replaced is small, so the largest early sample is the fair one.
        for name, allowance in ALLOWANCES.items():
            early, late = (sorted(sample[name] for sample in part) for part in (samples[1:4], samples[-3:]))
            if late[1] > early[-1] + allowance:
                self.faults[f"{name} grew from {early[-1]} to {late[1]}"] += 1

    def check_leftovers(self, folder):
        """The extraction workers are left out. They belong to the process, and outlive a fetcher."""
        time.sleep(1)
        for process in self.chosen(lambda each: is_alive(each) and WORKER not in command_of(each)):
            self.faults[f"a process was left: {command_of(process)[:80]}"] += 1
        for file in folder.iterdir():
            self.faults[f"a temporary file was left: {file.name}"] += 1


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--renders", type=int, default=1000)
    parser.add_argument("--runaways", type=float, default=0.1, help="their share of the renders")
    parser.add_argument("--only", nargs="+", choices=[*RUNAWAY, *KILLS], metavar="KIND", help="of runaway")
    parser.add_argument("--callers", type=int, default=2)
    parser.add_argument("--timeout", type=float, default=5)
    parser.add_argument("--slack", type=float, default=0.25, help="seconds allowed past the deadline")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    require_namespace()
    pipe, far_end = multiprocessing.Pipe()
    origin = multiprocessing.Process(target=runaway_origin.run, args=(far_end, args.timeout), daemon=True)
    origin.start()
    urls, policy = pipe.recv()
    adopt_orphans()
    soak, began = Soak(args, urls, origin.pid), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        # Like /tmp, so that a browser that runs as another user can write there.
        os.chmod(folder, 0o1777)
        tempfile.tempdir = os.environ["TMPDIR"] = folder
        asyncio.run(soak.run(policy))
        soak.check_leftovers(Path(folder))
    pipe.send("stop")
    origin.join()
    for kind, outcomes in sorted(soak.outcomes.items(), key=lambda row: (row[0] not in GOOD, row[0])):
        print(f"{kind:24} slowest {soak.slowest[kind]:.2f} s  {dict(outcomes.most_common())}")
    if not soak.kills and any(kind in soak.outcomes for kind in KILLS):
        soak.faults["no process was found to kill"] += 1
    print(f"{sum(map(Counter.total, soak.outcomes.values()))} renders in {time.monotonic() - began:.0f} s")
    print(f"{soak.kills} processes killed; the largest process was seen at {soak.peak_megabytes} MB")
    print(f"slowest call {max(soak.slowest.values()):.3f} s, deadline {args.timeout} s")
    print("faults:", dict(soak.faults) or "none")
    return bool(soak.faults)


if __name__ == "__main__":
    sys.exit(main())
