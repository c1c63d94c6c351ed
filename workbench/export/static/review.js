// The card: the clicked row, or else the highest selected row that has no label.

import { data, size, textOf } from "./data.js";
import { byId, element, grouped, onPress, remember } from "./dom.js";
import { labels, mark, unmark } from "./labels.js";
import { change, listed, onChange, ranking, state, undoSteps } from "./state.js";

const skipped = new Set();

export function inReview() {
  const rows = listed();
  const open = (row) => !labels.all.has(row) && !skipped.has(row);
  return state.pick ?? rows.find(open) ?? rows[0] ?? null;
}

function judge(label) {
  mark([inReview()], label, { kind: byId("kind").value, note: byId("note").value });
  change({ pick: null });
}

const paintRow = remember((row, kind, note) => {
  const line = (...texts) => element("tr", {}, ...texts.map((text) => element("td", {}, text)));
  const columns = row === null ? [] : data.columns.filter(({ role }) => role !== "truth");
  byId("card-title").textContent = row === null ? "No row is selected" : `Row ${textOf(data.names, row)}`;
  byId("card-reason").textContent = data.reasons[row] ?? "";
  byId("card-values").replaceChildren(...columns.map((column) => line(column.name, textOf(column, row))));
  byId("kind").value = kind;
  byId("note").value = note;
  for (const id of ["anomaly", "normal", "skip"]) byId(id).disabled = row === null;
});

const paintKinds = remember((all) => {
  const kinds = new Set([...all.values(), ...data.rules].map((each) => each.kind));
  const offered = [...kinds].filter((kind) => kind && kind !== "normal");
  byId("kinds").replaceChildren(...offered.map((value) => element("option", { value })));
});

onChange(() => {
  const [row, { scores, order }] = [inReview(), ranking()];
  const label = labels.all.get(row);
  paintRow(row, label?.kind ?? "", label?.note ?? "");
  byId("unlabel").hidden = !(data.keys[row] in labels.own);
  paintKinds(labels.all);
  const place = `score ${scores[row]?.toFixed(3)}, number ${grouped(order.indexOf(row) + 1)} of ${grouped(size)}`;
  const verdict = label ? `${label.label}${label.author && ` (${label.author})`}; ` : "";
  byId("card-hint").textContent = row === null ? "" : verdict + place;
});

onPress("anomaly", () => judge("anomaly"));
onPress("normal", () => judge("normal"));
onPress("unlabel", () => unmark(inReview()));
onPress("skip", () => {
  const row = inReview();
  skipped.add(row);
  undoSteps.push(() => {
    skipped.delete(row);
    change({ pick: row });
  });
  change({ pick: null });
});

// The card stays while it is written on, even if the ranking changes or another tab answers it.
for (const id of ["kind", "note"]) byId(id).oninput = () => change({ pick: inReview() });
