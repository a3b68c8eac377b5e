"""The operator's settings for the service. This imports no web library, so that `--help` needs none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from safefetch.service.tokens import Tokens


@dataclass(frozen=True, kw_only=True)
class Settings:
    tokens: Tokens = field(default_factory=Tokens)
    allowed_hosts: Sequence[str] = ()
    allowed_origins: Sequence[str] = ()
    requests_per_minute: int = 1200
    max_request_bytes: int = 65_536
    max_concurrent: int = 128
    max_queued: int = 256
    max_connections: int = 1024
    max_unread_bytes: int = 128_000_000
    private: bool = False
