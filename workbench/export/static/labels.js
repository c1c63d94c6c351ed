// The reader's labels, which lie over those that the file came with. The browser keeps them.

import { data } from "./data.js";
import { element } from "./dom.js";
import { change } from "./state.js";

const STORE = `anomaly-workbench/${data.fingerprint}`;
const COLUMNS = ["row", "label", "kind", "note", "source", "author", "row_key"];
const BULK = ["brush", "rule"];

const given = new Map(data.labels);
const rowOfKey = new Map(data.keys.map((key, row) => [key, row]));
const steps = [];

/** `own` is by row key, and `all` by row. `kept` is false while the browser refuses to store them. */
export const labels = { own: {}, all: given, author: "", kept: true };

function adopt(own) {
  const here = Object.entries(own).filter(([key]) => rowOfKey.has(key));
  Object.assign(labels, {
    own,
    all: new Map([...given, ...here.map(([key, each]) => [rowOfKey.get(key), each])]),
  });
  change();
}

function restore() {
  try {
    const { own, author } = JSON.parse(localStorage.getItem(STORE)) ?? labels;
    labels.author = author;
    adopt(own);
  } catch {
    labels.kept = false;
  }
}

export function keep(own = labels.own) {
  try {
    localStorage.setItem(STORE, JSON.stringify({ own, author: labels.author }));
    labels.kept = true;
  } catch {
    labels.kept = false;
  }
  adopt(own);
}

/** Applies [key, label] pairs, in which undefined removes one, and returns those that undo it. */
function write(entries) {
  const own = { ...labels.own };
  const before = entries.map(([key]) => [key, own[key]]);
  for (const [key, label] of entries) {
    if (label === undefined) delete own[key];
    else own[key] = label;
  }
  keep(own);
  return before;
}

export const isSingle = (label) => label !== undefined && !BULK.includes(label.source);

/** Labelling by brush leaves alone the rows that were labelled one by one. */
export function mark(rows, label, { kind = "", note = "", source = "single" }) {
  const open = [...rows].filter((row) => source === "single" || !isSingle(labels.all.get(row)));
  // The workbench has no kind called "normal", and would refuse the whole file for one.
  const named = label === "anomaly" && kind.trim().toLowerCase() !== "normal" ? kind.trim() : "";
  const record = { label, kind: named, note, source, author: labels.author };
  if (open.length) steps.push(write(open.map((row) => [data.keys[row], record])));
}

export const unmark = (row) => steps.push(write([[data.keys[row], undefined]]));
export const canUndo = () => steps.length > 0;
export const undo = () => write(steps.pop());

/** A leading quote stops a spreadsheet from running text as a formula. Importing takes it off. */
const csvCell = (text) =>
  `"${text
    .trim()
    .replace(/^[=+\-@]/, "'$&")
    .replaceAll('"', '""')}"`;

export function download() {
  const lines = Object.entries(labels.own).map(([key, label]) => {
    const row = data.names.texts[data.names.codes[rowOfKey.get(key)]] ?? "";
    const record = { ...label, author: label.author || labels.author, row, row_key: key };
    return COLUMNS.map((column) => csvCell(record[column])).join(",");
  });
  const file = new Blob([`\ufeff${[COLUMNS.join(","), ...lines].join("\r\n")}\r\n`], { type: "text/csv" });
  const name = `${data.name.replace(/\.\w+$/, "")}-labels.csv`;
  element("a", { href: URL.createObjectURL(file), download: name }).click();
}

restore();
addEventListener("storage", ({ key }) => key === STORE && restore());
