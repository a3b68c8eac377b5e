"""Refuses every socket and look-up that is not loopback, so that even a broken guard sends nothing."""

import ipaddress
import socket
import sys

breaches = []


def _is_loopback(host):
    if isinstance(host, bytes):
        host = host.decode()
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _hook(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        connection, address = arguments
        if address is None or connection.family not in (socket.AF_INET, socket.AF_INET6):
            return
        host = address[0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    if host is not None and not _is_loopback(host):
        breaches.append((event, host))
        raise PermissionError(f"the test fence stopped {event} to {host!r}")


def install():
    sys.addaudithook(_hook)
