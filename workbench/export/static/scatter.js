// The map of the rows, drawn again for each zoom.

import { data, size, style } from "./data.js";
import { blankImage, fill, frameOf, listen, model, pixelOf, remember, update } from "./dom.js";
import { isSingle, labels } from "./labels.js";
import { inReview } from "./review.js";
import { brush, change, colouring, firstOf, maskWhere, onChange, selected, state } from "./state.js";

const { x, y } = data;
const PIXELS = [style.unselected, ...style.scoreColours].map((colour) => pixelOf(`${colour.slice(0, 7)}00`));
const RADIUS = size < 2_000 ? 3 : size < 10_000 ? 2 : 1;

/** Each row's colour, from 1 up. The colours are spent on the top of the ranking. */
const levelsOf = remember(({ scores, order }) => {
  const edges = style.scoreQuantiles.map((share) => scores[order[Math.round((1 - share) * (size - 1))]]);
  return Uint8Array.from(scores, (score) => 2 + edges.findLastIndex((edge) => edge < score));
});

/** A pixel has the colour of its top score, and is denser with more rows. */
const paintRows = remember((levels, mask, x0, x1, y0, y1, width, height) => {
  const image = blankImage(width, height);
  const [tops, counts] = [new Uint8Array(image.length), new Uint32Array(image.length)];
  for (let row = 0; row < size; row++) {
    const across = Math.floor(((x[row] - x0) / (x1 - x0)) * width);
    const up = Math.floor(((y[row] - y0) / (y1 - y0)) * height);
    const level = mask === null || mask[row] ? levels[row] : 0;
    const radius = RADIUS + (level > PIXELS.length / 2);
    for (let j = Math.max(up - radius, 0); j <= Math.min(up + radius, height - 1); j++) {
      for (let i = Math.max(across - radius, 0); i <= Math.min(across + radius, width - 1); i++) {
        if ((i - across) ** 2 + (j - up) ** 2 >= radius * (radius + 1)) continue;
        tops[j * width + i] = Math.max(tops[j * width + i], level);
        counts[j * width + i]++;
      }
    }
  }
  for (let at = 0; at < image.length; at++) {
    const opacity = Math.min(255, 130 + 20 * (32 - Math.clz32(counts[at])) + 6 * tops[at]);
    if (counts[at]) image[at] = PIXELS[tops[at]] | (opacity << 24);
  }
  fill("scatter-rows", [{ image, x: x0, y: y0, dw: x1 - x0, dh: y1 - y0 }]);
});

const labelMarks = remember((all) =>
  [...all]
    .sort(([, a], [, b]) => isSingle(a) - isSingle(b))
    .slice(-style.labelMarks)
    .map(([row, { label }]) =>
      label === "anomaly"
        ? mark(row, "triangle", 11, style.anomaly, "white")
        : mark(row, "square", 7, style.normal, "white"),
    ),
);

function mark(row, marker, pixels, inside, outline) {
  return { x: x[row], y: y[row], marker, size: pixels, fill_color: inside, line_color: outline };
}

function view() {
  const { x_range, y_range } = model("scatter");
  return [x_range.start, x_range.end, y_range.start, y_range.end];
}

onChange(() => {
  const [mask, focus] = [selected(), inReview()];
  paintRows(levelsOf(colouring()), mask, ...view(), ...frameOf("scatter"));
  update("scatter-brush", state.clauses.scatter?.outline ?? { x: [], y: [] });
  fill("scatter-marks", [
    ...firstOf(colouring().order, style.topMarks, mask).map((row) =>
      mark(row, "circle", 11, null, style.ink),
    ),
    ...labelMarks(labels.all),
    ...(focus === null ? [] : [mark(focus, "cross", 26, null, style.ink)]),
  ]);
});

/** A point is inside if a ray to its right crosses the outline an odd number of times. */
function inside(outline, row) {
  let odd = false;
  for (let end = 0, start = outline.x.length - 1; end < outline.x.length; start = end++) {
    if (outline.y[start] > y[row] === outline.y[end] > y[row]) continue;
    const along = (y[row] - outline.y[start]) / (outline.y[end] - outline.y[start]);
    if (x[row] < outline.x[start] + along * (outline.x[end] - outline.x[start])) odd = !odd;
  }
  return odd;
}

listen("scatter", {
  moved: () => change(),
  brushed(shape) {
    const { x0, x1, y0, y1 } = shape;
    const outline =
      shape.type === "rect"
        ? { x: [x0, x1, x1, x0], y: [y0, y0, y1, y1] }
        : { x: [...shape.x], y: [...shape.y] };
    brush("scatter", { mask: maskWhere((row) => inside(outline, row)), outline });
  },
  tapped(across, up) {
    const [x0, x1] = view();
    const reach = (style.tapPixels * (x1 - x0)) / frameOf("scatter")[0];
    const distances = x.map((_, row) => Math.hypot(x[row] - across, y[row] - up));
    const least = distances.reduce((a, b) => Math.min(a, b));
    brush("scatter", least > reach ? null : { mask: maskWhere((row) => distances[row] === least) });
  },
});
