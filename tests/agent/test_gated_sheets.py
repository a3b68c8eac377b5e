"""A page's stylesheets pass the gate as its redirects do, but a refusal never stops the fetch."""

LINKS = "<link rel=stylesheet href=/docs/a.css><link rel=stylesheet href=/b.css>"


def test_under_an_open_prefix_only_sheets_under_it_are_requested(site, start):
    chat = start(private=True, conversation={"open_prefixes": [site.url("/docs/")]})
    assert chat.call("fetch", {"url": site.add("/", "<p>Some text.")}).ok
    for path, name in (("/docs/a.css", "a"), ("/b.css", "b")):
        site.add(path, f".{name} {{ display: none }}", content_type="text/css")
    url = site.add("/docs/page", f"{LINKS}<p>Boats leave at dawn.<p class=a>Tides<p class=b>Ferries")
    result = chat.call("fetch", {"url": url})
    assert result.rule == "open_prefix" and "styles_incomplete" in result.text
    assert "Tides" not in result.text and site.hits("/b.css") == 0
