// Follows morph.js and keys.js. Shows markup made in Python, and reports what is done to it.

function save({ filename, content }) {
  const link = Object.assign(document.createElement("a"), { download: filename });
  link.href = URL.createObjectURL(new Blob([content]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function reset(el, { action, value }) {
  for (const field of el.querySelectorAll("input")) {
    const refused = field.dataset.action === action && (field.dataset.value ?? "") === value;
    if (refused && !field.beingTyped) field.value = field.defaultValue;
  }
}

export function render({ model, el }) {
  const send = (target) => {
    const fields = Object.fromEntries([...el.querySelectorAll("[name]")].map((field) => [field.name, field.value]));
    model.send_msg({ action: target.dataset.action, value: target.dataset.value ?? "", input: target.value ?? "", fields });
  };
  const draw = () => {
    const template = Object.assign(document.createElement("template"), { innerHTML: model.content });
    keepingFocus(el, () => morph(el, template.content));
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
  const removal = new AbortController();
  listenForKeys(el, removal.signal);
  model.on("remove", () => removal.abort());
  model.on("msg:custom", (message) => (message.refused ? reset(el, message.refused) : save(message)));
  model.on("content", draw);
  draw();
  if (model.awaited) send({ dataset: { action: "drawn" } });
}
