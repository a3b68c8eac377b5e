"""The guard's rules, as pure functions. Each `check_` function raises a FetchError to refuse.

`check_url` and `check_redirect` run before any DNS look-up, and `check_address` runs on each answer.
A server can write instructions for the model into a redirect's URL, so no refusal's message repeats any
part of a URL or an address.
"""

from dataclasses import replace
from ipaddress import ip_address

from safefetch.errors import FetchError
from safefetch.policy.addresses import NEVER_ADMITTED, Address, Scope, scope_of, unwrap
from safefetch.policy.credentials import scrubber_for
from safefetch.policy.domains import covers
from safefetch.policy.models import Policy
from safefetch.policy.secrets import holds_key, mask_url
from safefetch.policy.target import Target, parse_url

__all__ = [
    "Target",
    "check_address",
    "check_proxied_name",
    "check_redirect",
    "check_url",
    "is_internal",
    "parse_url",
    "shown_url",
]

_LOOPBACK_NAMES = ("localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback")  # RFC 6761
_METADATA_NAMES = ("metadata.google.internal", "metadata.goog", "instance-data.ec2.internal")
_INTERNAL_SUFFIXES = ("internal", "local", "localdomain", "home.arpa", "lan", "corp", "home", "svc")


def check_url(url: str, policy: Policy, *, for_transport: bool = False) -> Target:
    """Apply every rule that needs no DNS to a URL from the caller."""
    try:
        target = parse_url(url)
        # Check before and after parsing. Parsing can disguise a key by lowering the host's case, and can
        # reveal one by removing a tab that split it.
        may_hold_key = for_transport and policy.network.transports_send_keys
        if not may_hold_key and (holds_key(url) or holds_key(target.url)):
            refusal = _secret_refusal()
            if for_transport:
                refusal.hint = "If the URL needs it, as a webhook's may, set `network.transports_send_keys`."
            raise refusal
        _check_target(target, policy)
    except FetchError as error:
        error.url = shown_url(url, policy)
        raise
    return target


def check_redirect(location: str, source: Target, policy: Policy, *, from_inside: bool) -> Target:
    """Apply the URL rules to a redirect from `source`. `from_inside` says that `source` is internal."""
    try:
        target = parse_url(location, source.url)
    except FetchError as error:
        hint = "The site's redirect is at fault. Try another source."
        raise FetchError(error.code, error.message, hint) from None
    # RFC 9110, 10.2.2: a redirect with no fragment of its own keeps the one it came with.
    target = replace(target, public_only=not from_inside, fragment=target.fragment or source.fragment)
    _check_target(target, policy)
    return target


def check_address(address: Address, target: Target, policy: Policy) -> None:
    """Judge the target's literal address, or one of its DNS answers."""
    scope = scope_of(address)
    if scope in NEVER_ADMITTED:
        raise _address_refusal(scope, target)
    if admitted := policy.private_host(target):
        # Even a public address fails here. An internal host may redirect to other internal hosts, so its
        # name must not lead to a server outside the networks that the policy gives for it.
        if not any(unwrap(address) in subnet or address in subnet for subnet in admitted.networks):
            raise FetchError(
                "private_address",
                "The host's address is outside the networks that the policy admits for it.",
                "Check its DNS, or `networks` under [[network.private_hosts]].",
            )
    elif scope is not None and not _opted_in(scope, target, policy):
        raise _address_refusal(scope, target)


def check_proxied_name(target: Target) -> None:
    """When the proxy resolves names we see no address, so refuse names that can only be internal."""
    if "." not in target.host or covers(_INTERNAL_SUFFIXES, target):
        raise _address_refusal(Scope.PRIVATE, target)


def is_internal(target: Target, address: str | None, policy: Policy) -> bool:
    """Whether a reply came from a host that the policy admitted as internal."""
    if policy.private_host(target):
        return True
    scope = scope_of(ip_address(address)) if address else None
    return scope in (Scope.LOOPBACK, Scope.PRIVATE)


def shown_url(url: object, policy: Policy) -> str | None:
    """The caller's URL as an error carries it."""
    if not isinstance(url, str):
        return None
    scrubber = scrubber_for(policy)
    if scrubber is None:
        return mask_url(url)
    shown = mask_url(scrubber.text(url))
    return None if scrubber.found_in(shown) else shown


def _check_target(target: Target, policy: Policy) -> None:
    network = policy.network
    admitted = policy.private_host(target)

    if target.upgraded and not network.upgrade_http:
        raise FetchError(
            "https_required",
            "The URL is http://, and nothing is ever sent in plaintext.",
            "Use its https:// form.",
        )
    scrubber = scrubber_for(policy)
    if scrubber and scrubber.found_in(f"{target.url}#{target.fragment}"):
        raise _secret_refusal()
    if admitted and target.public_only:
        raise FetchError(
            "private_address",
            "A public site may not lead into an internal host.",
            "If you want the internal page, fetch its URL directly.",
        )
    if target.literal is not None:
        check_address(target.literal, target, policy)
    if covers(_METADATA_NAMES, target):
        raise _address_refusal(Scope.METADATA, target)
    if covers(_LOOPBACK_NAMES, target) and not (admitted or _opted_in(Scope.LOOPBACK, target, policy)):
        raise _address_refusal(Scope.LOOPBACK, target)
    if target.port not in network.ports and not admitted:
        raise FetchError(
            "port_not_allowed",
            "The URL's port is not one that the policy allows.",
            f"Allowed: {', '.join(map(str, network.ports)) or 'none'}. `network.ports` sets them.",
        )
    if covers(network.deny_domains, target):
        raise FetchError(
            "domain_not_allowed",
            "The policy denies this domain.",
            "Use another source, or have it taken off `network.deny_domains`.",
        )
    if network.allow_domains and not covers(network.allow_domains, target):
        raise FetchError(
            "domain_not_allowed",
            "This domain is not among those that the policy allows.",
            "Use an allowed source, or have it added to `network.allow_domains`.",
        )


def _opted_in(scope: Scope, target: Target, policy: Policy) -> bool:
    if scope is Scope.FAKE_IP:
        return policy.network.allow_fake_ip and target.literal is None
    internal = scope in (Scope.LOOPBACK, Scope.PRIVATE)
    return internal and policy.network.allow_private_addresses and not target.public_only


def _address_refusal(scope: Scope, target: Target) -> FetchError:
    if scope in NEVER_ADMITTED:
        hint = "No policy can admit it."
    elif scope is Scope.FAKE_IP and target.literal is None:
        hint = "If this machine is behind one, set `network.allow_fake_ip = true` in the policy."
    elif target.public_only:
        hint = "A public site may not lead to one. Try another source."
    else:
        hint = "To admit one internal host, list it under [[network.private_hosts]] in the policy."
    return FetchError("private_address", f"The host is {scope.value}.", hint)


def _secret_refusal() -> FetchError:
    return FetchError(
        "secret_in_url",
        "The URL holds what looks like an API key or a credential.",
        "Remove it. To authenticate, bind a header to the origin under [[credentials]] in the policy.",
    )
