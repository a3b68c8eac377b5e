"""Which IP addresses are public.

The table is our own, from the IANA special-purpose registries: `ipaddress.is_global` differs between
Python versions, and passes multicast, site-local and the IPv6 spellings of private IPv4 addresses.
"""

from enum import Enum
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address
Subnet = IPv4Network | IPv6Network


class Scope(Enum):
    """Why an address is not public. The values are what a refusal calls it."""

    LOOPBACK = "a loopback address"
    PRIVATE = "a private-network address"
    FAKE_IP = "in 198.18.0.0/15, which fake-IP VPNs and proxies hand out"
    RESERVED = "a reserved address"
    LINK_LOCAL = "a link-local address"
    METADATA = "a cloud platform's metadata address"
    NOT_A_HOST = "an unspecified, broadcast or multicast address"


NEVER_ADMITTED = frozenset({Scope.LINK_LOCAL, Scope.METADATA, Scope.NOT_A_HOST})

# The first match wins, so the metadata addresses come before the wider ranges that contain them.
_RANGES = (
    ("169.254.169.254/32", Scope.METADATA),  # most clouds
    ("168.63.129.16/32", Scope.METADATA),  # Azure's WireServer, which looks public
    ("100.100.100.200/32", Scope.METADATA),  # Alibaba Cloud
    ("192.0.0.192/32", Scope.METADATA),  # Oracle Cloud Classic
    ("fd00:ec2::/32", Scope.METADATA),  # AWS: instance metadata and pod identity
    ("fd20:ce::254/128", Scope.METADATA),  # Google Cloud
    ("fd00:c1::a9fe:a9fe/128", Scope.METADATA),  # Oracle Cloud
    ("fd00:a9fe:a9fe::1/128", Scope.METADATA),  # Akamai
    ("fd00:42::42/128", Scope.METADATA),  # Scaleway
    ("0.0.0.0/8", Scope.NOT_A_HOST),  # RFC 791; Linux dials it as loopback
    ("10.0.0.0/8", Scope.PRIVATE),  # RFC 1918
    ("100.64.0.0/10", Scope.PRIVATE),  # RFC 6598, carrier-grade NAT
    ("127.0.0.0/8", Scope.LOOPBACK),  # RFC 1122
    ("169.254.0.0/16", Scope.LINK_LOCAL),  # RFC 3927
    ("172.16.0.0/12", Scope.PRIVATE),  # RFC 1918
    ("192.0.0.0/24", Scope.RESERVED),  # RFC 6890, protocol assignments
    ("192.0.2.0/24", Scope.RESERVED),  # RFC 5737, documentation
    ("192.31.196.0/24", Scope.RESERVED),  # RFC 7535, AS112
    ("192.52.193.0/24", Scope.RESERVED),  # RFC 7450, AMT
    ("192.88.99.0/24", Scope.RESERVED),  # RFC 7526, 6to4 relays
    ("192.168.0.0/16", Scope.PRIVATE),  # RFC 1918
    ("192.175.48.0/24", Scope.RESERVED),  # RFC 7534, AS112
    ("198.18.0.0/15", Scope.FAKE_IP),  # RFC 2544, benchmarking
    ("198.51.100.0/24", Scope.RESERVED),  # RFC 5737
    ("203.0.113.0/24", Scope.RESERVED),  # RFC 5737
    ("224.0.0.0/4", Scope.NOT_A_HOST),  # RFC 5771, multicast
    ("255.255.255.255/32", Scope.NOT_A_HOST),  # RFC 919
    ("240.0.0.0/4", Scope.RESERVED),  # RFC 1112
    ("::/128", Scope.NOT_A_HOST),  # RFC 4291
    ("::1/128", Scope.LOOPBACK),  # RFC 4291
    ("2001::/23", Scope.RESERVED),  # RFC 2928, protocol assignments, Teredo among them
    ("2001:db8::/32", Scope.RESERVED),  # RFC 3849, documentation
    ("2620:4f:8000::/48", Scope.RESERVED),  # RFC 7534, AS112
    ("3ffe::/16", Scope.RESERVED),  # RFC 3701, the former 6bone
    ("3fff::/20", Scope.RESERVED),  # RFC 9637, documentation
    ("fc00::/7", Scope.PRIVATE),  # RFC 4193
    ("fe80::/10", Scope.LINK_LOCAL),  # RFC 4291
    ("fec0::/10", Scope.PRIVATE),  # RFC 3879, site-local
    ("ff00::/8", Scope.NOT_A_HOST),  # RFC 4291, multicast
)
_TABLE = tuple((ip_network(prefix), scope) for prefix, scope in _RANGES)
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")  # RFC 6052


def unwrap(address: Address) -> Address:
    """The IPv4 address that a mapped, NAT64 or 6to4 address leads to; otherwise the address itself."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


@lru_cache(maxsize=256)
def scope_of(address: Address) -> Scope | None:
    """Why the address is not public, or None if it is."""
    address = unwrap(address)
    for subnet, scope in _TABLE:
        if address in subnet:
            return scope
    if isinstance(address, IPv4Address):
        return None
    if address not in _GLOBAL_UNICAST:
        return Scope.RESERVED
    # RFC 5214: an ISATAP router delivers to the IPv4 address in the interface identifier.
    if address.packed[8:12] in (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe"):
        return scope_of(IPv4Address(address.packed[-4:]))
    return None
