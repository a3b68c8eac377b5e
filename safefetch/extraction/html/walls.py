"""Pages that answer 200 and hold no content: JavaScript shells and bot walls."""

from dataclasses import dataclass

import turbohtml

from safefetch.errors import FetchError


@dataclass(frozen=True)
class Signs:
    scripted: bool


def read_signs(tree: turbohtml.Document) -> Signs:
    return Signs(tree.select_one("script") is not None)


def refuse_wall(signs: Signs, tree: turbohtml.Document) -> None:
    body = tree.select_one("body")
    if signs.scripted and body is not None and not body.text.strip():
        raise FetchError("needs_javascript", "The page is empty until its scripts have run.")
