"""Build real web apps, which show nothing without their scripts, from npm packages.

    python benchmarks/build_apps.py APPS [--work FOLDER] [--only NAME ...]

Each app goes in a folder of its own under APPS, and one that is already there is skipped. Serve APPS as the
root of a site. An app's pages.json gives each page's path, and the source text that the page is to show.
The text comes from Fastify's and pino's guides and from two OpenAPI files. Only npm uses the network.
"""

import argparse
import html
import json
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from build_sites import Packages, copy, generate, run
from markdown_it import MarkdownIt

PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>{head}</head><body>{body}</body></html>
"""
REACT_MAIN = """
import { lazy, Suspense, useState } from "react";
import { createRoot } from "react-dom/client";
import * as M from "@mui/material";
import { Sections, useJson } from "./shared.jsx";
const Plugins = lazy(() => import("./plugins.jsx"));

function Article({ name }) {
  const sections = useJson(name);
  return sections ? <Sections sections={sections} /> : <M.CircularProgress />;
}
function Banner() {
  return <M.Paper role="region" square sx={{ position: "fixed", inset: "auto 0 0 0", p: 6, zIndex: 2000 }}>
    We use cookies to count visits. <M.Button variant="contained">Accept</M.Button></M.Paper>;
}
function Consent() {
  return <M.Dialog open><M.DialogTitle>Your privacy</M.DialogTitle>
    <M.DialogContent>We use cookies to count visits.</M.DialogContent>
    <M.DialogActions><M.Button>Refuse</M.Button><M.Button>Accept</M.Button></M.DialogActions></M.Dialog>;
}
function Panels() {
  const sections = useJson("testing"), [tab, setTab] = useState(0);
  if (!sections) return <M.Skeleton height={400} />;
  return <>
    <M.Tabs value={tab} onChange={(_, next) => setTab(next)}>
      {sections.slice(0, 3).map(({ title }) => <M.Tab key={title} label={title} />)}</M.Tabs>
    {sections.slice(0, 3).map((section, at) =>
      <div key={at} role="tabpanel" hidden={at != tab}><Sections sections={[section]} /></div>)}
    {sections.slice(3).map(({ title, paragraphs }, at) => <M.Accordion key={at} defaultExpanded={!at}>
      <M.AccordionSummary>{title}</M.AccordionSummary>
      <M.AccordionDetails>{paragraphs.map((text, n) => <p key={n}>{text}</p>)}</M.AccordionDetails>
    </M.Accordion>)}</>;
}
function Shell() {
  return <M.Box sx={{ display: "flex", position: "fixed", inset: 0, overflow: "hidden" }}>
    <M.Drawer variant="permanent" sx={{ width: 200 }}><M.List component="nav">
      {Object.keys(routes).map(name => <M.ListItemButton key={name} href={name + ".html"}>
        <M.ListItemText primary={name} /></M.ListItemButton>)}</M.List></M.Drawer>
    <M.Box component="main" sx={{ flex: 1, overflow: "auto", p: 3 }}><Article name="plugins-guide" /></M.Box>
  </M.Box>;
}
function Framed({ children }) {
  return <><M.AppBar position="sticky"><M.Toolbar>Fastify guides</M.Toolbar></M.AppBar>
    <M.Container component="main" sx={{ py: 3 }}>{children}</M.Container></>;
}
const routes = {
  article: <Framed><Article name="prototype-poisoning" /><Banner /></Framed>,
  dialog: <Framed><Article name="style-guide" /><Consent /></Framed>,
  table: <Framed><Suspense fallback={<M.LinearProgress />}><Plugins /></Suspense></Framed>,
  panels: <Framed><Panels /></Framed>,
  shell: <Shell />,
  dark: <Framed><Article name="recommendations" /></Framed>,
};
const route = location.pathname.match(/(\\w+)\\.html$/)[1];
const theme = M.createTheme({ palette: { mode: route == "dark" ? "dark" : "light" } });
createRoot(document.getElementById("root")).render(
  <M.ThemeProvider theme={theme}><M.CssBaseline />{routes[route]}</M.ThemeProvider>);
