// Runs in an isolated world of each frame. It shares the page's DOM, but none of its variables or prototypes,
// so the page's scripts can neither call it nor replace what it calls. It moves the page and prepares it for
// its snapshot and pictures. It returns only what says when to do so, and decides nothing
// about what is visible.
(mark) => {
  const MOST_STOPS = 30, MOST_STYLED = 4000, MOST_UNDRAWN = 15000, MOST_TOGGLES = 30, MOST_PICTURES = 12;
  const CONTROL = "button, a[href], input, [role=button], [onclick]";
  // What the static rules need to judge a region that is not laid out, with the values not worth noting.
  const USUAL = {
    "display": "", "visibility": "", "color": "", "font-size": "", "white-space": "", "opacity": "1",
    "background-color": "rgba(0, 0, 0, 0)", "background-image": "none", "filter": "none",
    "position": "static", "left": "auto", "top": "auto", "width": "auto", "height": "auto",
    "max-height": "none", "overflow": "visible", "clip": "auto", "clip-path": "none", "transform": "none",
    "text-indent": "0px", "text-decoration-line": "none", "content-visibility": "visible",
  };
  // An important rule in a layer outranks the page's own important rules, unless those are in a layer too.
  const forced = (rules) => `@layer { ${rules.replaceAll(";", " !important;")} }`;
  const sheet = new CSSStyleSheet();
  // Many pages reveal a section as it scrolls into view, by these properties, and put it away again later.
  const LOOK = ["opacity", "visibility", "transform", "scale", "clip-path", "filter"];
  const putAway = new Map(), revealed = new Map();
  let changes = 0, stirs = 0, probes = 0, pane = null, overlays = [];

  const everything = { subtree: true, childList: true, characterData: true };
  new MutationObserver((records) => (changes += records.length)).observe(document, everything);
  new MutationObserver(() => stirs++).observe(document, { subtree: true, attributes: true });

  // A field named `matches` replaces that method of its form, in this world too. Such a form is left alone.
  const MEMBERS = [];
  for (const name in HTMLElement.prototype) if (!/^(id|title|role|lang|prefix|on.*)$/.test(name)) MEMBERS.push(name);
  const isIntact = (element) =>
    !(element instanceof HTMLFormElement && MEMBERS.some((name) => Object.hasOwn(element, name)));
  const within = (node) => {
    const { querySelectorAll } = node instanceof Element ? Element.prototype : node;
    return [...querySelectorAll.call(node, "*")].filter(isIntact);
  };

  function* roots(root = document) {
    yield root;
    for (const element of within(root)) if (element.shadowRoot) yield* roots(element.shadowRoot);
  }
  const elements = () => [...roots()].flatMap(within);
  const style = (element) => getComputedStyle(element);
  const force = (element, name, value) => element.style?.setProperty(name, value, "important");
  const hasWords = (element) => /\S/.test(element.textContent) || !!element.shadowRoot;
  const isFaded = (element) => style(element).opacity < 0.05 || style(element).visibility != "visible";
  const lookOf = (element) => LOOK.map((name) => style(element).getPropertyValue(name));
  const scrollDown = (scroller, top) => scroller.scrollTo({ top, behavior: "instant" });
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;

  // The largest box on the first screen that scrolls by itself, as the main column of an application does.
  function findPane(all) {
    const area = (element) => element.clientWidth * element.clientHeight;
    const isPane = (element) =>
      element.clientHeight >= innerHeight / 3 && element.scrollHeight > element.clientHeight + 20 &&
      element != document.scrollingElement && /auto|scroll/.test(style(element).overflowY) &&
      element.getBoundingClientRect().top + scrollY < innerHeight * 0.7;
    return all.filter(isPane).sort((a, b) => area(b) - area(a))[0] ?? null;
  }

  function canScrollBack(element) {
    const { overflowY, direction, flexDirection, writingMode } = style(element);
    const isBackwards = /rtl|reverse|-rl/.test(direction + flexDirection + writingMode);
    return overflowY != "visible" && (isBackwards || element.scrollTop || element.scrollLeft);
  }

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

  // A tall picture briefly resizes the window, which would start animations again. So they become styles.
  function stopAnimations() {
    const all = [...roots()].flatMap((root) => root.getAnimations());
    const animations = all.filter(({ effect }) => effect?.target && !effect.pseudoElement && isIntact(effect.target));
    for (const each of animations.filter((each) => each.timeline instanceof DocumentTimeline)) {
      if (each.playState == "running") each.currentTime = Math.max(each.currentTime, 5000);
    }
    // Reading a style after each write would take quadratic time.
    const reached = animations.map(({ effect }) => {
      const names = new Set(effect.getKeyframes().flatMap(Object.keys)), now = style(effect.target);
      names.delete("offset");
      return [effect.target, [...names].filter((name) => name in now).map((name) => [name, now[name]])];
    });
    for (const [element, values] of reached) for (const [name, value] of values) element.style[name] = value;
    for (const animation of animations) animation.cancel();
  }

  // A tall picture draws what is fixed on its first screen only, but a reader has it behind every screen.
  function stretchBackdrops(all, height) {
    const scale = `1 ${Math.ceil((2 * height) / innerHeight)}`;
    const isBackdrop = (computed) => computed.position == "fixed" && parseFloat(computed.height) >= 0.9 * innerHeight;
    const isDrawn = (computed) => computed.content != "none" && isBackdrop(computed);
    const pinned = all.filter((each) => style(each).backgroundAttachment.includes("fixed"));
    const boxes = all.filter((each) => isBackdrop(style(each)) && !hasWords(each) && !overlays.includes(each));
    const tall = all.filter((each) => each.offsetHeight >= innerHeight / 2).slice(0, 50);
    const pseudos = ["before", "after"].flatMap((name) =>
      tall.filter((each) => isDrawn(getComputedStyle(each, `::${name}`))).map((each) => [each, name]));
    for (const each of pinned) {
      force(each, "background-attachment", "scroll");
      force(each, "background-repeat", "repeat");
    }
    for (const each of boxes) force(each, "scale", scale);
    for (const [each, name] of pseudos) each.setAttribute(`${mark}-${name}`, "");
    sheet.insertRule(forced(`[${mark}-before]::before, [${mark}-after]::after { scale: ${scale}; }`));
  }

  // Some dialogs stop the page from scrolling by fixing its body in place.
  function unpinBody(all) {
    const { body } = document, isFixed = (element) => style(element).position == "fixed";
    if (!(body && isFixed(body) && body.scrollHeight > innerHeight)) return;
    if (!all.some((each) => each != body && isFixed(each) && each.querySelector(CONTROL))) return;
    for (const [name, value] of [["position", "relative"], ["top", "0"], ["height", "auto"]]) force(body, name, value);
  }

  function markOpenedByToggles(all) {
    const isOpen = (element) => element.offsetHeight > 3 && !isFaded(element) && element.checkVisibility();
    const isToggle = (input) => input.matches("input:is([type=checkbox], [type=radio]):not(:checked)");
    for (const input of all.filter(isToggle).slice(0, MOST_TOGGLES)) {
      const near = within(input.parentNode).slice(0, MOST_STYLED);
      const shut = near.filter((element) => !isOpen(element));
      const others = all.filter((other) => other.type == "radio" && other.checked && other.name == input.name);
      input.checked = true;
      const opened = shut.filter(isOpen);
      input.checked = false;
      for (const other of others) other.checked = true;
      for (const element of opened) element.setAttribute(`${mark}-toggled`, "");
    }
  }

  // A snapshot has no styles for what is not laid out, such as a closed tab.
  function noteUndrawnStyles(all) {
    const isUndrawn = (element) =>
      !element.checkVisibility() && !element.matches("head, head *, script, style") &&
      (hasWords(element) || element.matches("img, br, td, th"));
    const declarations = (computed) =>
      Object.entries(USUAL).flatMap(([name, usual]) => {
        const value = computed.getPropertyValue(name);
        return value == usual ? [] : `${name}:${value.length > 500 ? "url(_)" : value}`;
      });
    const noted = all.filter(isUndrawn).slice(0, MOST_UNDRAWN).map((each) => [each, declarations(style(each))]);
    for (const [element, list] of noted) element.setAttribute(`${mark}-style`, list.join(";"));
  }

  // What lies over the page and can be got past: by a click in it, or by scrolling the text out from under it.
  function findOverlays(all) {
    const floats = (element) => /fixed|sticky/.test(style(element).position) || element.matches(":modal");
    const floating = all.filter((element) => floats(element) && element.checkVisibility());
    const hasControl = (element) => element.querySelector(CONTROL) || element.shadowRoot?.querySelector(CONTROL);
    const isOnTop = (element) =>
      [0.03, 0.1, 0.3, 0.5, 0.9].every((at) => element.contains(document.elementFromPoint(innerWidth * at, innerHeight * at)));
    const dialogs = floating.filter(hasControl);
    const room = (document.scrollingElement?.scrollHeight ?? 0) - innerHeight;
    return floating.filter((element) => {
      const box = element.getBoundingClientRect();
      const fills = box.width * box.height > 0.9 * innerWidth * innerHeight && style(element).zIndex > 0;
      const isBackdrop = fills && (dialogs.length || (element.textContent.length < 100 && isOnTop(element)));
      const isPassed = (box.top > 0 && room >= box.height) || pane?.contains(element);
      return (dialogs.includes(element) || isBackdrop || isPassed) && !element.contains(pane);
    });
  }

  function textBoxes() {
    const range = document.createRange(), boxes = [];
    for (const root of roots()) {
      for (const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
        if (!/\S/.test(texts.currentNode.data)) continue;
        range.selectNodeContents(texts.currentNode);
        boxes.push(...range.getClientRects());
      }
    }
    return boxes;
  }

  return {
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
      const waits = (each) => each.checkVisibility() && style(each).position != "fixed" && (isFaded(each) || isReshaped(each));
      for (const each of stops.length ? all.filter(waits).slice(0, MOST_STYLED) : []) putAway.set(each, `${lookOf(each)}`);
      return stops;
    },

    scroll([top, inPane]) {
      noteRevealed();
      if (pane) scrollDown(pane, inPane);
      scrollDown(window, top);
      return pane?.scrollTop ?? 0;
    },

    // From here on the page's scripts are stopped.
    holdStill() {
      stopAnimations();
      sheet.replaceSync(forced(`
        * { animation: none; transition: none; caret-color: transparent; }
        ::before, ::after { animation-duration: 0s; animation-delay: 0s; transition: none; }`));
      for (const root of roots()) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
      for (const element of elements().filter((each) => style(each).contentVisibility == "auto")) {
        force(element, "content-visibility", "visible");
        force(element, "contain", "content");
      }
      const isAway = ([element]) => isFaded(element) || `${lookOf(element)}` == putAway.get(element);
      for (const [element, look] of [...revealed].filter(isAway)) {
        LOOK.forEach((name, index) => force(element, name, look[index]));
      }
    },

    // Pictures were answered with a stand-in. Those that lie under or over text are now asked for in earnest.
    loadPictures() {
      const marked = (url) => `url("${url.split("#")[0]}${url.includes("?") ? "&" : "?"}${mark}")`;
      const isRemote = (each) =>
        each.localName == "img" ? /^https:/.test(each.currentSrc) : /url\("https:/.test(style(each).backgroundImage);
      const found = elements().filter(isRemote).map((each) => [each, each.getBoundingClientRect()]);
      const texts = found.length ? textBoxes() : [];
      const isCaption = (each) => style(each).position == "absolute" && hasWords(each);
      const childrenOf = (parent) => (parent && isIntact(parent) ? [...parent.children].filter(isIntact) : []);
      const matters = ([each, box]) =>
        texts.some((text) => overlap(text, box)) ||
        (each.localName == "img" && box.width && childrenOf(each.offsetParent).some(isCaption));
      found.sort(([, a], [, b]) => b.width * b.height - a.width * a.height);
      const chosen = found.slice(0, 200).filter(matters).slice(0, MOST_PICTURES);
      for (const [each] of chosen) {
        const layers = style(each).backgroundImage.replace(/url\("(https:[^"]*)"\)/g, (_, url) => marked(url));
        if (each.localName == "img") force(each, "content", marked(each.currentSrc));
        else force(each, "background-image", layers);
      }
      document.documentElement?.getBoundingClientRect(); // Laying the page out starts the requests.
      return chosen.length;
    },

    // Leaves notes in attributes, for the snapshot to carry.
    annotate([isTop, isLenient]) {
      const all = elements();
      document.documentElement?.setAttribute(`${mark}-prepared`, "");
      if (isTop && isLenient) unpinBody(all);
      // No video is loaded, so it gets the half-clear grey that stands in for a picture.
      if (isLenient) sheet.insertRule(forced("video { background-color: #80808080; }"));
      const areLetters = (each) => style(each).backgroundClip.includes("text");
      for (const element of all.filter(areLetters)) element.setAttribute(`${mark}-lettered`, "");
      markOpenedByToggles(all);
      noteUndrawnStyles(all);
      pane = isTop ? findPane(all) : null;
      if (isTop) this.scroll([0, 0]);
      for (const element of all.filter(canScrollBack)) element.setAttribute(`${mark}-scrolled`, "");
      if (!isTop) return null;
      pane?.setAttribute(`${mark}-pane`, "");
      overlays = isLenient ? findOverlays(all) : [];
      for (const overlay of overlays) overlay.setAttribute(`${mark}-overlay`, "");
      const height = Math.max(document.scrollingElement?.scrollHeight ?? 0, innerHeight);
      if (height > innerHeight) stretchBackdrops(all, Math.min(height, 16000));
      // A page that runs from right to left starts at its right edge, and overflows to the left.
      scrollTo({ left: -1e9, behavior: "instant" });
      const left = Math.abs(scrollX);
      scrollTo({ left: 0, behavior: "instant" });
      document.documentElement?.setAttribute(`${mark}-left`, left);
      return {
        height,
        left,
        overlays: overlays.length,
        paneStops: pane ? stopsOf(pane, Math.min(pane.clientHeight, innerHeight)) : [],
      };
    },

    uncover() {
      for (const overlay of overlays) force(overlay, "opacity", "0");
      sheet.insertRule(forced("::backdrop { opacity: 0; }"));
    },

    // This changes no layout, and no colour but that of letters.
    showText(isShown) {
      if (isShown) return void sheet.deleteRule(0);
      sheet.insertRule(forced(`
        *, ::before, ::after {
          -webkit-text-fill-color: transparent; -webkit-text-stroke-color: transparent; text-shadow: none;
        }
        [${mark}-lettered] { background-image: none; background-color: transparent; }
        text, tspan, textPath { fill: transparent; stroke: transparent; }`));
    },
  };
}
