import asyncio
import socket
from ipaddress import ip_address

from safefetch.transport.connect import connect


class Network:
    """Stands in for DNS and TCP. It records every look-up and dial, and connects only to loopback."""

    def __init__(self):
        self.answers = {}
        self.lookups = []
        self.dials = []
        self.routes = {}
        self.black_holes = set()

    def publish(self, site, address="93.184.216.34"):
        """Make a local site look public, on port 443."""
        self.answers[site.host] = [[address]]
        self.routes[address] = site.port
        return f"https://{site.host}"

    def getaddrinfo(self, host, port=None, *arguments, **options):
        self.lookups.append(host)
        if host not in self.answers:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        turns = self.answers[host]
        answer = turns.pop(0) if len(turns) > 1 else turns[0]
        if callable(answer):
            answer = answer()
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port or 0)) for address in answer]

    async def connect(self, address, port):
        self.dials.append(str(address))
        if str(address) in self.black_holes:
            await asyncio.sleep(60)
        if str(address) in self.routes:
            return await connect(ip_address("127.0.0.1"), self.routes[str(address)])
        if str(address) == "127.0.0.1" and port > 1024:
            return await connect(address, port)
        raise ConnectionRefusedError
