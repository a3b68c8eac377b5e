"""Host names as policies write them, and the site that a host belongs to."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from safefetch.errors import FetchError
from safefetch.policy.addresses import unwrap
from safefetch.policy.target import Target, parse_url

if TYPE_CHECKING:
    from tldextract import TLDExtract


def normalise_host(text: str) -> str:
    """Spell a policy's host the way a parsed URL does, so that the two compare as strings."""
    host = text.strip()
    problem = ValueError(
        f"{text!r} is not a host name. Write it like example.com, with no scheme, port, path or wildcard"
    )
    if any(mark in host for mark in "/\\?#@") or ("]" in host and not host.endswith("]")):
        raise problem
    if ":" in host and not host.startswith("["):
        host = f"[{host}]"
    try:
        return parse_url(f"https://{host}/").host
    except FetchError:
        raise problem from None


def covers(domains: Iterable[str], target: Target) -> bool:
    """Whether the target's host is one of `domains`, or a subdomain of one."""
    if target.literal is not None:
        return any(domain in (target.host, str(unwrap(target.literal))) for domain in domains)
    return any(target.host == domain or target.host.endswith("." + domain) for domain in domains)


def is_public_suffix(host: str) -> bool:
    return _suffix_list()(host).suffix == host


def site_of(target: Target) -> str:
    """The registrable domain, such as example.co.uk for a.example.co.uk. An IP address is its own site."""
    return target.host if target.literal is not None else _registrable_domain(target.host)


@lru_cache(maxsize=1024)
def _registrable_domain(host: str) -> str:
    return _suffix_list()(host).top_domain_under_public_suffix or ".".join(host.split(".")[-2:])


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    # Use only the bundled list. By default tldextract downloads one, and that would bypass the guard.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
