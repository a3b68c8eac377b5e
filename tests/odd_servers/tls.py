"""Odd certificates and ciphers in front of an ordinary page."""

from trustme import KeyType

from tests.odd_servers.case import USER_REPORT, VARIANT, Case, Refusal
from tests.odd_servers.certificates import Tls
from tests.odd_servers.wire import response

_PAGE = response()

CASES = [
    Case("TLS 1.2 only", VARIANT, _PAGE, tls=Tls(tls12_ciphers="ECDHE+AESGCM")),
    Case(
        "Only RSA key exchange",
        "urllib3#3031",
        _PAGE,
        tls=Tls(tls12_ciphers="AES256-GCM-SHA384", key_type=KeyType.RSA),
        refused=Refusal("tls_error", "Ciphers with no forward secrecy are not offered."),
    ),
    Case(
        "Only CBC ciphers with SHA-1",
        USER_REPORT,
        _PAGE,
        tls=Tls(tls12_ciphers="ECDHE-ECDSA-AES128-SHA"),
        refused=Refusal("tls_error", "Ciphers that authenticate with SHA-1 are not offered."),
    ),
    Case("Optional client certificate", VARIANT, _PAGE, tls=Tls(asks_for_certificate=True)),
    Case("Chain out of order", VARIANT, _PAGE, tls=Tls(chain=("root", "intermediate", "issuer"))),
    Case(
        "Expired cross-signed root in the chain",
        "curl#5496",
        _PAGE,
        tls=Tls(chain=("issuer", "intermediate", "expired cross-signature")),
    ),
    Case("CA file holds only the issuing intermediate", USER_REPORT, _PAGE, tls=Tls(trusted="issuer")),
    Case(
        "Missing intermediate",
        USER_REPORT,
        _PAGE,
        tls=Tls(chain=()),
        refused=Refusal("tls_error", "Nothing links the certificate to a trusted root."),
    ),
    Case(
        "Host named only in the Common Name",
        "urllib3#2113",
        _PAGE,
        tls=Tls(common_name_only="www.site.test"),
        refused=Refusal("tls_error", "RFC 9110, 4.3.4 forbids a client to match on the Common Name."),
    ),
    Case("Host with a trailing dot", "urllib3#1254", _PAGE, host="www.site.test."),
    Case(
        "`_` in a name under a wildcard",
        USER_REPORT,
        _PAGE,
        host="north_pier.site.test",
        refused=Refusal(
            "tls_error", "OpenSSL checks the name, and its wildcards do not match an underscore."
        ),
    ),
]
