// Leaving notes in attributes, for the snapshot to carry what it would otherwise lack.
const MOST_UNDRAWN = 15000, MOST_TOGGLES = 30;
const CONTROL = "button, a[href], input, [role=button], [onclick]";
// What the static rules need to judge a region that is not laid out, with the values not worth noting.
const USUAL = {
  "display": "", "visibility": "", "color": "", "font-size": "", "white-space": "", "opacity": "1",
  "background-color": "rgba(0, 0, 0, 0)", "background-image": "none", "filter": "none",
  "position": "static", "left": "auto", "top": "auto", "width": "auto", "height": "auto",
  "max-height": "none", "overflow": "visible", "clip": "auto", "clip-path": "none", "transform": "none",
  "text-indent": "0px", "text-decoration-line": "none", "content-visibility": "visible",
};
let overlays = [];

function canScrollBack(element) {
  const { overflowY, direction, flexDirection, writingMode } = style(element);
  const isBackwards = /rtl|reverse|-rl/.test(direction + flexDirection + writingMode);
  return overflowY != "visible" && (isBackwards || element.scrollTop || element.scrollLeft);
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
    [0.03, 0.1, 0.3, 0.5, 0.9].every((at) =>
      element.contains(document.elementFromPoint(innerWidth * at, innerHeight * at)));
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

Object.assign(commands, {
  annotate([isTop, isLenient]) {
    const all = elements();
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
    if (!isTop) return true;
    pane?.setAttribute(`${mark}-pane`, "");
    overlays = isLenient ? findOverlays(all) : [];
    for (const overlay of overlays) overlay.setAttribute(`${mark}-overlay`, "");
    const height = Math.max(document.scrollingElement?.scrollHeight ?? 0, innerHeight);
    if (height > innerHeight) stretchBackdrops(all, Math.min(height, 16000), overlays);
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
});
