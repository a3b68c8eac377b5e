"""Bodies that are not what their headers say, or that say too little."""

from tests.odd_servers.case import USER_REPORT, VARIANT, Answer, Case, Refusal
from tests.odd_servers.wire import MARKER, PAGE, response

_FRENCH = (
    "Le bac dessert l'île dès le début de l'été. Les élèves et les aînés voyagent à moitié prix.\n"
    "La dernière traversée part de la jetée après le dîner.\n"
)
_JAPANESE = (
    "島へ渡る船は、春から十月の終わりまで三十分ごとに出ています。学生と高齢者の運賃は半額です。\n"
    "最終便は九時十五分に北の桟橋を出発します。\n"
)
_TYPESCRIPT = f'export const notice: string = "{MARKER}";\n'
_CSV = f"route,notice\nisland,{MARKER}\n"
_INTERSTITIAL = (
    b'<!doctype html><html><head><title></title><script>window.gokuProps = {"key": "k"};</script>'
    b'<script src="/challenge.js"></script></head><body><div id="challenge-container"></div></body></html>'
)
_WALL = Refusal("bot_challenge", "There is no page until a browser has passed the check.")


def _typed(media_type: str, body: bytes) -> bytes:
    return response(body=body, content_type=f"Content-Type: {media_type}")


def _xhtml(in_head: str = "<title>Ferries</title>", in_body: str = "") -> bytes:
    page = (
        '<?xml version="1.0" encoding="UTF-8"?><html xmlns="http://www.w3.org/1999/xhtml">'
        f"<head>{in_head}</head><body>{in_body}<p>{MARKER}</p></body></html>"
    )
    return _typed("application/xhtml+xml", page.encode())


def _unlabelled(name: str, text: str, encoding: str) -> Case:
    answer, marker = _typed("text/plain", text.encode(encoding)), text.splitlines()[-1]
    return Case(f"{name} text with no charset", USER_REPORT, answer, marker=marker, encoding=encoding)


def _aws_waf(action: str, status: str, interstitial: bytes = _INTERSTITIAL) -> Answer:
    """By AWS's developer guide, only a caller who accepts `text/html` is sent the interstitial."""
    return lambda request: response(
        f"x-amzn-waf-action: {action}",
        status=f"HTTP/1.1 {status}",
        body=interstitial if "text/html" in request.headers.get("accept", "") else b"",
    )


CASES = [
    Case("AWS WAF's challenge (202)", USER_REPORT, _aws_waf("challenge", "202 Accepted"), refused=_WALL),
    Case(
        "AWS WAF's challenge, with no body",
        VARIANT,
        _aws_waf("challenge", "202 Accepted", b""),
        refused=_WALL,
    ),
    Case(
        "AWS WAF's CAPTCHA (405)", USER_REPORT, _aws_waf("captcha", "405 Method Not Allowed"), refused=_WALL
    ),
    Case("XHTML with `<script/>`", USER_REPORT, _xhtml('<title>Ferries</title><script src="/site.js"/>')),
    Case("XHTML with `<title/>`", USER_REPORT, _xhtml("<title/>")),
    Case("XHTML with `<h1/>`", USER_REPORT, _xhtml(in_body="<h1/>"), misread=f"# {MARKER}"),
    Case("TypeScript as `video/mp2t`", USER_REPORT, _typed("video/mp2t", _TYPESCRIPT.encode())),
    Case("CSV as `application/vnd.ms-excel`", USER_REPORT, _typed("application/vnd.ms-excel", _CSV.encode())),
    _unlabelled("Latin-1", _FRENCH, "latin-1"),
    _unlabelled("Shift_JIS", _JAPANESE, "shift_jis"),
    Case("No `Content-Type`", VARIANT, response(content_type=None)),
    Case("A charset that does not exist", VARIANT, _typed("text/html; charset=utf8mb4", PAGE)),
]
