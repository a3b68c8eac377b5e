"""The notices that a page shows while its content has not come, or cannot come."""

import re

_LONGEST = 300
_LOADING = re.compile(
    r"\W*(loading( [\w-]+){0,2}|please wait|loading\W+please wait|redirecting|wird geladen|lädt"
    r"|chargement( en cours)?|cargando|carregando|caricamento|загрузка|読み込み中|加载中|로딩 ?중)\W*",
    re.IGNORECASE,
)
_JAVASCRIPT = re.compile(r"java ?script|(?<![\w.])js\b", re.IGNORECASE)
_SWITCH_IT_ON = re.compile(
    r"enabl|disabl|requir|needs? java|is needed|turn(ed)? o[nf]|without|not (available|support)"
    r"|a[ckt]tiv|abilit|benötig|nécessit|requier|inschakel|włącz|включ|有効|启用|啟用|开启|활성",
    re.IGNORECASE,
)
_BROWSER = re.compile(
    r"browser|internet explorer|navigateur|navegador|przeglądar|браузер|ブラウザ|浏览器|瀏覽器|브라우저",
    re.IGNORECASE,
)
_REPLACE_IT = re.compile(
    r"\bold(er)?\b|out.?dated|out.of.date|obsol|up(date|grade)|unsupported"
    r"|(not|n.t|longer) (be |fully )?support"
    r"|incompatible|not compatible|modern|veraltet|aktualis|nicht (mehr )?unterstütz|à jour|pris en charge"
    r"|a[ck]tuali[zc]|aggiorn|verouderd|устарел|обнов|古い|サポート|过[旧时低]|升级|不支持|지원",
    re.IGNORECASE,
)


def says_loading(text: str) -> bool:
    return len(text) <= _LONGEST and _LOADING.fullmatch(text) is not None


def asks_for_javascript(text: str) -> bool:
    return bool(_JAVASCRIPT.search(text) and _SWITCH_IT_ON.search(text))


def asks_for_another_browser(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_BROWSER.search(text) and _REPLACE_IT.search(text))


def is_stand_in(text: str) -> bool:
    return says_loading(text) or (len(text) <= _LONGEST and asks_for_javascript(text))