"""
REACT_SHARED = """
import { useEffect, useState } from "react";
import { Card, CardContent, Fade, Typography } from "@mui/material";
export function useJson(name) {
  const [data, setData] = useState();
  useEffect(() => { fetch(`api/${name}.json`).then(reply => reply.json()).then(setData) }, [name]);
  return data;
}
export function Sections({ sections }) {
  return <Fade in><div>{sections.map(({ title, paragraphs }, at) => <Card key={at} sx={{ mb: 2 }}>
    <CardContent><Typography variant="h5" component="h2">{title}</Typography>
      {paragraphs.map((text, n) => <Typography key={n} color="text.secondary" paragraph>{text}</Typography>)}
    </CardContent></Card>)}</div></Fade>;
}
"""
REACT_PLUGINS = """
import { Table, TableBody, TableCell, TableContainer, TableHead, TableRow } from "@mui/material";
import { useJson } from "./shared.jsx";
export default function Plugins() {
  return <TableContainer sx={{ maxHeight: 600 }}><Table stickyHeader size="small">
    <TableHead><TableRow><TableCell>Plugin</TableCell><TableCell>Purpose</TableCell></TableRow></TableHead>
    <TableBody>{useJson("plugins")?.map(({ name, purpose }) => <TableRow key={name} hover>
      <TableCell>{name}</TableCell><TableCell>{purpose}</TableCell></TableRow>)}</TableBody>
  </Table></TableContainer>;
}
"""
VUE_MAIN = """
import { createApp, ref } from "vue/dist/vue.esm-bundler.js";
import { createRouter, createWebHashHistory } from "vue-router";
import ElementPlus from "element-plus";
import "element-plus/dist/index.css";
const view = (name, template) => ({
  template: `<div v-loading="!data.length" style="min-height: 200px">${template}</div>`,
  setup() {
    const data = ref([]);
    fetch(`api/${name}.json`).then(reply => reply.json()).then(value => data.value = value);
    return { data };
  },
});
const paragraphs = `<p v-for="text in section.paragraphs">{{ text }}</p>`;
const routes = [
  { path: "/", component: view("getting-started", `<el-card v-for="section in data">
      <template #header><h2>{{ section.title }}</h2></template>${paragraphs}</el-card>`) },
  { path: "/plugins", component: view("plugins", `<el-table :data="data" stripe height="600">
      <el-table-column prop="name" label="Plugin" width="320" fixed />
      <el-table-column prop="purpose" label="Purpose" /></el-table>`) },
  { path: "/questions", component: view("testing", `<el-collapse :model-value="[0, 1]">
      <el-collapse-item v-for="(section, at) in data" :name="at" :title="section.title">${paragraphs}
      </el-collapse-item></el-collapse>`) },
];
createApp({ template: `<el-container><el-aside width="200px"><el-menu router>
    <el-menu-item index="/">Guide</el-menu-item><el-menu-item index="/plugins">Plugins</el-menu-item>
    <el-menu-item index="/questions">Questions</el-menu-item></el-menu></el-aside>
    <el-main><router-view /></el-main></el-container>` })
  .use(createRouter({ history: createWebHashHistory(), routes })).use(ElementPlus).mount("#root");
