// The selection and the weights. Values are replaced, never edited, so panes can tell what changed.

import { data, size, style } from "./data.js";
import { remember } from "./dom.js";

export const state = {
  clauses: {}, // each pane's brush, by owner: { mask, ...whatever draws it again }
  components: [],
  pick: null, // the row that was clicked in a list
  pins: {}, // weights set by hand, by component number
};

/** For each thing that the reader did to labels or to the queue, a function that takes it back. */
export const undoSteps = [];

const painters = [];
let waiting = false;

export const onChange = (paint) => painters.push(paint);

export function change(changes = {}) {
  Object.assign(state, changes);
  if (waiting) return;
  waiting = true;
  queueMicrotask(() => {
    waiting = false;
    for (const paint of painters) paint();
  });
}

/** Sets the clause of `owner`, or drops it for null. */
export function brush(owner, clause) {
  const clauses = { ...state.clauses, [owner]: clause };
  if (clause === null) delete clauses[owner];
  change({ clauses, pick: null });
}

export function maskWhere(test) {
  const mask = new Uint8Array(size);
  for (let row = 0; row < size; row++) mask[row] = test(row);
  return mask;
}

export const everyRow = new Uint32Array(size).map((_, row) => row);

/** Those of `rows` that are under the mask. Without a branch, it is several times quicker than `filter`. */
export function among(rows, mask) {
  if (mask === null) return rows;
  const kept = new Uint32Array(rows.length);
  let count = 0;
  for (let at = 0; at < rows.length; at++) {
    kept[count] = rows[at];
    count += mask[rows[at]];
  }
  return kept.subarray(0, count);
}

/** Rows from the highest value down. Ties stay in the table's order, as they do in Python. */
export const descending = (values) => everyRow.slice().sort((a, b) => values[b] - values[a] || a - b);

export function firstOf(order, count, mask) {
  const rows = [];
  for (let at = 0; at < size && rows.length < count; at++) {
    if (mask === null || mask[order[at]]) rows.push(order[at]);
  }
  return rows;
}

const orders = [];

export function orderOf(component) {
  orders[component] ??= descending(data.scores[component]);
  return orders[component];
}

const intersect = remember((clauses) => {
  const masks = Object.values(clauses).map((clause) => clause.mask);
  return masks.length ? masks.reduce((a, b) => maskWhere((row) => a[row] & b[row])) : null;
});

/** The rows that the brushes leave, or null if there is none. */
export const brushed = () => intersect(state.clauses);

const withComponents = remember((mask, components) => {
  if (!components.length) return mask;
  const tops = new Set(components.flatMap((each) => firstOf(orderOf(each), style.glyph.top, mask)));
  return maskWhere((row) => tops.has(row));
});

/** The brushed rows, or the selected components' top rows among them. */
export const selected = () => withComponents(brushed(), state.components);

const sum = (values) => values.reduce((total, value) => total + value, 0);

const share = remember((pins) => {
  const rest = Math.max(0, 1 - sum(Object.values(pins)));
  const free = data.weights.map((weight, at) => (at in pins ? 0 : weight || Number.EPSILON));
  const wanted = free.map((weight, at) => pins[at] ?? (rest * weight) / sum(free));
  return sum(wanted) ? wanted.map((weight) => weight / sum(wanted)) : data.weights;
});

/** Pinned weights keep their values, and the others share the rest in their first proportions. */
export const weights = () => share(state.pins);

function rank(shares, start) {
  const scores = Float64Array.from(start);
  data.scores.forEach((column, at) => {
    for (let row = 0; row < size; row++) scores[row] += shares[at] * column[row];
  });
  return { scores, order: descending(scores) };
}

const weighted = remember((shares) => rank(shares, data.correction));

/** The weighted ensemble, plus the correction that Python had learnt. */
export const ranking = () => weighted(weights());

const averaged = remember((chosen) =>
  rank(
    data.weights.map((_, at) => chosen.includes(at) / chosen.length),
    new Float64Array(size),
  ),
);

export const colouring = () => (state.components.length ? averaged(state.components) : ranking());

const inOrder = remember(among);

/** The selected rows, or all of them, by score. */
export const listed = () => inOrder(ranking().order, selected());
