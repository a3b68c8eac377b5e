"""From bytes to text, by the Encoding Standard."""

import re

import webencodings

_CHARSET = re.compile(r"""; *charset *= *["']?([^\s;,"']+)""", re.IGNORECASE)


def charset_of(content_type: str) -> str | None:
    """The header's charset under its Encoding Standard name, or None if it is missing or bogus."""
    label = _CHARSET.search(content_type)
    encoding = label and webencodings.lookup(label[1])
    return encoding.name if encoding else None


def decode(body: bytes, content_type: str) -> str:
    """A byte order mark outranks the header's charset, and UTF-8 is the default."""
    text: str = webencodings.decode(body, charset_of(content_type) or "utf-8")[0]
    return text
