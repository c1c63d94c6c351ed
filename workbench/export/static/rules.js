// The rules, whose rows Python has already found.

import { data } from "./data.js";
import { byId, counted, element } from "./dom.js";
import { brush, onChange, state } from "./state.js";

const buttons = data.rules.map((rule) => {
  const { kind, colour, words, count, mask } = rule;
  return element(
    "button",
    {
      style: `border-left-color: ${colour}`,
      onclick: () => brush("rule", state.clauses.rule?.rule === rule ? null : { mask, rule }),
    },
    element("b", {}, kind),
    ` if ${words} `,
    element("span", { className: "hint" }, `${counted(count, "row")} of the table`),
  );
});
byId("rules").append(...buttons);
byId("rules-pane").hidden = !buttons.length;

onChange(() => {
  buttons.forEach((button, at) => {
    button.ariaPressed = state.clauses.rule?.rule === data.rules[at];
  });
});
