// Follows morph.js. Shows markup made in Python, and reports what is done to its data-action elements.

const typing = (event) =>
  event.composedPath()[0].matches?.("input:not([type=checkbox], [type=range]), textarea, select");

function draw(el, content) {
  const template = document.createElement("template");
  template.innerHTML = content;
  morph(el, template.content);
}

function save({ filename, content }) {
  const link = Object.assign(document.createElement("a"), { download: filename });
  link.href = URL.createObjectURL(new Blob([content]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function render({ model, el }) {
  const send = (target) => {
    const fields = {};
    for (const field of el.querySelectorAll("[name]")) {
      fields[field.name] = field.type === "checkbox" ? field.checked : field.value;
    }
    const input = target.type === "checkbox" ? target.checked : (target.value ?? "");
    model.send_msg({ action: target.dataset.action, value: target.dataset.value ?? "", input, fields });
  };
  const onKey = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || typing(event)) return;
    const button = [...el.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key.toLowerCase());
    // In a notebook the keys belong to the notebook, unless the user is working in this pane.
    const ours = !document.querySelector(".jp-Notebook") || event.composedPath().includes(el);
    if (button && ours && button.checkVisibility({ visibilityProperty: true })) button.click();
  };

  el.className = "content";
  el.addEventListener("click", (event) => {
    const target = event.target.closest("[data-action], input, select");
    if (target && !target.matches("input, select")) send(target);
  });
  for (const name of ["input", "change", "focusout"]) {
    el.addEventListener(name, ({ target }) => (target.beingTyped = name === "input"));
  }
  el.addEventListener("change", ({ target }) => target.dataset.action && send(target));
  el.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("[tabindex][data-action]")) send(event.target);
    if (["Enter", "Escape"].includes(event.key) && event.target.matches("input[data-form]")) {
      event.target.blur(); // hands the keys back to the buttons
      event.stopPropagation();
    }
  });
  document.addEventListener("keydown", onKey);
  model.on("remove", () => document.removeEventListener("keydown", onKey));
  model.on("msg:custom", save);
  model.on("content", () => draw(el, model.content));
  draw(el, model.content);
}
