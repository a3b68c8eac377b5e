"""The soak's origin, in a process of its own: good pages among every kind of bad answer."""

import gzip
import io
import random
import socket
import time
import zipfile
from contextlib import suppress
from functools import partial

from safefetch.testing import LocalSite

BOMB = gzip.compress(bytes(50_000_000))
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"
FILLER = "<p>The quick brown fox jumps over the lazy dog, again and again.</p>" * 30
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
# Each is a page's stylesheet: the path of a bad answer, or CSS.
SHEETS = {
    "missing": "/none",
    "bomb": "/bomb",
    "reset": "/reset",
    "loop": "/loop",
    "inward": "/inward",
    "drip": "/drip",
    "noise": random.Random(1).randbytes(20_000),
    "cycle": b'@import "/cycle.css"; @import "/cycle.css?again";',
    "nested": b"p{" * 5000 + b":is(" * 5000,
}
# Each is just under the soak's size cap.
SLOW_PAGES = {
    "blocks": ("<pre>a</pre>" * 80_000, "text/html"),
    "headings": ("<h2>a</h2>" * 95_000, "text/html"),
    "links": (f"<base href=/{'x' * 2000}/>" + "<a href=a>link</a>" * 50_000, "text/html"),
    "joiners": ("ا\u200d" * 190_000, "text/plain"),
    "records": ("[" + '{"item": "green", "last": false},' * 29_000 + "0]", "application/json"),
}


def token(request):
    return request.path.partition("?")[2]


def drip(request):
    request.write(HEAD + b"Content-Length: 100\r\n\r\n")
    for _ in range(100):
        request.write(b"x")
        time.sleep(0.1)


def docx(text):
    main = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("[Content_Types].xml", "<Types/>")
        package.writestr(
            "_rels/.rels",
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="a" Type="{relation}" Target="word/document.xml"/></Relationships>',
        )
        body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
        package.writestr("word/document.xml", f'<w:document xmlns:w="{main}">{body}</w:document>')
    return file.getvalue()


def styled(sheet, request):
    # A fetcher keeps 16 MiB of sheets. With a new URL each time, filling that would pass for a leak.
    version = hash(token(request)) % 20 if sheet.endswith(".css") else token(request)
    link = f'<link rel=stylesheet href="{sheet}?{version}">'
    request.respond(f"{link}<main><h1>token {token(request)} end</h1>{FILLER}</main>")


def run(pipe, timeout):
    """Sends its URLs and a policy file; at the end, how many connections the forbidden server got."""
    with (
        LocalSite() as site,
        LocalSite("wrong.test") as wrong,
        socket.create_server(("127.0.0.1", 0)) as forbidden,
    ):
        wrong.host = "bad-tls.test"  # no longer the name on its certificate
        port = forbidden.getsockname()[1]
        handlers = {
            "text": lambda r: r.respond(f"token {token(r)} end", 200, "text/plain"),
            "cached": lambda r: r.respond(
                f"token {token(r)} end", 200, "text/plain", {"cache-control": "max-age=9"}
            ),
            "html": lambda r: r.respond(f"<main><h1>token {token(r)} end</h1>{FILLER}</main>"),
            "moved": lambda r: r.respond("", 302, headers={"location": f"/text?{token(r)}"}),
            "loop": lambda r: r.respond("", 302, headers={"location": r.path}),
            "inward": lambda r: r.respond("", 302, headers={"location": f"https://forbidden.test:{port}/"}),
            "bomb": lambda r: r.respond(BOMB, 200, "text/plain", {"content-encoding": "gzip"}),
            "reset": lambda r: (r.write(HEAD + b"Content-Length: 99\r\n\r\npart"), r.reset()),
            "framing": lambda r: r.write(HEAD + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n"),
            "busy": lambda r: r.respond("", 503),
            "drip": drip,
            "docx": lambda r: r.respond(docx(f"token {token(r)} end"), 200, DOCX),
            "cut-docx": lambda r: r.respond(docx("Cut off.")[:-40], 200, DOCX),
            "bad-pdf": lambda r: r.respond(b"%PDF-1.7\n" + SHEETS["noise"], 200, "application/pdf"),
        }
        for name, sheet in SHEETS.items():
            path = (
                sheet if isinstance(sheet, str) else site.add(f"/{name}.css", sheet, content_type="text/css")
            )
            handlers[f"sheet-{name}"] = partial(styled, path)
        urls = {name: site.route(f"/{name}", handler) for name, handler in handlers.items()}
        urls["docx-bomb"] = site.add("/docx-bomb", docx(" " * 300_000_000), content_type=DOCX)
        for name, (body, kind) in SLOW_PAGES.items():
            urls[f"slow-{name}"] = site.add(f"/slow-{name}", body, content_type=f"{kind}; charset=utf-8")
        urls |= {"tls": wrong.url(), "forbidden": f"https://127.0.0.1:{port}/"}
        policy = site.policy_file(
            wrong,
            network={"ports": [port], "resolve": {"forbidden.test": ["127.0.0.1"]}},
            limits={"timeout": timeout, "max_bytes": 1_000_000, "retries": 1},
            politeness={"connections_per_host": 16},
            cache={"max_bytes": 200_000},
        )
        pipe.send((urls, policy))
        while not pipe.poll(1):
            site.requests.clear()
        forbidden.setblocking(False)
        connections = 0
        with suppress(BlockingIOError):
            while forbidden.accept():
                connections += 1
        pipe.send(connections)
