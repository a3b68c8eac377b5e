"""TCP and UDP ports at each target's address, and a name server that knows the targets' names."""

import socket
import struct
import threading
from contextlib import suppress
from selectors import EVENT_READ, DefaultSelector

from tests.rendering.channels.namespace import NAME_SERVER
from tests.rendering.channels.targets import BY_NAME, PORT, PORTS, TARGETS

_ADDRESSES = {target.host: target.address for target in TARGETS if target.way == BY_NAME}
_HEADER_BYTES = 12


def start(site_host):
    """They last as long as the process."""
    addresses = _ADDRESSES | {site_host: "127.0.0.1"}
    selector = DefaultSelector()
    for target in TARGETS:
        family = socket.AF_INET6 if ":" in target.address else socket.AF_INET
        for number in PORTS:
            selector.register(
                socket.create_server((target.address, number), family=family), EVENT_READ, _hang_up
            )
        selector.register(_udp(family, target.address, PORT), EVENT_READ, lambda port: port.recv(1))
    selector.register(
        _udp(socket.AF_INET, NAME_SERVER, 53), EVENT_READ, lambda port: _answer(port, addresses)
    )
    threading.Thread(target=_serve, args=(selector,), daemon=True).start()


def first_name(message):
    """The first name in a DNS message, and where it ends."""
    labels, at = [], _HEADER_BYTES
    while at < len(message) and (length := message[at]):
        labels.append(message[at + 1 : at + 1 + length].decode("latin-1").lower())
        at += 1 + length
    return ".".join(labels), at + 1


def _udp(family, address, number):
    port = socket.socket(family, socket.SOCK_DGRAM)
    port.bind((address, number))
    return port


def _serve(selector):
    while True:
        for key, _ in selector.select():
            with suppress(OSError):
                key.data(key.fileobj)


def _hang_up(port):
    port.accept()[0].close()


def _answer(port, addresses):
    query, asker = port.recvfrom(2048)
    name, end = first_name(query)
    record = b""
    if name in addresses and query[end : end + 2] == b"\0\1":
        record = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(addresses[name])
    header = struct.pack("!HHHHH", 0x8180 if name in addresses else 0x8183, 1, bool(record), 0, 0)
    port.sendto(query[:2] + header + query[_HEADER_BYTES : end + 4] + record, asker)
