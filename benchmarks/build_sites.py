"""Build real sites, each with its own CSS, from packages.

    python benchmarks/build_sites.py SITES [--work FOLDER] [--only NAME ...]

Each site goes in a folder of its own under SITES, and one that is already there is skipped. Its
sample.txt lists the pages that real_sites.py and linked_styles.py measure. It needs pip, npm,
Debian's apt-get, javadoc, doxygen and rustup's documentation. Only the package managers use the network.
"""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from functools import partial
from pathlib import Path

OFFLINE = Path(__file__).absolute().parent.parent / ".ci" / "offline"
SAMPLE_SIZE = 10
PAGE_BYTES = range(2_000, 300_000)
REFRESH = re.compile(rb"http-equiv=.?refresh", re.IGNORECASE)
MKDOCS_CONFIG = """
site_name: pino
theme:
  name: material
  font: false
  features: [navigation.tabs, navigation.footer, content.code.copy, content.code.annotate]
markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - footnotes
  - md_in_html
  - toc: {permalink: true}
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.caret
  - pymdownx.critic
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.keys
  - pymdownx.mark
  - pymdownx.tilde
  - pymdownx.tabbed: {alternate_style: true}
  - pymdownx.tasklist: {custom_checkbox: true}
  - pymdownx.superfences:
      custom_fences:
        - {name: mermaid, class: mermaid, format: !!python/name:pymdownx.superfences.fence_code_format ''}
  - pymdownx.emoji:
      emoji_index: !!python/name:material.extensions.emoji.twemoji
      emoji_generator: !!python/name:material.extensions.emoji.to_svg
"""
STARLIGHT_CONFIG = """
import starlight from "@astrojs/starlight";
export default { integrations: [starlight({ title: "Fastify", pagefind: false })] };
"""
STARLIGHT_CONTENT = """
import { defineCollection } from "astro:content";
import { docsLoader } from "@astrojs/starlight/loaders";
import { docsSchema } from "@astrojs/starlight/schema";
export const collections = { docs: defineCollection({ loader: docsLoader(), schema: docsSchema() }) };
"""
GUIDES = ["Getting-Started", "Testing", "Database", "Recommendations", "Write-Plugin", "Fluent-Schema"]
SPHINX_PAGES = [
    *("library/json", "library/struct", "library/heapq", "library/shlex", "library/textwrap"),
    *("tutorial/errors", "howto/sorting", "reference/lexical_analysis"),
]


def run(*words, cwd=None):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def generate(*words, cwd=None):
    run("bash", OFFLINE, *words, cwd=cwd)


def copy(source, target):
    """Follows symbolic links, and leaves out those that lead nowhere."""
    shutil.copytree(
        source,
        target,
        dirs_exist_ok=True,
        ignore=lambda folder, names: [name for name in names if not Path(folder, name).exists()],
    )


class Packages:
    """Installs and unpacks packages in the work folder."""

    def __init__(self, work):
        self.work = work

    def folder(self, name):
        (self.work / name).mkdir(parents=True, exist_ok=True)
        return self.work / name

    def pip(self, *names):
        """The folder of their programs."""
        programs = self.work / "venv" / "bin"
        if not programs.exists():
            run(sys.executable, "-m", "venv", programs.parent)
        run(programs / "pip", "install", "--quiet", *names)
        return programs

    def npm(self, project, *names):
        folder = self.folder(project)
        run("npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", folder, *names)
        return folder

    def npm_files(self, name):
        """One package's files, without its dependencies."""
        folder = self.folder("npm/" + name.replace("/", "-"))
        if not (folder / "package").exists():
            with tarfile.open(folder / run("npm", "pack", "--silent", name, cwd=folder)) as archive:
                archive.extractall(folder, filter="data")
        return folder / "package"

    def debian(self, *names):
        """The folder that stands for /usr/share. Packages share it, since they link to each other's files."""
        for name in names:
            folder = self.folder("debs/" + name)
            if not any(folder.iterdir()):
                run("apt-get", "download", "-qq", name, cwd=folder)
                run("dpkg-deb", "--extract", next(folder.iterdir()), self.folder("debian"))
        return self.work / "debian/usr/share"


def mkdocs_material(packages, site):
    programs, project = packages.pip("mkdocs-material"), packages.folder("mkdocs")
    copy(packages.npm_files("pino@9") / "docs", project / "docs")
    (project / "mkdocs.yml").write_text(MKDOCS_CONFIG)
    generate(programs / "mkdocs", "build", "--quiet", "--site-dir", site, cwd=project)


