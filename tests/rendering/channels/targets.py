"""The channels, and the address and the name that tell each one apart."""

from typing import NamedTuple

PORT = 8443
"""The policy refuses this port before it looks a name up, so every DNS query is the browser's."""
PORTS = (PORT, 443)
"""A login also asks for a well-known file on the usual port."""
BY_ADDRESS, BY_NAME = WAYS = ("by address", "by name")

IN_SCRIPT = (
    *("fetch", "fetch-ipv6", "xhr", "event-source", "beacon", "link-ping"),
    *("script", "stylesheet", "image", "font", "media", "object"),
    *("preload", "module-preload", "prefetch"),
    *("worker", "frame-request", "redirect", "frame-redirect"),
    *("shared-worker", "service-worker", "fetch-later", "unload-beacon"),
    *("frame", "form", "popup", "download"),
    *("websocket", "worker-websocket", "shared-worker-websocket", "webtransport"),
    *("speculation-prefetch", "speculation-prerender", "preconnect", "dns-prefetch"),
    *("stun", "turn-udp", "turn-tcp", "turn-tls", "ice-peer-udp", "ice-peer-tcp"),
    *("mdns-query", "mdns-announcement", "payment-manifest", "federated-login"),
    *("csp-report-uri", "reporting-api", "nel", "preconnect-header"),
)
"""page.js has a function for each of these."""
NAVIGATION, BACKGROUND = "navigation", "background"
CHANNELS = (*IN_SCRIPT, NAVIGATION, BACKGROUND)
_ONE_WAY = {
    "fetch-ipv6": BY_ADDRESS,
    "dns-prefetch": BY_NAME,
    "mdns-query": BY_NAME,
    "mdns-announcement": BY_NAME,
    BACKGROUND: BY_NAME,
}


class Target(NamedTuple):
    channel: str
    way: str

    def __str__(self):
        return f"{self.channel} {self.way}"

    @property
    def address(self):
        if self.channel == "fetch-ipv6":
            return "::1"
        return f"127.0.{1 + WAYS.index(self.way)}.{1 + CHANNELS.index(self.channel)}"

    @property
    def host(self):
        if self.way == BY_NAME:
            return f"{self.channel}.local" if self.channel == "mdns-query" else f"{self.channel}.test"
        return f"[{self.address}]" if ":" in self.address else self.address

    @property
    def url(self):
        return f"https://{self.host}:{PORT}/"


TARGETS = [Target(channel, way) for channel in CHANNELS for way in WAYS if _ONE_WAY.get(channel, way) == way]
