"""A root, its intermediates, and the TLS settings of a server that they vouch for."""

import ssl
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Literal

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

Authority = Literal["root", "intermediate", "issuer", "expired cross-signature"]


@dataclass(frozen=True)
class Tls:
    common_name_only: str | None = None
    """If set, the certificate has this Common Name in place of the alternative name `*.site.test`."""
    chain: tuple[Authority, ...] = ("issuer", "intermediate")
    """What the server sends after its own certificate."""
    trusted: Authority = "root"
    """What the client's CA file holds."""
    tls12_ciphers: str | None = None
    """If set, the server has only these ciphers, and no TLS 1.3."""
    key_type: trustme.KeyType = trustme.KeyType.ECDSA
    asks_for_certificate: bool = False


@cache
def server_context(tls: Tls) -> ssl.SSLContext:
    issuer = _authorities()["issuer"]
    leaf = issuer.issue_cert("*.site.test", common_name=tls.common_name_only, key_type=tls.key_type)
    own = leaf.cert_chain_pems[0].bytes()
    if tls.common_name_only:
        own = _reissue(own, issuer)
    chain = b"".join(map(_certificate, tls.chain))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with trustme.Blob(leaf.private_key_pem.bytes() + own + chain).tempfile() as path:
        context.load_cert_chain(path)
    if tls.tls12_ciphers:
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(tls.tls12_ciphers)
    if tls.asks_for_certificate:
        context.verify_mode = ssl.CERT_OPTIONAL
    return context


@cache
def ca_file(trusted: Authority) -> Path:
    """Cases share the file, because safefetch takes tens of milliseconds to load a new one."""
    path = Path(_folder().name, f"{trusted}.pem")
    path.write_bytes(_certificate(trusted))
    return path


@cache
def _folder() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="odd-servers-")


@cache
def _authorities() -> dict[Authority, trustme.CA]:
    root = trustme.CA()
    intermediate = root.create_child_ca()
    return {"root": root, "intermediate": intermediate, "issuer": intermediate.create_child_ca()}


def _certificate(authority: Authority) -> bytes:
    if authority == "expired cross-signature":
        return _expired_cross_signature()
    return _authorities()[authority].cert_pem.bytes()


def _expired_cross_signature() -> bytes:
    """The root's name and key, as an older authority once signed them."""
    return _reissue(_certificate("root"), trustme.CA(), expiry=datetime(2020, 1, 1, tzinfo=UTC))


def _reissue(pem: bytes, signer: trustme.CA, expiry: datetime | None = None) -> bytes:
    """A copy with no alternative names. trustme always adds that extension, even if it is empty."""
    original = x509.load_pem_x509_certificate(pem)
    builder = x509.CertificateBuilder(
        issuer_name=x509.load_pem_x509_certificate(signer.cert_pem.bytes()).subject,
        subject_name=original.subject,
        public_key=original.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=original.not_valid_before_utc,
        not_valid_after=expiry or original.not_valid_after_utc,
        extensions=[each for each in original.extensions if each.oid != x509.SubjectAlternativeName.oid],
    )
    key = serialization.load_pem_private_key(signer.private_key_pem.bytes(), None)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
