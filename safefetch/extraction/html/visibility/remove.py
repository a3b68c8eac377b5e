"""Take concealed text out of a parsed page."""

import re

from turbohtml import Comment, Document

from safefetch.document import Notice

COLLAPSED = "data-safefetch-collapsed"
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def remove_hidden(tree: Document, *, strict: bool) -> list[Notice]:
    """Leave in `<body>` only what a reader sees or can click open."""
    body = tree.select_one("body")
    if body is None:
        return []
    for comment in [node for node in body.descendants if isinstance(node, Comment)]:
        comment.extract()
    body.remove("script, style, template, noscript, datalist, iframe, title, desc, dialog:not([open])")
    hidden = body.select("[hidden]" if strict else "[hidden]:not([id^='S:'])")
    hidden += [
        element for element in body.select("[style]") if _HIDING_STYLE.search(element.attr("style") or "")
    ]
    count = sum(bool(element.extract().text.strip()) for element in hidden)
    for element in body.select(f"[{COLLAPSED}]"):
        del element.attrs[COLLAPSED]
    for element in body.select("details:not([open])"):
        element.attrs[COLLAPSED] = ""
    return [Notice("hidden_text_removed", f"Removed {count} hidden passages.")] if count else []
