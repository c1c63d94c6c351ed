// The bar over the page, and the keys.

import { data, size } from "./data.js";
import { byId, counted, grouped, onPress } from "./dom.js";
import { bringBackOutdated, download, keep, labels, mark } from "./labels.js";
import { change, listed, onChange, selected, undoSteps } from "./state.js";

const KEYS = { a: "anomaly", n: "normal", s: "skip", u: "undo", k: "kind", escape: "clear" };

byId("extent").textContent = byId("extent").title =
  size < data.tableRows
    ? `${grouped(size)} of the table's ${grouped(data.tableRows)} rows: the top and labelled ones, and a sample of the rest.`
    : "A standalone copy. Your labels stay in this browser until you download them.";

onChange(() => {
  const own = Object.keys(labels.own).length;
  const anomalies = [...labels.all.values()].filter((each) => each.label === "anomaly").length;
  const counts = `${counted(anomalies, "anomaly", "anomalies")}, ${grouped(labels.all.size - anomalies)} normal`;
  const risky = own > 0 && !labels.kept;
  byId("selection").textContent =
    (selected() ? `${grouped(listed().length)} of ` : "") + counted(size, "row");
  byId("selected").hidden = !selected();
  byId("label-counts").textContent = risky ? "This browser cannot keep your labels: download them" : counts;
  byId("label-counts").classList.toggle("error", risky);
  byId("undo").disabled = !undoSteps.length;
  byId("outdated").hidden = !labels.outdated.length;
  byId("outdated").textContent = `Restore ${counted(labels.outdated.length, "older label")}`;
  byId("download").disabled = !own;
});

for (const label of ["anomaly", "normal"]) {
  onPress(`all-${label}`, () =>
    mark(listed(), label, {
      kind: byId("bulk-kind").value.trim() || undefined,
      source: listed().length === 1 ? "single" : "brush",
    }),
  );
}
byId("clear").onclick = () => change({ clauses: {}, components: [], pick: null });
onPress("undo", () => undoSteps.pop()());
onPress("outdated", bringBackOutdated);
onPress("download", download);
byId("author").value = labels.author;
byId("author").oninput = ({ target }) => {
  labels.author = target.value;
  keep();
};

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=range]), select");
  // A held Enter would press the focused button for row after row.
  if (event.key === "Enter" && event.repeat) event.preventDefault();
  else if (["Enter", "Escape"].includes(event.key) && event.target.matches("#kind, #note")) event.target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = byId(KEYS[event.key.toLowerCase()]);
  if (control?.matches("input")) {
    event.preventDefault();
    control.focus();
    control.select();
  } else control?.click();
});
addEventListener("beforeunload", (event) => {
  if (!labels.kept && Object.keys(labels.own).length) event.preventDefault();
});