def vitepress(packages, site):
    project, source = packages.npm("vitepress", "vitepress@1"), packages.npm_files("commander@12")
    pages = packages.folder("vitepress/docs")
    guides = packages.npm_files("fastify@5") / "docs/Guides"
    for name in GUIDES:
        shutil.copy(guides / f"{name}.md", pages)
    about = json.loads((source / "package.json").read_text())
    home = {
        "layout": "home",
        "hero": {
            "name": about["name"],
            "text": about["description"],
            "actions": [{"text": name, "link": name} for name in GUIDES[:2]],
        },
        "features": [{"title": name, "details": about["description"]} for name in GUIDES],
    }
    (pages / "index.md").write_text(f"---\n{json.dumps(home)}\n---\n")
    links = [{"text": name, "link": f"/{name}"} for name in GUIDES]
    theme = {"nav": links[:2], "sidebar": [{"text": "Guides", "collapsed": False, "items": links}]}
    config = {"ignoreDeadLinks": True, "themeConfig": theme}
    (packages.folder("vitepress/docs/.vitepress") / "config.mjs").write_text(
        f"export default {json.dumps(config)}"
    )
    generate("node_modules/.bin/vitepress", "build", "docs", "--outDir", site, cwd=project)


def javadoc(packages, site):
    archive = next(path for path in Path("/usr/lib/jvm").glob("*/lib/src.zip") if path.exists())
    sources = packages.folder("java")
    with zipfile.ZipFile(archive) as files:
        files.extractall(sources, [name for name in files.namelist() if name.startswith("java.sql/")])
    tags = [word for tag in ("apiNote", "implSpec", "implNote") for word in ("-tag", f"{tag}:a:{tag}:")]
    options = ["-quiet", "-Xdoclint:none", "-Xmaxwarns", "1", "-tag", "spec:X", *tags, "-d", site]
    program = archive.parent.parent / "bin/javadoc"
    generate(program, *options, "--module-source-path", sources, "--module", "java.sql")


def doxygen(packages, site):
    headers = packages.debian("liblzma-dev", "libyaml-cpp-dev").parent / "include"
    settings = {
        "PROJECT_NAME": "liblzma",
        "INPUT": headers,
        "RECURSIVE": "YES",
        "EXTRACT_ALL": "YES",
        "HTML_OUTPUT": site,
        "GENERATE_LATEX": "NO",
        "HAVE_DOT": "NO",
        "QUIET": "YES",
        "WARN_LOGFILE": "warnings.txt",
    }
    project = packages.folder("doxygen")
    (project / "Doxyfile").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    generate("doxygen", cwd=project)


def mkdocs(theme, requirement, packages, site):
    programs, project = packages.pip(requirement), packages.folder("mkdocs-" + theme)
    copy(packages.npm_files("pino@9") / "docs", project / "docs")
    extensions = ["admonition", "codehilite", "extra", {"toc": {"permalink": True}}]
    config = {"site_name": "pino", "theme": {"name": theme}, "markdown_extensions": extensions}
    (project / "mkdocs.yml").write_text(json.dumps(config))
    generate(programs / "mkdocs", "build", "--quiet", "--site-dir", site, cwd=project)


def sphinx(theme, requirement, packages, site):
    programs, project = packages.pip("sphinx", requirement), packages.folder("sphinx")
    sources = packages.debian("python3.11-doc") / "doc/python3.11/html/_sources"
    for name in SPHINX_PAGES:
        shutil.copy(sources / f"{name}.rst.txt", project / f"{Path(name).name}.rst")
    (project / "index.rst").write_text("Python\n======\n\n.. toctree::\n   :glob:\n\n   *\n")
    (project / "conf.py").write_text(f"project = 'Python'\nhtml_theme = {theme!r}\n")
    trees = packages.folder("sphinx-trees")
    generate(programs / "sphinx-build", "--silent", "--doctree-dir", trees, project, site)


def pdoc(packages, site):
    generate(packages.pip("pdoc") / "pdoc", "--output-directory", site, "pdoc", "markupsafe")


