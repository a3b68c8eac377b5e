"""The gate's decisions: pure functions of what a conversation has read and what its host has allowed.

Nothing here reads a page, a prompt or a tool's result, so no text in one can sway a decision.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import log2
from urllib.parse import unquote

from safefetch.policy.models import Effect
from safefetch.policy.urls import Target


@dataclass(frozen=True)
class Flags:
    untrusted: bool
    """The model has read text that an outsider wrote."""
    private: bool
    """The model holds data worth stealing."""


@dataclass(frozen=True)
class Decision:
    allowed: bool
    """If not, the user is asked."""
    rule: str
    bits: float = 0.0
    """What the call takes from the link budget."""


@dataclass(frozen=True)
class UrlFacts:
    """What is known about one URL."""

    sensitive: bool = False
    given: bool = False
    granted: bool = False
    planned: bool = False
    under_prefix: bool = False
    on_allowed_site: bool = False
    link_bits: float | None = None
    """The price of following it, if it is a link that the model was shown."""


def decide_tool(effect: Effect, flags: Flags, granted: bool, planned: bool = False) -> Decision:
    if effect == "destructive":
        return Decision(False, "destructive")
    if effect == "read":
        return Decision(True, "read")
    if not flags.untrusted or (effect == "outbound" and not flags.private):
        return Decision(True, "open")
    if planned:
        return Decision(True, "planned")
    if granted:
        return Decision(True, "granted")
    return Decision(False, "write_after_untrusted" if effect == "write" else "outbound_with_both_flags")


def decide_plan(flags: Flags, reserves: bool) -> Decision:
    return Decision(False, "plan_after_untrusted") if flags.untrusted and reserves else Decision(True, "open")


def decide_fetch(url: UrlFacts, flags: Flags, bits_left: float) -> Decision:
    if not (flags.untrusted and (flags.private or url.sensitive)):
        return Decision(True, "open")
    if url.given:
        return Decision(True, "given")
    if url.under_prefix:
        return Decision(True, "open_prefix")
    if url.on_allowed_site:
        return Decision(True, "allowed_site")
    if url.planned:
        return Decision(True, "planned")
    if url.granted:
        return Decision(True, "granted")
    if url.link_bits is None:
        return Decision(False, "unlisted_url" if flags.private else "sensitive_origin")
    if url.link_bits <= bits_left:
        return Decision(True, "shown_link", url.link_bits)
    return Decision(False, "link_budget")


_LEAVING = {"open_prefix": "redirect_leaves_prefix", "allowed_site": "redirect_leaves_site"}


def decide_redirect(hop: UrlFacts, first_rule: str, same_origin: bool, rendered: bool = False) -> Decision:
    """Judge a redirect or a subrequest in a fetch that `first_rule` allowed.

    The flags play no part: a server chose this URL, even if the model has read nothing untrusted.
    """
    if hop.under_prefix or hop.on_allowed_site:
        return Decision(True, "redirect")
    # The model wrote that path freely, and an open redirect would carry it anywhere. A script could send it
    # even to a given URL, in a header, a body or a fragment.
    if first_rule in _LEAVING and (rendered or not hop.given):
        return Decision(False, _LEAVING[first_rule])
    if hop.sensitive and not (same_origin or hop.given):
        return Decision(False, "redirect_to_sensitive")
    return Decision(True, "redirect")


def link_bits(offered: int, default_mode: bool, renders: bool = False) -> float:
    """How many bits a model can reveal by following one of `offered` links, or none.

    A server can tell modes apart by their Accept header, so the mode reveals something too. A fetch in
    another mode is priced as two choices: not to follow any link in the default mode, and then to follow
    one of the links in one of the three other modes, or none.

    If pages may be rendered, each link is two choices. With a made-up fragment the page is downloaded and
    its scripts do not run, which its server can see.
    """
    offered *= 2 if renders else 1
    return log2(offered + 1) + (0 if default_mode else log2(3 * offered + 1))


# Some servers decode a path twice or drop its `;parameters`. To them, a path with an encoded slash or
# with a segment such as `..;` leads out of the prefix that it seems to be under.
_ESCAPES_PREFIX = re.compile(r"%(?:2f|5c|25|00)|\\", re.IGNORECASE)
_DOT_SEGMENT = re.compile(r"/\s*\.\.[.\s]*(?:[/;?#]|$)")


def under_prefix(target: Target, prefixes: Iterable[Target]) -> bool:
    """Whether `target` has no query and lies at or below a prefix, by whole path segments."""
    if "?" in target.url or _ESCAPES_PREFIX.search(target.path) or _DOT_SEGMENT.search(unquote(target.path)):
        return False
    return any(
        target.origin == prefix.origin
        and (target.path == prefix.path or target.path.startswith(prefix.path.removesuffix("/") + "/"))
        for prefix in prefixes
    )


REASONS = {
    "destructive": "the tool is destructive, and such calls always ask",
    "write_after_untrusted": "the tool writes, the conversation is untrusted, and no grant covers the call",
    "outbound_with_both_flags": (
        "the tool is outbound, the conversation is untrusted and private, and no grant covers the call"
    ),
    "unlisted_url": (
        "the conversation is untrusted and private, and the URL was not given by the user, "
        "shown as a link or under open_prefixes"
    ),
    "sensitive_origin": (
        "the conversation is untrusted, and the host is confidential or is sent credentials"
    ),
    "link_budget": (
        "the conversation is untrusted, it or the host is private, and following this link "
        "costs more than is left of link_budget_bits"
    ),
    "redirect_leaves_prefix": "the URL is under open_prefixes but redirects to one that is not",
    "redirect_leaves_site": "the URL is on a site that was allowed but redirects to another",
    "tool_asks": "the tool is set to ask before such a call",
    "plan_after_untrusted": "the plan was made after the conversation became untrusted",
    "redirect_to_sensitive": "the URL redirects into a host that is confidential or is sent credentials",
}
