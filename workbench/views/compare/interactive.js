// Follows markup.js, whose `render` it extends with what must not wait for the server:
//   data-link     elements with the same value light up together, and take the model's marks
//   data-tip      a tooltip; on a barcode, data-cells adds the values around the pointer
//   data-drag     "node" slides along its track, and "divider" shares out width

const NEIGHBOURS = 6; // columns shown on each side of the one under the pointer
const NEXT_LABEL = { "": "anomaly", anomaly: "normal", normal: "" };

const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);

function across(element, event) {
  const box = element.getBoundingClientRect();
  return clamp((event.clientX - box.left) / box.width);
}

function cellTable(barcode, event) {
  const names = JSON.parse(barcode.closest("[data-columns]").dataset.columns);
  const cells = JSON.parse(barcode.dataset.cells);
  const under = Math.min(Math.floor(across(barcode, event) * names.length), names.length - 1);
  const first = clamp(under - NEIGHBOURS, 0, Math.max(names.length - 2 * NEIGHBOURS - 1, 0));
  const table = document.createElement("table");
  names.slice(first, first + 2 * NEIGHBOURS + 1).forEach((name, at) => {
    const row = table.insertRow();
    row.className = first + at === under ? "picked" : "";
    row.insertCell().textContent = name;
    row.insertCell().textContent = cells[first + at] || "missing";
  });
  return table;
}

function tooltip(el) {
  const tip = Object.assign(document.createElement("div"), { className: "tip", popover: "manual" });
  return (event, ...parts) => {
    if (!parts.length) return tip.remove();
    tip.replaceChildren(...parts);
    if (!tip.isConnected) {
      el.append(tip);
      tip.showPopover();
    }
    const place = (pointer, size, room) => `${Math.max(pointer + 14 + size < room ? pointer + 14 : pointer - 14 - size, 0)}px`;
    tip.style.left = place(event.clientX, tip.offsetWidth, innerWidth);
    tip.style.top = place(event.clientY, tip.offsetHeight, innerHeight);
  };
}

// Each takes the dragged element, shows the drag so far, and returns what to tell the server.
const DRAGS = {
  node(node, event, { tell }) {
    const [x0, y0, x1, y1] = JSON.parse(node.dataset.track);
    const stops = JSON.parse(node.dataset.stops);
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(node.getScreenCTM().inverse());
    const along = clamp(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2));
    const value = stops[Math.round(along * (stops.length - 1))];
    node.setAttribute("cx", x0 + along * (x1 - x0));
    node.setAttribute("cy", y0 + along * (y1 - y0));
    tell(event, String(value));
    return value;
  },
  divider(divider, event, { el }) {
    el.style.setProperty("--split", clamp(across(divider.parentElement, event), 0.15, 0.85));
  },
};

function interact({ model, el }) {
  const tell = tooltip(el);
  let drag, labelling, lit;

  const light = (link) => {
    if (link === lit) return;
    lit = link;
    for (const each of el.querySelectorAll("[data-link]")) each.classList.toggle("lit", each.dataset.link === link);
  };
  const mark = () => {
    const marks = model.marks;
    for (const each of el.querySelectorAll("[data-link]")) each.dataset.mark = marks[each.dataset.link] ?? "";
  };
  const hover = (event) => {
    light(event.target.closest("[data-link]")?.dataset.link);
    const text = event.target.closest("[data-tip]")?.dataset.tip;
    const barcode = event.target.closest("[data-cells]");
    tell(event, ...(text ? [text] : []), ...(barcode ? [cellTable(barcode, event)] : []));
  };
  // A click gives the label after the one that showed when it began. A label may reorder the list,
  // so a double click stays with the row of its first click.
  el.addEventListener("mousedown", ({ target, detail }) => {
    if (detail > 1) return;
    const barcode = target.closest("[data-cells]");
    const label = barcode?.parentElement.dataset.mark.match(/anomaly|normal/)?.[0] ?? "";
    labelling = barcode && { click: barcode.dataset.click, label };
  });
  const label = (event) => {
    const onBarcode = event.target.closest("[data-cells]");
    if (onBarcode) event.stopPropagation();
    if (!labelling || !(onBarcode || event.detail > 1)) return;
    labelling.label = NEXT_LABEL[labelling.label];
    send(model, labelling.click, labelling.label);
  };
  el.addEventListener("click", label, { capture: true });

  el.addEventListener("pointerdown", (event) => {
    const target = event.target.closest("[data-drag]");
    if (!target || event.button) return;
    [drag, labelling] = [{ target, start: event }, null];
    el.setPointerCapture(event.pointerId);
    event.preventDefault();
  });
  el.addEventListener("pointermove", (event) => {
    if (!drag) return hover(event);
    drag.moved ||= Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) > 2;
    if (drag.moved) drag.value = DRAGS[drag.target.dataset.drag](drag.target, event, { el, tell });
  });
  el.addEventListener("pointerup", (event) => {
    if (drag?.value !== undefined) send(model, drag.target.dataset.click, drag.value);
    if (drag) tell(event);
  });
  el.addEventListener("lostpointercapture", () => (drag = null));
  el.addEventListener("pointerleave", (event) => {
    light(undefined);
    tell(event);
  });
  model.on("marks", mark);
  el.addEventListener("drawn", () => {
    lit = undefined;
    mark();
  });
  mark();
}

export default {
  render(view) {
    render(view);
    interact(view);
  },
};
