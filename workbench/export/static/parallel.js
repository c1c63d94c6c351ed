// Parallel coordinates. Python has given each row its height on each column's axis.

import { brushOn, maskBetween, scoreAxis } from "./axes.js";
import { data, style } from "./data.js";
import {
  blankImage,
  boxOf,
  byId,
  element,
  fill,
  frameOf,
  glyphOf,
  listen,
  model,
  remember,
  shorten,
} from "./dom.js";
import { inReview } from "./review.js";
import { among, brush, change, everyRow, listed, onChange, ranking, selected, state } from "./state.js";

const NAME = "parallel-coordinates";
const HOW_TO_READ = "A line for each row. Drag along an axis to keep a range; click it to let go.";
const LEVELS = style.axis.levels;
const STEPS = style.heightSteps;
const columns = data.columns
  .filter((column) => column.heights)
  .map((column, at) => ({ ...column, owner: `axis ${at}` }));

const axesFor = remember((ranked, first) => [
  scoreAxis(ranked),
  ...columns.slice(first, first + style.mostColumns),
]);
const lastStart = Math.max(0, columns.length - style.mostColumns);
const shownAxes = () => axesFor(ranking(), Math.min(Number(byId("first-column").value), lastStart));

/** Adds to `ink` the ends of each line's run in each pixel column. A pair of levels is drawn once. */
function markRuns(left, right, rows, ink, width, height) {
  const counts = new Int32Array(LEVELS * LEVELS);
  const [from, to, perStep] = [left.heights, right.heights, LEVELS / STEPS];
  for (let at = 0; at < rows.length; at++) {
    counts[((from[rows[at]] * perStep) | 0) * LEVELS + ((to[rows[at]] * perStep) | 0)]++;
  }
  for (let pair = 0; pair < counts.length; pair++) {
    const count = counts[pair];
    if (!count) continue;
    const start = ((Math.floor(pair / LEVELS) + 0.5) * height) / LEVELS;
    const slope = ((((pair % LEVELS) + 0.5) * height) / LEVELS - start) / width;
    const flatter = slope > -1 && slope < 1;
    // Drawn from its lower end, so that the loop need not ask which end of a run is which.
    const [first, step] = slope < 0 ? [(width - 1) * (height + 1), -height - 1] : [0, height + 1];
    const [low, rise] = [Math.min(start, start + slope * width), Math.abs(slope)];
    for (let across = 0, column = first, before = low | 0; across < width; across++, column += step) {
      const after = flatter ? before + 1 : (low + rise * (across + 1)) | 0;
      ink[column + before] += count;
      ink[column + after] -= count;
      before = (low + rise * (across + 1)) | 0;
    }
  }
}

/** How many of `rows` pass through each pixel, as shades that grow with the logarithm. */
function shadesOf(axes, rows, gap, height) {
  const width = gap * (axes.length - 1);
  const shades = blankImage(width, height);
  const scale = (style.blues.length - 2) / Math.log(Math.max(rows.length, 8));
  const shadeOf = new Uint8Array(rows.length + 1).map((_, lines) => lines && 1 + Math.log(lines) * scale);
  axes.slice(1).forEach((right, at) => {
    const ink = new Int32Array(gap * (height + 1));
    markRuns(axes[at], right, rows, ink, gap, height);
    for (let across = 0; across < gap; across++) {
      for (let up = 0, lines = 0; up < height; up++) {
        lines += ink[across * (height + 1) + up];
        shades[up * width + at * gap + across] = shadeOf[lines];
      }
    }
  });
  return shades;
}

/** Paints a layer with the rows under a mask, all for null, or none for undefined. */
const painter = (layer) =>
  remember((axes, mask, frameWidth, frameHeight) => {
    const { x_range, y_range } = model(NAME);
    const gap = Math.max(2, Math.floor(frameWidth / (x_range.end - x_range.start)));
    const height = Math.floor(frameHeight / (y_range.end - y_range.start));
    const image = mask !== undefined && shadesOf(axes, among(everyRow, mask), gap, height);
    fill(`${NAME}-${layer}`, image ? [{ image, x: 0, y: 0, dw: axes.length - 1, dh: 1 }] : []);
  });
