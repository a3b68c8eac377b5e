"""The gate with the real browser. test_fragments.py has the finer cases."""

import os
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from safefetch import Conversation, Fetcher

pytestmark = pytest.mark.usefixtures("browser")

NEEDED = {"when": "needed"}
ROUTER = """
const route = location.hash.slice(1) || "/";
fetch("/seen?route=" + encodeURIComponent(route)).then(() => {
  root.innerHTML = `<h1>Harbour</h1><p>This is the route ${route} of the harbour's handbook.</p>
    <p>Read about <a href="#/tides">the tides</a> and <a href="#/boats">the boats</a> before you sail.</p>`;
});
"""


def shell(script):
    return f"""<!doctype html><title>App</title>
    <noscript>You need to enable JavaScript to run this app.</noscript>
    <div id=root></div><script>{script}</script>"""


def fetch(chat, url):
    return chat.call("fetch", {"url": url})


def routes_seen(site):
    paths = (request.path for request in site.requests if request.path.startswith("/seen"))
    return [path.partition("=")[2].replace("%2F", "/") for path in paths]


@pytest.fixture
def app(site):
    site.add("/seen", "ok", content_type="text/plain")
    return site.add("/", shell(ROUTER))


def test_scripts_see_only_a_fragment_that_was_given_shown_or_approved(site, app, start):
    chat = start(private=True, rendering=NEEDED, conversation={"link_budget_bits": 3, "max_fetches": 4})
    chat.mark_untrusted()
    chat.add_user_message(f"Read {app}#/home")
    assert fetch(chat, f"{app}#/secret").rule == "unlisted_url"
    home, tides, boats = (fetch(chat, f"{app}#/{route}") for route in ("home", "tides", "boats"))
    assert [home.rule, tides.rule, boats.rule] == ["given", "shown_link", "link_budget"]
    assert home.evidence.provenance.rendered and "route /home" in home.text and "route /tides" in tides.text
    assert "fragment_not_found" not in tides.text
    assert "route /boats" in chat.approve(boats.approval.id).text
    assert fetch(chat, f"{app}#/home").rule == "snapshot"
    assert routes_seen(site) == ["/home", "/tides", "/boats"]


def test_a_redirect_carries_no_made_up_fragment_to_scripts(site, app, start):
    chat, short = start(private=True, rendering=NEEDED), site.redirect("/short", "/")
    chat.mark_untrusted()
    chat.add_user_message(f"Read {short} and {app}")
    assert fetch(chat, f"{short}#/secret").approval
    assert site.hits("/") == 1 and not routes_seen(site)


def test_a_static_page_needs_no_approval_for_its_sections(site, start):
    chat = start(private=True, rendering=NEEDED)
    url = site.add("/guide", "<h1>Guide</h1><p>Boats leave at dawn.<h2 id=tides>Tides</h2><p>The moon pulls.")
    chat.mark_untrusted()
    chat.add_user_message(url)
    section, whole = fetch(chat, f"{url}#tides"), fetch(chat, url)
    assert "dawn" not in section.text and "dawn" in whole.text
    assert site.hits("/guide") == 1


def test_a_script_cannot_carry_the_models_path_out_of_the_prefixes(site, other_site, start):
    inside, beside, given = (
        site.add("/docs/data", "ok"),
        site.add("/data", "ok"),
        other_site.add("/", "<p>Hi"),
    )
    script = f"""
    const headers = {{"Accept-Language": location.pathname.slice(6)}};
    Promise.allSettled({[inside, beside, given]}.map(url => fetch(url, {{headers}}))).then(() => {{
      if (location.hash) location = "{given}#" + location.pathname;
      else root.innerHTML = "<p>Boats leave the harbour at dawn, and are back before the evening tide.";
    }});"""
    url = site.add("/docs/secret", shell(script))
    rules = {"open_prefixes": [site.url("/docs/")]}
    chat = start(other_site, private=True, rendering=NEEDED, conversation=rules)
    chat.mark_untrusted()
    chat.add_user_message(f"{beside} {given}")
    result = fetch(chat, url)
    assert result.rule == "open_prefix" and "Boats leave" in result.text
    assert fetch(chat, f"{url}#go").rule == "redirect_leaves_prefix"
    assert site.hits("/docs/data") == 2 and site.hits("/data") == other_site.connections == 0

    # The same script does reach them once the path is the user's own.
    control = start(other_site, private=True, rendering=NEEDED, conversation=rules)
    control.mark_untrusted()
    control.add_user_message(url)
    assert fetch(control, url).rule == "given"
    assert site.hits("/data") == other_site.hits("/") == 1


def test_a_shared_fetcher_does_not_render_what_only_the_conversation_knows_to_be_sensitive(site, app):
    host = {"host": site.host, "networks": ["127.0.0.1/32"], "ports": [site.port], "confidential": True}
    with Fetcher(site.policy(rendering=NEEDED)) as fetcher:
        chat = Conversation(
            private=False, policy=site.policy(network={"private_hosts": [host]}), fetcher=fetcher
        )
        chat.add_user_message(app)
        assert "was not rendered" in fetch(chat, app).text
    assert not routes_seen(site)


@pytest.mark.anyio
async def test_mcp_renders_the_route_that_the_user_approved(site, app):
    questions = []

    async def approve_the_first(context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"allow": len(questions) == 1})

    flags = ["--policy", str(site.policy_file()), "--render", "needed", "--private"]
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "safefetch", "mcp", *flags], env=dict(os.environ)
    )
    async with Client(server, elicitation_callback=approve_the_first) as client:
        (tool,) = (await client.list_tools()).tools
        tides = await client.call_tool("fetch", {"url": f"{app}#/tides"})
        secret = await client.call_tool("fetch", {"url": f"{app}#/secret"})
    assert "JavaScript" in tool.description and "raw" in tool.input_schema["properties"]
    assert "route /tides" in tides.content[0].text and secret.is_error
    assert f"{app}#/tides" in questions[0] and f"{app}#/secret" in questions[1]
    assert routes_seen(site) == ["/tides"]


def test_a_selector_reads_the_rendered_page_and_links_to_other_routes_stay(site, start):
    html = "<h1 id=a>Harbour</h1><p>Read <a href=#/tides>the tides</a> from <a href=#a>the start</a>."
    chat, url = start(rendering={"when": "always"}), site.add("/", shell(f"root.innerHTML = '{html}'"))
    assert "Harbour" in fetch(chat, url).text
    selected = chat.call("fetch", {"url": url, "selector": "p"}).evidence
    assert selected.content.strip() == f"Read [the tides]({url}#/tides) from the start."
    assert selected.provenance.rendered and site.hits("/") == 1
