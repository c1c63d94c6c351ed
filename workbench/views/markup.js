// Follows gestures.js. Shows markup made in Python, and reports clicks on it.

function save({ filename, content }) {
  const link = Object.assign(document.createElement("a"), { download: filename });
  link.href = URL.createObjectURL(new Blob([content]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Replaces the content, and keeps what the reader has scrolled, unfolded or tabbed to.
function replace(el, content) {
  const parts = () => [...el.querySelectorAll(".scroll, details")];
  const before = parts().map(({ scrollTop, scrollLeft, open, dataset }) => [dataset.subject, { open, scrollTop, scrollLeft }]);
  const focused = el.querySelector(":focus");
  el.innerHTML = content;
  parts().forEach((part, at) => {
    const [subject, state] = before[at] ?? [];
    const moved = state && (state.open !== undefined || state.scrollTop || state.scrollLeft);
    if (moved && subject === part.dataset.subject) Object.assign(part, state); // this forces a layout
  });
  if (focused) (el.querySelector(`[data-click="${focused.dataset.click}"]`) ?? el).focus({ preventScroll: true });
}

// Calls the action bound to an element's data-click or data-send, with `values` after its arguments.
function send(model, click, ...values) {
  model.send_msg({ click, values, heard: model.heard });
}

export function render({ model, el }) {
  const removal = new AbortController();
  const { signal } = removal;
  let [drawn, pressed] = [null, false];
  const draw = () => {
    if (pressed || drawn === model.content) return;
    drawn = model.content;
    replace(el, drawn);
    el.dispatchEvent(new Event("drawn"));
  };

  // A drawing waits for the end of a click, which therefore acts on what was pressed.
  el.addEventListener("pointerdown", ({ button }) => (pressed = button === 0));
  const release = () => {
    pressed = false;
    draw();
  };
  for (const name of ["pointerup", "pointercancel", "blur"]) {
    addEventListener(name, () => pressed && setTimeout(release), { signal });
  }
  el.addEventListener("click", ({ target }) => {
    const control = target.closest("[data-click]");
    if (!control) return;
    if (clicksOf(control) === "single") send(model, control.dataset.click);
    else model.send_msg({ click: control.dataset.click, time: performance.now() });
  });
  el.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches("[tabindex][data-click]")) target.click();
  });

  el.className = "content";
  listenForKeys(el, signal);
  model.on("remove", () => removal.abort());
  model.on("msg:custom", save);
  model.on("content", draw);
  draw();
  if (model.awaited) model.send_msg({ drawn: true });
}
