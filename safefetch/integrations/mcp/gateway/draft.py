"""Declarations of the servers' tools, as a policy file for a person to review.

A server wrote the names and descriptions. They appear only as escaped strings and one-line comments, so they
can add nothing to the policy.
"""

import os
import re
from collections.abc import Iterator

from safefetch.agent.schema_tree import SchemaTree, properties
from safefetch.integrations.mcp.gateway.catalogue import Catalogue, ServedTool
from safefetch.integrations.mcp.gateway.rules import OTHER_TOOLS, claimed_effect, owner_of
from safefetch.policy.loading import PRESETS
from safefetch.text.neutralise import one_line

_HEADER = """\
# A draft. Check every entry before you pass this file to --policy.
# Each effect is what the server says of its own tool, or "write" if it says nothing.
# The destinations, which say where an effect lands, are guessed from the arguments' names.
# Set private = false if a result holds nothing worth stealing.
# Set untrusted = false if no outsider can put text in a result.
version = 1"""
# Any other argument is proposed as a destination, since one too many only makes the gate ask.
_CONTENT = re.compile(
    "body|caption|comment|contents?|count|description|edits|limit|message|notes?|prompt|query|subject|summary"
    "|text|title"
)


def draft_policy(catalogue: Catalogue, policy: str | None) -> str:
    base = policy or "default"
    base = base if base.strip().lower() in PRESETS else os.path.abspath(os.path.expanduser(base))
    lines = [_HEADER, f"extends = {_quoted(base)}"]
    for upstream in catalogue.upstreams:
        if upstream.pins is None:
            lines += ["", _comment(f"The server {upstream.name} did not list its tools.")]
    for tool in catalogue.available():
        lines += ["", *_declaration(tool, catalogue)]
    return "\n".join(lines) + "\n"


def _declaration(tool: ServedTool, catalogue: Catalogue) -> Iterator[str]:
    server, definition = tool.upstream.name, tool.definition
    key, declared = f"{server}.{definition.name}", catalogue.chat.policy.tools
    # A policy strips the spaces around a key, so such a name would declare another tool.
    if (
        definition.name == OTHER_TOOLS
        or key != key.strip()
        or owner_of(key, catalogue.server_names) != server
    ):
        yield _comment(f"{_quoted(key)} cannot be declared, because that key would name other tools.")
        return
    if key in declared or f"{server}.{OTHER_TOOLS}" in declared:
        yield _comment(f"{_quoted(key)} is declared in the policy that this one extends.")
        return
    effect, tree = claimed_effect(definition), tool.gated.parameters.tree
    yield _comment(f"The server says: {definition.description or 'nothing'}")
    yield _comment(f"Arguments: {', '.join(tree.names) or 'none'}")
    yield f"[tools.{_quoted(key)}]"
    if tree.is_open and effect in ("write", "outbound"):
        yield "# It takes arguments that it does not name. With no effect, each one is a destination."
    else:
        yield f'effect = "{effect}"'
        if effect != "read":
            yield f"destinations = [{', '.join(map(_quoted, _likely_destinations(tree)))}]"
    yield "private = true"
    yield "untrusted = true"


def _likely_destinations(tree: SchemaTree) -> Iterator[str]:
    schemas = dict(properties(tree.forms([tree.root])))
    for name in tree.names:
        is_a_switch = isinstance(schema := schemas.get(name), dict) and schema.get("type") == "boolean"
        last_word = (re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name) or [""])[-1].lower()
        if name and name == name.strip() and not (is_a_switch or _CONTENT.fullmatch(last_word)):
            yield name


def _comment(text: str) -> str:
    return "# " + "".join(filter(str.isprintable, one_line(text, 200)))


def _quoted(text: str) -> str:
    """A TOML string in printable ASCII, so that a reviewer sees every character."""
    return '"' + re.sub(r'[^ -~]|["\\]', lambda found: _escape(found[0]), text) + '"'


def _escape(character: str) -> str:
    return f"\\{character}" if character in '"\\' else f"\\U{ord(character):08X}"
