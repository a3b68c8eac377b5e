import json

import pytest

from safefetch.cli import main

HIDES = ".gone { display: none }"


@pytest.fixture
def warnings_of(tmp_path, capsys):
    """A site saved under `site/`, with a sheet outside it."""
    files = {
        "outside.css": HIDES,
        "site/index.html": "",
        "site/static/theme.css": '@import "parts.css?v=2";',
        "site/static/parts.css": HIDES,
        "site/docs/page files/a.css": HIDES,
        "site/docs/notes.txt": HIDES,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def run(href, *words, head=""):
        page = tmp_path / "site/docs/page.html"
        page.write_text(f'{head}<link rel=stylesheet href="{href}"><p>Boats<p class=gone>Tides')
        assert main(["extract", str(page), "--format", "json", "--mode", "full", *words]) == 0
        return [warning["code"] for warning in json.loads(capsys.readouterr().out)["warnings"]]

    return run


@pytest.mark.parametrize("href", ["./page%20files/a.css", "../static/theme.css?v=1", "/static/theme.css"])
@pytest.mark.parametrize(
    "url", [None, "https://a.test/docs/page", "https://É.test:443/docs/", "file:///docs/page", "https://[x/"]
)
def test_the_saved_sites_sheets_are_read(warnings_of, href, url):
    assert warnings_of(href, *(("--url", url) if url else ())) == ["hidden_text_removed"]


@pytest.mark.parametrize(
    "href",
    ["../../outside.css", "..%2f..%2foutside.css", "notes.txt", "//b.test/static/theme.css", "%00.css"],
)
def test_no_other_file_is_read(warnings_of, href):
    assert warnings_of(href) == ["styles_incomplete"]


def test_a_symbolic_link_does_not_lead_out(warnings_of, tmp_path):
    (tmp_path / "site/docs/link.css").symlink_to(tmp_path / "outside.css")
    assert warnings_of("link.css") == ["styles_incomplete"]


def test_a_saved_refresh_stub_is_read_as_it_is(warnings_of):
    head = '<meta http-equiv=refresh content="0; url=https://a.test/next">'
    assert warnings_of("../static/theme.css", head=head) == ["hidden_text_removed"]
