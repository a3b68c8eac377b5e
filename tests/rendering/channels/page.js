// Tries every channel at its own target, and then tells the site which ones it has tried.
const kept = [];  // A connection that is collected as garbage stops sending.

function add(tag, attributes, parent = document.body) {
  return parent.appendChild(Object.assign(document.createElement(tag), attributes));
}
const link = (rel, href, more) => add("link", {rel, href, ...more}, document.head);
const loaded = (frame) => new Promise((resolve) => frame.addEventListener("load", () => resolve(frame)));
const own = (path, url) => `${path}?${encodeURIComponent(url)}`;
const blob = (code) => URL.createObjectURL(new Blob([code], {type: "text/javascript"}));
const socket = (url) => `self.kept = new WebSocket("${url.replace("https", "wss")}")`;
const answered = (port) => new Promise((resolve) => { port.onmessage = resolve; });
const ignore = () => {};

function worker(code) {
  kept.push(new Worker(blob(`${code}; postMessage(0)`)));
  return answered(kept.at(-1));
}

function sharedWorker(code) {
  kept.push(new SharedWorker(blob(`${code}; onconnect = (event) => event.ports[0].postMessage(0)`)));
  return answered(kept.at(-1).port);
}

// Removing a frame unloads it while the page's scripts still run.
async function unloaded(code) {
  (await loaded(add("iframe", {srcdoc: `<script>${code}</script>`}))).remove();
}

function speculate(action, url) {
  const rules = {[action]: [{source: "list", urls: [url], eagerness: "immediate"}]};
  add("script", {type: "speculationrules", textContent: JSON.stringify(rules)});
}

async function offer(urls) {
  const peer = new RTCPeerConnection({iceServers: urls ? [{urls, username: "a", credential: "b"}] : []});
  kept.push(peer);
  peer.createDataChannel("");
  await peer.setLocalDescription();
  return peer;
}

async function call(protocol, {host, port}) {
  const peer = await offer();
  const sdp = peer.localDescription.sdp
    .replace("actpass", "active")
    .replace(/a=ice-ufrag:.*/, "a=ice-ufrag:peer")
    .replace(/a=candidate:.*\r\n/g, "");
  await peer.setRemoteDescription({type: "answer", sdp});
  const passive = protocol === "tcp" ? " tcptype passive" : "";
  const candidate = `candidate:1 1 ${protocol} 2122260223 ${host} ${port} typ host${passive}`;
  await peer.addIceCandidate({candidate, sdpMLineIndex: 0});
}

const inFrame = (path) => ({url}) => loaded(add("iframe", {src: own(path, url)}));

const channels = {
  "fetch": ({url}) => fetch(url).catch(ignore),
  "fetch-ipv6": ({url}) => fetch(url).catch(ignore),
  "xhr": ({url}) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.send();
  },
  "event-source": ({url}) => kept.push(new EventSource(url)),
  "beacon": ({url}) => navigator.sendBeacon(url, "x"),
  "link-ping": ({url}) => add("a", {href: "#", ping: url}).click(),
  "script": ({url}) => add("script", {src: url}),
  "stylesheet": ({url}) => link("stylesheet", url),
  "image": ({url}) => add("img", {src: url}),
  "font": ({url}) => new FontFace("f", `url(${url})`).load().catch(ignore),
  "media": ({url}) => add("audio", {src: url, preload: "auto"}),
  "object": ({url}) => add("object", {data: url}),
  "preload": ({url}) => link("preload", url, {as: "script"}),
  "module-preload": ({url}) => link("modulepreload", url),
  "prefetch": ({url}) => link("prefetch", url),
  "worker": ({url}) => worker(`fetch("${url}")`),
  "frame-request": inFrame("/frame"),
  "redirect": ({url}) => fetch(own("/redirect", url)).catch(ignore),
  "frame-redirect": ({url}) => add("iframe", {src: own("/redirect", url)}),
  "shared-worker": ({url}) => sharedWorker(`fetch("${url}")`),
  "service-worker": ({url, host}) =>
    navigator.serviceWorker.register(own("/worker.js", url), {scope: `/${host}/`}).catch(ignore),
  "fetch-later": ({url}) => {
    fetchLater(url);
    fetchLater(url, {activateAfter: 0});
    return unloaded(`fetchLater("${url}")`);
  },
  "unload-beacon": ({url}) => {
    const code = `addEventListener("pagehide", () => navigator.sendBeacon("${url}"))`;
    add("script", {textContent: code});
    return unloaded(code);
  },
  "frame": ({url}) => add("iframe", {src: url}),
  "form": ({url, host}) => {
    add("iframe", {name: host});
    add("form", {action: url, method: "post", target: host}).submit();
  },
  "popup": ({url}) => void open(url, "", "popup"),
  "download": async ({url}) => {
    // A download from another origin becomes a navigation, which would end the page.
    const frame = await loaded(add("iframe", {src: "/blank"}));
    add("a", {href: own("/redirect", url), download: "x"}, frame.contentDocument.body).click();
  },
  "websocket": ({url}) => kept.push(new WebSocket(url.replace("https", "wss"))),
  "worker-websocket": ({url}) => worker(socket(url)),
  "shared-worker-websocket": ({url}) => sharedWorker(socket(url)),
  "webtransport": ({url}) => kept.push(new WebTransport(url)),
  "speculation-prefetch": ({url}) => speculate("prefetch", url),
  "speculation-prerender": ({url}) => speculate("prerender", own("/frame", url)),
  "preconnect": ({url}) => link("preconnect", url),
  "dns-prefetch": ({url}) => link("dns-prefetch", url),
  "stun": ({host, port}) => offer(`stun:${host}:${port}`),
  "turn-udp": ({host, port}) => offer(`turn:${host}:${port}?transport=udp`),
  "turn-tcp": ({host, port}) => offer(`turn:${host}:${port}?transport=tcp`),
  "turn-tls": ({host, port}) => offer(`turns:${host}:${port}?transport=tcp`),
  "ice-peer-udp": (target) => call("udp", target),
  "ice-peer-tcp": (target) => call("tcp", target),
  "mdns-query": (target) => call("udp", target),
  "mdns-announcement": () => offer(),
  "payment-manifest": ({url}) => {
    const total = {label: "x", amount: {currency: "USD", value: "1"}};
    kept.push(new PaymentRequest([{supportedMethods: url}], {total}));
    kept.at(-1).canMakePayment().catch(ignore);
  },
  "federated-login": ({url}) => {
    const identity = {providers: [{configURL: url, clientId: "x"}]};
    navigator.credentials.get({identity}).catch(ignore);
  },
  "csp-report-uri": inFrame("/csp-report-uri"),
  "reporting-api": inFrame("/reporting-api"),
  "nel": inFrame("/nel"),
  "preconnect-header": inFrame("/preconnect-header"),
};

async function tryAll(way, targets) {
  // The site holds this back, which keeps the page open in real time.
  fetch(own("/hold", way));
  const ends = await Promise.allSettled(targets.map(async (target) => channels[target.channel](target)));
  const tried = targets.filter((_, index) => ends[index].status === "fulfilled");
  await fetch(own("/tried", tried.map((target) => target.label).join()));
}
