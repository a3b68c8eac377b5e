"""Which of the policy's `[tools."SERVER.TOOL"]` tables applies to a server's tool."""

from collections.abc import Iterable, Mapping

from mcp import types

from safefetch.agent.schema_tree import SchemaTree
from safefetch.policy.models import Effect, ToolRules

OTHER_TOOLS = "*"


def owner_of(key: str, servers: Iterable[str]) -> str | None:
    """The longest name wins. Otherwise the server `a` could claim `a.b.c` by listing a tool `b.c`."""
    return max((server for server in servers if key.startswith(f"{server}.")), key=len, default=None)


def tables_of(server: str, tables: Mapping[str, ToolRules], servers: list[str]) -> dict[str, ToolRules]:
    """The server's tables, by the tool's name."""
    return {
        key[len(server) + 1 :]: rules for key, rules in tables.items() if owner_of(key, servers) == server
    }


def rules_for(tool: types.Tool, tables: Mapping[str, ToolRules]) -> ToolRules:
    general = tables.get(OTHER_TOOLS, ToolRules())
    rules = tables.get(tool.name, general)
    tree = SchemaTree(tool.input_schema)
    effect, destinations = rules.effect, rules.destinations
    checks_every_argument = rules is general and not all(
        name in tree.names or name.split(".")[0] in tree.names for name in destinations
    )
    if effect is None and general.effect == "destructive":
        effect = "destructive"  # A table that leaves the effect out must not lift this.
    elif effect is None and rules.trust_annotations:
        effect = claimed_effect(tool)
        checks_every_argument |= not destinations  # Annotations do not say where an effect lands.
    if checks_every_argument:
        destinations = tuple(tree.names)
        # Only for an undeclared write does the gate also check the arguments that the schema does not name.
        if effect == "write" or (effect in ("outbound", None) and tree.is_open):
            effect, destinations = None, ()
    return rules.model_copy(update={"effect": effect, "destinations": destinations})


def claimed_effect(tool: types.Tool) -> Effect:
    """What the annotations say. A missing hint has the protocol's default, which is the cautious one."""
    hints = tool.annotations or types.ToolAnnotations()
    if hints.read_only_hint is None and hints.destructive_hint is None:
        return "write"
    if hints.read_only_hint and not hints.destructive_hint:
        return "read" if hints.open_world_hint is False else "outbound"
    return "write" if hints.destructive_hint is False else "destructive"