const [paintAll, paintSelected] = ["all", "selected"].map(painter);

/** At most two lines of `room` characters. A word joiner keeps Bokeh from reading them as TeX. */
function wrapped(title, room) {
  const mark = title.slice(0, room + 2).search(/[ _.-][^ _.-]*$/);
  const cut = mark < 3 ? room : mark + 1;
  const lines =
    title.length <= room ? title : `${title.slice(0, cut).trim()}\n${shorten(title.slice(cut), room)}`;
  return lines.replace(/\$(?=\$)|\\(?=[[(])/g, "$&\u2060");
}

/** Those of the ticks that fit a `line` apart. The two ends go first. */
function spaced(ticks, line) {
  const [ordered, kept] = [ticks.toSorted(([a], [b]) => a - b), []];
  for (const tick of [...ordered.slice(-1), ...ordered.slice(0, -1)]) {
    if (kept.every(([height]) => Math.abs(height - tick[0]) >= line)) kept.push(tick);
  }
  return kept;
}

const paintAxes = remember((axes, frameWidth, frameHeight) => {
  const room = Math.max(6, Math.floor(frameWidth / (axes.length * 7)));
  const titles = axes.map(({ name }, x) => [x, wrapped(x ? name : "anomaly score", room)]);
  model(NAME).above[0].major_label_overrides = new Map(titles);
  const line = style.linePixels / frameHeight;
  fill(
    `${NAME}-ticks`,
    axes.flatMap(({ ticks }, x) => spaced(ticks, line).map(([y, text]) => ({ x, y, text }))),
  );
});

/** The score's clause as it can still be shown: new weights may have moved rows across its brush. */
const scoreClause = remember((clause, axis) =>
  !clause || maskBetween(axis, clause.ends).every((kept, row) => kept === clause.mask[row])
    ? clause
    : { spans: [], words: `${clause.words} before the scores changed` },
);

onChange(() => {
  const [axes, focus, mask] = [shownAxes(), inReview(), selected()];
  paintAxes(axes, ...frameOf(NAME));
  paintAll(axes, null, ...frameOf(NAME));
  paintSelected(axes, mask ?? undefined, ...frameOf(NAME));
  glyphOf(NAME, "all").color_mapper.palette = mask ? style.greys : style.blues;
  const line = (row) => [
    ...axes.map((axis, x) => ({ x, y: axis.heights[row] / STEPS })),
    { x: 0, y: Number.NaN },
  ];
  fill(`${NAME}-top`, [...listed().slice(0, style.topLines)].flatMap(line));
  fill(`${NAME}-focus`, focus === null ? [] : line(focus));
  const { score, ...others } = state.clauses;
  const clauses = { score: scoreClause(score, axes[0]), ...others };
  const box = (x, [bottom, top]) => ({
    left: x - style.brushWidth / 2,
    right: x + style.brushWidth / 2,
    bottom,
    top,
  });
  fill(
    `${NAME}-brushes`,
    axes.flatMap(({ owner }, x) => clauses[owner]?.spans.map((span) => box(x, span)) ?? []),
  );
  const words = Object.values(clauses).flatMap((clause) => clause?.words ?? []);
  byId("parallel-hint").textContent = words.join(" and ") || HOW_TO_READ;
});

const beside = (x) => shownAxes()[Math.min(Math.max(Math.round(x), 0), shownAxes().length - 1)];

listen(NAME, {
  moved: () => change(),
  tapped: (x) => brush(beside(x).owner, null),
  brushed(shape) {
    const { left, right, low, high } = boxOf(shape);
    const crossed = shownAxes().filter((_, x) => x >= left && x <= right);
    for (const axis of crossed.length ? crossed : [beside((left + right) / 2)]) {
      brush(axis.owner, brushOn(axis, low, high));
    }
  },
});

const starts = columns.map(({ name }, value) => element("option", { value }, `From ${shorten(name, 24)}`));
byId("first-column").append(...starts);
byId("first-column").hidden = columns.length <= style.mostColumns;
byId("first-column").onchange = () => change();
