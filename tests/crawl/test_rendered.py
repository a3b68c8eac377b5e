import json

from tests.crawl.sites import add, command

APP = """<!doctype html><title>App</title><div id=root></div><script>
const views = {
  '': '<p>The home view.</p><a href="#/tides">Tides</a> '
    + '<a href="plain">Plain</a> <a href="trap" hidden>Trap</a>',
  '#/tides': '<p>The tides view.</p>',
};
root.innerHTML = views[location.hash];
</script>"""


def test_a_rendered_crawl_follows_the_visible_links_and_routes_that_a_script_wrote(site, browser, capsys):
    site.add("/", APP)
    add(site, "/plain")
    add(site, "/trap")
    assert command(site, "--render", "needed") == 0
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    pages = sorted((line["content"].splitlines()[0], line["provenance"]["rendered"]) for line in lines)
    assert pages == [("# /plain", False), ("The home view.", True), ("The tides view.", True)]
    assert site.hits("/trap") == 0
