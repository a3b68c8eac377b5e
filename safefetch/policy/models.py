"""The policy: frozen, and closed to unknown keys. policies/default.toml explains each setting."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from safefetch.policy import fields
from safefetch.policy.loading import explain, merge, read_layers
from safefetch.policy.target import Target

Effect = Literal["read", "outbound", "write", "destructive"]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class PrivateHost(_Table):
    host: fields.Host
    networks: tuple[fields.AdmittedSubnet, ...] = Field(min_length=1)
    ports: tuple[fields.Port, ...] = (443,)
    confidential: bool = True


class Network(_Table):
    ports: tuple[fields.Port, ...] = (443,)
    allow_domains: tuple[fields.AllowedDomain, ...] = ()
    deny_domains: tuple[fields.Host, ...] = ()
    upgrade_http: bool = True
    user_agent: fields.HeaderValue = "safefetch/0.1 (automated reader for AI agents)"
    ca_file: fields.CaFile | None = None
    resolve: Mapping[fields.Host, Annotated[tuple[fields.PinnedAddress, ...], Field(min_length=1)]] = {}
    private_hosts: tuple[PrivateHost, ...] = ()
    allow_private_addresses: bool = False
    allow_fake_ip: bool = False
    proxy: fields.ProxyUrl | None = Field(default=None, repr=False)
    proxy_auth_env: fields.Variable | None = None
    proxy_resolves: bool = False
    transports_send_keys: bool = False


class Limits(_Table):
    max_bytes: fields.Positive = 10_000_000
    timeout: float = Field(default=20.0, gt=0, le=86_400)
    max_redirects: fields.Count = 5
    retries: fields.Count = 2


class Politeness(_Table):
    robots: Annotated[Literal["obey", "ignore"], BeforeValidator(fields.fold_case)] = "obey"
    requests_per_second: float = Field(default=5.0, ge=0)
    connections_per_host: fields.Positive = 6


class Cache(_Table):
    enabled: bool = True
    max_bytes: fields.Positive = 10_000_000
    max_age: float = Field(default=60.0, ge=0)
    directory: Path | None = None


class Extraction(_Table):
    allow_raw: bool = True
    strict_visibility: bool = False
    isolate: bool = True
    linked_styles: bool = True


class Rendering(_Table):
    when: Annotated[Literal["never", "needed", "always"], BeforeValidator(fields.fold_case)] = "never"
    browser: str | None = Field(default=None, min_length=1, pattern=r"^[^\x00]*$")
    sandbox: bool = True


class ConversationRules(_Table):
    private: bool = False
    max_fetches: fields.Count = 50
    link_budget_bits: float = Field(default=0, ge=0)
    open_prefixes: tuple[fields.Prefix, ...] = ()
    known: tuple[fields.Text, ...] = Field(default=(), repr=False)


class ToolRules(_Table):
    """What is declared about a tool that another program runs."""

    effect: Annotated[Effect | None, BeforeValidator(fields.fold_case)] = None
    private: bool = True
    untrusted: bool = True
    destinations: tuple[fields.Text, ...] = ()
    links: bool | None = None
    trust_annotations: bool = False


class Credential(_Table):
    origin: fields.Origin
    header: fields.HeaderName = "Authorization"
    env: fields.Variable


class Policy(_Table):
    """What may be fetched, and within which limits. Get one with `Policy.load`."""

    version: Literal[1] = 1
    network: Network = Network()
    limits: Limits = Limits()
    politeness: Politeness = Politeness()
    cache: Cache = Cache()
    extraction: Extraction = Extraction()
    conversation: ConversationRules = ConversationRules()
    credentials: tuple[Credential, ...] = ()
    rendering: Rendering = Rendering()
    tools: Mapping[fields.Text, ToolRules] = {}

    @classmethod
    def load(cls, source: "PolicySource" = None) -> "Policy":
        """A preset (`default`, `strict`, `research`) or a TOML file. A Policy is returned as it is."""
        if isinstance(source, Policy):
            return source
        policy = cls()
        for name, settings in read_layers("default" if source is None else source):
            policy = policy._extended(settings, name)
        return policy

    def replace(self, **tables: Any) -> "Policy":
        """A copy with `tables` laid over it, as `extends` does: `policy.replace(limits={"timeout": 5})`."""
        return self._extended(tables, "the given settings")

    def private_host(self, target: Target) -> PrivateHost | None:
        """The entry that admits this host and port, if any."""
        for entry in self.network.private_hosts:
            if entry.host == target.host and target.port in entry.ports:
                return entry
        return None

    def is_sensitive(self, target: Target) -> bool:
        """Whether what the target serves is private data: it is confidential, or gets a credential."""
        entry = self.private_host(target)
        if entry and entry.confidential:
            return True
        return any(credential.origin == target.origin for credential in self.credentials)

    def _extended(self, settings: Mapping[str, Any], name: str) -> "Policy":
        try:
            # Validated alone first, so that an error's list index is the one in this layer.
            layer = Policy.model_validate(settings).model_dump(exclude_unset=True)
            return Policy.model_validate(merge(self.model_dump(), layer))
        except ValidationError as error:
            raise explain(error, name, Policy) from None


PolicySource = Policy | str | os.PathLike[str] | None