def typedoc(packages, site):
    project = packages.npm("typedoc", "typedoc@0.28", "typescript@5")
    source = packages.npm_files("commander@12")
    shutil.copy(source / "typings/index.d.ts", project)
    (project / "tsconfig.json").write_text(json.dumps({"files": ["index.d.ts"]}))
    options = ["--skipErrorChecking", "--logLevel", "Error", "--readme", source / "Readme.md", "--out", site]
    generate("node_modules/.bin/typedoc", "index.d.ts", "--name", "commander", *options, cwd=project)


def jsdoc(packages, site):
    project, source = packages.npm("jsdoc", "jsdoc@4"), packages.npm_files("commander@12")
    files = [source / f"lib/{name}.js" for name in ("argument", "command", "error", "option")]
    generate("node_modules/.bin/jsdoc", *files, source / "Readme.md", "--destination", site, cwd=project)


def write_guides(packages, folder):
    """Markdown pages with a title in their front matter."""
    for name in GUIDES:
        text = (packages.npm_files("fastify@5") / f"docs/Guides/{name}.md").read_text()
        (folder / f"{name.lower()}.md").write_text(f"---\ntitle: {name}\n---\n{text}")


def starlight(packages, site):
    project = packages.npm("starlight", "astro@5", "@astrojs/starlight@0.36")
    write_guides(packages, packages.folder("starlight/src/content/docs"))
    (project / "astro.config.mjs").write_text(STARLIGHT_CONFIG)
    (project / "src/content.config.js").write_text(STARLIGHT_CONTENT)
    generate("env", "ASTRO_TELEMETRY_DISABLED=1", "node_modules/.bin/astro", "build", cwd=project)
    copy(project / "dist", site)


def docusaurus(packages, site):
    names = ["@docusaurus/core@3", "@docusaurus/preset-classic@3", "react@18", "react-dom@18"]
    project = packages.npm("docusaurus", *names)
    write_guides(packages, packages.folder("docusaurus/docs"))
    config = {
        "title": "Fastify",
        "url": "https://example.com",
        "baseUrl": "/",
        "onBrokenLinks": "ignore",
        "markdown": {"format": "md"},
        "presets": [["classic", {"blog": False}]],
        "themeConfig": {"navbar": {"title": "Fastify"}},
    }
    (project / "docusaurus.config.js").write_text(f"module.exports = {json.dumps(config)}")
    command = ["node_modules/.bin/docusaurus", "build", "--no-minify", "--out-dir", site]
    generate("env", "NO_UPDATE_NOTIFIER=1", *command, cwd=project)


def rust_docs(*parts, packages, site):
    """Pages that rustup installed: the library's are made by rustdoc, and the books by mdBook."""
    docs = Path(run("rustc", "--print", "sysroot"), "share/doc/rust/html")
    for part in parts:
        copy(docs / part, site / part)


def template(name, *folders, packages, site):
    """A template that ships its pages ready to serve."""
    for folder in folders or ["."]:
        copy(packages.npm_files(name) / folder, site / folder)


def bootstrap_5(name, packages, site):
    template(name, "dist", packages=packages, site=site)
    add_bootstraps_script(packages, site)


def add_bootstraps_script(packages, site):
    """The pages load it from another host, and without it no menu opens."""
    script = "bootstrap.bundle.min.js"
    shutil.copy(packages.npm_files("bootstrap@5.2") / "dist/js" / script, site)
    for page in site.rglob("*.html"):
        page.write_text(re.sub(rf'https://[^"]*(?=/{re.escape(script)})', "", page.read_text()))


def landing_pages(packages, site):
    """Templates of one page each, which lay much of their text over pictures."""
    names = "agency freelancer grayscale landing-page resume stylish-portfolio new-age coming-soon personal"
    for name in names.split():
        copy(packages.npm_files(f"startbootstrap-{name}") / "dist", site / name)
    add_bootstraps_script(packages, site)


def admin_lte(packages, site):
    template("admin-lte@3", "dist", "pages", packages=packages, site=site)
    # Its pages expect these libraries in a folder that the package leaves out.
    for name, source, target in (
        ("jquery@3", "dist", "jquery"),
        ("bootstrap@4", "dist", "bootstrap"),
        ("@fortawesome/fontawesome-free@5", "css", "fontawesome-free/css"),
    ):
        copy(packages.npm_files(name) / source, site / "plugins" / target)


def gentelella(packages, site):
    template("gentelella@1", "production", "build", "vendors", packages=packages, site=site)
    for example in list((site / "vendors").rglob("*.html")):
        example.unlink()


