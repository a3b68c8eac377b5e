"""From bytes to text, by the Encoding Standard."""

import codecs
import re

import webencodings

from safefetch.text.document import Notice

_CHARSET = re.compile(r"""; *charset *= *["']?([^\s;,"']+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["'](?!utf-16)([\w.:-]+)""", re.I)
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_META_PRESCAN_BYTES = 1024


def charset_of(content_type: str) -> str | None:
    """The header's charset under its Encoding Standard name, or None if it is missing or bogus."""
    label = _CHARSET.search(content_type)
    encoding = label and webencodings.lookup(label[1])
    return encoding.name if encoding else None


def needs_detection(body: bytes, content_type: str) -> bool:
    """The detector is native code, so a body that needs it is read in a worker."""
    is_json = "json" in content_type.lower()  # JSON is UTF-8, and has no charset (RFC 8259, 8.1).
    return not (charset_of(content_type) or is_json or body.startswith(_BYTE_ORDER_MARKS) or body.isascii())


def decode_start(start: bytes, content_type: str) -> str:
    """Enough to recognise a format by. A byte order mark outranks the header, and UTF-8 is the default."""
    text: str = webencodings.decode(start, charset_of(content_type) or "utf-8")[0]
    return text


def decode(body: bytes, content_type: str) -> tuple[str, tuple[Notice, ...]]:
    """The text, and a warning if it may be garbled. With no charset, it gets the detector that HTML gets."""
    guess = _detected(body) if needs_detection(body, content_type) else None
    text, encoding = webencodings.decode(body, guess or charset_of(content_type) or "utf-8")
    if guess and encoding.name != "utf-8":
        message = f"No charset was given and the text is not UTF-8. It was read as {encoding.name}."
        return text, (Notice("charset_guessed", message),)
    if "\ufffd" in text and "\ufffd".encode() not in body:
        message = (
            f"Some bytes are not valid {encoding.name}, and are shown as U+FFFD. The charset may be wrong."
        )
        return text, (Notice("charset_mismatch", message),)
    return text, ()


def decode_xml(body: bytes, content_type: str) -> str:
    """The byte order mark comes first, then the header, then the XML declaration (RFC 7303, 3.2)."""
    declared = _XML_ENCODING.match(body)
    if declared and not charset_of(content_type):
        content_type = f"; charset={declared[1].decode()}"
    return decode(body, content_type)[0]


def _detected(body: bytes) -> str | None:
    from turbohtml.detect import Detection, detect

    # The padding keeps a `<meta charset>` that the text merely quotes from being taken for its own.
    return detect(b" " * _META_PRESCAN_BYTES + body, Detection.chardet()).encoding
