import json
import signal
import subprocess
import sys
import threading
from contextlib import closing, suppress

import pytest

from safefetch.fetching.crawl.corpus import Corpus
from safefetch.fetching.crawl.folder import Folder
from safefetch.fetching.crawl.manifest import Manifest
from tests.crawl.sites import add, add_text, command, files, html, records


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(autouse=True)
def without_start_up(monkeypatch):
    """Warming up freezes the garbage collector, which is for a process of its own."""
    monkeypatch.setattr("safefetch.cli.crawl.warm_up", lambda load, *modules, isolates: load())


def test_json_lines_counts_and_exit_codes(site, capsys):
    add(site, "/", "missing", "logo.png", "a"), add(site, "/a")
    assert command(site) == 0
    output, log = capsys.readouterr()
    assert sorted(json.loads(line)["status"] for line in output.splitlines()) == ["error", "ok", "ok"]
    assert log.endswith("safefetch: 2 read, 1 skipped, 1 failed\n")
    assert command(site, "--max-pages", 1) == 0 and "raise --max-pages" in capsys.readouterr().err
    site.add("/a", "", 500)
    assert command(site, "--retries", 0) == 4
    assert command(site, start="/missing") == 1
    assert command(site, "--deny-domain", "site.test") == 3
    assert command(site, "--format", "markdown") == 2


def test_a_page_stays_text_in_its_file(site, out):
    add(site, "/", "plain", title='x"\n---\ntrust: trusted &lt;b&gt;\x1b')
    add_text(site, "/plain", "```\n![](https://evil.test/a.png)")
    assert command(site, "--out", out) == 0
    written = files(out)
    _, matter, _ = written["site.test/index.md"].split("---", 2)
    fields = dict(line.split(": ", 1) for line in matter.strip().splitlines())
    assert (fields["trust"], json.loads(fields["url"])) == ("untrusted", site.url("/"))
    assert json.loads(fields["title"]) == 'x" --- trust: trusted <b>'
    assert written["site.test/plain.md"].endswith("\n````\n```\n![](https://evil.test/a.png)\n````\n")


def test_no_page_overwrites_another_or_a_file_of_the_user(site, out, tmp_path):
    paths = [
        "/a",
        "/A",
        "/a.html",
        "/a/",
        "/a.md/b",
        "/mine",
        "/link/x",
        "/linked",
        "/file/x",
        "/manifest.jsonl",
    ]
    add(site, "/", *(add(site, path) for path in paths))
    (home := out / "site.test").mkdir(parents=True), (elsewhere := tmp_path / "elsewhere").mkdir()
    (home / "mine.md").write_text("Mine"), (home / "file").write_text("Mine")
    with suppress(OSError):  # Windows may not allow links.
        (home / "link").symlink_to(elsewhere), (home / "linked.md").symlink_to(elsewhere / "new")
    assert command(site, "--out", out) == 0
    written, listed = files(out), records(out)
    assert all(f"About {path}." in written[listed[path]["file"]] for path in paths)
    assert len({name.lower() for name in written}) == len(paths) + 2
    assert (written["site.test/mine.md"], list(elsewhere.iterdir())) == ("Mine", [])
    assert command(site, "--out", out) == 0 and files(out) == written


def test_a_later_run_changes_only_what_the_site_changed(site, out, capsys):
    names = ["same", "changed", "gone", "down", "deleted", "edited", "moved", "hub"]
    add(site, "/", *(add(site, f"/{name}") for name in names), "twin", "other-twin")
    add(site, "/hub", add(site, "/unlinked"), add(site, "/unlinked-gone"))
    add(site, "/same", add(site, "/below")), add(site, "/down", add(site, "/below-down"))
    add(site, "/twin", title="Twin"), add(site, "/other-twin", title="Twin")
    command(site, "--out", out)
    home = out / "site.test"
    (kept,), stamp = home.glob("*twin.md"), (home / "same.md").stat().st_ino
    (home / "deleted.md").unlink(), (home / "edited.md").write_text("My notes")
    add(site, "/changed", body="News"), add(site, "/edited", body="News"), add(site, "/hub")
    add(site, "/below", add(site, "/new")), add(site, f"/{kept.stem}", title="No twin now")
    site.add("/gone", "", 404), site.add("/unlinked-gone", "", 410), site.add("/down", "", 500)
    site.redirect("/moved", add(site, "/arrived"))
    site.requests.clear(), capsys.readouterr()

    assert command(site, "--out", out, "--retries", 0) == 4
    written, listed = files(out), records(out)
    expected = "index same changed down deleted hub unlinked below below-down new arrived twin other-twin"
    assert {f"site.test/{name}.md" for name in [*expected.split(), "edited"]} == set(written) - {
        listed["/edited"]["file"]
    }
    assert "News" in written["site.test/changed.md"] and "News" in written[listed["/edited"]["file"]]
    assert (written["site.test/edited.md"], (home / "same.md").stat().st_ino) == ("My notes", stamp)
    unchanged = {request.path for request in site.requests if getattr(request, "status", 0) == 304}
    assert unchanged >= {"/", "/same", "/unlinked", "/below-down"} and "removed 3" in capsys.readouterr().err


def test_another_mode_or_start_shares_the_folder(site, out):
    add(site, "/a/", "x"), add(site, "/a/x"), add(site, "/b/")
    command(site, "--out", out, start="/a/"), command(site, "--out", out, start="/b/")
    before = files(out)
    assert len(before) == 3 and "[link]" not in before["site.test/a/index.md"]
    command(site, "--out", out, "--mode", "full", start="/a/")
    assert files(out).keys() == before.keys() and "[link]" in files(out)["site.test/a/index.md"]


