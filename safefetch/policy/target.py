"""A URL, parsed once as browsers do. Every rule and the dialer see the same `Target`, never the text."""

import re
from dataclasses import dataclass
from ipaddress import ip_address

import ada_url

from safefetch.errors import FetchError
from safefetch.policy.addresses import Address

MAX_URL_LENGTH = 8192
"""Signed links run to thousands of characters. RFC 9110, 4.1 asks for at least 8,000."""

_SCHEME = re.compile(r"[a-z][a-z0-9+.\-\t\r\n]*:(?!\d+(?:[/?#]|$))|https?:", re.IGNORECASE)
# A lone word is more likely a mistake than a host, so a host with no scheme needs a dot or a port.
_BARE_HOST = re.compile(r"(?://)?(?:[^/\\?#\s.:]+[.:。]|\[|localhost\b)", re.IGNORECASE)
_DNS_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
# Twice what DNS can hold. IDNA is quick on that much.
_MAX_WRITTEN_HOST = 512
# Only these schemes have domain names. After a `[`, ada reads on to the `]`, past any slash.
_WRITTEN_HOST = re.compile(
    r"(?i)[\0- ]*+(?:(?:https?|wss?|ftp|file):|[/\\]{2})[/\\]*+((?:[^/\\?#\[]++|\[[^\]]*+)*+)"
)
_PADDING = "".join(map(chr, range(0x21))) + "\ufeff\u00a0"
_EXAMPLE = "Give a full URL, such as https://example.com/page."


@dataclass(frozen=True, slots=True)
class Target:
    url: str
    """Normalised, always https, and without the fragment."""
    host: str
    """Lower-case ASCII, with no trailing dot and no brackets."""
    port: int
    authority: str
    """The Host header."""
    path: str
    query: str
    fragment: str
    literal: Address | None
    """The host, if it is an IP address."""
    upgraded: bool
    """It was written as http://."""
    public_only: bool = False
    """A public site redirected to this URL, so the policy's exceptions for private addresses do not apply."""
    is_resource: bool = False
    """A page asked for this URL as a part of itself. It is not a hop on the way to the page."""
    is_rendered: bool = False
    """This page has been fetched, and its scripts are about to run. They can read the fragment."""

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"https://{host}" if self.port == 443 else f"https://{host}:{self.port}"

    @property
    def whole_url(self) -> str:
        return f"{self.url}#{self.fragment}" if self.fragment else self.url

    @property
    def request_target(self) -> str:
        return self.url[len("https://") + len(self.authority) :]


def parse_url(url: str, base: str | None = None) -> Target:
    """Parse a caller's URL, or a redirect's against its `base`. Applies no rule that a policy can change."""
    if not isinstance(url, str):
        raise FetchError("invalid_url", "The URL is not a string.", _EXAMPLE)
    url = url.strip(_PADDING)
    _check_length(url)
    url = url if base else with_scheme(_unwrapped(url))
    if has_huge_host(url):
        raise FetchError(
            "invalid_url",
            "The URL's host is far longer than DNS can hold.",
            "Check the host. A user name or password before it counts too, and must be removed.",
        )
    try:
        parsed = ada_url.URL(url, base)
    except ValueError:
        raise FetchError("invalid_url", "This is not a valid URL.", _EXAMPLE) from None

    scheme = parsed.protocol
    if scheme not in ("https:", "http:"):
        raise FetchError("https_required", "Only HTTPS URLs can be fetched.", _EXAMPLE)
    if parsed.username or parsed.password:
        raise FetchError(
            "invalid_url",
            "The URL carries a user name or password.",
            "Remove the part before `@`. Credentials belong under [[credentials]] in the policy.",
        )
    if scheme == "http:":
        parsed.protocol = "https:"
    href = parsed.href
    _check_length(href)

    is_name = parsed.host_type == ada_url.HostType.DEFAULT
    host = parsed.hostname.removesuffix(".").strip("[]")
    if is_name and (len(host) > 253 or not _DNS_NAME.fullmatch(host)):
        raise FetchError(
            "invalid_url",
            "The URL's host is not a name that DNS can hold.",
            "Look for doubled dots, stray punctuation or an overlong label.",
        )
    location, _, fragment = href.partition("#")
    return Target(
        url=location,
        host=host,
        port=int(parsed.port or 443),
        authority=parsed.host,
        path=parsed.pathname,
        query=parsed.search[1:],
        fragment=fragment,
        literal=None if is_name else ip_address(host),
        upgraded=scheme == "http:",
    )


def _unwrapped(url: str) -> str:
    """Mail and chat put a URL in angle brackets (RFC 3986, appendix C), and models put it in quotes."""
    if url[:1] + url[-1:] not in ("<>", '""', "''", "``"):
        return url
    inner = url[1:-1].strip(_PADDING)
    if url[0] == "<" and "|" in inner:
        message = "The `|` may be part of the URL, or may begin a label as in Slack's <URL|label>."
        raise FetchError("invalid_url", message, "Give the URL alone, without the angle brackets.")
    return inner


def with_scheme(url: str) -> str:
    """A bare `example.com/a` means https."""
    return "https://" + url.removeprefix("//") if _BARE_HOST.match(url) and not _SCHEME.match(url) else url


def has_huge_host(url: str) -> bool:
    """Ask before parsing, since IDNA takes time that is quadratic in a host's length.

    Browsers skip tabs and line breaks anywhere in a URL, and read a backslash as a slash.
    """
    host = _WRITTEN_HOST.match(url.replace("\t", "").replace("\n", "").replace("\r", ""))
    return host is not None and len(host[1]) > _MAX_WRITTEN_HOST


def _check_length(url: str) -> None:
    if len(url) > MAX_URL_LENGTH:
        raise FetchError("invalid_url", f"The URL is over {MAX_URL_LENGTH:,} characters long.", "Shorten it.")
