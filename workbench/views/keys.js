// Gives controls their data-key, and settles which keys are ours and which are a notebook's.

const typing = (event) =>
  event.composedPath()[0].matches?.("input:not([type=range]), textarea, select");

// The whole app or pane, as the page around it sees it.
const outermost = (node) => (node.getRootNode().host ? outermost(node.getRootNode().host) : node);

export function listenForKeys(el, signal) {
  const onKey = (event) => {
    const app = outermost(el);
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter"));
    // JupyterLab would take these as its own commands.
    app.toggleAttribute("data-lm-suppress-shortcuts", plain || typing(event));
    const ours = !app.closest(".jp-Notebook") || event.composedPath().includes(app);
    if (!plain || !ours || event.repeat || typing(event)) return;
    const control = [...el.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key.toLowerCase());
    if (!control?.checkVisibility({ visibilityProperty: true })) return;
    event.preventDefault();
    if (control.matches("input")) control.select();
    else control.click();
  };
  addEventListener("keydown", onKey, { capture: true, signal });
  el.tabIndex = -1; // a click anywhere in it keeps the keys here
  el.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches("[tabindex][data-action]")) target.click();
    // Leaving a field sends it, which Enter alone does not in JupyterLab, and frees the keys.
    if ((key === "Enter" && target.matches("input")) || (key === "Escape" && target.dataset.form)) el.focus();
    if (key === "Enter" && target.matches("input[data-action]")) target.focus();
    else if (key === "Enter" && target.matches("input")) el.querySelector("[type=submit]")?.click();
  });
}

// A button that has moved on to another row or page is a new element, and takes over the focus.
export function keepingFocus(el, redraw) {
  const active = el.getRootNode().activeElement;
  const focused = el.contains(active);
  redraw();
  if (!focused || active.isConnected) return;
  const same = (each) => each.dataset.action === active.dataset.action && each.textContent === active.textContent;
  const heirs = active.matches("button") ? [...el.querySelectorAll("button:enabled")].filter(same) : [];
  (heirs.length === 1 ? heirs[0] : el).focus({ preventScroll: true });
}
