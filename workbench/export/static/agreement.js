// How the components agree on the brushed rows. For the whole table Python has worked it out.

import { data, size, style } from "./data.js";
import { among, orderOf } from "./state.js";

/** For `rows` in order from the top score, each one's level: ties share one, from 1 up. */
export function levelsOf(scores, rows) {
  const levels = new Uint16Array(size);
  let [level, run, tiedPairs] = [0, 0, 0];
  rows.forEach((row, at) => {
    const tied = at > 0 && scores[row] === scores[rows[at - 1]];
    run = tied ? run + 1 : 0;
    tiedPairs += run;
    level += !tied;
    levels[row] = level;
  });
  return { rows, levels, untiedPairs: (rows.length * (rows.length - 1)) / 2 - tiedPairs };
}

/** Kendall's tau-b. A Fenwick tree counts, by b's level, the rows that a puts strictly higher. */
export function kendallTau(a, b) {
  const [tree, tied] = [0, 1].map(() => new Int32Array(a.rows.length + 1));
  const upTo = (level) => {
    let count = 0;
    for (let node = level; node > 0; node -= node & -node) count += tree[node];
    return count;
  };
  let [balance, entered] = [0, 0];
  for (const row of a.rows) {
    for (; a.levels[a.rows[entered]] < a.levels[row]; entered++) {
      tied[b.levels[a.rows[entered]]]++;
      for (let node = b.levels[a.rows[entered]]; node < tree.length; node += node & -node) tree[node]++;
    }
    const higher = upTo(b.levels[row] - 1);
    balance += higher - (entered - higher - tied[b.levels[row]]);
  }
  return balance / Math.sqrt(a.untiedPairs * b.untiedPairs) || 0;
}

/** `topRanks[a][r][b]` is the rank, from 0, that b gives to a's r-th row. */
export function agreement(mask) {
  const rows = mask === null ? [] : among(data.lottery, mask);
  if (rows.length < 2) return data.whole;
  const sample = new Uint8Array(size);
  for (const row of rows.subarray(0, data.sampleRows)) sample[row] = 1;
  const orders = data.components.map((_, at) => among(orderOf(at), mask));
  const levels = orders.map((order, at) => levelsOf(data.scores[at], among(order, sample)));
  const tau = levels.map(() => levels.map(() => 1));
  levels.forEach((one, a) => {
    for (let b = 0; b < a; b++) tau[a][b] = tau[b][a] = kendallTau(one, levels[b]);
  });
  const ranks = orders.map((order) => {
    const rankOf = new Uint32Array(size);
    for (let at = 0; at < order.length; at++) rankOf[order[at]] = at;
    return rankOf;
  });
  const topRows = orders.map((order) => [...order.subarray(0, style.glyph.top)]);
  const topRanks = topRows.map((top) => top.map((row) => ranks.map((rankOf) => rankOf[row])));
  return { tau, topRows, topRanks, count: rows.length, used: Math.min(rows.length, data.sampleRows) };
}