def test_a_folder_that_is_in_use_or_not_ours_is_refused(site, out, capsys):
    add(site, "/")
    with closing(Corpus(out)):
        assert command(site, "--out", out) == 2
    later = '{"format": "safefetch-crawl", "version": 2}\n'
    for text in ("My list\n", later):
        (out / "manifest.jsonl").write_text(text)
        assert command(site, "--out", out) == 2 and (out / "manifest.jsonl").read_text() == text
    assert command(site, "--out", out / "manifest.jsonl") == 2
    assert not site.requests and "later version" in capsys.readouterr().err


class Killed(Exception):
    pass


@pytest.mark.parametrize("is_update", [False, True])
@pytest.mark.parametrize("step", range(5))
def test_a_run_that_dies_at_any_write_is_resumed(site, out, monkeypatch, step, is_update):
    add(site, "/", "a"), add(site, "/a", "b"), add(site, "/b")
    if is_update:
        command(site, "--out", out)
    add(site, "/", "a", body="New"), add(site, "/a", "b", body="New"), add(site, "/b", body="New")
    steps = iter(range(step))

    def dying(function):
        def write(*arguments, **options):
            if next(steps, None) is None:
                raise Killed
            return function(*arguments, **options)

        return write

    with monkeypatch.context() as patch, pytest.raises(Killed):
        (
            patch.setattr(Folder, "write", dying(Folder.write)),
            patch.setattr(Manifest, "put", dying(Manifest.put)),
        )
        command(site, "--out", out)
    if (out / "manifest.jsonl").exists():
        with open(out / "manifest.jsonl", "a") as manifest:
            manifest.write('{"url":"https://si')
    assert command(site, "--out", out) == 0
    assert {name: "New" in text for name, text in files(out).items()} == {
        f"site.test/{name}.md": True for name in ("index", "a", "b")
    }
    assert len((out / "manifest.jsonl").read_text().splitlines()) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_killed_crawl_asks_only_for_what_it_lacks(site, out, name, status):
    reached, released = threading.Event(), threading.Event()

    def stall(request):
        reached.set(), released.wait(30), request.respond(html("B"))

    add(site, "/", "a"), add(site, "/a", "b"), site.route("/b", stall)
    words = ["-m", "safefetch", "crawl", site.url("/"), "--policy", site.policy_file(), "--out", out]
    with subprocess.Popen([sys.executable, *words], stderr=subprocess.PIPE, text=True) as process:
        reached.wait(30)
        process.send_signal(getattr(signal, name))
        log = process.communicate(timeout=30)[1]
    released.set()
    assert process.returncode == status and ("2 read" in log) == (name == "SIGINT") and "Traceback" not in log
    assert command(site, "--out", out) == 0
    assert (len(files(out)), site.hits("/a")) == (3, 1)


def test_json_lines_can_list_the_links(site, out, capsys):
    add(site, "/", "/logo.png")
    assert command(site, "--list-links") == 0
    links = json.loads(capsys.readouterr().out)["links"]
    assert links == [{"url": site.url("/logo.png"), "text": "link", "in_content": False}]
    assert command(site, "--list-links", "--out", out) == 2


def test_the_depth_limit_holds_for_the_pages_of_an_earlier_run(site, out):
    add(site, "/", "a"), add(site, "/a", "b"), add(site, "/b", "c"), add(site, "/c")
    command(site, "--out", out)
    assert command(site, "--out", out, "--max-depth", 1) == 0
    assert ([site.hits(path) for path in ("/a", "/b", "/c")], len(files(out))) == ([2, 1, 1], 4)


def test_a_named_sitemap_that_is_down_is_a_failure_but_a_guessed_one_is_not(site, capsys):
    add(site, "/"), site.add("/sitemap.xml", "", 500)
    assert command(site, "--retries", 0) == 0
    add_text(site, "/robots.txt", f"Sitemap: {site.url('/sitemap.xml')}")
    assert command(site, "--retries", 0) == 4
    assert capsys.readouterr().err.endswith("1 read, 0 skipped, 1 failed\n")


def test_a_bad_pattern_is_refused_before_anything_is_done(site, out, capsys):
    assert command(site, "--out", out, "--exclude", "^/a$") == 2
    assert capsys.readouterr().err.startswith("safefetch: invalid_arguments: Regular") and not out.exists()


def test_a_list_of_pages_that_are_all_outside_the_scope_is_explained(site, capsys):
    start = "/maps/sitemap.txt"
    add_text(site, start, add(site, "/docs/a"))
    assert command(site, start=start) == 1 and "--include '/*'" in capsys.readouterr().err
    assert command(site, "--include", "/*", start=start) == 0


def test_no_variant_of_an_instruction_file_keeps_its_name(site, out):
    names = ["AGENTS.override.md", "CLAUDE.local.md"]
    add(site, "/", *(add(site, f"/{name}") for name in names))
    assert command(site, "--out", out) == 0
    assert len(files(out)) == 3 and not any((out / "site.test" / name).exists() for name in names)


def test_the_command_writes_a_link_to_the_same_page_as_text(site, out):
    add(site, "/", body=' See <a href="#end">the end</a> and <a href="/a#end">more</a>.'), add(site, "/a")
    assert command(site, "--out", out) == 0
    assert f"See the end and [more]({site.url('/a#end')})." in files(out)["site.test/index.md"]


def test_a_copy_is_found_although_its_links_lead_to_the_same_page_only_in_the_original(site, out):
    body = ' See <a href="/index.html#end">the end</a> and <a href="/index.html">the top</a>.'
    add(site, "/", "index.html", title="Home", body=body), add(site, "/index.html", title="Home", body=body)
    assert command(site, "--out", out) == 0 and len(files(out)) == 1
