"""Prints what each channel sends from a plain browser, and from the product's with and without its namespace.

A cell gives the result by address, and then by name. The exit status is 1 unless every channel fired in the
control and was closed in the product.
"""

import argparse
import sys

from safefetch.rendering.launch import NO_NETWORK_FLAGS
from tests.rendering.channels import trial
from tests.rendering.channels.namespace import Unavailable
from tests.rendering.channels.targets import CHANNELS, TARGETS, WAYS, Target


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.rendering.channels", description=__doc__)
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=[flag.partition("=")[0].removeprefix("--") for flag in NO_NETWORK_FLAGS],
        help="take this flag from the product's browser, to see which channels then open",
    )
    without = [f"--{name}" for name in parser.parse_args().without]
    control = trial.run(control=True)
    products = {
        "product with namespace": trial.run(own_namespace=True, without_flags=without),
        "product without": trial.run(own_namespace=False, without_flags=without),
    }
    _print_row("by address / by name", "control", *products)
    for channel in CHANNELS:
        targets = [Target(channel, way) for way in WAYS]
        cells = (
            " / ".join(_verdict(target, each, control) for target in targets)
            for each in (control, *products.values())
        )
        _print_row(channel, *cells)
    for name, product in products.items():
        for stray in product.strays:
            print(f"The {name} also sent: {stray}")
    has_failed = any(each.seen or each.strays or each.untried for each in products.values())
    return int(has_failed or len(control.seen) < len(TARGETS))


def _verdict(target, result, control):
    if target not in TARGETS:
        return "-"
    if kinds := result.seen.get(str(target)):
        return "+".join(kinds) if result is control else f"OPEN {'+'.join(kinds)}"
    if result is control:
        return "DID NOT FIRE"
    return "closed" if str(target) in control.seen and str(target) not in result.untried else "NOT SHOWN"


def _print_row(*cells):
    print("".join(f"{cell:<27}" for cell in cells).rstrip())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Unavailable as error:
        sys.exit(str(error))