"""
ADD = """
const add = (parent, tag, text = "", attributes = {}) => {
  const element = parent.appendChild(document.createElement(tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
};
const sections = await (await fetch("sections.json")).json(), main = document.querySelector("main");
"""
SHOELACE_MAIN = """
import { LitElement, css, html } from "lit";
import "@shoelace-style/shoelace/dist/themes/light.css";
import "@shoelace-style/shoelace/dist/components/card/card.js";
import "@shoelace-style/shoelace/dist/components/details/details.js";
import "@shoelace-style/shoelace/dist/components/alert/alert.js";
customElements.define("guide-section", class extends LitElement {
  static properties = { section: {} };
  static styles = css`:host { display: block; margin: 1em 0 } sl-card { width: 100% }`;
  render() {
    return html`<sl-card><h2 slot="header">${this.section.title}</h2>
      ${this.section.paragraphs.map(text => html`<p>${text}</p>`)}</sl-card>`;
  }
});
"""
SHOELACE_BODY = """
sections.forEach((section, at) => {
  if (at % 3 == 0) return add(main, "guide-section").section = section;
  const box = add(main, at % 3 == 1 ? "sl-details" : "sl-alert", "", { open: "", summary: section.title });
  if (at % 3 == 2) add(box, "h2", section.title);
  for (const text of section.paragraphs) add(box, "p", text);
});
"""
AOS_BODY = """
const effects = ["fade-up", "fade-left", "zoom-in", "flip-up"];
sections.forEach(({ title, paragraphs }, at) => {
  const box = add(main, "section", "", { "data-aos": effects[at % effects.length] });
  add(box, "h2", title);
  for (const text of paragraphs) add(box, "p", text);
});
AOS.init();
"""
AOS_STYLE = """<link rel="stylesheet" href="aos.css"><style>
body { margin: 0; font: 18px/1.6 sans-serif; overflow-x: hidden } section { margin: 6em auto; width: 40em }
header { height: 100vh; display: grid; place-items: center; color: white;
  background: linear-gradient(navy, teal) }</style>"""
SPECS = {
    "small": ("@readme/oas-examples@5", "3.0/json/petstore.json"),
    "large": ("@blockfrost/openapi@0.1", "openapi.yaml"),
}
METHODS = ("get", "put", "post", "delete", "patch", "head", "options")
MARKDOWN = MarkdownIt("commonmark").enable("table")


def plain(markdown):
    """The text that Markdown shows."""
    markup = re.sub(r"<!--.*?-->", "", MARKDOWN.render(markdown), flags=re.DOTALL)
    return html.unescape(re.sub(r"<[^>]*>", "", markup)).strip()


def guide(packages, name):
    return (packages.npm_files("fastify@5") / f"docs/Guides/{name}.md").read_text()


def sections_of(markdown):
    """The headings that have prose under them, each with its paragraphs."""
    sections = [{"title": "Introduction", "paragraphs": []}]
    for opening, token in pairwise(MARKDOWN.parse(markdown)):
        if opening.type == "heading_open":
            sections.append({"title": plain(token.content), "paragraphs": []})
        elif opening.type == "paragraph_open" and (text := plain(token.content)):
            sections[-1]["paragraphs"].append(text)
    return [section for section in sections if section["paragraphs"]]


def text_of(sections, opened=None):
    """Every title, and the paragraphs of the sections whose places are in `opened`, if that is given."""
    return "\n".join(
        "\n".join([section["title"], *(section["paragraphs"] if opened is None or at in opened else [])])
        for at, section in enumerate(sections)
    )


def write_api(packages, app, *guides):
    """Writes the JSON that an app asks for. Returns each guide's sections, and the text of the table."""
    items = re.findall(r"^- (\[`.*?\))\s+(.*(?:\n  .*)*)", guide(packages, "Ecosystem"), re.MULTILINE)
    rows = [{"name": plain(name), "purpose": plain(purpose)} for name, purpose in dict(items[:120]).items()]
    sections = {name.lower(): sections_of(guide(packages, name)) for name in guides}
    (app / "api").mkdir()
    for name, data in {**sections, "plugins": rows}.items():
        (app / f"api/{name}.json").write_text(json.dumps(data))
    return sections, "\n".join(f"{row['name']} {row['purpose']}" for row in rows)


def write_page(file, title, body, head=""):
    file.write_text(PAGE.format(title=title, head=head, body=body))


def vite(project, app, sources, body='<div id="root"></div>'):
    """The first of `sources` is the entry."""
    for name, source in sources.items():
        (project / name).write_text(source)
    config = {"base": "./", "esbuild": {"jsx": "automatic"}, "build": {"target": "es2022"}}
    (project / "vite.config.mjs").write_text(f"export default {json.dumps(config)}")
    script = f'<script type="module" src="./{next(iter(sources))}"></script>'
    write_page(project / "index.html", "Fastify guides", body + script)
    options = ["--logLevel", "error", "--emptyOutDir", "--outDir", app]
    generate("node_modules/.bin/vite", "build", *options, cwd=project)


def react(packages, app):
    names = ["react@19", "react-dom@19", "@mui/material@6", "@emotion/react@11", "@emotion/styled@11"]
    sources = {"main.jsx": REACT_MAIN, "shared.jsx": REACT_SHARED, "plugins.jsx": REACT_PLUGINS}
    vite(packages.npm("react", "vite@6", *names), app, sources)
    guides = ["Prototype-Poisoning", "Style-Guide", "Testing", "Plugins-Guide", "Recommendations"]
    sections, table = write_api(packages, app, *guides)
    pages = {
        "article.html": text_of(sections["prototype-poisoning"]),
        "dialog.html": text_of(sections["style-guide"]),
        "table.html": table,
        "panels.html": text_of(sections["testing"], opened=(0, 3)),
        "shell.html": text_of(sections["plugins-guide"]),
        "dark.html": text_of(sections["recommendations"]),
    }
    for page in pages:
        shutil.copy(app / "index.html", app / page)
    (app / "index.html").unlink()
    return pages


def vue(packages, app):
    vite(packages.npm("vue", "vite@6", "vue@3", "vue-router@4", "element-plus@2"), app, {"main.js": VUE_MAIN})
    sections, table = write_api(packages, app, "Getting-Started", "Testing")
    return {
        "index.html": text_of(sections["getting-started"]),
        "index.html#/plugins": table,
        "index.html#/questions": text_of(sections["testing"], opened=(0, 1)),
    }


def docsify(packages, app):
    library, docs = packages.npm_files("docsify@4") / "lib", packages.npm_files("pino@9") / "docs"
    copy(docs, app)
    shutil.copy(docs / "help.md", app / "README.md")
    shutil.copy(library / "docsify.min.js", app)
    # The theme's first rule loads fonts from another host.
    theme = re.sub(r"@import url\([^)]*\);", "", (library / "themes/vue.css").read_text())
    (app / "vue.css").write_text(theme)
    (app / "_sidebar.md").write_text(
        "".join(f"- [{file.stem}]({file.name})\n" for file in sorted(docs.glob("*.md")))
    )
    settings = json.dumps({"name": "pino", "loadSidebar": True, "subMaxLevel": 2})
    body = f'<div id="app"></div><script>$docsify = {settings}</script><script src="docsify.min.js"></script>'
    write_page(app / "index.html", "pino", body, '<link rel="stylesheet" href="vue.css">')
    routes = {"": "README", "#/redaction": "redaction", "#/api": "api"}
    return {f"index.html{route}": plain((app / f"{name}.md").read_text()) for route, name in routes.items()}


def write_specs(packages, app):
    """Each spec by its size. It is written as JSON to SIZE.json."""
    converter = packages.npm("yaml", "js-yaml@4") / "node_modules/.bin/js-yaml"
    specs = {}
    for size, (package, name) in SPECS.items():
        file = packages.npm_files(package) / name
        specs[size] = json.loads(run(converter, file) if file.suffix == ".yaml" else file.read_text())
        (app / f"{size}.json").write_text(json.dumps(specs[size]))
    return specs


def spec_text(spec, describe):
    """The introduction, and what `describe` makes of each path and operation."""
    operations = [
        describe(path, item[method])
        for path, item in spec["paths"].items()
        for method in METHODS
        if method in item
    ]
    return "\n".join([spec["info"]["title"], plain(spec["info"]["description"]), *operations])


def swagger_ui(packages, app):
    app.mkdir()
    for file in ("swagger-ui.css", "swagger-ui-bundle.js"):
        shutil.copy(packages.npm_files("swagger-ui-dist@5") / file, app)
    pages = {}
    for size, spec in write_specs(packages, app).items():
        settings = json.dumps({"url": f"{size}.json", "dom_id": "#ui", "validatorUrl": None})
        scripts = f'<script src="swagger-ui-bundle.js"></script><script>SwaggerUIBundle({settings})</script>'
        head = '<link rel="stylesheet" href="swagger-ui.css">'
        write_page(app / f"{size}.html", "Swagger UI", f'<div id="ui"></div>{scripts}', head)
        pages[f"{size}.html"] = spec_text(spec, lambda path, operation: f"{path} {operation['summary']}")
    return pages


def redoc(packages, app):
    app.mkdir()
    shutil.copy(packages.npm_files("redoc@2") / "bundles/redoc.standalone.js", app)
    pages = {}
    for size, spec in write_specs(packages, app).items():
        body = f'<redoc spec-url="{size}.json"></redoc><script src="redoc.standalone.js"></script>'
        write_page(app / f"{size}.html", "Redoc", body, "<style>body { margin: 0 }</style>")
        pages[f"{size}.html"] = spec_text(
            spec, lambda path, operation: f"{operation['summary']} {plain(operation.get('description', ''))}"
        )
    return pages


def write_sections(packages, app, name):
    sections = sections_of(guide(packages, name))
    (app / "sections.json").write_text(json.dumps(sections))
    return {"index.html": text_of(sections)}


def shoelace(packages, app):
    project = packages.npm("shoelace", "vite@6", "lit@3", "@shoelace-style/shoelace@2")
    vite(project, app, {"main.js": SHOELACE_MAIN + ADD + SHOELACE_BODY}, body="<main></main>")
    return write_sections(packages, app, "Migration-Guide-V4")


def aos(packages, app):
    copy(packages.npm_files("aos@2") / "dist", app)
    scripts = f'<script src="aos.js"></script><script type="module">{ADD}{AOS_BODY}</script>'
    body = f"<header><h1>Serverless</h1></header><main></main>{scripts}"
    write_page(app / "index.html", "Serverless", body, AOS_STYLE)
    return write_sections(packages, app, "Serverless")


APPS = {
    "react": react,
    "vue": vue,
    "docsify": docsify,
    "swagger-ui": swagger_ui,
    "redoc": redoc,
    "shoelace": shoelace,
    "aos": aos,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", type=Path)
    parser.add_argument("--work", type=Path, help="where packages go; APPS-work if left out")
    parser.add_argument("--only", nargs="+", choices=APPS, metavar="NAME")
    args = parser.parse_args()
    apps = args.apps.absolute()
    apps.mkdir(parents=True, exist_ok=True)
    packages = Packages((args.work or apps.with_name(apps.name + "-work")).absolute())
    failed = []
    for name in args.only or APPS:
        if (apps / name).exists():
            continue
        # A build that fails halfway must not pass for a finished app on the next run.
        unfinished = packages.folder("unfinished") / name
        shutil.rmtree(unfinished, ignore_errors=True)
        try:
            pages = APPS[name](packages, unfinished)
        except (subprocess.CalledProcessError, OSError) as error:
            failed.append(name)
            print(f"{name}: {error}", flush=True)
        else:
            (unfinished / "pages.json").write_text(json.dumps(pages, indent=1))
            shutil.move(unfinished, apps / name)
            print(*(f"/{name}/{page}" for page in pages), sep="\n", flush=True)
    sys.exit(f"Not built: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
