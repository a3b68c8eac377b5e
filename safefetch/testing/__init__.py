"""A local HTTPS site for tests, with a policy that admits it. The guard blocks localhost otherwise."""

from safefetch.testing.server import Request
from safefetch.testing.site import LocalSite

__all__ = ["LocalSite", "Request"]
