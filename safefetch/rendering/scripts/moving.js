// Watching and scrolling the page while its scripts run.
const MOST_STOPS = 30;
// Many pages reveal a section as it scrolls into view, by these properties, and put it away again later.
const LOOK = ["opacity", "visibility", "transform", "scale", "clip-path", "filter"];
const putAway = new Map(), revealed = new Map();
let changes = 0, stirs = 0, probes = 0, pane = null;

const everything = { subtree: true, childList: true, characterData: true };
new MutationObserver((records) => (changes += records.length)).observe(document, everything);
new MutationObserver(() => stirs++).observe(document, { subtree: true, attributes: true });

const lookOf = (element) => LOOK.map((name) => style(element).getPropertyValue(name));
const scrollDown = (scroller, top) => scroller.scrollTo({ top, behavior: "instant" });

function stopsOf(scroller, height) {
  const last = scroller.scrollHeight - height, step = Math.ceil(height * 0.85), stops = [];
  for (let top = step; top < last && stops.length < MOST_STOPS; top += step) stops.push(top);
  return last > 0 ? [...stops, last] : [];
}

function noteRevealed() {
  for (const [element, before] of putAway) {
    const box = element.getBoundingClientRect();
    if (box.bottom < -innerHeight || box.top > innerHeight) continue;
    for (const animation of element.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
    const look = lookOf(element), isClearest = Number(look[0]) >= (revealed.get(element)?.[0] ?? 0);
    if (`${look}` != before && !isFaded(element) && isClearest) revealed.set(element, look);
  }
}

Object.assign(commands, {
  probe() {
    // All worlds share the numbering of animation frames, so this tells how many the page has asked for.
    const number = requestAnimationFrame(() => {});
    cancelAnimationFrame(number);
    return { changes, stirs, animationFrames: number - ++probes, loaded: document.readyState == "complete" };
  },

  firstText(length) {
    const own = document.body?.innerText.trim();
    const inShadows = () => [...roots()].slice(1).flatMap(within).map((each) => each.innerText ?? "");
    return (own || inShadows().find((text) => /\S/.test(text)))?.slice(0, length);
  },

  // Each stop is a place for the window and one for the pane.
  planScroll() {
    const all = elements();
    pane = findPane(all);
    const down = document.scrollingElement ? stopsOf(document.scrollingElement, innerHeight) : [];
    const stops = [...(pane ? stopsOf(pane, pane.clientHeight) : []).map((top) => [0, top])];
    stops.push(...down.map((top) => [top, 0]));
    const isReshaped = (each) =>
      lookOf(each).slice(2).some((value) => value != "none") && each.getBoundingClientRect().top > innerHeight / 2;
    const waits = (each) =>
      each.checkVisibility() && style(each).position != "fixed" && (isFaded(each) || isReshaped(each));
    const waiting = stops.length ? all.filter(waits).slice(0, MOST_STYLED) : [];
    for (const each of waiting) putAway.set(each, `${lookOf(each)}`);
    return stops;
  },

  scroll([top, inPane]) {
    noteRevealed();
    if (pane) scrollDown(pane, inPane);
    scrollDown(window, top);
    return pane?.scrollTop ?? 0;
  },
});
