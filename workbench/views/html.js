// Shows markup made in Python, and reports what the user does with its data-action elements.

const typing = (event) =>
  event.composedPath()[0].matches?.("input:not([type=checkbox], [type=range]), textarea, select");

function draw(el, content) {
  const active = el.getRootNode().activeElement;
  const focus = el.contains(active) ? { ...active.dataset } : null;
  const draft = active?.matches("input[type=text], input[type=search]") ? active.value : null;
  const scrolled = [...el.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  const fields = el.querySelectorAll("[data-form]");
  const kept = new Map([...fields].map((field) => [`${field.dataset.form}/${field.name}`, field.value]));

  el.innerHTML = content;

  for (const [at, box] of el.querySelectorAll(".scroll").entries()) {
    if (scrolled[at]) box.scrollTo(...scrolled[at]);
  }
  for (const field of el.querySelectorAll("[data-form]")) {
    field.value = kept.get(`${field.dataset.form}/${field.name}`) ?? field.value;
  }
  const again = focus && [...el.querySelectorAll("button, input, select, [tabindex]")].find(
    (each) => ["action", "value", "form"].every((key) => each.dataset[key] === focus[key]) && each.name === active.name,
  );
  again?.focus({ preventScroll: true });
  if (again && draft !== null && draft !== active.defaultValue) again.value = draft;
}

function save({ filename, content }) {
  const link = Object.assign(document.createElement("a"), { download: filename });
  link.href = URL.createObjectURL(new Blob([content]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Text arrives after the figures beside it are laid out, and Bokeh can miss the room that it takes.
function layOutOnResize(el, root) {
  let height = 0;
  new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.height || contentRect.height === height) return;
    height = contentRect.height;
    cancelAnimationFrame(root.pendingLayout);
    root.pendingLayout = requestAnimationFrame(() => root.el.isConnected && root.compute_layout());
  }).observe(el);
}

export function render({ model, el, view }) {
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
    if (button && ours && button.checkVisibility()) button.click();
  };

  el.className = "content";
  el.addEventListener("click", (event) => {
    const target = event.target.closest("[data-action], input, select");
    if (target && !target.matches("input, select")) send(target);
  });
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
  layOutOnResize(el, view.root);
}
