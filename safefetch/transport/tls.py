"""What we accept of a server's TLS, and how each refusal is explained.

OpenSSL's own message is never passed on. It can quote the host name, which after a redirect is text that a
server chose, and the model reads our errors.
"""

import ssl
from functools import lru_cache
from pathlib import Path

import certifi

from safefetch.errors import FetchError

# For TLS 1.2: forward secrecy, and no SHA-1. Some builds of Python would otherwise take the system's list.
_CIPHERS = "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:DHE+AES:!aNULL:!aDSS:!SHA1:!AESCCM"
_SITE_MUST_FIX = "Only the site can correct that. Try another source."
_PRIVATE_AUTHORITY = "Verification cannot be turned off. For a private authority, set `network.ca_file`."
_NO_ISSUER = (
    "The server may have left out its intermediate certificate, which browsers often supply by themselves. "
    "Add that, or a private authority's certificate, to `network.ca_file`."
)
_WRONG_HOST = 62
# By OpenSSL's X509_V_ERR_* number.
_CERTIFICATE_FAULTS = {
    9: ("is not valid yet", "Check this machine's clock, or try another source."),
    10: ("has expired", "Check this machine's clock, or try another source."),
    **dict.fromkeys((2, 20, 21), ("is not from a trusted authority", _NO_ISSUER)),
    _WRONG_HOST: (
        "is for another host",
        "The host must be among its subjectAltNames: a Common Name is not enough. Check how it is spelt.",
    ),
    **dict.fromkeys((66, 67, 68), ("has a weak key or signature", _SITE_MUST_FIX)),
}
_UNDERSCORE = (
    "The host's name has an underscore, and a wildcard certificate does not cover such a name. "
    "Use another name for the site."
)
_OLD_VERSION = "The host must offer TLS 1.2 or later."
_WEAK_CIPHERS = "It may offer only weak ciphers, or want a client certificate."
# By a part of the name of OpenSSL's reason.
_HANDSHAKE_FAULTS = {
    "HANDSHAKE_FAILURE": f"The host accepted none of our ciphers. {_WEAK_CIPHERS}",
    "INSUFFICIENT_SECURITY": f"The host accepted none of our ciphers. {_WEAK_CIPHERS}",
    "DH_KEY_TOO_SMALL": "The host offers only weak ciphers: its Diffie-Hellman key is too small.",
    "LEGACY_RENEGOTIATION": "The host lacks secure renegotiation (RFC 5746).",
    "UNRECOGNIZED_NAME": "The host does not serve this name over HTTPS.",
    "PROTOCOL": _OLD_VERSION,
    "WRONG_VERSION_NUMBER": "The host does not speak TLS on this port. It may serve plain HTTP.",
    "RECORD_LAYER_FAILURE": "The host does not speak TLS on this port. It may serve plain HTTP.",
}


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """A cached context, since building one takes tens of milliseconds.

    The CA file's content is part of the cache key, so that a change to the file takes effect.
    """
    return _context_trusting(ca_file, ca_file and ca_file.read_bytes())


@lru_cache(maxsize=8)
def _context_trusting(ca_file: Path | None, _content: bytes | None) -> ssl.SSLContext:
    # create_default_context() would let environment variables add trusted roots and log session keys.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(_CIPHERS)
    context.hostname_checks_common_name = False  # RFC 9110, 4.3.4
    # A certificate in `ca_file` is trusted whether or not it is a root, as in curl.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_alpn_protocols(["http/1.1"])
    context.load_verify_locations(certifi.where())
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def tls_error(error: ssl.SSLError, host: str) -> FetchError:
    if isinstance(error, ssl.SSLCertVerificationError):
        untrusted = ("is not from a trusted authority", _PRIVATE_AUTHORITY)
        fault, hint = _CERTIFICATE_FAULTS.get(error.verify_code, untrusted)
        if error.verify_code == _WRONG_HOST and "_" in host.partition(".")[0]:
            hint = _UNDERSCORE
        return FetchError("tls_error", f"The server's certificate {fault}.", hint)
    reason = getattr(error, "reason", None) or ""
    hints = (hint for part, hint in _HANDSHAKE_FAULTS.items() if part in reason)
    return FetchError(
        "tls_error", "The TLS handshake failed.", next(hints, f"{_OLD_VERSION} {_WEAK_CIPHERS}")
    )


def hung_up_in_handshake() -> FetchError:
    """Some servers, such as Windows's, hang up instead of saying that no cipher is shared."""
    hint = "Try again later. If it persists, the host may offer only old TLS versions or weak ciphers."
    return FetchError("connection_failed", "The server hung up during the TLS handshake.", hint)
