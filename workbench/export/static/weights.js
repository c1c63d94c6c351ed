// A slider for each component.

import { data } from "./data.js";
import { byId, element } from "./dom.js";
import { change, onChange, state, weights } from "./state.js";

const sliders = data.components.map((name, at) => {
  const pin = ({ target }) => change({ pins: { ...state.pins, [at]: target.valueAsNumber } });
  const input = element("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.005,
    ariaLabel: name,
    oninput: pin,
  });
  const shown = element("span", { className: "number" });
  return {
    input,
    shown,
    line: element("label", {}, element("span", { className: "clip", title: name }, name), input, shown),
  };
});
byId("weights").append(...sliders.map(({ line }) => line));
byId("reset-weights").onclick = () => change({ pins: {} });

onChange(() => {
  sliders.forEach(({ input, shown, line }, at) => {
    input.value = weights()[at];
    shown.textContent = `${(100 * weights()[at]).toFixed(1)}%`;
    line.classList.toggle("pinned", at in state.pins);
  });
  byId("reset-weights").disabled = !Object.keys(state.pins).length;
});
