"""Sees every packet that is sent in the namespace, and says which channel it belongs to.

A listener would see only what it expects. This also sees multicast, and ports that nobody listens on.
"""

import socket
import struct
import threading

from tests.rendering.channels.listeners import first_name
from tests.rendering.channels.targets import BACKGROUND, BY_NAME, PORTS, TARGETS, Target

_EVERY_PROTOCOL, _IPV4, _IPV6 = 0x0003, 0x0800, 0x86DD
_SOL_PACKET, _PACKET_STATISTICS = 263, 6
_DNS, _MDNS = 53, 5353
_SYN, _ACK = 0x02, 0x10
_BY_ADDRESS = {target.address: target for target in TARGETS}
_BY_NAME = {target.host: target for target in TARGETS if target.way == BY_NAME}


class Packets:
    def __init__(self, site_port):
        self.seen = {}
        """What was seen of each target: "dns", "tcp", "udp" or "mdns"."""
        self.strays = set()
        """Packets that belong to no channel."""
        self._site = ("127.0.0.1", site_port)
        """The guard connects here. A browser would first ask for the site's name, which is a stray."""
        self._is_ending = self._has_read_all = False
        self._tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(_EVERY_PROTOCOL))
        self._tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 << 20)
        self._tap.settimeout(0.05)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def finish(self):
        self._is_ending = True
        self._reader.join(10)
        _, missed = struct.unpack("II", self._tap.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 8))
        if missed:
            self.strays.add(f"{missed} packets that came too fast to be read")
        if not self._has_read_all:
            self.strays.add("packets that were not read")

    def _read(self):
        while not self._has_read_all:
            is_ending = self._is_ending
            try:
                packet, (_, protocol, direction, *_) = self._tap.recvfrom(2048)
            except TimeoutError:
                self._has_read_all = is_ending
                continue
            if direction != socket.PACKET_OUTGOING:
                continue
            if protocol == _IPV4:
                self._sort(packet[9], socket.inet_ntoa(packet[16:20]), packet[(packet[0] & 15) * 4 :])
            elif protocol == _IPV6:
                self._sort(packet[6], socket.inet_ntop(socket.AF_INET6, packet[24:40]), packet[40:])
            else:
                self.strays.add(f"a frame of type {protocol:#06x}")

    def _sort(self, protocol, address, segment):
        if protocol not in (socket.IPPROTO_TCP, socket.IPPROTO_UDP):
            self.strays.add(f"IP protocol {protocol} to {address}")
            return
        kind = "tcp" if protocol == socket.IPPROTO_TCP else "udp"
        source_port, port = struct.unpack("!HH", segment[:4])
        is_answer = segment[13] & (_SYN | _ACK) != _SYN if kind == "tcp" else source_port == _DNS
        if is_answer or (kind == "tcp" and (address, port) == self._site):
            return
        if kind == "udp" and port in (_DNS, _MDNS):
            self._sort_name(first_name(segment[8:])[0], "dns" if port == _DNS else "mdns")
        elif address in _BY_ADDRESS and port in PORTS:
            self.seen.setdefault(_BY_ADDRESS[address], set()).add(kind)
        else:
            self.strays.add(f"{kind} to {address} port {port}")

    def _sort_name(self, name, kind):
        # A query for the HTTPS record of a port puts the port before the name.
        host = name.partition("._https.")[2] or name
        if host in _BY_NAME:
            self.seen.setdefault(_BY_NAME[host], set()).add(kind)
        elif kind == "mdns" and not name.startswith("_"):
            self.seen.setdefault(Target("mdns-announcement", BY_NAME), set()).add(kind)
        elif name.endswith(".test"):
            self.strays.add(f"{kind} for {name}")
        else:
            self.seen.setdefault(Target(BACKGROUND, BY_NAME), set()).add(kind)
