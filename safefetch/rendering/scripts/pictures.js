// Making the page fit to be pictured, once its scripts are stopped.
const MOST_PICTURES = 12;
// An important rule in a layer outranks the page's own important rules, unless those are in a layer too.
const forced = (rules) => `@layer { ${rules.replaceAll(";", " !important;")} }`;
const sheet = new CSSStyleSheet();
const overlap = (a, b) =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3 &&
  Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;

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
function stretchBackdrops(all, height, overlays) {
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

Object.assign(commands, {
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
});
