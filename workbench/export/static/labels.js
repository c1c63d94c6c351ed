// The reader's labels, which lie over those that the file came with. The browser keeps them for
// every export of the same table.

import { data, made } from "./data.js";
import { element } from "./dom.js";
import { change, undoSteps } from "./state.js";

const STORE = `anomaly-workbench/${data.fingerprint}`;
const COLUMNS = ["row", "label", "kind", "note", "source", "author", "time", "row_key"];
const BULK = ["brush", "rule"];

const given = new Map(data.labels);
const rowOfKey = new Map(data.keys.map((key, row) => [key, row]));

// `own` is by row key. `downloads` has the time of the last download from each export, by `made`.
let stored = { own: {}, downloads: {} };

/**
 * `all` holds the labels on show, by row. `own` holds the reader's among them, by row key, and
 * `outdated` lists the keys of those that this file overrules. `kept` is false while the browser
 * refuses to store them.
 */
export const labels = { all: given, own: {}, outdated: [], author: "", kept: true };

const asGiven = (key) => JSON.stringify(given.get(rowOfKey.get(key)));
const alike = (a, b) => ["label", "kind", "note"].every((field) => a[field] === b?.[field]);

/** The file has the last word on a row that it labels anew, and on labels that were handed in. */
function adopt() {
  const earlier = Object.entries(stored.downloads).filter(([from]) => Number(from) < made);
  const handedIn = Math.max(-1, ...earlier.map(([, time]) => time));
  Object.assign(labels, { all: new Map(given), own: {}, outdated: [] });
  for (const [key, label] of Object.entries(stored.own)) {
    const row = rowOfKey.get(key);
    if (label.over === asGiven(key) && (label.time ?? 0) > handedIn) {
      labels.own[key] = label;
      if (row !== undefined) labels.all.set(row, label);
    } else if (row !== undefined && !alike(label, given.get(row))) labels.outdated.push(key);
  }
  change();
}

function restore() {
  try {
    const { author = "", ...found } = JSON.parse(localStorage.getItem(STORE)) ?? {};
    labels.author = author;
    stored = { ...stored, ...found };
    adopt();
  } catch {
    labels.kept = false;
  }
}

export function keep() {
  try {
    localStorage.setItem(STORE, JSON.stringify({ ...stored, author: labels.author }));
    labels.kept = true;
  } catch {
    labels.kept = false;
  }
  adopt();
}

/** Applies [key, label] pairs, in which undefined removes one. */
function put(entries) {
  for (const [key, label] of entries) {
    if (label === undefined) delete stored.own[key];
    else stored.own[key] = label;
  }
  keep();
}

/** Applies such pairs as one undo step, which spares a row that another tab has labelled since. */
function write(entries) {
  if (!entries.length) return;
  const time = Date.now();
  const before = entries.map(([key, label]) => [key, stored.own[key], label && time]);
  put(entries.map(([key, label]) => [key, label && { ...label, time, over: asGiven(key) }]));
  undoSteps.push(() => {
    put(before.filter(([key, , written]) => stored.own[key]?.time === written));
    if (entries.length === 1) change({ pick: rowOfKey.get(entries[0][0]) });
  });
}

export const isSingle = (label) => label !== undefined && !BULK.includes(label.source);

/**
 * A row keeps its kind and note unless others are given. Labelling by brush leaves alone the rows
 * that were labelled one by one.
 */
export function mark(rows, label, { kind, note, source = "single" }) {
  const entries = [...rows].flatMap((row) => {
    const had = labels.all.get(row);
    const name = (kind ?? had?.kind ?? "").trim();
    // The workbench has no kind called "normal", and would refuse the whole file for one.
    const named = label === "anomaly" && name.toLowerCase() !== "normal" ? name : "";
    const record = { label, kind: named, note: note ?? had?.note ?? "", source, author: labels.author };
    const spared = source !== "single" && (isSingle(had) || alike(record, had));
    return spared ? [] : [[data.keys[row], record]];
  });
  write(entries);
}

export const unmark = (row) => write([[data.keys[row], undefined]]);
export const bringBackOutdated = () => write(labels.outdated.map((key) => [key, stored.own[key]]));

/** A leading quote stops a spreadsheet from running text as a formula. Importing takes it off. */
const csvCell = (text) =>
  `"${text
    .trim()
    .replace(/^[=+\-@]/, "'$&")
    .replaceAll('"', '""')}"`;

export function download() {
  const lines = Object.entries(labels.own).map(([key, label]) => {
    const row = data.names.texts[data.names.codes[rowOfKey.get(key)]] ?? "";
    const time = label.time ? new Date(label.time).toISOString() : "";
    const record = { ...label, author: label.author || labels.author, time, row, row_key: key };
    return COLUMNS.map((column) => csvCell(record[column])).join(",");
  });
  const file = new Blob([`\ufeff${[COLUMNS.join(","), ...lines].join("\r\n")}\r\n`], { type: "text/csv" });
  const name = `${data.name.replace(/\.\w+$/, "")}-labels.csv`;
  element("a", { href: URL.createObjectURL(file), download: name }).click();
  stored.downloads[made] = Date.now();
  keep();
}

restore();
addEventListener("storage", ({ key }) => key === STORE && restore());
