"""Bot walls: the pages that stand in for the real one until a visitor has passed a check.

No parser runs here, because the fetcher asks about error responses in its own process. The patterns
are matched against lower-case text, and have no unbounded repeat.
"""

import re
from collections.abc import Mapping
from functools import cache

from safefetch.errors import FetchError

_EXAMINED_BYTES = 65_536
_BARE_PAGE_BYTES = 20_000
_WALL_STATUSES = (403, 405, 429, 503)

# Sent by Cloudflare, Vercel and AWS WAF with a challenge, and with nothing else.
_HEADERS = ("cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action")
# In the markup of the wall itself. The scripts that the same vendors add to ordinary pages are left out.
_MARKERS = (
    "_cf_chl_opt",
    "cf-browser-verification",
    "/orchestrate/chl_page",
    "captcha-delivery.com",
    "px-captcha",
    "_incapsula_resource?cwudnsai",
    "_incapsula_resource?swudnsai",
    "window.gokuprops",
    "anubis_challenge",
    "/.well-known/sgcaptcha",
    "/.well-known/ddos-guard/js-challenge",
    "/errors/validatecaptcha",
    "sec-if-cpt-container",
    "sucuri_cloudproxy_js",
)
_SERVICE_HOSTS = (".challenges.cloudflare.com", ".hcaptcha.com", ".awswaf.com", ".arkoselabs.com")
_SERVICE_PATHS = ("/cdn-cgi/challenge-platform/", "/recaptcha/", "/.within.website/")
_TITLE = (
    r"(just a moment|one moment,? please|one more step|attention required!? \| cloudflare|ddos-guard"
    r"|pardon our interruption|access to this page has been denied|client challenge|captcha( challenge)?"
    r"|(human|bot|browser) (verification|check)|robot (check|or human|challenge screen)"
    r"|(vercel )?security (check|checkpoint|verification)|are you (a )?(robot|human)"
    r"|making sure you.re not a bot|checking your browser|verifying your (browser|connection)"
    r"|un (instant|momento)|um momento|nur einen moment|einen moment bitte|ci siamo quasi|even geduld"
    r"|один момент|しばらくお待ちください|请稍候|請稍候|잠시만 기다리십시오)[ .…!?]{0,4}"
)
_PHRASE = (
    r"(?<![\"“‘'«])\b(enable (javascript|js) and (cookies|disable any ad ?blocker)"
    r"|(verify|verifying|confirm|prove|make sure|making sure)( that)? you(.re| are) "
    r"(a human|human|not a (ro)?bot)|are you a robot"
    r"|(checking|verifying) (your browser|if the site connection is secure)"
    r"|review the security of your connection|performing security verification"
    r"|complete the (security check|captcha) to (access|continue)|ddos protection by"
    r"|(unusual|suspicious) (traffic|activity) from your(?! (account|card))|made us think you were a bot"
    r"|(security service|firewall) to protect (itself|against)|sorry, you have been blocked"
    r"|incapsula incident id|your request is being verified|browser will redirect to your requested"
    r"|dass sie (ein mensch|kein roboter) sind|que vous (êtes (un )?humain|n.êtes pas un robot)"
    r"|que (usted es|eres) (un ser )?humano|que você é humano|что вы (не робот|человек))"
    r"|人間であることを確認|[确確][认認]您是真人|正在验证您是否是真人"
)
_TITLE_ELEMENT = r"<title[^<>]{0,200}>([^<]{0,200})<"

_compiled = cache(re.compile)  # on first use: most processes never meet a wall


def refuse_challenge(status: int, body: bytes, headers: Mapping[str, str]) -> None:
    if is_challenge(body if status in _WALL_STATUSES else b"", headers):
        error = challenge_error()
        error.http_status = status
        raise error


def is_challenge_service(host: str, path: str) -> bool:
    """Whether a URL is part of a check that a browser might pass by itself. Ordinary pages use them too."""
    return f".{host}".endswith(_SERVICE_HOSTS) or path.startswith(_SERVICE_PATHS)


def is_challenge(body: bytes, headers: Mapping[str, str]) -> bool:
    """Whether a response is a bot wall, by its headers or by the start of an error page's body."""
    if any(headers.get(name, "").strip().lower() in ("challenge", "captcha") for name in _HEADERS):
        return True
    if not body:
        return False
    markup = body[:_EXAMINED_BYTES].decode(errors="replace").lower()
    title = _compiled(_TITLE_ELEMENT).search(markup)
    if has_wall_marker(markup) or (title and is_wall_title(title[1])):
        return True
    # An error page in a site's full template may have the wording on some form in its footer.
    return len(body) <= _BARE_PAGE_BYTES and bool(wall_phrases(markup))


def has_wall_marker(markup: str) -> bool:
    markup = markup.lower()
    return any(marker in markup for marker in _MARKERS)


def is_wall_title(title: str) -> bool:
    return _compiled(_TITLE).fullmatch(" ".join(title.lower().split())) is not None


def wall_phrases(text: str) -> set[str]:
    """What walls say to a visitor. A phrase in quotation marks is being talked about, and doesn't count."""
    return {phrase[0] for phrase in _compiled(_PHRASE).finditer(" ".join(text.lower().split()))}


def challenge_error() -> FetchError:
    return FetchError(
        "bot_challenge",
        "The site answered with a check for human visitors instead of the page.",
        "Such checks are not bypassed. Use the site's API or feed, or another source.",
    )
