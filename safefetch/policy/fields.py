"""The policy's value types. Each check normalises, or raises a ValueError that says how to fix the value."""

import re
import ssl
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Annotated, Any

import ada_url
from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, StringConstraints

from safefetch.errors import FetchError
from safefetch.policy.addresses import NEVER_ADMITTED, Address, Subnet, scope_of
from safefetch.policy.domains import is_public_suffix, normalise_host
from safefetch.policy.target import Target, parse_url

_OWN_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "accept", "accept-encoding"}


def _allowed_domain(host: str) -> str:
    if is_public_suffix(host):
        raise ValueError(
            f"{host!r} is a public suffix, so anyone can have a site under it. "
            f"Name the site, like example.{host}"
        )
    return host


def _address(value: Any) -> Address:
    return ip_address(str(value).strip())


def _admissible_subnet(value: Any) -> Subnet:
    subnet = ip_network(str(value).strip())
    scope = scope_of(subnet[0])
    # This only reports a mistake early. The guard refuses such an address before dialling it in any case,
    # even if a wider network that is admitted contains it.
    if scope in NEVER_ADMITTED and scope_of(subnet[subnet.num_addresses // 2]) in NEVER_ADMITTED:
        raise ValueError(f"{subnet} is {scope.value}, which can never be admitted. Remove it")
    return subnet


def _https_url(text: str) -> Target:
    try:
        target = parse_url(text)
    except FetchError as error:
        raise ValueError(f"{error.message} Write it like https://example.com") from None
    if target.upgraded or target.query or target.fragment:
        raise ValueError("Write it with https://, and with no query or fragment")
    return target


def _origin(text: str) -> str:
    target = _https_url(text)
    if target.path != "/":
        raise ValueError(f"An origin has no path. Write {target.origin}")
    return target.origin


def _proxy(text: str) -> str:
    try:
        url = ada_url.URL(text.strip())
    except ValueError:
        url = None
    if url is None or url.protocol not in ("http:", "https:") or url.pathname != "/":
        raise ValueError("Write the proxy like http://proxy.example.com:3128. SOCKS is not supported")
    return url.href


def _ca_file(path: Path) -> Path:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise ValueError(f"{path} is missing or holds no certificate. Point to a PEM file") from None
    return path.absolute()


def _header_name(text: str) -> str:
    name = text.strip()
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or name.lower() in _OWN_HEADERS:
        raise ValueError("Name a header that carries a credential, like Authorization")
    return name


def _header_value(text: str) -> str:
    if not re.fullmatch(r"[ -~]{1,300}", text.strip()):
        raise ValueError("Use one line of printable ASCII, up to 300 characters")
    return text.strip()


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text.strip()):
        raise ValueError("Give the name of an environment variable, like WIKI_AUTH, not the secret itself")
    return text.strip()


def fold_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Host = Annotated[str, AfterValidator(normalise_host)]
AllowedDomain = Annotated[Host, AfterValidator(_allowed_domain)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Port = Annotated[int, Field(ge=1, le=65535, strict=True)]
Count = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[int, Field(gt=0, strict=True)]
PinnedAddress = Annotated[Address, PlainValidator(_address), PlainSerializer(str)]
AdmittedSubnet = Annotated[Subnet, PlainValidator(_admissible_subnet), PlainSerializer(str)]
Origin = Annotated[str, AfterValidator(_origin)]
Prefix = Annotated[str, AfterValidator(lambda text: _https_url(text).url)]
ProxyUrl = Annotated[str, AfterValidator(_proxy)]
CaFile = Annotated[Path, AfterValidator(_ca_file)]
HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
Variable = Annotated[str, AfterValidator(_variable)]
