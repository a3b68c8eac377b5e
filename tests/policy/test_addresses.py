from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.policy.addresses import Scope, scope_of

NOT_PUBLIC = {
    Scope.LOOPBACK: "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
    Scope.PRIVATE: "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0 "
    "100.127.255.255 fc00::1 fdff::1 fec0::1 2600::5efe:a00:1 2600::200:5efe:a00:1",
    Scope.LINK_LOCAL: "169.254.0.1 169.254.170.2 fe80::1 febf::1",
    Scope.METADATA: "169.254.169.254 168.63.129.16 100.100.100.200 192.0.0.192 fd00:ec2::254 "
    "fd20:ce::254 64:ff9b::a9fe:a9fe ::ffff:168.63.129.16",
    Scope.NOT_A_HOST: "0.0.0.0 0.1.2.3 224.0.0.1 239.255.255.255 255.255.255.255 :: ff02::1 ff0e::1",
    Scope.FAKE_IP: "198.18.0.0 198.19.255.255",
    Scope.RESERVED: "192.0.0.9 192.0.2.1 192.88.99.1 198.51.100.1 203.0.113.1 240.0.0.1 192.31.196.1 "
    "192.52.193.1 192.175.48.1 2001::1 2001:2::1 2001:db8::1 3fff::1 100::1 5f00::1 64:ff9b:1::1 "
    "::10.0.0.1 ::8.8.8.8 ::ffff:0:a00:1 4000::1 1fff::1 2620:4f:8000::1",
}
PUBLIC = (
    "8.8.8.8 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.17.255.255 "
    "198.20.0.0 223.255.255.255 2606:4700::1111 2001:200::1 64:ff9b::808:808 ::ffff:8.8.8.8"
)


@pytest.mark.parametrize("scope", NOT_PUBLIC)
def test_special_addresses_get_their_reason(scope):
    addresses = NOT_PUBLIC[scope].split()
    assert {text: scope_of(ip_address(text)) for text in addresses} == dict.fromkeys(addresses, scope)


def test_addresses_just_outside_the_ranges_are_public():
    assert [text for text in PUBLIC.split() if scope_of(ip_address(text))] == []


@given(st.ip_addresses(v=4))
def test_an_embedded_ipv4_address_is_judged_as_itself(address):
    sixtofour = IPv6Address(0x2002 << 112 | int(address) << 80)
    for wrapped in (ip_address(f"::ffff:{address}"), ip_address(f"64:ff9b::{address}"), sixtofour):
        assert scope_of(wrapped) is scope_of(address)


@given(st.ip_addresses())
def test_nothing_that_python_calls_private_is_public(address):
    plain = isinstance(address, IPv4Address) or not (address.ipv4_mapped or address.sixtofour)
    assert not (plain and address.is_private and scope_of(address) is None)
