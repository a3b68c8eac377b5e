// Finding and measuring elements. tab.py joins the files of this folder into one function of `mark`, and runs
// it in an isolated world of each frame. That world shares the page's DOM, but none of its variables or
// prototypes, so the page's scripts can neither call this code nor replace what it calls. It moves the page
// and prepares it for its snapshot and pictures, and decides nothing about what is visible.
const commands = {};
const MOST_STYLED = 4000;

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

// The largest box on the first screen that scrolls by itself, as the main column of an application does.
function findPane(all) {
  const area = (element) => element.clientWidth * element.clientHeight;
  const isPane = (element) =>
    element.clientHeight >= innerHeight / 3 && element.scrollHeight > element.clientHeight + 20 &&
    element != document.scrollingElement && /auto|scroll/.test(style(element).overflowY) &&
    element.getBoundingClientRect().top + scrollY < innerHeight * 0.7;
  return all.filter(isPane).sort((a, b) => area(b) - area(a))[0] ?? null;
}
