"""The origin for render_soak.py, in a process of its own: good pages, and pages that run away."""

import time
from functools import partial

from safefetch.testing import LocalSite

HIDDEN = "Quartz sphinx"
SLOW_SECONDS = 1.0
PAGE = """<!doctype html><html lang="en"><title>Tides</title><body><main id="main"></main>
<p id="quiet">{hidden}</p><script>
quiet.style.opacity = 0;
const text = `token ${{location.search.match(/\\w+/)}} end`, kept = [];
const add = (tag, parent = main) => parent.appendChild(document.createElement(tag));
const show = (words = text, parent = main) => {{
  add("h1", parent).textContent = words;
  for (let n = 0; n < 10; n++) add("p", parent).textContent = "Boats leave at dawn and return by noon.";
}};
const worker = source => new Worker(URL.createObjectURL(new Blob([source])));
</script><script>{script}</script>"""
GOOD = {
    "script": "show()",
    "request": "fetch('/words' + location.search).then(reply => reply.text()).then(show)",
    "timer": "setTimeout(() => show(), 100)",
    "shadow tree": "show(text, add('div').attachShadow({ mode: 'closed' }))",
    # It shows its text only if no earlier page's storage is left.
    "storage": "localStorage.a || document.cookie || show(); localStorage.a = document.cookie = 'a=1'",
}
# The bombs end at about 4 GB, so that a broken cap does not take the machine down.
RUNAWAY = {
    "loop before text": "for (;;);",
    "loop after text": "show(); for (;;);",
    "loops from a timer": "show(); setInterval(() => { for (;;); }, 50)",
    "loop on leaving": "show(); onpagehide = onunload = onvisibilitychange = () => { for (;;); }",
    "loop on scrolling": "show(); main.style.height = '9000px'; onscroll = onresize = () => { for (;;); }",
    "backtracking": "show(); /(a+)+$/.test('a'.repeat(60) + '!')",
    "promises": "show(); (function again() { Promise.resolve().then(again) })()",
    "timers": "show(); (function again() { setTimeout(again); setTimeout(again) })()",
    "mutations": "show(); const p = add('p'); setInterval(() => p.textContent = Math.random())",
    "mutation loop": """show(); const p = add('p'), change = () => p.textContent = Math.random();
        new MutationObserver(change).observe(p, { childList: true }); change()""",
    "console": "show(); for (;;) console.log('x'.repeat(1e5))",
    "history": "show(); for (let n = 0; ; n++) history.pushState(0, '', '#' + n)",
    "requests": """show();
        setInterval(() => { for (let n = 0; n < 200; n++) fetch('/small?' + Math.random()) })""",
    "request chain": "show(); (function again() { fetch('/small?' + Math.random()).finally(again) })()",
    "large answers": "show(); for (let n = 0; n < 100; n++) fetch('/large?' + n).then(reply => reply.blob())",
    "large posts": """show(); const body = 'x'.repeat(5e7);
        for (let n = 0; n < 20; n++) fetch('/small', { method: 'POST', body })""",
    "alert": "alert('Tides'); show()",
    "dialogs": "show(); for (;;) { alert('Tides'); confirm('Tides'); prompt('Tides') }",
    "beforeunload": "show(); onbeforeunload = event => event.preventDefault(); location = '/small'",
    "popups": "show(); setInterval(() => open('/small'))",
    "buffers": "show(); for (let n = 0; n < 60; n++) kept.push(new Uint8Array(1 << 26).fill(1))",
    "strings": "show(); for (let n = 0; n < 250; n++) kept.push((n + 'x'.repeat(1 << 24)).toUpperCase())",
    "elements": "show(); for (let n = 0; n < 1e7; n++) add('div').textContent = n",
    "many elements": "show(); main.insertAdjacentHTML('beforeend', '<p>Tides <b>turn</b></p>'.repeat(1e5))",
    "deep elements": "show(); for (let n = 0, box = main; n < 1e5; n++) box = add('div', box)",
    "long text": "show(); add('p').textContent = 'tides '.repeat(1e7)",
    "canvases": """show(); for (let n = 0; n < 60; n++) {
        const pen = Object.assign(add('canvas'), { width: 4096, height: 4096 }).getContext('2d');
        pen.fillRect(0, 0, 4096, 4096); pen.getImageData(0, 0, 1, 1) }""",
    "blobs": "show(); for (let n = 0; n < 60; n++) kept.push(new Blob([new Uint8Array(1 << 26).fill(n)]))",
    "tall page": "show(); main.style.height = '3e7px'; add('p', document.body).textContent = 'Tides'",
    "frames": "show(); setInterval(() => { for (let n = 0; n < 50; n++) add('iframe').srcdoc = 'Tides' })",
    "nested frames": "show(); for (const n of 'ab') add('iframe').src = location.href + '&' + n",
    "looping frames": """show(); for (let n = 0; n < 20; n++)
        Object.assign(add('iframe'), { sandbox: 'allow-scripts', srcdoc: '<script>for (;;);<\\/script>' })""",
    "workers": "show(); for (let n = 0; n < 200; n++) kept.push(worker('for (;;);'))",
    "buffers in workers": """show(); for (let n = 0; n < 8; n++)
        worker('k = []; for (let n = 0; n < 8; n++) k.push(new Uint8Array(1 << 26).fill(1)); for (;;);')""",
    "reloads": "show(); location.reload()",
    "navigations": "show(); setTimeout(() => location = location.href + '&a', 10)",
    "endless answer": "show(); fetch('/endless').then(reply => reply.text())",
    "endless script": "document.write('<script src=/endless><\\/script>'); show()",
    "silent answer": """show(); const request = new XMLHttpRequest;
        request.open('GET', '/silent', false); request.send()""",
}
SLOW = "fetch('/late' + location.search).then(reply => reply.text()).then(show)"


def words(request, delay=0):
    time.sleep(delay)
    request.respond(f"token {request.path.partition('?')[2]} end", 200, "text/plain")


def endless(request):
    request.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/javascript\r\nTransfer-Encoding: chunked\r\n\r\n")
    for _ in range(600):
        request.write(b"1\r\n \r\n")
        time.sleep(0.1)


def run(pipe, timeout):
    """Sends its URLs and a policy file, and serves until it is sent anything."""
    with LocalSite() as site:
        site.route("/words", words)
        site.route("/late", partial(words, delay=SLOW_SECONDS))
        site.route("/silent", partial(words, delay=3 * timeout))
        site.route("/endless", endless)
        site.add("/small", "Tides", 200, "text/plain")
        site.add("/large", b"x" * 5_000_000, 200, "text/plain")
        urls = {
            kind: site.add("/" + kind.replace(" ", "-"), PAGE.format(hidden=HIDDEN, script=script))
            for kind, script in {**GOOD, **RUNAWAY, "slow": SLOW}.items()
        }
        policy = site.policy_file(
            network={"allow_domains": [site.host]},
            limits={"timeout": timeout},
            cache={"max_bytes": 200_000},
            rendering={"when": "always"},
        )
        pipe.send((urls, policy))
        while not pipe.poll(1):
            site.requests.clear()
