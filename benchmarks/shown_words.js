// Runs in Chromium for real_sites.py, and lists the page's words as [word, state, path, reason].
// The state is "shown", "openable" (a click showed it) or "hidden". Text counts as shown if scrolling can
// bring any part of it into view. Text under another box is not noticed, nor is text in a shadow tree.
async (tryClicks) => {
  const SPECK = 3, SMALLEST_FONT = 4.5, LEAST_CONTRAST = 20, MAX_CLICKS = 120, MAX_MISSES = 3;
  const CONTROLS = `button, label, a[href^="#"], a[href^="javascript:"], a:not([href]), [onclick],
    [role=tab], [role=button], [aria-expanded], [data-toggle], [data-bs-toggle]`;
  const root = document.documentElement, style = getComputedStyle;
  const pause = (ms) => new Promise((done) => setTimeout(done, ms));
  const settle = () => document.getAnimations().forEach((animation) => {
    if (animation.playState == "running" && animation.timeline == document.timeline) animation.currentTime = 5000;
  });
  const ancestry = function* (element) { for (; element; element = element.parentElement) yield element; };
  const name = (element) => element.localName + (element.id ? "#" + element.id : "")
    + [...element.classList].slice(0, 3).map((each) => "." + each).join("");
  const pathOf = (element) => [...ancestry(element)].slice(0, 5).reverse().map(name).join(" > ");
  const rectsOf = (node, start = 0, end = node.length) => {
    const range = new Range();
    range.setStart(node, start);
    range.setEnd(node, end);
    return [...range.getClientRects()].filter((rect) => rect.width && rect.height);
  };

  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const painted = new Map();
  function paint(colours) {
    const key = colours.join();
    if (!painted.has(key)) {
      for (canvas.fillStyle of ["white", ...colours]) canvas.fillRect(0, 0, 1, 1);
      painted.set(key, [...canvas.getImageData(0, 0, 1, 1).data]);
    }
    return painted.get(key);
  }

  function isCamouflaged(element) {
    const behind = [];
    for (const box of ancestry(element)) {
      if (style(box).backgroundImage != "none") return false;
      behind.unshift(style(box).backgroundColor);
    }
    if (element instanceof SVGElement) return false;
    const paper = paint(behind), ink = paint([...behind, style(element).webkitTextFillColor]);
    return paper.every((value, channel) => Math.abs(value - ink[channel]) < LEAST_CONTRAST) && !hasBackdrop(element);
  }

  // Whether it lies over another painted box, as a menu does over a banner.
  function hasBackdrop(element) {
    const text = element.getBoundingClientRect();
    return [...document.body.querySelectorAll("*")].some((other) => {
      const box = other.getBoundingClientRect();
      if (box.left >= text.right || box.right <= text.left || box.top >= text.bottom || box.bottom <= text.top) return false;
      const { backgroundImage, backgroundColor } = style(other);
      const isPainted = other.matches("img, video") || backgroundImage != "none" || paint([backgroundColor]) + "" != paint([]);
      return isPainted && !other.contains(element) && !element.contains(other) && isDrawn(other);
    });
  }

  // What is left of a span along one axis inside a box. Whatever can be scrolled to may fill the box.
  function within([start, end], low, high, overflow, scrolled = 0, length = 0) {
    if (overflow == "visible") return [start, end];
    const scrolls = overflow == "auto" || overflow == "scroll";
    if (scrolls && end > low - scrolled && start < low - scrolled + length) return [low, high];
    return [Math.max(start, low), Math.min(end, high)];
  }

  function clipperOf(element, rect) {
    let x = [rect.left, rect.right], y = [rect.top, rect.bottom], escapes = "";
    const isGone = () => x[1] - x[0] < Math.min(SPECK, rect.width / 2) || y[1] - y[0] < Math.min(SPECK, rect.height / 2);
    const windowBox = style(root).overflow == "visible" ? document.body : root;
    for (const box of ancestry(element)) {
      const own = style(box);
      if (own.display == "contents") continue;
      const holdsFixed = own.transform != "none" || own.filter != "none" || /paint|layout|strict|content/.test(own.contain);
      const contains = !escapes || holdsFixed || (escapes == "absolute" && own.position != "static");
      const edges = box.getBoundingClientRect();
      if (contains && own.display != "inline" && box != root && box != windowBox) {
        x = within(x, edges.left, edges.right, own.overflowX, box.scrollLeft, box.scrollWidth);
        y = within(y, edges.top, edges.bottom, own.overflowY, box.scrollTop, box.scrollHeight);
      }
      const isLifted = own.position == "absolute" || own.position == "fixed";
      if (contains) escapes = isLifted ? own.position : "";
      if (isLifted && own.clip != "auto") {
        const [top, right, bottom, left] = own.clip.slice(5).split(",").map(parseFloat);
        if (right - left < SPECK || bottom - top < SPECK) return box;
      }
      if (isGone() || /^inset\((50|100)%\)|^circle\(0/.test(own.clipPath)) return box;
    }
    const scrolling = (overflow) => escapes == "fixed" || /hidden|clip/.test(overflow) ? "hidden" : "auto";
    const { scrollWidth, scrollHeight } = document.scrollingElement;
    x = within(x, 0, innerWidth, scrolling(style(windowBox).overflowX), scrollX, scrollWidth);
    y = within(y, 0, innerHeight, scrolling(style(windowBox).overflowY), scrollY, scrollHeight);
    return isGone() ? root : null;
  }

  function boxOf(element) {
    return ancestry(element).find((box) => style(box).display != "contents");
  }

  function isDrawn(element) {
    return boxOf(element).checkVisibility({ opacityProperty: true }) && style(element).visibility == "visible";
  }

  function whyUndrawn(element) {
    const outermostFirst = [...ancestry(element)].reverse();
    for (const [property, value] of [["display", "none"], ["opacity", "0"], ["visibility", "hidden"]]) {
      const cause = outermostFirst.find((box) => style(box)[property] == value);
      if (cause) return `${property}:${value} on ${name(cause)}`;
    }
    return "not drawn";
  }

  // An empty string if the text is shown.
  function whyHidden(node, explain = true) {
    const element = node.parentElement, list = element?.closest("select");
    if (!node.isConnected) return "removed";
    if (list && isDrawn(list)) return element.selected || list.multiple ? "" : "option";
    if (!isDrawn(element)) return explain ? whyUndrawn(element) : "not drawn";
    if (element.localName == "textarea") return "";
    const rects = rectsOf(node);
    if (!rects.length || element.matches("details:not([open])")) return "no box";
    if (parseFloat(style(element).fontSize) < SMALLEST_FONT) return "tiny";
    if (rects.every((rect) => clipperOf(element, rect))) return "clipped by " + name(clipperOf(element, rects[0]));
    return isCamouflaged(element) ? "the colour of its background" : "";
  }

  // A word runs on into the next text node unless a box, an index or a gap comes between them.
  function readWords() {
    const words = [], unfinished = { shown: null, hidden: null };
    function touches(before, node) {
      const left = rectsOf(before, before.length - 1).at(-1), right = rectsOf(node, 0, 1)[0];
      if (!left || !right) return true;
      if (right.top < left.bottom - SPECK) return right.left - left.right < SPECK;
      const lineOwner = (text) => ancestry(text.parentElement).find((box) => style(box).display != "inline");
      return lineOwner(before) == lineOwner(node);
    }
    function readText(node) {
      const found = [...node.data.matchAll(/[\p{L}\p{N}\u00ad\u200b]+/gu)];
      if (!found.length) {
        if (node.length) unfinished.hidden = null;
        if (node.length && isDrawn(node.parentElement)) unfinished.shown = null;
        return;
      }
      const reason = whyHidden(node), state = reason ? "hidden" : "shown", path = pathOf(node.parentElement);
      if (!reason) unfinished.hidden = null;
      for (const { 0: text, index } of found) {
        let word = unfinished[state];
        if (word && !index && (reason || touches(word.node, node))) Object.assign(word, { text: word.text + text, node });
        else words.push(word = { text, node, state, path, reason });
        unfinished[state] = index + text.length == node.length ? word : null;
      }
    }
    function read(element) {
      if (element.matches("script, style, template")) return;
      const { display, verticalAlign, paddingRight } = style(element);
      const parts = !/^(inline|contents|ruby)/.test(display) || /^su/.test(verticalAlign) || element.matches("br, img, svg, sub, sup");
      const part = () => {
        if (parts || parseFloat(paddingRight) >= SPECK) unfinished.hidden = null;
        if (parts && isDrawn(element)) unfinished.shown = null;
      };
      part();
      for (const child of element.childNodes) {
        if (child.nodeType == Node.TEXT_NODE) readText(child);
        else if (child.nodeType == Node.ELEMENT_NODE) read(child);
      }
      part();
    }
    read(document.body);
    return words;
  }

  // Clicks every control that a reader can see, and those that the clicks bring into view.
  async function openedBy(hidden) {
    const opened = new Set(), tried = new Set(), misses = new Map();
    navigation.onnavigate = (event) => event.hashChange || event.preventDefault();
    Element.prototype.requestFullscreen = async () => {};
    window.alert = window.confirm = window.prompt = window.open = window.print = () => {};
    const instant = new CSSStyleSheet();
    instant.replaceSync("* { transition: none !important; scroll-behavior: auto !important }");
    document.adoptedStyleSheets.push(instant);
    if (window.jQuery?.fx) jQuery.fx.off = true, jQuery.support.transition = false;
    const look = () => {
      settle();
      for (const node of hidden) {
        if (["", "option"].includes(whyHidden(node, false))) opened.add(node), hidden.delete(node);
      }
    };
    const isReachable = (control) => isDrawn(control) && !clipperOf(control, control.getBoundingClientRect());
    const onlyScrolls = (control) => {
      const target = control.hash && document.getElementById(control.hash.slice(1));
      return target && isDrawn(target) && !control.matches("[data-toggle], [data-bs-toggle], [role=tab]");
    };
    const controls = () => [...document.querySelectorAll(CONTROLS)].filter((each) => isDrawn(each) && !onlyScrolls(each) && isReachable(each));
    let clicks = 0;
    const click = async (control) => {
      clicks++;
      for (const type of ["mousedown", "mouseup", "click"]) {
        control.dispatchEvent(new MouseEvent(type, { bubbles: true, cancelable: true, view: window }));
      }
      await pause(20);
      look();
    };
    async function explore(reachable) {
      const fresh = reachable.filter((control) => !tried.has(control));
      fresh.forEach((control) => tried.add(control));
      for (const control of fresh) {
        if (clicks >= MAX_CLICKS || !hidden.size) return;
        // A page can have hundreds of copy buttons, so a kind of control that opens nothing is given up.
        const kind = [control.parentElement.className, control.className, ...control.getAttributeNames()].join();
        if (misses.get(kind) >= MAX_MISSES) continue;
        const before = opened.size, others = fresh.filter(isReachable);
        await click(control);
        if (opened.size > before) await explore(controls());
        else misses.set(kind, (misses.get(kind) ?? 0) + 1);
        // A control that put others away, such as a sidebar's toggle, is clicked again to bring them back.
        if (!others.every(isReachable)) await click(control);
      }
    }
    for (const details of document.querySelectorAll("details")) details.removeAttribute("name"), details.open = true;
    await pause(20);
    look();
    await explore(controls());
    return opened;
  }

  await document.fonts.ready;
  if (tryClicks) await pause(500);
  settle();
  const words = readWords(), hidden = new Set(words.filter((word) => word.reason).map((word) => word.node));
  const opened = tryClicks ? await openedBy(hidden) : new Set();
  // Otherwise a choice that a click stored, such as a dark theme, would reach the next page.
  localStorage.clear();
  sessionStorage.clear();
  return words.map(({ text, node, state, path, reason }) => [text, opened.has(node) ? "openable" : state, path, reason]);
}
