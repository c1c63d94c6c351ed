// The selected rows, a page at a time.

import { data, textOf } from "./data.js";
import { byId, counted, element, grouped, remember } from "./dom.js";
import { labels } from "./labels.js";
import { among, brush, change, descending, listed, maskWhere, onChange, ranking, selected, state } from "./state.js";

const PAGE_ROWS = 25;
const PAGE_COLUMNS = 40;
let sort = null; // { column, down, order }, or null for by score
let start = 0;

/** The search is a brush like any other, so the rows on show are the rows that get labelled. */
function searchFor(search) {
  if (!search) return null;
  const columns = [data.names, ...data.columns];
  const found = (column, text) => (column.numeric ? text === search : text.toLowerCase().includes(search));
  const hits = columns.map((column) => column.texts.map((text) => found(column, text)));
  return { mask: maskWhere((row) => columns.some((column, at) => hits[at][column.codes[row]])) };
}

const rowsFor = remember((byScore, order) => {
  start = 0;
  return order ? among(order, selected()) : byScore;
});

function sortBy(column) {
  const down = sort?.column !== column || !sort.down;
  // Codes are in the order of the values. Gaps, whose code is 0, come last either way.
  const keys =
    column && Float64Array.from(column.codes, (code) => (code ? (down ? code : -code) : -Number.MAX_VALUE));
  sort = column && { column, down, order: descending(keys) };
  change();
}

function heading(name, column) {
  const arrow = (sort?.column ?? null) === column ? (sort?.down === false ? " ▲" : " ▼") : "";
  const className = column === null || column.numeric ? "number" : "";
  return element("th", { className, title: name, onclick: () => sortBy(column) }, name + arrow);
}

function shownColumns() {
  const first = Number(byId("table-columns").value);
  return data.columns.slice(first, first + PAGE_COLUMNS);
}

function line(row) {
  const cell = (text, className = "") => element("td", { className }, text);
  const label = labels.all.get(row);
  return element(
    "tr",
    {
      className: row === state.pick ? "picked" : "",
      onclick: () => change({ pick: row === state.pick ? null : row }),
    },
    cell(textOf(data.names, row)),
    cell(ranking().scores[row].toFixed(3), "number"),
    cell(label ? label.kind || label.label : "", label?.label),
    ...shownColumns().map((column) => cell(textOf(column, row), column.numeric ? "number" : "")),
  );
}

onChange(() => {
  const rows = rowsFor(listed(), sort?.order);
  if (!state.clauses.search && byId("search").value.trim()) byId("search").value = "";
  const page = rows.slice(start, start + PAGE_ROWS);
  const head = [heading("row", data.names), heading("score", null), element("th", {}, "label")];
  byId("rows").replaceChildren(
    element(
      "thead",
      {},
      element("tr", {}, ...head, ...shownColumns().map((column) => heading(column.name, column))),
    ),
    element("tbody", {}, ...Array.from(page, line)),
  );
  const what = counted(rows.length, selected() ? "selected row" : "row");
  byId("table-hint").textContent = `${what}. Click a heading to sort, or a row to review it.`;
  byId("table-page").textContent = page.length
    ? `rows ${grouped(start + 1)}–${grouped(start + page.length)}`
    : "";
  byId("earlier").disabled = start === 0;
  byId("later").disabled = start + PAGE_ROWS >= rows.length;
});

function turn(pages) {
  start += pages * PAGE_ROWS;
  change();
}

for (let value = 0; value < data.columns.length; value += PAGE_COLUMNS) {
  const last = Math.min(value + PAGE_COLUMNS, data.columns.length);
  byId("table-columns").append(element("option", { value }, `columns ${value + 1}–${last}`));
}
byId("table-columns").hidden = data.columns.length <= PAGE_COLUMNS;
byId("table-columns").onchange = () => change();
byId("earlier").onclick = () => turn(-1);
byId("later").onclick = () => turn(1);
byId("search").oninput = ({ target }) => brush("search", searchFor(target.value.trim().toLowerCase()));
