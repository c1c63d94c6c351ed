// Settles which clicks and keys count, for our markup and for our widgets alike.

const origin = (event) => event.composedPath()[0];
const typing = (event) => origin(event).matches?.("input:not([type=range], [type=checkbox]), textarea, select");

// controls.css sets this, so it is empty outside our own controls.
const clicksOf = (node) => (node instanceof Element ? getComputedStyle(node).getPropertyValue("--clicks") : "");

// The whole app or pane, as the page around it sees it.
const outermost = (node) => (node.getRootNode().host ? outermost(node.getRootNode().host) : node);

function freeTheKeys(node) {
  Object.assign(outermost(node), { tabIndex: -1 }).focus({ preventScroll: true });
}

function refuse(element) {
  element.animate({ translate: ["0", "-3px", "3px", "0"] }, 150);
}

// The second click of a double click, or a held Enter, would act on whatever came after the first.
function dropRepeat(event) {
  const control = origin(event).closest?.("button, [data-click]");
  if (!control || clicksOf(control) !== "single") return;
  event.preventDefault();
  event.stopImmediatePropagation();
  refuse(control);
}

// If a field is taken away in the middle of a word, what is typed on must not run as keys.
const TYPING_PAUSE = 2000;
let typed = null;
function dropStrayTyping(event) {
  const stray = typed && !typed.field.isConnected && Date.now() - typed.at < TYPING_PAUSE;
  if (typing(event)) typed = clicksOf(origin(event)) ? { field: origin(event), at: Date.now() } : null;
  else if (stray && event.key.length === 1) {
    typed.at = Date.now();
    event.preventDefault();
  } else if (!stray) typed = null;
}

let pointedAt = null;
const guards = {
  pointerdown: (event) => ([pointedAt, typed] = [origin(event), null]),
  // A widget's tip is in its stylesheet, since Panel has no way to give an element a title.
  pointerover: (event) => {
    const tip = origin(event).matches?.(".bk-btn, .bk-input") && getComputedStyle(origin(event)).getPropertyValue("--tip");
    if (tip) origin(event).title = decodeURIComponent(tip.slice(1, -1));
  },
  // Scrolling a list would turn the number in the field that passes under the pointer.
  wheel: (event) => typing(event) && clicksOf(origin(event)) && event.stopPropagation(),
  click: (event) => event.detail > 1 && dropRepeat(event),
  // A menu that kept the focus would take the next key as another choice.
  input: (event) => origin(event) === pointedAt && pointedAt.matches("select") && clicksOf(pointedAt) && freeTheKeys(pointedAt),
  keydown: (event) => {
    if (event.repeat && event.key === "Enter") dropRepeat(event);
    dropStrayTyping(event);
    if (!typing(event) || !clicksOf(origin(event)) || event.isComposing) return;
    if (event.key === "Escape") setTimeout(freeTheKeys, 0, origin(event));
    // JupyterLab keeps Enter from sending a field's value.
    if (event.key === "Enter" && origin(event).matches("input")) origin(event).dispatchEvent(new Event("change"));
  },
};
for (const [name, guard] of Object.entries(guards)) addEventListener(name, guard, { capture: true });

// Gives the elements in `el` their data-key, and settles which keys are ours and which a notebook's.
export function listenForKeys(el, signal) {
  const onKey = (event) => {
    const app = outermost(el);
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter"));
    // JupyterLab would take these as its own commands.
    app.toggleAttribute("data-lm-suppress-shortcuts", plain || typing(event));
    const ours = !app.closest(".jp-Notebook") || event.composedPath().includes(app);
    if (!plain || !ours || event.repeat || event.defaultPrevented || typing(event)) return;
    const control = [...el.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key.toLowerCase());
    if (!control?.checkVisibility({ visibilityProperty: true })) return;
    event.preventDefault();
    if (control.matches("input")) control.select();
    else control.click();
  };
  addEventListener("keydown", onKey, { capture: true, signal });
  // A click anywhere in the app keeps the keys there, even if what was clicked is then redrawn.
  const keepKeys = (event) => {
    const app = outermost(el);
    if (event.composedPath().includes(app) && event.detail && origin(event).closest?.("button")) freeTheKeys(el);
  };
  addEventListener("click", keepKeys, { capture: true, signal });
  el.tabIndex = -1;
}
