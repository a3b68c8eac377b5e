"""Declarative shadow DOM, and the order in which a browser draws a page that uses it.

A `<template shadowrootmode>` is drawn in place of the children of its parent, which is called the host.
Each of those children is drawn in the `<slot>` that it names, or not at all. The result is called the flat
tree. It is worked out here without moving a node, because selectors match the tree as it was written.
"""

from collections import defaultdict

from turbohtml import DocumentFragment, Element, Node

from safefetch.extraction.css.syntax import words
from safefetch.text.cancellation import checkpoint

_HOSTS = frozenset(
    words("article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span")
)


def shadow_roots(top: Node) -> dict[Element, Element]:
    """Each host's template, outermost first. Only a host's first one counts."""
    roots: dict[Element, Element] = {}
    for template in top.select("template"):
        host = template.parent
        is_root = (template.attr("shadowrootmode") or "").lower() in ("open", "closed")
        if is_root and isinstance(host, Element) and (host.tag in _HOSTS or "-" in host.tag):
            roots.setdefault(host, template)
    return roots


def shadow_hosts(roots: dict[Element, Element]) -> dict[Element, Element]:
    """The host of each element that is in a shadow tree."""
    hosts: dict[Element, Element] = {}
    templates = set(roots.values())
    for host, template in roots.items():
        checkpoint()
        pending: list[Node] = list(template)
        while pending:
            node = pending.pop()
            if isinstance(node, Element):
                hosts[node] = host
            if node not in templates:
                pending += reversed(node.children)
    return hosts


def flat_tree(root: Element) -> tuple[list[Node], dict[int, int], list[int]]:
    """The nodes in the order that they are drawn, and what shadow trees change about them.

    The second result gives the number of children that each host and filled slot has, by its place among the
    nodes. Children that get no slot come last in their host, and the third result gives their places.
    """
    roots = shadow_roots(root)
    if not roots:
        return [root, *root.descendants], {}, []
    drawn_in, unslotted = _assign_slots(roots)
    nodes: list[Node] = []
    child_counts, places = {}, []
    pending: list[Node] = [root]
    while pending:
        checkpoint()
        node = pending.pop()
        if node in drawn_in:
            child_counts[len(nodes)] = len(drawn_in[node])
        if node in unslotted:
            places.append(len(nodes))
        nodes.append(node)
        pending += reversed(drawn_in.get(node, node.children))
    return nodes, child_counts, places


def _assign_slots(roots: dict[Element, Element]) -> tuple[dict[Node, list[Node]], set[Node]]:
    """The children that hosts and slots have in the flat tree, and the nodes that get no slot."""
    slots: dict[tuple[Element, str], Element] = {}
    for element, host in shadow_hosts(roots).items():
        if element.tag == "slot":
            slots.setdefault((host, element.attr("name") or ""), element)
    drawn_in: dict[Node, list[Node]] = defaultdict(list)
    unslotted: set[Node] = set()
    for host, template in roots.items():
        drawn_in[host] = [
            node for part in template for node in (part if isinstance(part, DocumentFragment) else [part])
        ]
        for child in host:
            if child != template:
                slot = slots.get((host, (child.attr("slot") or "") if isinstance(child, Element) else ""))
                drawn_in[slot or host].append(child)
                if slot is None:
                    unslotted.add(child)
    return drawn_in, unslotted
