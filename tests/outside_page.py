"""A page with a menu and a footer around its article, for tests of queries that leave the main content."""

ARTICLE = "".join(
    f"<p>The harbour's tide number {number} rose slowly over the sand, and the boats turned on their ropes "
    "while the fishermen waited for enough water to leave.</p>"
    for number in range(12)
)
MENU = "".join(f"<li><a href=/{name}>{name.title()}</a>" for name in ("moorings", "ferries", "weather"))
FACT = "The office shuts at noon on Fridays."


def page_with(footer=f"<p>{FACT}", *, head="", menu=MENU, article=ARTICLE):
    return (
        f"<!doctype html><title>Tides</title>{head}<body><nav><ul>{menu}</ul></nav>"
        f"<main><article><h1>Tides</h1>{article}</article></main><footer>{footer}</footer>"
    )
