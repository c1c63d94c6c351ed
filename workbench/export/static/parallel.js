// Parallel coordinates. Python has given each row its height on each column's axis.

import { data, style, textOf } from "./data.js";
import {
  blankImage,
  boxOf,
  byId,
  element,
  fill,
  frameOf,
  listen,
  model,
  pixelOf,
  remember,
  shorten,
} from "./dom.js";
import { inReview } from "./review.js";
import {
  among,
  brush,
  change,
  everyRow,
  listed,
  maskWhere,
  onChange,
  ranking,
  selected,
  state,
} from "./state.js";

const NAME = "parallel-coordinates";
const HOW_TO_READ = "A line for each row. Drag along an axis to keep a range; click it to let go.";
const { bottom, top, levels: LEVELS } = style.axis;
const TITLE_PIXELS = 32;
const STEPS = style.heightSteps;
const [BLUES, GREYS] = [style.blues, style.greys].map((colours) => colours.map(pixelOf));
const columns = data.columns
  .filter((column) => column.heights)
  .map((column, at) => ({ ...column, owner: `axis ${at}` }));

/** The score moves with the weights. On an asinh scale, one extreme row does not flatten the rest. */
function scoreAxis({ scores, order }) {
  const [least, most] = [order.at(-1), order[0]].map((row) => Math.asinh(scores[row]));
  const height = (score) => bottom + (top - bottom) * ((Math.asinh(score) - least) / (most - least) || 0);
  const ticks = [least, (least + most) / 2, most]
    .map(Math.sinh)
    .map((score) => [height(score), score.toFixed(2)]);
  return {
    name: "anomaly score",
    owner: "score",
    ticks,
    heights: Uint16Array.from(scores, (each) => height(each) * STEPS),
  };
}

const axesFor = remember((ranked, first) => [
  scoreAxis(ranked),
  ...columns.slice(first, first + style.mostColumns),
]);
const shownAxes = () => axesFor(ranking(), Number(byId("first-column").value));

/** Adds to `ink` the ends of each line's run in each pixel column. A pair of levels is drawn once. */
function markRuns(left, right, rows, ink, width, height) {
  const counts = new Int32Array(LEVELS * LEVELS);
  const [from, to, perStep] = [left.heights, right.heights, LEVELS / (STEPS + 1)];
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
  const shades = new Uint8Array(width * height);
  const scale = (BLUES.length - 2) / Math.log(Math.max(rows.length, 8));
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

const allShades = remember((axes, gap, height) => shadesOf(axes, everyRow, gap, height));

const paintLines = remember((axes, mask, frameWidth, frameHeight) => {
  const { x_range, y_range } = model(NAME);
  const gap = Math.max(1, Math.floor(frameWidth / (x_range.end - x_range.start)));
  const height = Math.floor(frameHeight / (y_range.end - y_range.start));
  const all = allShades(axes, gap, height);
  const lit = mask === null ? all : shadesOf(axes, among(everyRow, mask), gap, height);
  const image = blankImage(gap * (axes.length - 1), height);
  for (let at = 0; at < image.length; at++) image[at] = lit[at] ? BLUES[lit[at]] : GREYS[all[at]];
  fill("parallel-lines", [{ image, x: 0, y: 0, dw: axes.length - 1, dh: 1 }]);
});

const paintAxes = remember((axes, frameWidth, frameHeight) => {
  const room = Math.max(6, Math.floor(frameWidth / (axes.length * 6.5)));
  const wrapped = (name) => {
    if (name.length <= room) return name;
    const cut = name.slice(0, room).search(/[ _.-][^ _.-]*$/) + 1 || room;
    return `${name.slice(0, cut).trim()}\n${shorten(name.slice(cut), room)}`;
  };
  model(NAME).x_range.setv({ start: -style.margins[0], end: axes.length - 1 + style.margins[1] });
  model(NAME).y_range.end = 1 + TITLE_PIXELS / (frameHeight - TITLE_PIXELS);
  fill(
    "parallel-axes",
    axes.map(({ name }, x) => ({ x, text: wrapped(name) })),
  );
  fill(
    "parallel-ticks",
    axes.flatMap(({ ticks }, x) => ticks.map(([y, text]) => ({ x, y, text }))),
  );
});

/** The values that a brush kept, in words. */
function wordsFor(axis, mask) {
  if (!axis.codes) return axis.name;
  const rows = among(everyRow, mask).sort((a, b) => axis.codes[a] - axis.codes[b]);
  const texts = [...new Set(Array.from(rows, (row) => textOf(axis, row) || "missing"))];
  const kept = axis.ordered && texts.length > 2 ? `${texts[0]} to ${texts.at(-1)}` : texts.join(", ");
  return `${axis.name}: ${shorten(kept, 60) || "nothing"}`;
}

onChange(() => {
  const [axes, focus] = [shownAxes(), inReview()];
  paintAxes(axes, ...frameOf(NAME));
  paintLines(axes, selected(), ...frameOf(NAME));
  const line = (row, colour, width) => ({
    xs: axes.map((_, x) => x),
    ys: axes.map((axis) => axis.heights[row] / STEPS),
    colour,
    width,
  });
  fill("parallel-rows", [
    ...Array.from(listed().slice(0, style.topLines), (row) => line(row, `${style.topColour}8c`, 1)),
    ...(focus === null ? [] : [line(focus, style.ink, 2.5)]),
  ]);
  fill(
    "parallel-brushes",
    axes.flatMap(({ owner }, x) => (owner in state.clauses ? [{ x, ...state.clauses[owner] }] : [])),
  );
  const words = Object.values(state.clauses).flatMap((clause) => clause.words ?? []);
  byId("parallel-hint").textContent = words.join("; ") || HOW_TO_READ;
});

const beside = (x) => shownAxes()[Math.min(Math.max(Math.round(x), 0), shownAxes().length - 1)];

listen(NAME, {
  moved: () => change(),
  tapped: (x) => brush(beside(x).owner, null),
  brushed(shape) {
    const { left, right, low, high } = boxOf(shape);
    const crossed = shownAxes().filter((_, x) => x >= left && x <= right);
    for (const axis of crossed.length ? crossed : [beside((left + right) / 2)]) {
      const mask = maskWhere((row) => axis.heights[row] >= low * STEPS && axis.heights[row] <= high * STEPS);
      brush(axis.owner, { mask, bottom: low, top: Math.min(high, 1), words: wordsFor(axis, mask) });
    }
  },
});

const starts = columns.map(({ name }, value) => element("option", { value }, `From ${shorten(name, 24)}`));
byId("first-column").append(...starts);
byId("first-column").hidden = columns.length <= style.mostColumns;
byId("first-column").onchange = () => change();
