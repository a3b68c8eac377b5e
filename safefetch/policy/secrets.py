"""Recognising well-known secrets, and keeping them out of URLs that we show or log."""

import re
from urllib.parse import unquote

_KEY_FORMATS = (
    # A long unbroken or mixed-case run tells a key from a slug such as sk-admin-guide-for-new-users.
    r"sk-(?:proj|ant|svcacct|admin|or)-(?=[\w-]{0,40}(?:[A-Z]|[a-z0-9]{20}))[\w-]{20,}",
    r"sk-[A-Za-z0-9]{32,}",  # OpenAI and its imitators
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    r"glpat-[\w-]{20,}",  # GitLab
    r"xox[abeprs]-\d[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{20,}",  # Slack
    r"AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{28}",  # Google
    # AWS key ids, except in a presigned URL, which always has one. The id alone gives no access.
    r"(?<![Cc]redential=)(?<!AccessKeyId=)(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    r"hf_[A-Za-z0-9]{34,}|gsk_[A-Za-z0-9]{48,}|xai-[A-Za-z0-9]{60,}",  # Hugging Face, Groq, xAI
    r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}",
    r"SG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
    r"dop_v1_[a-f0-9]{64}|shp(?:at|ss|ca)_[a-f0-9]{32}",  # DigitalOcean, Shopify
    r"BEGIN[ +](?:[A-Z]+[ +])?PRIVATE[ +]KEY-----.*",
)
_KEY = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_KEY_FORMATS)})", re.ASCII | re.DOTALL)
# Finds `user:password@` even in a URL that does not parse, since errors show those too. It may follow a
# stray quote, or have an unescaped / in the password.
_USERINFO = re.compile(
    r"^([^/?#@:]*:[/\\]++|\W*//|)(?:[^/?#:\[]*:(?!\d*(?:[/\\?#]|$)).*|[^/?#]*)@", re.DOTALL
)
_SENSITIVE_VALUE = re.compile(
    r"([?&#;][^=&#?;]{0,40}(?:key|token|secret|sig|pass|pwd|auth|credential|session|jwt|code)[^=&#?;]{0,40}=)[^&#]*",
    re.IGNORECASE,
)
_SHOWN_LENGTH = 300
MASK = "***"


def holds_key(url: str) -> bool:
    return _KEY.search(unquote(url)) is not None


def mask_url(url: str) -> str:
    """The URL as an error shows it: bounded, printable, and without passwords, keys or signatures."""
    url = re.sub(r"[\t\r\n]", "", url[:4096])
    url = _SENSITIVE_VALUE.sub(rf"\1{MASK}", _USERINFO.sub(rf"\1{MASK}@", url))
    if holds_key(url):
        url = _KEY.sub(MASK, unquote(url))
    url = re.sub(r"[^ -~]|[<>]", _percent_encode, url)
    return url if len(url) <= _SHOWN_LENGTH else url[:_SHOWN_LENGTH] + "..."


def loggable_url(url: str) -> str:
    """The URL as a log shows it. Even the query's names are masked, since a bare `?value` looks like one."""
    location, query, _ = url.partition("#")[0].partition("?")
    return mask_url(location) + (f"?{MASK}" if query else "")


def _percent_encode(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode(errors="replace"))
