// The glyph matrix, and the rankings of the pair that is chosen on it.

import { agreement } from "./agreement.js";
import { data, style, textOf } from "./data.js";
import {
  boxOf,
  byId,
  counted,
  element,
  fill,
  glyphOf,
  grouped,
  listen,
  model,
  remember,
  update,
} from "./dom.js";
import { brushed, change, onChange, state, weights } from "./state.js";

const { glyph } = style;
const numbers = data.components.map((_, at) => at);
const cells = numbers.flatMap((row) => numbers.slice(0, row + 1).map((column) => [column, row]));
const pairs = cells.filter(([column, row]) => column < row);
const columnsOf = (name, ...columns) => columns.map((column) => model(name).get_column(column));
const suggested = columnsOf("glyph-matrix-recommended", "x", "y");
const agreementOn = remember(agreement);

/** The bars and chords of every glyph, each sort as one line broken by NaN. */
function strokes({ topRanks, count }) {
  const lines = Object.fromEntries(
    ["rising", "falling", "level", "chords"].map((sort) => [sort, { x: [], y: [] }]),
  );
  const add = (sort, from, to) => {
    lines[sort].x.push(from[0], to[0], Number.NaN);
    lines[sort].y.push(from[1], to[1], Number.NaN);
  };
  for (const pair of pairs) {
    const point = (half, rank, radius) => {
      const angle = ((rank + 0.5) / glyph.top - 0.5) * glyph.arc;
      return [pair[0] + (2 * half - 1) * radius * Math.cos(angle), -pair[1] - radius * Math.sin(angle)];
    };
    for (const half of [0, 1]) {
      topRanks[pair[half]].forEach((ranks, rank, top) => {
        const elsewhere = ranks[pair[1 - half]];
        const size = Math.log1p(Math.abs(rank - elsewhere)) / Math.log(Math.max(count, 2));
        const reach = glyph.disc + glyph.shortest + (glyph.reach - glyph.disc - glyph.shortest) * size;
        const foot = point(half, rank, glyph.disc);
        add(["falling", "level", "rising"][1 + Math.sign(rank - elsewhere)], foot, point(half, rank, reach));
        if (half === 0 && elsewhere < top.length) add("chords", foot, point(1, elsewhere, glyph.disc));
      });
    }
  }
  return lines;
}

const paintAgreement = remember((found) => {
  const { tau, topRanks, count, used } = found;
  const whole = found === data.whole;
  const byTau = (values) => ({ tau: values, fill_color: values });
  update("glyph-matrix-discs", {
    ...byTau(pairs.map(([a, b]) => tau[a][b])),
    shared: pairs.map(([a, b]) => topRanks[a].filter((ranks) => ranks[b] < glyph.top).length),
  });
  const average = (row) => row.reduce((sum, each) => sum + each, -1) / Math.max(1, row.length - 1);
  update("glyph-matrix-overview", byTau(tau.map(average)));
  update("glyph-matrix-recommended", whole ? { x: suggested[0], y: suggested[1] } : { x: [], y: [] });
  for (const [sort, line] of Object.entries(strokes(found))) update(`glyph-matrix-${sort}`, line);
  const rows =
    (used < count ? `a sample of ${grouped(used)} of ` : "") + counted(count, whole ? "row" : "selected row");
  byId("matrix-hint").textContent = byId("matrix-hint").title =
    `τ on ${rows}. Tap a glyph for its pair's rankings.`;
});

const paintWeights = remember((weight) => {
  const shade = weight.map((each) => each / Math.max(...weight, 2 / weight.length));
  update("glyph-matrix-diagonal", { weight, fill_color: shade });
  const onDark = [...shade.map((each) => each > 0.6), ...shade.map(() => false)];
  update("glyph-matrix-numbers", { text_color: onDark.map((dark) => (dark ? "white" : style.ink)) });
  glyphOf("glyph-matrix", "numbers").text_color = { field: "text_color" };
});

function rankingOf(one, other, { topRows, topRanks }) {
  const cell = (name, text, colour) => element(name, { style: `color: ${colour}`, title: text }, text);
  const body = topRows[one].map((row, rank) => {
    const elsewhere = topRanks[one][rank][other];
    const [arrow, colour] = [
      ["▼", style.falling],
      ["=", style.ink],
      ["▲", style.rising],
    ][1 + Math.sign(rank - elsewhere)];
    return element(
      "tr",
      { className: row === state.pick ? "picked" : "", onclick: () => row >= 0 && change({ pick: row }) },
      cell("td", `${rank + 1}`, style.ink),
      cell("td", textOf(data.names, row) ?? "not in this file", style.ink),
      cell("td", `${arrow} ${grouped(elsewhere + 1)}`, colour),
    );
  });
  const head = [data.components[one], "row", data.components[other]].map((text) =>
    cell("th", text, style.ink),
  );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...head)),
    element("tbody", {}, ...body),
  );
}

const paintChosen = remember((chosen) => {
  const within = cells.filter((cell) => cell.every((each) => chosen.includes(each)));
  const box = (x, y) => ({ x, y, left: x - 0.5, right: x + 0.5, bottom: y - 0.5, top: y + 0.5 });
  fill(
    "glyph-matrix-chosen",
    within.map(([column, row]) => box(column, -row)),
  );
});

onChange(() => {
  const [found, [a, b, third]] = [agreementOn(brushed()), state.components];
  paintAgreement(found);
  paintWeights(weights());
  paintChosen(state.components);
  const paired = b !== undefined && third === undefined;
  [byId("rankings-pane").hidden, byId("weights-pane").hidden] = [!paired, paired];
  if (paired) byId("rankings").replaceChildren(rankingOf(a, b, found), rankingOf(b, a, found));
});

const choose = (chosen) => change({ components: numbers.filter((at) => chosen.includes(at)), pick: null });
const [xs, ys, radii] = columnsOf("glyph-matrix-overview", "x", "y", "radius");

listen("glyph-matrix", {
  brushed(shape) {
    const { holds } = boxOf(shape);
    choose([
      ...cells.filter(([column, row]) => holds(column, -row)).flat(),
      ...numbers.filter((at) => holds(xs[at], ys[at])),
    ]);
  },
  tapped(x, y) {
    const circle = numbers.findLast((at) => Math.hypot(xs[at] - x, ys[at] - y) <= radii[at]);
    const cell = cells.find(([column, row]) => column === Math.round(x) && row === Math.round(-y));
    choose(circle === undefined ? (cell ?? []) : [circle]);
  },
});
byId("close-rankings").onclick = () => choose([]);
