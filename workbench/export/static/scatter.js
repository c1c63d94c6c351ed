// The map of the rows, drawn again for each zoom.

import { quantile } from "./axes.js";
import { data, size, style, textOf } from "./data.js";
import { blankImage, fill, frameOf, glyphOf, listen, model, remember, update } from "./dom.js";
import { isSingle, labels } from "./labels.js";
import { inReview } from "./review.js";
import { brush, change, colouring, firstOf, maskWhere, onChange, ranking, selected, state } from "./state.js";

const { x, y } = data;
const [xEnds, yEnds] = ["x", "y"].map((axis) => model("scatter-corners").get_column(`scatter ${axis}`));

/** Each row's colour, from 0 up. The colours are spent on the top of the ranking. */
const levelsOf = remember(({ scores }) => {
  const sorted = scores.toSorted();
  const edges = style.scoreQuantiles.map((share) => quantile(sorted, share));
  return Uint8Array.from(scores, (score) => 1 + edges.findLastIndex((edge) => edge < score));
});

/** The rows as `raster.shade` draws them: a pixel has its top score's colour, and is denser with more rows. */
function shade(levels, mask, x0, x1, y0, y1, pixel) {
  const [width, height] = [x1 - x0, y1 - y0].map((side) =>
    Math.min(Math.max(Math.round(side / pixel), 2), 2000),
  );
  const image = blankImage(width, height);
  const [tops, counts, lit] = [new Uint8Array(image.length), new Uint32Array(image.length), []];
  let rows = 0;
  for (let row = 0; row < size; row++) {
    const across = Math.floor(((x[row] - x0) / (x1 - x0)) * width);
    const up = Math.floor(((y[row] - y0) / (y1 - y0)) * height);
    if ((mask && !mask[row]) || across < 0 || across >= width || up < 0 || up >= height) continue;
    const at = up * width + across;
    tops[at] = Math.max(tops[at], levels[row]);
    if (counts[at]++ === 0) lit.push(at);
    rows++;
  }
  const sparse = rows < 2_000;
  const radius = sparse ? 3 : lit.length < 10_000 ? 2 : 1;
  for (const at of lit) {
    const density = Math.max(31 - Math.clz32(counts[at]), Math.floor(tops[at] / 3), 4 * sparse);
    const colour = 1 + tops[at] * style.opacities + Math.min(density, style.opacities - 1);
    const [across, up] = [at % width, Math.floor(at / width)];
    for (let j = Math.max(up - radius, 0); j <= Math.min(up + radius, height - 1); j++) {
      for (let i = Math.max(across - radius, 0); i <= Math.min(across + radius, width - 1); i++) {
        if ((i - across) ** 2 + (j - up) ** 2 >= radius * (radius + 1)) continue;
        image[j * width + i] = Math.max(image[j * width + i], colour);
      }
    }
  }
  return image;
}

/** Paints a layer with the rows in view: those under a mask, all for null, or none for undefined. */
const painter = (layer) =>
  remember((levels, mask, left, right, bottom, top, width, height) => {
    const [x0, x1] = [Math.max(left, xEnds[0]), Math.min(right, xEnds[1])];
    const [y0, y1] = [Math.max(bottom, yEnds[0]), Math.min(top, yEnds[1])];
    const pixel = Math.max((right - left) / width, (top - bottom) / height);
    const image = mask !== undefined && x0 < x1 && y0 < y1 && shade(levels, mask, x0, x1, y0, y1, pixel);
    fill(`scatter-${layer}`, image ? [{ image, x: x0, y: y0, dw: x1 - x0, dh: y1 - y0 }] : []);
  });
const [paintAll, paintSelected] = ["all", "selected"].map(painter);

const mark = (row) => ({ x: x[row], y: y[row], row: textOf(data.names, row), score: ranking().scores[row] });

const paintLabels = remember((all, _ranking) => {
  const looks = {
    anomaly: { marker: "triangle", size: 11, colour: style.anomaly },
    normal: { marker: "square", size: 7, colour: style.normal },
  };
  const shown = [...all].sort(([, a], [, b]) => isSingle(a) - isSingle(b)).slice(-style.labelMarks);
  fill(
    "scatter-labels",
    shown.map(([row, { label }]) => ({ ...mark(row), ...looks[label] })),
  );
});

function view() {
  const { x_range, y_range } = model("scatter");
  return [x_range.start, x_range.end, y_range.start, y_range.end];
}

onChange(() => {
  const [mask, focus] = [selected(), inReview()];
  const [levels, outline] = [levelsOf(colouring()), state.clauses.scatter?.outline ?? { x: [], y: [] }];
  paintAll(levels, null, ...view(), ...frameOf("scatter"));
  paintSelected(levels, mask ?? undefined, ...view(), ...frameOf("scatter"));
  glyphOf("scatter", "all").color_mapper.palette = mask ? style.greyShades : style.scoreShades;
  const closed = (points) => [...points, ...points.slice(0, 1)];
  update("scatter-brush", { x: closed(outline.x), y: closed(outline.y) });
  fill("scatter-top", firstOf(colouring().order, style.topMarks, mask).map(mark));
  paintLabels(labels.all, ranking());
  fill("scatter-focus", focus === null ? [] : [mark(focus)]);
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
