// What `views/axes.py` does and Python cannot do beforehand: the score's axis, and a brush on any axis.

import { style, textOf } from "./data.js";
import { among, everyRow, maskWhere } from "./state.js";

const { bottom, top, tail, gap } = style.axis;
const STEPS = style.heightSteps;

export function quantile(sorted, share) {
  const at = share * (sorted.length - 1);
  return sorted[Math.floor(at)] + (at % 1) * (sorted[Math.ceil(at)] - sorted[Math.floor(at)]);
}

function interpolate(at, from, to) {
  const next = from.findIndex((knot) => knot > at);
  if (next <= 0) return to.at(next);
  return to[next - 1] + ((to[next] - to[next - 1]) * (at - from[next - 1])) / (from[next] - from[next - 1]);
}

function valueAt({ knots: [values, heights] }, height) {
  return interpolate(height, heights, values);
}

/** To about a pixel of the axis. */
function rounded({ digits }, value) {
  if (digits === null) return value;
  return digits < 0
    ? Math.round(value / 10 ** -digits) * 10 ** -digits
    : +value.toFixed(Math.min(digits, 100));
}

/** The score moves with the weights. Far-out scores share the last tenth at their end. */
export function scoreAxis({ scores }) {
  const stride = Math.max(1, Math.floor(scores.length / 20_000));
  const sample = scores.filter((_, row) => row % stride === 0).sort();
  const [least, most] = [Math.min, Math.max].map((pick) => scores.reduce((a, b) => pick(a, b)));
  const [low, high] = [0.02, 0.98].map((share) => quantile(sample, share));
  const reach = high > low ? high - low : Number.POSITIVE_INFINITY;
  const bends = [
    [least, least < most ? bottom : (bottom + top) / 2],
    least < low - 1.5 * reach && [low - reach / 2, bottom + tail],
    most > high + 1.5 * reach && [high + reach / 2, top - tail],
    least < most && [most, top],
  ].filter(Boolean);
  const knots = [0, 1].map((part) => bends.map((bend) => bend[part]));
  const slopes = bends
    .slice(1)
    .map(([value, height], at) => (value - bends[at][0]) / (height - bends[at][1]));
  const digits = slopes.length ? -Math.floor(Math.log10(Math.min(...slopes) / 200)) : null;
  const axis = { name: "score", owner: "score", knots, digits };
  const marked = [...knots[0], ...(slopes.length ? [valueAt(axis, 0.54)] : [])].sort((a, b) => a - b);
  axis.ticks = marked
    .map((value) => rounded(axis, value))
    .map((value) => [interpolate(value, ...knots), `${+value.toPrecision(6)}`]);
  axis.heights = Uint32Array.from(scores, (score) => interpolate(score, ...knots) * STEPS);
  return axis;
}

function thresholdText({ time }, value) {
  if (!time) return value;
  const moment = new Date(1000 * value).toISOString().slice(0, 19).replace("T", " ");
  if (time === "date") return moment;
  return value >= 86_400 ? "24:00" : moment.slice(11).replace(/:00$/, "");
}

/** The rows whose values lie between two thresholds, either of which may be infinite. */
export function maskBetween({ knots, heights }, [least, most]) {
  const stepOf = (value) =>
    value > knots[0].at(-1)
      ? STEPS
      : value < knots[0][0]
        ? 2 * gap * STEPS
        : interpolate(value, ...knots) * STEPS;
  const [low, high] = [stepOf(least) - 2, stepOf(most) + 1]; // a row's height has been rounded down
  return maskWhere((row) => heights[row] >= low && heights[row] <= high);
}

function rangeBrush(axis, low, high) {
  const { name, knots } = axis;
  const threshold = (height) => {
    const value = rounded(axis, valueAt(axis, height));
    return axis.time ? Math.round(value) : value;
  };
  const ends = [
    low > knots[1][0] ? threshold(low) : Number.NEGATIVE_INFINITY,
    high < knots[1].at(-1) ? threshold(high) : Number.POSITIVE_INFINITY,
  ];
  const tests = ends.flatMap((end, at) =>
    Number.isFinite(end) ? `${name} ${at ? "<=" : ">="} ${thresholdText(axis, end)}` : [],
  );
  const span = ends.map((end, at) =>
    Number.isFinite(end) ? interpolate(end, ...knots) : [bottom - 0.01, top + 0.01][at],
  );
  const words = tests.join(" and ") || `${name} is not missing`;
  return { mask: maskBetween(axis, ends), ends, spans: [span], words };
}

function categoryBrush(axis, low, high) {
  const { name, heights } = axis;
  const mask = maskWhere(
    (row) => heights[row] >= Math.max(low, bottom) * STEPS && heights[row] <= high * STEPS,
  );
  const rows = [...among(everyRow, mask)].sort((a, b) => heights[a] - heights[b]);
  const names = [...new Set(rows.map((row) => textOf(axis, row)))];
  const places = [...new Set(rows.map((row) => heights[row] / STEPS))];
  const words = names.length === 1 ? `${name} is ${names}` : `${name} is one of (${names.join(", ")})`;
  return { mask, spans: places.map((place) => [place - 0.035, place + 0.035]), words };
}

/** The clause of a brush between two heights: its rows, where to draw it, and its words. */
export function brushOn(axis, low, high) {
  if (axis.gaps && high < bottom) {
    const mask = maskWhere((row) => axis.heights[row] < 2 * gap * STEPS);
    return { mask, spans: [[0, 2 * gap]], words: `${axis.name} is missing` };
  }
  return (axis.knots ? rangeBrush : categoryBrush)(axis, low, high);
}