def debian_docs(folder, *names, packages, site):
    copy(packages.debian(*names) / folder, site)


def apache(packages, site):
    manual = packages.debian("apache2-doc") / "doc/apache2-doc/manual"
    for folder in ("en", "style", "images"):
        copy(manual / folder, site / folder)


SITES = {
    "doxygen": doxygen,
    "javadoc": javadoc,
    "mkdocs-material": mkdocs_material,
    "vitepress": vitepress,
    "mkdocs": partial(mkdocs, "mkdocs", "mkdocs"),
    "sphinx-alabaster": partial(sphinx, "alabaster", "alabaster"),
    "sphinx-furo": partial(sphinx, "furo", "furo"),
    "sphinx-pydata": partial(sphinx, "pydata_sphinx_theme", "pydata-sphinx-theme"),
    "sphinx-rtd": partial(sphinx, "sphinx_rtd_theme", "sphinx-rtd-theme"),
    "bulma-sphinx": partial(sphinx, "bulma_sphinx_theme", "bulma-sphinx-theme"),
    "tailwind-awesome": partial(sphinx, "sphinxawesome_theme", "sphinxawesome-theme<6"),
    "tailwind-shibuya": partial(sphinx, "shibuya", "shibuya"),
    "tailwind-shadcn": partial(mkdocs, "shadcn", "mkdocs-shadcn"),
    "pdoc": pdoc,
    "typedoc": typedoc,
    "jsdoc": jsdoc,
    "rustdoc": partial(rust_docs, "proc_macro", "static.files"),
    "mdbook": partial(rust_docs, "nomicon"),
    "bootstrap3-gentelella": gentelella,
    "bootstrap4-admin-lte": admin_lte,
    "bootstrap4-sb-admin": partial(template, "startbootstrap-sb-admin-2@4"),
    "bootstrap5-sb-admin": partial(bootstrap_5, "startbootstrap-sb-admin@7"),
    "bootstrap5-creative": partial(bootstrap_5, "startbootstrap-creative@7"),
    "bootstrap5-landing-pages": landing_pages,
    "bootstrap4-argon": partial(template, "argon-design-system-free@1"),
    "bootstrap4-now-ui": partial(template, "now-ui-kit@1"),
    "bootstrap4-material-kit": partial(template, "material-kit@2"),
    "apache": apache,
    "debian-reference": partial(
        debian_docs, "debian-reference", "debian-reference-en", "debian-reference-common"
    ),
    "git": partial(debian_docs, "doc/git-doc", "git-doc"),
    "postgresql": partial(debian_docs, "doc/postgresql-doc-15/html", "postgresql-doc-15"),
    "python": partial(
        debian_docs, "doc/python3.11/html", "python3.11-doc", "libjs-jquery", "libjs-underscore"
    ),
    "sqlite": partial(debian_docs, "doc/sqlite3", "sqlite3-doc"),
    "starlight": starlight,
    "docusaurus": docusaurus,
}


def write_sample(site):
    """List the pages to measure. They are in the order of their names' hashes, so nobody chooses them."""
    pages = [page for page in site.rglob("*.html") if page.stat().st_size in PAGE_BYTES]
    names = [page.relative_to(site).as_posix() for page in pages if not REFRESH.search(page.read_bytes())]
    names.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    (site / "sample.txt").write_text("".join(f"{name}\n" for name in names[:SAMPLE_SIZE]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--work", type=Path, help="where packages go; SITES-work if left out")
    parser.add_argument("--only", nargs="+", choices=SITES, metavar="NAME")
    args = parser.parse_args()
    sites = args.sites.absolute()
    sites.mkdir(parents=True, exist_ok=True)
    packages = Packages((args.work or sites.with_name(sites.name + "-work")).absolute())
    failed = []
    for name in args.only or SITES:
        if (sites / name).exists():
            continue
        # A build that fails halfway must not pass for a finished site on the next run.
        unfinished = packages.folder("unfinished") / name
        shutil.rmtree(unfinished, ignore_errors=True)
        try:
            SITES[name](packages=packages, site=unfinished)
        except (subprocess.CalledProcessError, OSError) as error:
            failed.append(name)
            print(f"{name}: {error}", flush=True)
        else:
            write_sample(unfinished)
            shutil.move(unfinished, sites / name)
            print(f"{name}: {len(list((sites / name).rglob('*.html')))} pages", flush=True)
    sys.exit(f"Not built: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
