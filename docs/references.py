"""Writes api.md and cli.md from the code. A test fails when they are out of step.

python docs/references.py
"""

import argparse
import ast
import inspect
import pkgutil
import re
import textwrap
from importlib import import_module
from pathlib import Path

import safefetch
from safefetch import cli, integrations, testing
from safefetch.cli.options import add_policy_options
from safefetch.errors import EXIT_CODES

QUOTE = "'"
NOTICE = "<!-- Written by references.py from the code. Change the code, and run that. -->"
# Methods return these, though no program needs to import them.
RETURNED = (
    "evidence.model.Provenance",
    "evidence.quotes.Quote",
    "agent.tools.Tool",
    "agent.answer_stream.AnswerStream",
)


def definition(value):
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def signature(node, name):
    """As the source spells it, which is the same on every version of Python."""
    arguments = re.sub(r"^(self|cls)(, /)?(, |$)", "", ast.unparse(node.args)).replace("'", '"')
    returns = "" if node.name == "__init__" or not node.returns else f" -> {ast.unparse(node.returns)}"
    if any(ast.unparse(each).endswith("property") for each in node.decorator_list):
        return f"{name}:{returns.removeprefix(' ->')}".replace("'", "")
    prefix = "async " if isinstance(node, ast.AsyncFunctionDef) else ""
    return f"{prefix}{name}({arguments}){returns}".replace("'", "")


def members(cls):
    """Each field and method as (name, declaration, description), those of base classes first."""
    for base in reversed(cls.__mro__):
        body = definition(base).body if base.__module__.startswith("safefetch") else []
        for node, following in zip(body, [*body[1:], None], strict=False):
            if isinstance(node, ast.AnnAssign):
                text = following.value.value if isinstance(following, ast.Expr) else ""
                name = ast.unparse(node.target)
                yield name, f"{name}: {ast.unparse(node.annotation).strip(QUOTE)}", text
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                shown = cls.__name__ if node.name == "__init__" else node.name
                yield shown, signature(node, shown), ast.get_docstring(node) or ""


def entry(title, value):
    node = definition(value)
    yield f"### {title}"
    if not inspect.isclass(value):
        yield f"`{signature(node, node.name)}`"
    yield from filter(None, [ast.get_docstring(node)])
    if inspect.isclass(value):
        public = {name: rest for name, *rest in members(value) if not name.startswith(("_", "model_config"))}
        items = (
            f"- `{code}`" + (f"<br>{' '.join(text.split())}" if text else "")
            for code, text in public.values()
        )
        yield from filter(None, ["\n".join(items)])


def api_page():
    yield "# Python API"
    yield NOTICE
    yield "[The library](library.md) and [the gate](gate.md) show how these work together."
    modules = [safefetch, testing]
    for found in pkgutil.iter_modules(integrations.__path__):
        if not found.name.startswith(("_", "calls")):
            modules.append(import_module(f"{integrations.__name__}.{found.name}"))
    for module in modules:
        yield f"## {module.__name__}"
        own = [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
        ]
        for name in getattr(module, "__all__", own):
            if not name.startswith("_"):
                yield from entry(name, getattr(module, name))
    yield "## Objects that methods return"
    for path in RETURNED:
        module, _, name = path.rpartition(".")
        yield from entry(name, getattr(import_module(f"safefetch.{module}"), name))


def command(words, parser, shared=()):
    yield f"## {words}"
    yield from filter(None, [parser.description])
    rows, inner = [], {}
    for action in parser._actions:
        if isinstance(action.choices, dict):
            helps = {each.dest: each.help for each in action._choices_actions}
            for name, subparser in action.choices.items():
                subparser.description = subparser.description or helps[name][0].upper() + helps[name][1:]
                inner[name] = subparser
        elif action.dest != "help" and action.help != argparse.SUPPRESS:
            value = action.metavar or "|".join(action.choices or ()) or action.dest.upper()
            name = f"{', '.join(action.option_strings)} {value if action.nargs != 0 else ''}".strip()
            cells = (f"`{name}`", (action.help or "") % vars(action))
            rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    if shared and set(shared) <= set(rows):
        rows = [row for row in rows if row not in shared] + [
            "| | It also takes the [policy flags](#policy-flags). |"
        ]
    if rows:
        yield "\n".join(["| argument | meaning |", "|---|---|", *rows])
    for name, subparser in inner.items():
        yield from command(f"{words} {name}", subparser)


def cli_page():
    yield "# Command line"
    yield NOTICE
    codes = ", ".join(f"{code} for `{kind}`" for kind, code in EXIT_CODES.items())
    yield f"The exit code is 0 for success, and otherwise that of the [error's kind](errors.md): {codes}."
    parser = argparse.ArgumentParser(
        description="Each of these overrides a setting of [the policy](policy.md)."
    )
    add_policy_options(parser)
    policy_flags = list(command("Policy flags", parser))
    shared = policy_flags[-1].splitlines()[2:]
    for name in ("fetch", *cli._COMMANDS):
        module = import_module(f"{cli.__name__}.{name}")
        parser = argparse.ArgumentParser(description=module.__doc__)
        module.configure(parser)
        yield from command("safefetch URL" if name == "fetch" else f"safefetch {name}", parser, shared)
    yield from policy_flags


def pages():
    return {"api.md": "\n\n".join(api_page()) + "\n", "cli.md": "\n\n".join(cli_page()) + "\n"}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8", newline="\n")
