"""Declarative shadow DOM: `<template shadowrootmode>` is shown in place of its parent's children."""

from collections import defaultdict

from turbohtml import DocumentFragment, Element, Node

from safefetch.extraction.html.visibility.limits import PYTHON_STEP, Budget
from safefetch.extraction.html.visibility.syntax import words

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


def shadow_trees(top: Node, budget: Budget) -> dict[Element, Element]:
    """The host of each element that is in a shadow tree."""
    hosts: dict[Element, Element] = {}
    for host, template in shadow_roots(top).items():
        inside = dict.fromkeys(template.iter_elements(), host)
        budget.spend(len(inside) * PYTHON_STEP)
        hosts |= inside
    return hosts


def flatten_shadow_trees(top: Node, budget: Budget) -> list[Node]:
    """Put each host's children in their slots. Returns those that no slot shows, detached."""
    hosts = shadow_trees(top, budget)
    slots: dict[Element, dict[str, Element]] = defaultdict(dict)
    for element, host in hosts.items():
        if element.tag == "slot":
            slots[host].setdefault(element.attr("name") or "", element)
    unslotted: list[Node] = []
    for host, template in shadow_roots(top).items():
        assigned = defaultdict(list)
        template.extract()
        for child in list(host):
            assigned[(child.attr("slot") or "") if isinstance(child, Element) else ""].append(child.extract())
        for name, children in assigned.items():
            if slot := slots[host].get(name):
                slot.clear()
                slot.extend(children)
            else:
                unslotted += children
        for content in list(template):
            host.extend(list(content) if isinstance(content, DocumentFragment) else [content])
    return unslotted
